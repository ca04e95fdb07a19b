"""Ends the commands that are running if Piton is killed, when it cannot do that itself."""

from __future__ import annotations

import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress

# Each line lists all the groups. The input ends when Piton does.
SCRIPT = 'while read -r line; do groups=$line; done; [ -z "$groups" ] || kill -s TERM -- $groups'


class Watchdog:
    def __init__(self) -> None:
        self._groups: dict[int, Callable[[], bool]] = {}
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def watch(self, group: int, is_running: Callable[[], bool]) -> None:
        with self._lock:
            self._groups[group] = is_running
        self.update()

    def update(self) -> None:
        """Call it when a group has ended, as its number may be given out again."""
        with self._lock, suppress(OSError):
            self._groups = {group: is_running for group, is_running in self._groups.items() if is_running()}
            self._process = self._process or subprocess.Popen(
                ["/bin/sh", "-c", SCRIPT],
                bufsize=0,
                cwd="/",
                env={},
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            assert self._process.stdin
            self._process.stdin.write(" ".join(f"-{group}" for group in self._groups).encode() + b"\n")


WATCHDOG = Watchdog()
