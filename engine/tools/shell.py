"""A session's shell. Each command is a new process; what lasts is the directory and the rc file's snapshot."""

from __future__ import annotations

import asyncio
import os
import shlex
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from uuid import uuid4

from ..data import PitonError
from ..environment import is_on
from ..files import private_opener
from ..sandbox.sandbox import Sandbox
from ..sandbox.script_folder import claim, script_folder
from . import shell_rc
from .shell_job import Job, end_jobs
from .shell_output import Output

if TYPE_CHECKING:
    from ..sandbox.cell import Cell

STOP_POLL_SECONDS = 0.2
LONGEST_PATH = 4096
UNATTENDED = {
    "CLAUDECODE": "1",  # rc files and scripts test this to learn that an agent is calling
    "EDITOR": "false",
    "VISUAL": "false",
    "GIT_EDITOR": "true",  # accepts the prepared message, so that a merge or rebase can go on
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "GH_PAGER": "cat",
    "MANPAGER": "cat",
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
    "DEBIAN_FRONTEND": "noninteractive",
}


class ShellError(Exception):
    """The command was not started."""


class Ending(NamedTuple):
    code: int
    timed_out: bool
    flooded: bool
    note: str
    """Says so if the directory was reset."""
    refusals: Sequence[str]
    """What the sandbox is known to have stopped."""


