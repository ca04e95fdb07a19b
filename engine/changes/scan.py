"""One look at some paths and all below them, which brings what is known of them up to date.

A folder that is covered stays covered, and one that becomes covered is adopted: taken as it is found. So a change to
.gitignore never looks like a change to files.
"""

from __future__ import annotations

import os
import stat
import time
from collections import deque
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import islice
from threading import Event

from ..change_data import Change, Version, uncovered
from .coverage import TOO_MANY, Coverage
from .ignore import VERSION_CONTROL
from .known import Entry, Known, key_of
from .store import Store
from .versions import read_version, status_of
from .watcher import Watcher


class Stopped(Exception):
    pass


@dataclass
class Scan:
    known: Known
    store: Store
    coverage: Coverage
    watcher: Watcher | None
    stopping: Event
    roots: Collection[str]
    own_state: str
    asked: Collection[str] = ()
    """Covered whatever the limits."""
    files: dict[str, tuple[os.stat_result, bool]] = field(default_factory=dict)
    """Those that are yet to be read, each with whether it is adopted."""
    _folders: deque[tuple[str, os.stat_result, bool]] = field(default_factory=deque)
    _listed: set[str] = field(default_factory=set)
    _found: list[Change] = field(default_factory=list)

    def look(self, path: str, *, adopt: bool) -> None:
        """Breadth first, so that where a limit is reached it is the deepest folders that go uncovered."""
        if path in self.files or path in self._listed:
            return
        try:
            status = status_of(path)
        except OSError:
            return  # behind a closed folder, which is not the same as gone
        if status:
            self._see(path, status, adopt)
        else:
            self._found += self.known.forget(path)
        while self._folders:
            self._check_stop()
            self._visit(*self._folders.popleft())

    def finish(self, remembered: Mapping[str, Entry]) -> list[Change]:
        """Read the files, smallest first so that data never crowds out source, and return all that has changed."""
        for path in sorted(self.files, key=lambda path: self.files[path][0].st_size):
            self._check_stop()
            (status, adopt), now = self.files.pop(path), time.time_ns()
            version = self._version(path, status, remembered.get(path))
            # A file as new as this look can change again without its times showing it.
            tick = 20_000_000 if status.st_ctime_ns % 10**9 else 2 * 10**9
            is_settled = abs(now - status.st_ctime_ns) > tick or version.kind == "uncovered"
            (self.known.linked.add if status.st_nlink > 1 else self.known.linked.discard)(path)
            self._set(path, Entry(version, key_of(status) if is_settled else None, status.st_ino), adopt)
        return self._found

    def _check_stop(self) -> None:
        if self.stopping.is_set():
            raise Stopped

    def _is_wanted(self, path: str) -> bool:
        return path in self.known.named or path in self.asked

    def _see(self, path: str, status: os.stat_result, adopt: bool) -> None:
        if path == self.own_state or path in self._listed:
            return
        if os.path.basename(path) in VERSION_CONTROL:
            if os.path.dirname(path) not in self.roots:
                self._set(path, Entry(uncovered("a repository's own files")), adopt)
        elif stat.S_ISDIR(status.st_mode):
            self._folders.append((path, status, adopt))
        elif self.known.entry(path).key != key_of(status):
            self._found += self.known.forget_below(path)
            self.files[path] = (status, adopt)

    def _visit(self, folder: str, status: os.stat_result, adopt: bool) -> None:
        self._listed.add(folder)
        known, old = self.known, self.known.entry(folder).version
        items = self._items(folder) if folder in known.children else self._items_of_new(folder, old)
        if isinstance(items, Version):
            return self._set(folder, Entry(items), adopt)
        self._set(folder, Entry(Version("folder", stat.S_IMODE(status.st_mode))), adopt)
        if items is None:
            return None
        adopt, gone = adopt or old.kind == "uncovered", known.children.setdefault(folder, set()).copy()
        for item in items:
            try:
                found = item.stat(follow_symlinks=False)
            except FileNotFoundError:
                continue
            except OSError:
                found = None
            gone.discard(path := item.path)
            if found and known.entry(path).key != key_of(found):
                self._see(path, found, adopt and path not in known.named)
        for path in gone:
            self._found += known.forget(path)
        return None

    def _items_of_new(self, folder: str, old: Version) -> list[os.DirEntry[str]] | Version:
        """Or why it is not covered."""
        if old == TOO_MANY:
            return old
        is_wanted = folder in self.roots or self._is_wanted(folder)
        if not is_wanted and (refusal := self.coverage.refuse_folder(folder)):
            return refusal
        room = self.coverage.most_paths - len(self.known.entries) - len(self.files) - len(self._folders)
        if room <= 0:
            return TOO_MANY
        if (items := self._items(folder, room)) is None:
            return uncovered("unreadable")
        return items if len(items) < room else TOO_MANY

    def _items(self, folder: str, most: int | None = None) -> list[os.DirEntry[str]] | None:
        if self.watcher:
            self.watcher.add(folder)
        try:
            with os.scandir(folder) as listing:
                return list(islice(listing, most))
        except OSError:
            return None

    def _version(self, path: str, status: os.stat_result, remembered: Entry | None) -> Version:
        if self._is_wanted(path):
            return read_version(path, status, self.store)
        old = self.known.entry(path)
        if refusal := self.coverage.refuse_file(path, status.st_size, old.version, len(self.known.entries)):
            return refusal
        if remembered and remembered.key == key_of(status):
            return remembered.version
        if self.store.added_bytes + status.st_size > self.store.room:
            return uncovered("the checkpoint store is full")
        version = read_version(path, status, self.store)
        if version.kind == "uncovered" and old.key and old.version.kind == "file":
            size, modified, _, inode = old.key
            if (size, modified, inode) == (status.st_size, status.st_mtime_ns, status.st_ino):
                return old.version._replace(mode=stat.S_IMODE(status.st_mode))  # chmod has closed it to us
        return version

    def _set(self, path: str, entry: Entry, adopt: bool) -> None:
        old = self.known.entry(path)
        self.known.put(path, entry)
        if old.version != entry.version or (entry.version.kind == "uncovered" and old.key != entry.key):
            if adopt:
                self.known.adopted = True
            else:
                self._found.append(old.change_to(path, entry))
