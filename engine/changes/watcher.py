"""Which paths may have changed, so that a large tree need not be walked.

inotify queues an event before the call that caused it returns, and says when its queue overflowed. So reading
the queue gives either every change so far or a clear "don't know". Without it, every scan walks the tree.
"""

from __future__ import annotations

import os
import sys
from pathlib import Path

# On network and shared-folder file systems, changes made from the other side raise no event.
LOCAL_FILE_SYSTEMS = {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "tmpfs", "overlay"}


class Watcher:
    def __init__(self, roots: list[str]) -> None:
        self._folders: dict[int, str] = {}
        self._inotify = None
        if sys.platform == "linux" and all(map(_is_local, roots)):
            from inotify_simple import INotify

            try:
                self._inotify = INotify(nonblocking=True)
            except OSError:
                return

    def add(self, folder: str) -> None:
        """Call it before listing the folder, or a change between the two would be missed."""
        if not self._inotify:
            return
        from inotify_simple import flags

        changes = flags.MODIFY | flags.CLOSE_WRITE | flags.ATTRIB | flags.CREATE | flags.DELETE
        try:
            watch = self._inotify.add_watch(folder, changes | flags.MOVED_FROM | flags.MOVED_TO | flags.MOVE_SELF)
            self._folders[watch] = folder
        except OSError:
            # If it has gone or is closed to us, the folder above tells when that changes.
            if os.access(folder, os.R_OK, effective_ids=True):
                self.close()

    def take(self) -> set[str] | None:
        """The paths touched since the last call, or None if that is not known."""
        if not self._inotify:
            return None
        touched: set[str] | None = set()
        for event in self._inotify.read(timeout=0):
            if event.wd not in self._folders:  # an overflow
                touched = None
            elif touched is not None:
                folder = self._folders[event.wd]
                touched.add(os.path.join(folder, event.name) if event.name else folder)
        return touched

    def close(self) -> None:
        if self._inotify:
            self._inotify.close()
        self._inotify = None


def _is_local(root: str) -> bool:
    import psutil

    mounts = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    holder = max((point for point in mounts if Path(root).is_relative_to(point)), default=None)
    within = [point for point in mounts if point.is_relative_to(root)]
    return holder is not None and all(mounts[point] in LOCAL_FILE_SYSTEMS for point in (holder, *within))
