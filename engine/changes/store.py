"""File contents, kept under their SHA-256."""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from ..data import PitonError
from ..files import make_private_folder


class MissingSnapshot(PitonError):
    pass


class Store:
    def __init__(self, folder: Path | None) -> None:
        """Without a folder, contents are kept in memory, which is all that /diff needs."""
        self._folder = folder and str(folder)
        self._memory: dict[str, bytes] = {}
        self.added_bytes = 0
        self.room = 0
        """How many bytes scans may add."""

    def put(self, content: bytes) -> str:
        digest = hashlib.sha256(content).hexdigest()
        if not self._folder:
            self._memory[digest] = content
        elif not self._holds(path := self._path(digest), len(content)):
            self._write(path, content)
        return digest

    def get(self, digest: str) -> bytes:
        content = self._memory.get(digest)
        if self._folder:
            with suppress(OSError), open(self._path(digest), "rb") as file:
                content = file.read()
        if content is None or hashlib.sha256(content).hexdigest() != digest:
            raise MissingSnapshot("its snapshot is missing or damaged")
        return content

    def require(self, digest: str) -> None:
        """A quick check, without reading."""
        if not (os.path.exists(self._path(digest)) if self._folder else digest in self._memory):
            raise MissingSnapshot("its snapshot is missing or damaged")

    def digests(self) -> set[str]:
        folders = Path(self._folder).glob("??") if self._folder else ()
        return {folder.name + name for folder in folders for name in os.listdir(folder)}

    def keep_only(self, wanted: set[str]) -> int:
        """Delete the rest, and return the size of what is left."""
        size = 0
        for digest in self.digests():
            if digest in wanted:
                size += os.path.getsize(self._path(digest))
            else:
                os.unlink(self._path(digest))
        return size

    def _path(self, digest: str) -> str:
        return f"{self._folder}/{digest[:2]}/{digest[2:]}"

    def _holds(self, path: str, size: int) -> bool:
        try:
            return os.path.getsize(path) == size
        except OSError:
            return False

    def _write(self, path: str, content: bytes) -> None:
        temporary, flags = f"{path}.{uuid4().hex[:8]}", os.O_WRONLY | os.O_CREAT | os.O_EXCL
        try:
            descriptor = os.open(temporary, flags, 0o600)
        except FileNotFoundError:
            make_private_folder(Path(path).parent)
            descriptor = os.open(temporary, flags, 0o600)
        with open(descriptor, "wb") as file:
            file.write(content)
        os.replace(temporary, path)
        self.added_bytes += len(content)