class Shell:
    def __init__(
        self,
        cwd: Path,
        env: Mapping[str, str],
        *,
        extra_folders: Sequence[Path] = (),
        inline_limit: int | None = None,
    ) -> None:
        self.cwd = cwd
        """Where the next command starts."""
        self.inline_limit = inline_limit
        self._root = cwd
        self.extra_folders = extra_folders
        # With GPG_TTY, gpg's passphrase dialog would draw on our terminal.
        self._env = {name: value for name, value in env.items() if name != "GPG_TTY"} | UNATTENDED
        self._folder = script_folder() / uuid4().hex
        self._preparing: asyncio.Task[None] | None = None
        self._jobs: list[Job] = []
        self._followers: set[asyncio.Task[None]] = set()
        self._closed = False

    @cached_property
    def program(self) -> str:
        preferred, path = self._env.get("SHELL", ""), self._env.get("PATH")
        known = Path(preferred).name.startswith(("bash", "zsh"))
        return (known and shutil.which(preferred, path=path)) or shutil.which("bash", path=path) or "/bin/bash"

    def warm_up(self) -> None:
        """Start capturing the rc file, so that the first command need not wait."""
        if not self._preparing and not self._closed:
            self._preparing = asyncio.create_task(self._prepare())

    async def run(self, command: str, output: Output, timeout: float, sandbox: Sandbox | None = None) -> Ending:
        """Run a command until its shell exits, or for `timeout` seconds."""
        job, record, cell = await self._start(command, output, sandbox)
        start, timed_out = self.cwd, False
        try:
            try:
                async with asyncio.timeout(timeout):
                    code = await job.wait()
            except TimeoutError:
                timed_out = True
                await job.stop()
                code = 124
            refusals = await cell.leave() if cell else ()
            return Ending(code, timed_out, job.flooded, self._follow_directory(record, start), refusals)
        except asyncio.CancelledError:
            await job.stop()
            raise
        finally:
            job.on_output = None  # what a lingering server prints is read and dropped
            _remove(record)

    async def run_in_background(self, command: str, output: Output, sandbox: Sandbox | None = None) -> str:
        """Start a command whose output, and in the end its exit code, go to a file. Returns a command that stops it."""
        job, record, cell = await self._start(command, output, sandbox)
        output.save()
        # One sandbox cannot signal into another, so it asks by making a file.
        stop_file = sandbox.temporary / f"stop-{record.name}" if sandbox else None

        async def follow() -> None:
            code = await job.wait()
            for refusal in await cell.leave() if cell else ():
                output.add_line(refusal)
            output.add_line(f"[{'killed for too much output' if job.flooded else f'exit code {code}'}]")
            _remove(record)
            await job.drained.wait()
            job.on_output = None
            output.finish()
            output.close()

        for work in (follow(), *([_stop_on_request(job, stop_file)] if stop_file else [])):
            task = asyncio.create_task(work)
            self._followers.add(task)
            task.add_done_callback(self._followers.discard)
        return f"touch {shlex.quote(str(stop_file))}" if stop_file else f"kill -- -{job.process.pid}"

    @property
    def has_background_work(self) -> bool:
        return any(job.is_running for job in self._jobs)

    async def stop_background_work(self) -> None:
        if self._jobs:
            await asyncio.to_thread(end_jobs, list(self._jobs))

    async def close(self) -> None:
        """End all that commands left running, and remove temporary files. Saved output stays."""
        self._closed = True
        if not self._preparing:
            return
        self._preparing.cancel()
        await asyncio.wait([self._preparing])
        jobs, self._jobs = self._jobs, []
        if jobs:
            await asyncio.to_thread(end_jobs, jobs)
        for job in jobs:
            job.close_pipe()
        if self._followers:  # with a limit, since a command that became root cannot be ended
            await asyncio.wait(self._followers, timeout=1)
        shutil.rmtree(self._folder, ignore_errors=True)

    async def _prepare(self) -> None:
        with suppress(OSError):  # commands work without a snapshot
            claim(self._folder.parent)
            snapshot = await shell_rc.capture(self.program, self._env, self._folder)
            if snapshot.script:
                _write(self._folder / "snapshot", snapshot.script)
                # The inherited order wins, or the rc file would push an activated virtualenv aside.
                folders = [*self._env.get("PATH", "").split(":"), *snapshot.path.split(":")]
                self._env["PATH"] = ":".join(dict.fromkeys(filter(None, folders)))

    async def _start(self, command: str, output: Output, sandbox: Sandbox | None) -> tuple[Job, Path, Cell | None]:
        """Also returns the file where the command's last directory will be recorded."""
        self.warm_up()
        if self._preparing and not self._preparing.done():
            await asyncio.wait([self._preparing])
        self._check_open()
        if self.cwd != self._root and not os.path.isdir(self.cwd):
            # Running it in another folder than the model expects could do harm.
            gone, self.cwd = self.cwd, self._root
            raise ShellError(f"The command was not run, because {gone} no longer exists. {self._reset_note}")
        record = self._folder / uuid4().hex[:12]
        env = self._env | {"PWD": str(self.cwd)}
        try:
            claim(self._folder.parent)
            # In a file, the command has no length limit, and `pkill -f` does not match its own shell.
            _write(record.with_suffix(".sh"), f"__piton_command={shlex.quote(command)}\n")
            argv = [self.program, "-f" if shell_rc.is_zsh(self.program) else "--norc", "-c", self._wrapper(record)]
            if not sandbox:
                return self._spawn(argv, env, record, output), record, None
            _write(record, "")
            cell = await sandbox.confine(argv, self.cwd, env, record)
            return await self._spawn_in(cell, record, output), record, cell
        except PitonError as error:
            raise ShellError(f"The command was not run, because the sandbox could not start: {error}") from error
        except (OSError, ValueError) as error:
            raise ShellError(f"The command could not be started: {error}") from error

    def _check_open(self) -> None:
        if self._closed:
            raise ShellError("The session has ended, so the command was not run.")

    def _spawn(
        self, argv: Sequence[str], env: Mapping[str, str], record: Path, output: Output, descriptors: Sequence[int] = ()
    ) -> Job:
        self._check_open()
        job = Job(argv, self.cwd, env, f"PITON_JOB_{record.name}", descriptors)
        job.on_output = output.feed
        self._jobs.append(job)
        return job

    async def _spawn_in(self, cell: Cell, record: Path, output: Output) -> Job:
        job = None
        try:
            job = self._spawn(cell.argv, cell.env, record, output, cell.descriptors)
            if await cell.enter():
                return job
            code = await job.wait()
            output.finish()
            raise PitonError(output.excerpt(LONGEST_PATH) or f"exit code {code}")
        except BaseException:
            if job:
                await job.stop()
            await cell.close()
            raise

    def _wrapper(self, record: Path) -> str:
        """One line, so that it is parsed before aliases exist and the command's own lines count from 1."""
        sources = [self._folder / "snapshot", self._env.get("CLAUDE_ENV_FILE")]
        # The trap covers `exit`; the last step covers a command that sets its own trap. Both hide from `set -x`.
        save_directory = f"{{ \\builtin pwd >| {shlex.quote(str(record))} || \\builtin true; }} 2>/dev/null"
        steps = [
            f". {shlex.quote(str(record.with_suffix('.sh')))} || exit",
            *(f". {shlex.quote(str(source))} >/dev/null 2>&1" for source in sources if source),
            f"builtin trap {shlex.quote(save_directory)} EXIT",
            'builtin eval -- "$__piton_command"',
            "{ __piton_code=$?; builtin set +x; } 2>/dev/null",
            save_directory,
            "builtin exit $__piton_code",
        ]
        return "; ".join(steps)

    def _follow_directory(self, record: Path, start: Path) -> str:
        with suppress(OSError), record.open("rb") as file:  # the command can put anything there
            ended = Path(os.fsdecode(file.read(LONGEST_PATH).partition(b"\0")[0]).removesuffix("\n"))
            if ended.is_absolute() and ended != start:  # a call that stayed put must not undo another's `cd`
                self.cwd = ended
        if self.cwd == self._root:
            return ""
        real = Path(os.path.realpath(self.cwd))
        inside = any(real.is_relative_to(os.path.realpath(folder)) for folder in (self._root, *self.extra_folders))
        if inside and os.path.isdir(real) and not is_on(self._env, "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR"):
            return ""
        self.cwd = self._root
        return self._reset_note

    @property
    def _reset_note(self) -> str:
        return f"Shell cwd was reset to {self._root}"


async def _stop_on_request(job: Job, stop_file: Path) -> None:
    while job.is_running or not job.drained.is_set():
        if os.path.lexists(stop_file):
            return await job.stop()
        await asyncio.sleep(STOP_POLL_SECONDS)
    return None


def _write(path: Path, script: str) -> None:
    with open(path, "wb", opener=private_opener) as file:
        file.write(os.fsencode(script))


def _remove(record: Path) -> None:
    for path in (record, record.with_suffix(".sh")):
        with suppress(OSError):
            path.unlink()
