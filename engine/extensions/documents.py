"""The files that define skills and agents. They are looked at before each request, and read only once changed."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path

from ..config.frontmatter import Document
from ..context.markdown_files import read_text
from ..data import PitonError


def document_at(file: Path) -> Document:
    """The same object until the file changes. Raises PitonError with a clause."""
    try:
        status = file.stat()
    except OSError as error:
        raise PitonError(error.strerror) from error
    return _read(file, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=8192)
def _read(file: Path, version: object) -> Document:
    document = Document(read_text(file))
    for key in document.keys:  # here, so that no YAML is parsed while a key waits
        document.value(key)
    return document
