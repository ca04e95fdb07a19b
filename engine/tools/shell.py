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
from .shell_run import Run

if TYPE_CHECKING:
    from ..sandbox.cell import Cell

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
        self.root = cwd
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
        preferred, path = self._env.get("CLAUDE_CODE_SHELL") or self._env.get("SHELL", ""), self._env.get("PATH")
        known = Path(preferred).name.startswith(("bash", "zsh"))
        return (known and shutil.which(preferred, path=path)) or shutil.which("bash", path=path) or "/bin/bash"

    def warm_up(self) -> None:
        """Start capturing the rc file, so that the first command need not wait."""
        if not self._preparing and not self._closed:
            self._preparing = asyncio.create_task(self._prepare())

    async def start(
        self, command: str, output: Output, sandbox: Sandbox | None = None, programs: Sequence[Path] = ()
    ) -> Run:
        """`programs` are folders for the end of PATH."""
        self.warm_up()
        if self._preparing and not self._preparing.done():
            await asyncio.wait([self._preparing])
        self._check_open()
        if self.cwd != self.root and not os.path.isdir(self.cwd):
            # Running it in another folder than the model expects could do harm.
            gone, self.cwd = self.cwd, self.root
            raise ShellError(f"The command was not run, because {gone} no longer exists. {self._reset_note}")
        record = self._folder / uuid4().hex[:12]
        env = self._env | {"PWD": str(self.cwd)}
        if programs:
            env["PATH"] = os.pathsep.join([env.get("PATH") or os.defpath, *map(str, programs)])
        try:
            claim(self._folder.parent)
            # In a file, the command has no length limit, and `pkill -f` does not match its own shell.
            _write(record.with_suffix(".sh"), f"__piton_command={shlex.quote(command)}\n")
            argv = [self.program, "-f" if shell_rc.is_zsh(self.program) else "--norc", "-c", self._wrapper(record)]
            if not sandbox:
                return Run(self._spawn(argv, env, record, output), output, self.cwd, record)
            _write(record, "")
            cell = await sandbox.confine(argv, self.cwd, env, record)
            job = await self._spawn_in(cell, record, output)
            return Run(job, output, self.cwd, record, cell, sandbox.temporary / f"stop-{record.name}")
        except PitonError as error:
            raise ShellError(f"The command was not run, because the sandbox could not start: {error}") from error
        except (OSError, ValueError) as error:
            why = error if os.path.isdir(self.cwd) else f"{self.cwd} no longer exists."
            raise ShellError(f"The command could not be started: {why}") from error

    async def finish(self, run: Run, code: int | None) -> Ending:
        """Take over the command's last directory. One that has no code yet has timed out, and is killed."""
        if code is None:
            await run.job.stop()
        refusals = await run.refusals()
        note = self._follow_directory(run.record, run.folder)
        return Ending(124 if code is None else code, code is None, run.job.flooded, note, refusals)

    def detach(self, run: Run) -> asyncio.Task[int]:
        """From now on its output, and in the end its exit code, go to its file."""
        run.output.stop_reporting()
        run.output.save()
        end = asyncio.create_task(run.conclude())
        self._followers.add(follower := asyncio.create_task(run.linger(end)))
        follower.add_done_callback(self._followers.discard)
        return end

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

    def _check_open(self) -> None:
        if self._closed:
            raise ShellError("The session has ended, so the command was not run.")

    def _spawn(
        self, argv: Sequence[str], env: Mapping[str, str], record: Path, output: Output, descriptors: Sequence[int] = ()
    ) -> Job:
        self._check_open()
        job = Job(argv, self.cwd, env, f"PITON_JOB_{record.name}", descriptors, output.on_standard_output)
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
        if self.cwd == self.root:
            return ""
        real = Path(os.path.realpath(self.cwd))
        inside = any(real.is_relative_to(os.path.realpath(folder)) for folder in (self.root, *self.extra_folders))
        if inside and os.path.isdir(real) and not is_on(self._env, "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR"):
            return ""
        self.cwd = self.root
        return self._reset_note

    @property
    def _reset_note(self) -> str:
        return f"Shell cwd was reset to {self.root}"


def _write(path: Path, script: str) -> None:
    with open(path, "wb", opener=private_opener) as file:
        file.write(os.fsencode(script))
