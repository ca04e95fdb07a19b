"""The last known version of every path."""

from __future__ import annotations

import os
from typing import NamedTuple

from ..change_data import ABSENT, Change, Version

Key = tuple[int, int, int, int]


class Entry(NamedTuple):
    version: Version
    key: Key | None = None
    """None where the path must be looked at again anyway."""
    inode: int = 0

    def change_to(self, path: str, new: Entry) -> Change:
        return Change(path, self.version, new.version, in_place=self.inode == new.inode != 0)


UNKNOWN = Entry(ABSENT)


def key_of(status: os.stat_result) -> Key:
    """While this stays the same, a file is not read again."""
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


class Known:
    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self.children: dict[str, set[str]] = {}
        """Of each folder that is covered."""
        self.named: set[str] = set()
        """Written by a file tool, and covered although a scan would pass them over."""
        self.linked: set[str] = set()
        """Files with other names, through which they can change unseen."""
        self.adopted = False
        """Set when paths become known without a change that says so."""

    def entry(self, path: str) -> Entry:
        return self.entries.get(path, UNKNOWN)

    def put(self, path: str, entry: Entry) -> None:
        self.entries[path] = entry
        if (siblings := self.children.get(os.path.dirname(path))) is not None:
            siblings.add(path)

    def forget(self, path: str) -> list[Change]:
        """Returns the removal of all that was there."""
        self.children.get(os.path.dirname(path), set()).discard(path)
        paths = [path]
        for each in paths:  # folders can nest deeper than calls can
            paths += self.children.pop(each, ())
        self.linked.difference_update(paths)
        return [Change(each, old.version, ABSENT) for each in reversed(paths) if (old := self.entries.pop(each, None))]

    def forget_below(self, path: str) -> list[Change]:
        return [removal for child in self.children.pop(path, ()) for removal in self.forget(child)]

    def gaps(self) -> dict[str, str]:
        """The paths that are not covered, each with the reason."""
        return {path: version.digest for path, (version, _, _) in self.entries.items() if version.kind == "uncovered"}
