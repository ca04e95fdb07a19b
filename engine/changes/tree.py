"""The last known version of every path in the working directories, and what has changed since.

A file is read only when its size, times or inode differ. A folder that is covered stays covered, and one that
becomes covered is taken as it is found, so that a change to .gitignore never looks like a change to files.
"""

from __future__ import annotations

import os
import stat
import time
from collections import deque
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from ..change_data import ABSENT, Change, Version, uncovered
from ..config.load import Config
from .ignore import VERSION_CONTROL, Ignores
from .store import Store
from .versions import MEGABYTE, read_version, status_of
from .watcher import Watcher

LARGEST_FILE = 10 * MEGABYTE
LARGEST_IGNORED_FILE = MEGABYTE
MOST_PATHS = 100_000
MOST_BYTES_A_SCAN = 512 * MEGABYTE
# Below this a walk is quick, and it is the surer way.
WATCHED_FROM_PATHS = 500
IGNORED = uncovered("ignored")
TOO_MANY = uncovered(f"past {MOST_PATHS:,} files")
AT_HOME = uncovered("in the home folder")

Key = tuple[int, int, int, int]


class Entry(NamedTuple):
    version: Version
    key: Key | None = None
    """None where the path must be looked at again anyway."""
    inode: int = 0

    def change_to(self, path: str, new: Entry) -> Change:
        return Change(path, self.version, new.version, in_place=self.inode == new.inode != 0)


class Stopped(Exception):
    pass


