"""One running command: its pipe, its exit, and how to end all that it started."""

from __future__ import annotations

import asyncio
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from .watchdog import WATCHDOG

if TYPE_CHECKING:
    from psutil import Process

T = TypeVar("T")

FLOOD_BYTES = 5_000_000_000
GRACE_SECONDS = 0.5
"""From SIGTERM to SIGKILL: enough for git to remove its lock."""
LATE_OUTPUT_SECONDS = 0.1
LARGEST_PIPE = 1 << 20


class Pipe:
    def __init__(self, receive: Callable[[bytes], None]) -> None:
        self._receive, self._loop = receive, asyncio.get_running_loop()
        self.drained = asyncio.Event()
        self._read_end, self.write_end = os.pipe()
        os.set_blocking(self._read_end, False)
        self._loop.add_reader(self._read_end, self.read)

    def read(self, size: int = 1 << 16) -> None:
        if self.drained.is_set():
            return
        try:
            data = os.read(self._read_end, size)
        except BlockingIOError:
            return
        if data:
            self._receive(data)
        else:
            self.close()

    def close(self) -> None:
        if not self.drained.is_set():
            self.drained.set()
            self._loop.remove_reader(self._read_end)
            os.close(self._read_end)


class Job:
    """A process in a session of its own, with no input and as a rule one pipe for all its output.

    The output is not sent straight to a file, because `> /dev/stderr` would then truncate it.
    """

    def __init__(
        self,
        argv: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        mark: str,
        descriptors: Sequence[int] = (),
        on_standard_output: Callable[[bytes], None] | None = None,
    ) -> None:
        """`mark` names an environment variable, by which children that detach are found again.

        With `on_standard_output`, standard error gets a pipe of its own.
        """
        self.mark = mark
        self.on_output: Callable[[bytes], None] | None = None
        self._on_standard_output = on_standard_output
        self.flooded = self.was_stopped = False
        self.survivors: list[Process] = []
        """What was still in the session when the shell exited."""
        self._received = 0
        self._loop = asyncio.get_running_loop()
        self._exited = asyncio.Event()
        self._pipes = [*([Pipe(self._receive_standard)] if on_standard_output else []), Pipe(self._receive)]
        self.drained = self._pipes[0].drained
        try:
            self.process = subprocess.Popen(
                argv,
                cwd=cwd,
                env={**env, mark: "1"},
                stdin=subprocess.DEVNULL,
                stdout=self._pipes[0].write_end,
                stderr=self._pipes[-1].write_end,
                pass_fds=descriptors,
                start_new_session=True,
            )
        except BaseException:
            self.close_pipe()
            raise
        finally:
            for pipe in self._pipes:
                os.close(pipe.write_end)
        WATCHDOG.watch(self.process.pid, lambda: self.is_running)
        threading.Thread(target=self._reap, name="shell-job", daemon=True).start()

    async def wait(self) -> int:
        """The exit code, once the shell has gone and its output is in. Children may still hold the pipe."""
        await self._exited.wait()
        with suppress(TimeoutError):  # `> >(tee log)` writes just after the shell exits
            async with asyncio.timeout(LATE_OUTPUT_SECONDS):
                await self.drained.wait()
        for pipe in self._pipes:
            pipe.read(LARGEST_PIPE)
        code = self.process.returncode
        return code if code >= 0 else 128 - code

    def stop(self) -> asyncio.Future[None]:
        """End the command and its children. This runs to its end even if the caller is cancelled."""
        self.was_stopped = True
        return asyncio.shield(self._loop.run_in_executor(None, end_jobs, [self]))

    @property
    def is_running(self) -> bool:
        """Whether the command, or something that it left behind, still is."""
        return self.process.returncode is None or any(map(_alive, self.survivors))

    def close_pipe(self) -> None:
        for pipe in self._pipes:
            pipe.close()

    def _receive_standard(self, data: bytes) -> None:
        self._receive(data)
        if self._on_standard_output:
            self._on_standard_output(data)

    def _receive(self, data: bytes) -> None:
        self._received += len(data)
        if self.on_output:
            self.on_output(data)
        if self._received > FLOOD_BYTES and not self.flooded:
            self.flooded = True
            self.stop()

    def _reap(self) -> None:
        self.process.wait()
        with suppress(OSError):
            os.killpg(self.process.pid, 0)  # raises in the usual case, that nothing is left
            self.survivors = [process for process in _processes() if _session(process) == self.process.pid]
        WATCHDOG.update()
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._exited.set)


def end_jobs(jobs: Sequence[Job]) -> None:
    """Ask every process of these jobs to end, then insist. This blocks."""
    for job in jobs:
        job.was_stopped = True
    found = _find(jobs, set())
    for number in (signal.SIGTERM, signal.SIGKILL, signal.SIGKILL):
        if not found:
            break
        # Oldest first, or a shell would see its child die and go on to its next command.
        for process in sorted(found, key=lambda process: (process.create_time(), process.pid)):
            _ask(process.send_signal, number)  # psutil refuses if the pid has been reused
        deadline = time.monotonic() + GRACE_SECONDS
        while any(map(_alive, found)) and time.monotonic() < deadline:
            time.sleep(0.005)
        found = _find(jobs, found)
    WATCHDOG.update()


def _find(jobs: Sequence[Job], known: set[Process]) -> set[Process]:
    """The living processes that carry a job's mark, share its session, or descend from one that does."""
    everyone = _processes()
    marks = {job.mark for job in jobs}
    known = known.union(*(job.survivors for job in jobs))
    ours = {each for each in everyone if each in known or not marks.isdisjoint(_ask(each.environ) or ())}
    # A session's number is given out again once it is empty, so it counts only while one of ours is in it.
    held = {_session(process) for process in ours}
    sessions = {job.process.pid for job in jobs if job.process.returncode is None or job.process.pid in held}
    ours.update(process for process in everyone if _session(process) in sessions)
    parents = {process: _ask(process.ppid) for process in everyone} if ours else {}
    generation = ours
    while pids := {process.pid for process in generation}:
        generation = {process for process, parent in parents.items() if parent in pids} - ours
        ours |= generation
    return set(filter(_alive, ours))


def _processes() -> list[Process]:
    import psutil

    # Not process_iter(), whose cache can hand back the former owner of a pid.
    pids = [pid for pid in psutil.pids() if _ask(os.getsid, pid)]  # the kernel's many threads are in no session
    return [process for pid in pids if (process := _ask(psutil.Process, pid)) and _ask(process.create_time)]


def _session(process: Process) -> int | None:
    return _ask(os.getsid, process.pid)


def _alive(process: Process) -> bool:
    return process.is_running() and _ask(process.status) not in (None, "zombie")


def _ask(question: Callable[..., T], *arguments: object) -> T | None:
    """None if the process has gone or is another user's."""
    import psutil

    with suppress(psutil.Error, OSError):
        return question(*arguments)
    return None
