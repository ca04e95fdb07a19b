"""A small file beside a log, for what the log does not hold yet: the draft, and the reply that is streaming."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from ..data import Json
from ..files import private_opener
from .jsonl import decode_lines, encode
from .shapes import shape

_is_sound = shape({"draft?": {"display": str}, "streamed?": {"after": str, "model": str, "text": str}})


def unsaved_path(log: Path) -> Path:
    return log.with_suffix(".unsaved")


def read_unsaved(log: Path) -> Json:
    with suppress(OSError):
        return next(filter(_is_sound, decode_lines(unsaved_path(log).read_bytes())[0]), {})
    return {}


def write_unsaved(log: Path, unsaved: Json) -> None:
    """Without fsync: it is written several times a second, and has to outlive only the process."""
    path, temporary = unsaved_path(log), log.with_suffix(".unsaved-new")
    with suppress(OSError):  # the log reports a disk that cannot be written
        if not unsaved:
            path.unlink()
            return
        try:
            with open(temporary, "wb", opener=private_opener) as file:
                file.write(encode(unsaved).encode())
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
        os.utime(log)  # it is the folder's latest session now
