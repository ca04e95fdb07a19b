"""The working directories: where a scan must look to find all that has changed since the last."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping
from threading import Event

from ..change_data import Change
from ..config.load import Config
from .coverage import LARGEST_IGNORED_FILE, Coverage
from .ignore import VERSION_CONTROL
from .known import Entry, Known
from .scan import Scan
from .store import Store
from .watcher import Watcher

# Below this a walk is quick, and it is the surer way.
WATCHED_FROM_PATHS = 500


class Tree:
    def __init__(self, config: Config, store: Store, stopping: Event) -> None:
        """Once `stopping` is set, a scan raises Stopped."""
        self.known, self.store = Known(), store
        self.roots = sorted(set(map(str, config.working_folders)))
        self._paths, self._stopping = config.paths, stopping
        self._watcher: Watcher | None = None

    def scan(self, remembered: Mapping[str, Entry] | None = None) -> list[Change]:
        """What is `remembered` from an earlier session need not be read again."""
        known, is_first = self.known, self._watcher is None
        self._watcher = self._watcher or Watcher(self.roots)
        touched, is_large = self._watcher.take(), len(known.entries) >= WATCHED_FROM_PATHS
        if is_first or touched is None or not is_large or any(path.endswith("/.gitignore") for path in touched):
            touched = set(self.roots)
        scan = self._new_scan(is_first=is_first)
        # An inner working directory goes first, so that an outer one cannot use up the limits.
        roots = [root for root in reversed(self.roots) if root in touched]
        for path in (*roots, *sorted(touched | known.linked | known.named)):
            if path in self.roots or path in known.named or os.path.dirname(path) in known.children:
                scan.look(path, adopt=is_first and path not in known.named)
        # A write through a new hard link raises no event for the file's old name.
        if inodes := {status.st_ino for status, _ in scan.files.values() if status.st_nlink > 1}:
            for path in [path for path, entry in known.entries.items() if entry.inode in inodes]:
                scan.look(path, adopt=False)
        return scan.finish(remembered or {})

    def scan_named(self, paths: Iterable[str]) -> list[Change]:
        """Look at these paths alone, whatever the limits, and keep them covered from now on."""
        known, scan = self.known, self._new_scan(asked=set(paths))
        for path in sorted(scan.asked):
            is_known = path in known.named or self._is_scanned(path)
            if known.entry(path).version.kind == "uncovered":
                known.forget(path)
                is_known = False
            scan.look(path, adopt=not is_known)
            if not is_known or (path in scan.files and scan.files[path][0].st_size > LARGEST_IGNORED_FILE):
                known.named.add(path)
        return scan.finish({})

    def add_roots(self, roots: Iterable[str]) -> None:
        """The next scan takes what it finds as given, like the first."""
        self.close()
        self.roots, self._watcher = sorted({*self.roots, *roots}), None

    def drop_root(self, root: str) -> None:
        self.roots = [other for other in self.roots if other != root]
        self.known.named = {path for path in self.known.named if not path.startswith(f"{root}/")}
        self.known.forget(root)

    def close(self) -> None:
        if self._watcher:
            self._watcher.close()

    def _new_scan(self, *, is_first: bool = False, asked: Collection[str] = ()) -> Scan:
        coverage, own_state = Coverage(self.roots, self._paths.home, is_first=is_first), str(self._paths.piton_home)
        return Scan(self.known, self.store, coverage, self._watcher, self._stopping, self.roots, own_state, asked)

    def _is_scanned(self, path: str) -> bool:
        folder = os.path.dirname(path)
        while folder not in self.known.entries and folder != "/":
            folder = os.path.dirname(folder)
        return folder in self.known.children and VERSION_CONTROL.isdisjoint(path.split("/"))