class Tree:
    def __init__(self, config: Config, store: Store) -> None:
        self.entries: dict[str, Entry] = {}
        self.remembered: dict[str, Entry] = {}
        """From an earlier session, so that the first scan need not read every file."""
        self.adopted = False
        """Set when paths become known without a change that says so."""
        self.room = 0
        """Bytes that the store may still take."""
        self.stopped = False
        self.roots = sorted(set(map(str, config.working_folders)))
        self._store, self._paths = store, config.paths
        self._own_state = str(config.paths.piton_home)
        self._children: dict[str, set[str]] = {}
        self._named: set[str] = set()
        """Written by a file tool, and covered although a scan would pass them over."""
        self._linked: set[str] = set()
        """Files with other names, through which they can change unseen."""
        self._watcher: Watcher | None = None
        self._begin()

    def scan(self) -> list[Change]:
        first = self._watcher is None
        self._watcher = self._watcher or Watcher(self.roots)
        touched = self._watcher.take()
        self._begin()
        is_large = len(self.entries) >= WATCHED_FROM_PATHS
        if first or touched is None or not is_large or any(path.endswith("/.gitignore") for path in touched):
            touched = set(self.roots)
        # An inner working directory goes first, so that an outer one cannot use up the limits.
        for path in (
            *(root for root in reversed(self.roots) if root in touched),
            *sorted(touched | self._linked | self._named),
        ):
            if path in self.roots or path in self._named or os.path.dirname(path) in self._children:
                self._look(path, adopt=first and path not in self._named)
                self._walk()
        self._look_at_other_names()
        self._read_files()
        self.remembered = {}
        return self._found

    def add_roots(self, roots: Iterable[str]) -> None:
        """The next scan takes what it finds as given, like the first."""
        self.close()
        self.roots, self._watcher = sorted({*self.roots, *roots}), None

    def drop_root(self, root: str) -> None:
        self.roots = [other for other in self.roots if other != root]
        self._named = {path for path in self._named if not path.startswith(f"{root}/")}
        self._forget(root, quietly=True)

    def scan_named(self, paths: Iterable[str]) -> list[Change]:
        """Look at these paths alone, whatever the limits, and keep them covered from now on."""
        self._begin()
        self._asked = set(paths)
        for path in sorted(self._asked):
            is_known = path in self._named or self._is_scanned(path)
            if self.entry(path).version.kind == "uncovered":
                self._forget(path, quietly=True)
                is_known = False
            if not is_known:
                self._named.add(path)
            self._look(path, adopt=not is_known)
            self._walk()
        self._named |= {
            path for path in self._asked & self._files.keys() if self._files[path][0].st_size > LARGEST_IGNORED_FILE
        }
        self._read_files()
        return self._found

    def entry(self, path: str) -> Entry:
        return self.entries.get(path) or Entry(ABSENT)

    def close(self) -> None:
        if self._watcher:
            self._watcher.close()

    def _begin(self) -> None:
        self._found: list[Change] = []
        self._folders: deque[tuple[str, os.stat_result, bool]] = deque()
        self._files: dict[str, tuple[os.stat_result, bool]] = {}
        self._listed: set[str] = set()
        self._asked: set[str] = set()
        self._ignores = Ignores(self.roots, self._paths.home / ".config/git/ignore")

    def _is_scanned(self, path: str) -> bool:
        folder = os.path.dirname(path)
        while folder not in self.entries and folder != "/":
            folder = os.path.dirname(folder)
        return folder in self._children and VERSION_CONTROL.isdisjoint(path.split("/"))

    def _look_at_other_names(self) -> None:
        """A write through a new hard link raises no event for the file's old name."""
        inodes = {status.st_ino for status, _ in self._files.values() if status.st_nlink > 1}
        for path in [path for path, entry in self.entries.items() if entry.inode in inodes] if inodes else ():
            self._look(path, adopt=False)

    def _look(self, path: str, adopt: bool) -> None:
        if path in self._files or path in self._listed:
            return
        try:
            status = status_of(path)
        except OSError:
            return  # behind a closed folder, which is not the same as gone
        if status:
            self._see(path, status, adopt)
        else:
            self._forget(path)

    def _see(self, path: str, status: os.stat_result, adopt: bool) -> None:
        if path == self._own_state or path in self._listed:
            return
        if os.path.basename(path) in VERSION_CONTROL:
            if os.path.dirname(path) not in self.roots:
                self._set(path, Entry(uncovered("a repository's own files")), adopt)
        elif stat.S_ISDIR(status.st_mode):
            self._folders.append((path, status, adopt))
        elif path not in self.entries or self.entries[path].key != _key(status):
            self._forget_children(path)
            self._files[path] = (status, adopt)

    def _walk(self) -> None:
        """Breadth first, so that where a limit is reached it is the deepest folders that go uncovered."""
        while self._folders:
            if self.stopped:
                raise Stopped
            self._visit(*self._folders.popleft())

    def _visit(self, folder: str, status: os.stat_result, adopt: bool) -> None:
        self._listed.add(folder)
        old, is_new = self.entry(folder).version, folder not in self._children
        if is_new and (reason := self._why_not_enter(folder, old)):
            return self._set(folder, Entry(reason), adopt)
        if self._watcher:
            self._watcher.add(folder)
        room = MOST_PATHS - len(self.entries) - len(self._files)
        try:
            with os.scandir(folder) as listing:
                items = list(islice(listing, max(room, 0) + 1) if is_new else listing)
        except OSError:
            items = None
        if is_new and (items is None or len(items) > room):
            return self._set(folder, Entry(uncovered("unreadable") if items is None else TOO_MANY), adopt)
        self._set(folder, Entry(Version("folder", stat.S_IMODE(status.st_mode))), adopt)
        adopt = adopt or old.kind == "uncovered"
        gone = self._children.setdefault(folder, set()).copy() if items is not None else set()
        entries = self.entries
        for item in items or ():
            try:
                found = item.stat(follow_symlinks=False)
            except FileNotFoundError:
                continue
            except OSError:
                gone.discard(item.path)
                continue
            gone.discard(path := item.path)
            entry = entries.get(path)
            if not entry or entry.key != (found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino):
                self._see(path, found, adopt and path not in self._named)
        for path in gone:
            self._forget(path)
        return None

    def _why_not_enter(self, folder: str, old: Version) -> Version | None:
        if old == TOO_MANY:
            return old
        if folder in self.roots or folder in self._named or folder in self._asked:
            return None
        if self._paths.home.is_relative_to(os.path.dirname(folder)):
            return AT_HOME
        return IGNORED if self._ignores.ignores(folder, is_folder=True) else None

    def _read_files(self) -> None:
        """Smallest first, so that data never crowds out source."""
        budget = MOST_BYTES_A_SCAN
        for path, (status, adopt) in sorted(self._files.items(), key=lambda item: item[1][0].st_size):
            if self.stopped:
                raise Stopped
            key, now = _key(status), time.time_ns()
            remembered = self.remembered.get(path)
            if path in self._named or path in self._asked:
                version = read_version(path, status, self._store)
            elif not (version := self._why_not_read(path, status, budget)):
                budget -= status.st_size
                is_same = remembered and remembered.key == key
                version = remembered.version if remembered and is_same else self._read(path, status)
            # A file as new as this look can change again without its times showing it.
            tick = 20_000_000 if status.st_ctime_ns % 10**9 else 2 * 10**9
            is_settled = abs(now - status.st_ctime_ns) > tick or version.kind == "uncovered"
            (self._linked.add if status.st_nlink > 1 else self._linked.discard)(path)
            self._set(path, Entry(version, key if is_settled else None, status.st_ino), adopt)

    def _why_not_read(self, path: str, status: os.stat_result, budget: int) -> Version | None:
        size, was_covered = status.st_size, self.entry(path).version.kind == "file"
        if size > LARGEST_FILE:
            return uncovered(f"over {LARGEST_FILE // MEGABYTE} MB")
        if size > LARGEST_IGNORED_FILE and not was_covered and self._ignores.ignores(path, is_folder=False):
            return uncovered(f"ignored and over {LARGEST_IGNORED_FILE // MEGABYTE} MB")
        if len(self.entries) > MOST_PATHS and not was_covered:
            return TOO_MANY
        return uncovered(f"past {MOST_BYTES_A_SCAN // MEGABYTE} MB of files") if size > budget else None

    def _read(self, path: str, status: os.stat_result) -> Version:
        if self._store.added_bytes + status.st_size > self.room:
            return uncovered("the checkpoint store is full")
        version, old = read_version(path, status, self._store), self.entries.get(path)
        if version.kind == "uncovered" and old and old.key and old.version.kind == "file":
            size, modified, _, inode = old.key
            if (size, modified, inode) == (status.st_size, status.st_mtime_ns, status.st_ino):
                return old.version._replace(mode=stat.S_IMODE(status.st_mode))  # chmod has closed it to us
        return version

    def _set(self, path: str, entry: Entry, adopt: bool) -> None:
        old = self.entry(path)
        self.entries[path] = entry
        if (siblings := self._children.get(os.path.dirname(path))) is not None:
            siblings.add(path)
        if old.version != entry.version or (entry.version.kind == "uncovered" and old.key != entry.key):
            if adopt:
                self.adopted = True
            else:
                self._found.append(old.change_to(path, entry))

    def _forget(self, path: str, *, quietly: bool = False) -> None:
        self._forget_children(path)
        self._children.get(os.path.dirname(path), set()).discard(path)
        self._linked.discard(path)
        if (old := self.entries.pop(path, None)) and not quietly:
            self._found.append(Change(path, old.version, ABSENT))

    def _forget_children(self, path: str) -> None:
        for child in self._children.pop(path, ()):
            self._forget(child)


def _key(status: os.stat_result) -> Key:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
