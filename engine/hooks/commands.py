"""Command hooks, each in a process group of its own."""

from __future__ import annotations

import asyncio
import os
import signal
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from ..config.load import Config
from ..data import PitonError
from ..files import make_private_folder
from ..scripts import in_shell, signal_group
from .declared import Hook
from .runs import Printed

LARGEST_OUTPUT_BYTES = 10_000_000
FLOODED = f"printed more than {LARGEST_OUTPUT_BYTES // 10**6} MB"
# A child that the hook leaves behind may hold the pipes open for good.
DRAIN_SECONDS = 0.5
PROGRESS_SECONDS = 1
PLACEHOLDERS = ("CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA", "CLAUDE_SKILL_DIR")

Progress = Callable[[str, str], None]
"""Given, now and then, all of the standard output and error so far."""


class _Listener(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.output = {1: bytearray(), 2: bytearray()}
        self.ended, self.drained = asyncio.Event(), asyncio.Event()
        self.has_flooded = False

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if len(self.output[fd]) + len(data) > LARGEST_OUTPUT_BYTES:
            self.has_flooded = True
            self.ended.set()
        else:
            self.output[fd] += data

    def process_exited(self) -> None:
        self.ended.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()

    def texts(self) -> tuple[str, str]:
        return self.output[1].decode("utf-8-sig", "replace"), self.output[2].decode("utf-8-sig", "replace")

    async def follow(self, progress: Progress) -> None:
        """Until it has ended."""
        while not self.ended.is_set():
            progress(*self.texts())
            with suppress(TimeoutError):
                await asyncio.wait_for(self.ended.wait(), PROGRESS_SECONDS)


class Commands:
    def __init__(self, config: Config) -> None:
        self._config, self._project_folder = config, config.origin.cwd
        self._groups: set[int] = set()
        """Those in which a finished hook left something running."""

    async def run(
        self, hook: Hook, event_json: str, cwd: str, variables: Mapping[str, str], progress: Progress
    ) -> Printed:
        """If it floods or is cancelled, it is killed with its children."""
        env = {name: value for name, value in self._config.env.items() if not name.startswith("OTEL_")}
        places = (cwd, self._project_folder, self._config.project.root, self._config.paths.home)
        folder = str(next(filter(os.path.isdir, places), None) or tempfile.gettempdir())
        env |= {**hook.origin.env, **variables, "CLAUDECODE": "1", "PWD": folder}
        env["CLAUDE_PROJECT_DIR"] = str(self._project_folder)
        try:
            if hook.origin.plugin:
                make_private_folder(Path(hook.origin.plugin.data))
            process, listener = await _start(self._argv(hook, env), folder, env)
        except (OSError, ValueError) as error:
            raise PitonError(f"could not be started ({error})") from error
        try:
            stdin = process.get_pipe_transport(0)
            assert isinstance(stdin, asyncio.WriteTransport)
            stdin.write(f"{event_json}\n".encode())
            stdin.close()
            await listener.follow(progress)
            with suppress(TimeoutError):
                await asyncio.wait_for(listener.drained.wait(), 0 if listener.has_flooded else DRAIN_SECONDS)
            if listener.has_flooded:
                raise PitonError(FLOODED)
        except BaseException:
            signal_group(process.get_pid(), signal.SIGKILL)
            raise
        finally:
            process.close()
        self._groups = {group for group in (*self._groups, process.get_pid()) if signal_group(group, 0)}
        return Printed(*listener.texts(), process.get_returncode() or 0, not listener.drained.is_set())

    def close(self) -> None:
        while self._groups:
            signal_group(self._groups.pop(), signal.SIGKILL)

    def _argv(self, hook: Hook, env: Mapping[str, str]) -> list[str]:
        command, plugin = hook.fields["command"], hook.origin.plugin
        if "args" not in hook.fields:
            if hook.fields.get("shell") == "powershell":
                return ["pwsh", "-NoProfile", "-NonInteractive", "-Command", command]
            return in_shell(command)
        argv = [command, *map(str, hook.fields["args"])]
        for name in filter(env.__contains__, PLACEHOLDERS):
            argv = [word.replace(f"${{{name}}}", env[name]) for word in argv]
        return [plugin.expand(word, self._config, secrets=True) for word in argv] if plugin else argv


async def _start(argv: list[str], cwd: str, env: Mapping[str, str]) -> tuple[asyncio.SubprocessTransport, _Listener]:
    """Shielded: cancelled here, asyncio would kill the shell alone, and then wait for its children for good."""
    loop = asyncio.get_running_loop()
    starting = loop.create_task(loop.subprocess_exec(_Listener, *argv, cwd=cwd, env=env, start_new_session=True))
    try:
        return await asyncio.shield(starting)
    except asyncio.CancelledError:
        with suppress(OSError, ValueError):
            process, _ = await starting
            signal_group(process.get_pid(), signal.SIGKILL)
            process.close()
        raise
