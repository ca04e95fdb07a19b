"""What a manifest says comes from strangers: these keep its names and paths in their place."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import UnionType
from typing import Any

from ..config.json_files import read_object
from ..data import Json, PitonError

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}")
LARGEST_MANIFEST_BYTES = 5_000_000


def checked_name(name: Any) -> str:
    """One that can be a folder's."""
    if not isinstance(name, str) or not NAME.fullmatch(name):
        raise PitonError(f"The name {name!r} must be one word of letters, digits and hyphens.")
    return name


def inside(root: Path, written: Any) -> Path:
    """The existing file or folder that it names, which no `..` or link may take out of the root."""
    if not isinstance(written, str | Path) or "\0" in str(written):
        raise PitonError(f"{written!r} is not a path.")
    path = Path(os.path.normpath(root / written))
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root)):
        raise PitonError(f"{written} leads out of {root}.")
    if not (os.path.isfile(path) or os.path.isdir(path)):
        raise PitonError(f"{written} is not in {root}.")
    return path


def checked_size(path: Path) -> Path:
    if os.path.exists(path) and (not os.path.isfile(path) or os.path.getsize(path) > LARGEST_MANIFEST_BYTES):
        raise PitonError(f"{path} must be a file of at most {LARGEST_MANIFEST_BYTES // 1_000_000} MB.")
    return path


def read_manifest(path: Path) -> Json:
    return read_object(checked_size(path))


def checked_entry(entry: Any, what: str, kinds: Mapping[str, type | UnionType], *required: str) -> Json:
    if not isinstance(entry, dict):
        raise PitonError(f"{what} must be an object.")
    for key, value in entry.items():
        if key not in kinds:
            raise PitonError(f"{what} has the unknown key {key}.")
        if not isinstance(value, kinds[key]):
            raise PitonError(f"{what} has the wrong kind of value for {key}.")
    if missing := [key for key in required if not entry.get(key)]:
        raise PitonError(f"{what} lacks {' and '.join(missing)}.")
    return entry


def object_in(holder: Any, key: str) -> Json:
    return value if isinstance(holder, dict) and isinstance(value := holder.get(key), dict) else {}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


@contextmanager
def noting(problems: list[str], origin: object) -> Iterator[None]:
    """A fault costs only what is read in this block."""
    try:
        yield
    except (PitonError, OSError) as error:
        problems.append(str(error) if str(error).startswith(str(origin)) else f"{origin}: {error}")
