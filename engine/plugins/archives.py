"""Unpacking zip and tar files from strangers. Only plain files come out, and only inside the folder."""

from __future__ import annotations

import hashlib
import lzma
import os
import shutil
import tarfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from io import BufferedReader
from pathlib import Path, PurePosixPath
from stat import S_ISLNK, S_IXUSR
from typing import IO, Any, NamedTuple

from ..config.load import Config
from ..data import PitonError
from .fetching import KEPT_DAYS, workbench

LARGEST_ARCHIVE_BYTES, LARGEST_CONTENT_BYTES, MOST_FILES = 256 << 20, 1 << 30, 100_000
PART_FOLDERS = (".claude-plugin", "skills", "commands", "agents", "hooks", "monitors", "output-styles", "themes", "bin")
DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError)


class Member(NamedTuple):
    name: str
    size: int
    mode: int
    open: Callable[[], Any] | None
    """None for a folder, a link or a device."""


def unpack(archive: Path, folder: Path) -> Path:
    """Returns where its content begins, which is inside a wrapping folder if it has one."""
    folder.mkdir(parents=True)
    try:
        with _opened(archive) as file:
            _write(_in_tar(file) if archive.suffix == ".tgz" else _in_zip(file), folder)
    except DAMAGE as error:
        raise PitonError(f"{archive.name} cannot be unpacked: {error}.") from None
    return _content_of(folder)


def unpacked(config: Config, archive: Path) -> Path:
    """A copy that is named by its content, so that no session's files change under it."""
    place = config.paths.plugins / "unpacked" / digest_of(archive)[:16]
    if not (own := place / archive.stem).exists():
        with workbench(config) as bench:
            unpack(archive, bench / "copy")
            place.mkdir(parents=True, exist_ok=True)
            with suppress(OSError):  # another session was quicker
                (bench / "copy").rename(own)
    os.utime(place)
    for other in place.parent.iterdir():
        if time.time() - other.stat().st_mtime > KEPT_DAYS * 86_400:
            shutil.rmtree(other, ignore_errors=True)
    return _content_of(own)


def digest_of(archive: Path) -> str:
    with _opened(archive) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _opened(archive: Path) -> BufferedReader:
    if not archive.is_file() or archive.stat().st_size > LARGEST_ARCHIVE_BYTES:
        raise PitonError(f"{archive.name} must be a file of at most {LARGEST_ARCHIVE_BYTES >> 20} MiB.")
    return archive.open("rb")


def _in_zip(file: IO[bytes]) -> Iterator[Member]:
    with zipfile.ZipFile(file) as archive:
        for each in archive.infolist():
            is_file = not (S_ISLNK(mode := each.external_attr >> 16) or each.is_dir())
            yield Member(each.filename, each.file_size, mode, partial(archive.open, each) if is_file else None)


def _in_tar(file: IO[bytes]) -> Iterator[Member]:
    with tarfile.open(fileobj=file) as archive:
        for each in archive:
            yield Member(each.name, each.size, each.mode, partial(archive.extractfile, each) if each.isfile() else None)


def _write(members: Iterable[Member], folder: Path) -> None:
    """Not by `extractall`: zipfile's drops the executable bit, and tarfile's is unsafe before Python 3.11.4."""
    total = 0
    for number, member in enumerate(members):
        if (name := PurePosixPath(member.name)).is_absolute() or ".." in name.parts:
            raise ValueError(f"{member.name} leads out of it")
        if (total := total + member.size) > LARGEST_CONTENT_BYTES or number == MOST_FILES:
            raise ValueError(f"it holds more than {LARGEST_CONTENT_BYTES >> 20:,} MiB or {MOST_FILES:,} files")
        if member.open and "__MACOSX" not in name.parts:
            (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
            with member.open() as content, path.open("wb") as copy:
                shutil.copyfileobj(content, copy)
            path.chmod(0o755 if member.mode & S_IXUSR else 0o644)


def _content_of(folder: Path) -> Path:
    entries = [each for each in folder.iterdir() if each.name != ".DS_Store"]
    return entries[0] if len(entries) == 1 and entries[0].is_dir() and entries[0].name not in PART_FOLDERS else folder
