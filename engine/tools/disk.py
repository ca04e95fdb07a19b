"""Loading a user's file, with a message that the model can act on for each way that this fails."""

from __future__ import annotations

import hashlib
import os
import stat
from contextlib import suppress
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from ..data import MEGABYTE
from .base import ToolContext, ToolError
from .text import shown

MAX_TEXT_BYTES = 32 * MEGABYTE
MAX_NOTEBOOK_BYTES = 100 * MEGABYTE
MAX_MEDIA_BYTES = 128 * MEGABYTE
MAX_NAMES_COMPARED = 5000

_LIMIT_BY_SUFFIX = {".ipynb": MAX_NOTEBOOK_BYTES} | dict.fromkeys(
    (".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf"), MAX_MEDIA_BYTES
)


def resolved(path: Path) -> Path:
    """The file that a write to `path` would reach, and its key in `ToolContext.seen`."""
    return Path(os.path.realpath(path))


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def load(path: Path) -> bytes | None:
    """The file's bytes, or None if there is no such file."""
    # Resolved first: "missing/../a" is no file to the system, yet writing there replaces "a".
    target = resolved(path)
    limit = _LIMIT_BY_SUFFIX.get(path.suffix.lower(), MAX_TEXT_BYTES)
    try:
        status = target.stat()
        if stat.S_ISDIR(status.st_mode):
            raise ToolError(f"{shown(path)} is a folder. Name a file in it; Glob lists them.")
        if not stat.S_ISREG(status.st_mode):
            raise ToolError(f"{shown(path)} is a pipe, socket or device, not a file. Use Bash if you need it.")
        if status.st_size <= limit:
            with target.open("rb") as file:
                content = file.read(limit + 1)  # the size on record is not true of files under /proc
            if len(content) <= limit:
                return content
    except FileNotFoundError:
        return None
    except NotADirectoryError:
        raise ToolError(f"{shown(path)} cannot exist: one of the folders in that path is a file.") from None
    except OSError as error:
        raise ToolError(f"{shown(path)} cannot be opened: {error.strerror}.") from None
    raise ToolError(
        f"{shown(path)} is larger than the limit of {limit // MEGABYTE} MB. "
        "Search it with Grep, or work on it with Bash (head, tail, sed)."
    )


def load_existing(path: Path, context: ToolContext) -> bytes:
    content = load(path)
    if content is None:
        raise missing(path, context)
    return content


def missing(path: Path, context: ToolContext) -> ToolError:
    near = _near_name(path)
    if near and context.readability(near) == "open":
        return ToolError(f"{shown(path)} does not exist. Did you mean {shown(near)}?")
    return ToolError(
        f"{shown(path)} does not exist. Relative paths start at {shown(context.cwd)}; Glob finds files by name."
    )


def unread(path: Path, *, was_seen: bool) -> ToolError:
    return ToolError(f"Read {shown(path)} {'again, as it has changed,' if was_seen else 'first,'} then edit it.")


def _near_name(path: Path) -> Path | None:
    with suppress(OSError), os.scandir(path.parent) as entries:
        names = {entry.name.lower(): entry.name for entry in islice(entries, MAX_NAMES_COMPARED)}
        same_stem = sorted(name for name in names if Path(name).stem == path.stem.lower())
        for name in get_close_matches(path.name.lower(), names, cutoff=0.8) + same_stem:
            if names[name] != path.name:  # a dangling link is listed under the very name that is missing
                return path.with_name(names[name])
    return None
