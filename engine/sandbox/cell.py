"""One command's sandbox, from its arguments until the last process in it has gone."""

from __future__ import annotations

import asyncio
import json
import os
import platform
import socket
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from ..data import PitonError
from . import seatbelt
from .bubblewrap import mount_arguments
from .guards import Placeholders, Watch
from .hosts import LOOPBACK_NAMES, Hosts
from .layout import ROOT, Layout
from .masks import git_variables, hidden_project_files, make_mask
from .options import Options
from .proxy import Proxy
from .seccomp import MACHINES, socket_filter

PROXY_PORT = 23128
"""In the sandbox's own network: below the ports that the system hands out, and none that servers favour."""
MAX_MOUNTS = 2000
MAX_NAMED_HOSTS = 10
WATCH_SECONDS = 0.5
LAUNCHER = Path(__file__).with_name("launcher.py").read_text()
LAST_PROCESS_SECONDS = 0.05


class Cell:
    """Wrap a command, start `argv` with `env` and `descriptors`, and `enter`. `close` is safe at any point."""

    def __init__(
        self, options: Options, hosts: Hosts, env: Mapping[str, str], temporary: Path, warn: Callable[[str], None]
    ) -> None:
        self._warn = warn
        secrets = {name for name, _ in options.credentials("credentials.envVars")}
        self.argv: list[str] = []
        self.env = {name: value for name, value in env.items() if name not in secrets}
        self.env |= {"TMPDIR": str(temporary), "TMPPREFIX": str(temporary / "zsh")}
        self.descriptors: list[int] = []
        self.closed = False
        self._options = options
        self._hosts = hosts
        self._proxy = Proxy(hosts)
        self._watch = Watch(())
        self._undone: list[str] = []
        self._listener: socket.socket | None = None
        self._info: int | None = None
        self._life: asyncio.Task[None] | None = None
        self._resources = ExitStack()
        self._channel, inner = socket.socketpair()
        self._resources.enter_context(self._channel).setblocking(False)
        self.descriptors.append(inner.detach())

    def wrap_in_bubblewrap(
        self, program: str, command: Sequence[str], cwd: Path, layout: Layout, stand_in: Path
    ) -> None:
        if len(layout.rights) > MAX_MOUNTS:
            raise PitonError(f"its rules match more than {MAX_MOUNTS:,} paths. Deny folders rather than their files")
        placeholders = Placeholders()
        self._resources.callback(placeholders.release)
        placeholders.hold(layout.rights)
        self._watch = Watch(layout.watched)
        self._info, info = os.pipe()
        self._resources.callback(os.close, self._info)
        self.descriptors += [alive := os.dup(self.descriptors[0]), info]
        # No --die-with-parent: it would kill what a command leaves running, and skip the grace before a kill.
        self.argv = [program, "--unshare-all", "--cap-drop", "ALL", "--sync-fd", str(alive), "--info-fd", str(info)]
        if not self._options.get("network.allowAllUnixSockets"):
            self.argv += ["--seccomp", str(self._socket_filter())]
        for name in [name for name in self.env if name.startswith("LD_")]:  # they would load code into bubblewrap
            self.argv += ["--setenv", name, self.env.pop(name)]
        own_proc = not self._options.get("enableWeakerNestedSandbox")
        empty = (path for path in placeholders.held if layout.rights[path] == "read" and not os.listdir(path))
        stand_ins = dict.fromkeys(empty, stand_in) | self._masks(hidden_project_files(layout.rights))
        self.argv += mount_arguments(layout.rights, stand_ins, own_proc=own_proc)
        self.argv += ["--chdir", str(cwd), "--", *self._launch(command, PROXY_PORT)]

    def wrap_in_seatbelt(self, command: Sequence[str], layout: Layout) -> None:
        self._listener = self._resources.enter_context(socket.create_server(("127.0.0.1", 0)))
        port, options = self._listener.getsockname()[1], self._options
        sockets = [Path(name).expanduser().resolve() for name, _ in options.entries("network.allowUnixSockets")]
        profile = seatbelt.profile(
            layout,
            port,
            sockets=[ROOT] if options.get("network.allowAllUnixSockets") else sockets,
            local_ports=options.get("network.allowLocalBinding"),
            services=[name for name, _ in options.entries("network.allowMachLookup")],
        )
        self.argv = [seatbelt.PROGRAM, "-p", profile, *self._launch(command, port)]

    async def enter(self) -> bool:
        """Call once the process is started. False if the sandbox did not come up, and so the command never ran."""
        self._close_descriptors()
        await _readable(self._channel)
        report, passed, _, _ = socket.recv_fds(self._channel, 1, 1)
        if passed:
            os.set_inheritable(passed[0], False)
            self._listener = self._resources.enter_context(socket.socket(fileno=passed[0]))
        if report and self._listener:
            first = json.loads(os.read(self._info, 4096))["child-pid"] if self._info else None
            self._life = asyncio.create_task(self._live(self._listener, first))
        return self._life is not None

    async def leave(self) -> list[str]:
        """Call once the command has ended. Says what it was refused. What it left running stays confined."""
        if self._life:
            await asyncio.wait([self._life], timeout=LAST_PROCESS_SECONDS)
        self._undo_forbidden_writes()
        refusals = [f"The sandbox refused {host}: {why}." for host, why in self._proxy.refusals.items()]
        return refusals[:MAX_NAMED_HOSTS] + self._undone

    async def close(self) -> None:
        """Only for when its processes have been ended, since this lifts the placeholders."""
        if self._life:
            self._life.cancel()
            await asyncio.wait([self._life])
        self._release()

    async def _live(self, listener: socket.socket, first_process: int | None) -> None:
        serving = asyncio.create_task(self._proxy.serve(listener))
        try:
            while not await _readable(self._channel, WATCH_SECONDS):
                self._undo_forbidden_writes()
            # A command could make that process close the channel early, but cannot outlive it.
            while first_process and os.path.exists(f"/proc/{first_process}/ns/mnt"):
                await asyncio.sleep(0.005)
        finally:
            serving.cancel()
            await asyncio.wait([serving])
            self._release()

    def _release(self) -> None:
        self._undo_forbidden_writes()
        self.closed = True
        self._close_descriptors()
        self._resources.close()

    def _undo_forbidden_writes(self) -> None:
        for note in [] if self.closed else self._watch.restore():
            self._undone.append(note)
            self._warn(f"{note} If it was yours, rename it back once no sandboxed command is running.")

    def _close_descriptors(self) -> None:
        while self.descriptors:
            os.close(self.descriptors.pop())

    def _masks(self, files: Sequence[Path]) -> dict[Path, Path]:
        if not files:
            return {}
        self.env |= git_variables(self.env)
        folder = Path(self._resources.enter_context(TemporaryDirectory(prefix="piton-masks-")))
        return {path: make_mask(path, folder / str(at)) for at, path in enumerate(files)}

    def _socket_filter(self) -> int:
        if not (machine := MACHINES.get(platform.machine())):
            raise PitonError(
                f"Unix sockets cannot be blocked on {platform.machine()}. Set sandbox.network.allowAllUnixSockets"
            )
        source, sink = os.pipe()
        self.descriptors.append(source)
        with open(sink, "wb") as file:
            file.write(socket_filter(machine))
        return source

    def _launch(self, command: Sequence[str], port: int) -> list[str]:
        # Loopback is the sandbox's own, unless the user has listed the machine's.
        listed = {entry.host for entry in self._hosts.allowed}
        proxies: dict[str, str] = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"), f"http://127.0.0.1:{port}")
        proxies["NO_PROXY"] = ",".join(name for name in LOOPBACK_NAMES if name not in listed)
        self.env |= proxies | {name.lower(): value for name, value in proxies.items()} | {"NODE_USE_ENV_PROXY": "1"}
        python = os.path.realpath(sys.executable)
        return [python, "-I", "-S", "-c", LAUNCHER, str(self.descriptors[0]), str(port), *command]


async def _readable(channel: socket.socket, timeout: float | None = None) -> bool:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(channel, ready.set)
    try:
        async with asyncio.timeout(timeout):
            return await ready.wait()
    except TimeoutError:
        return False
    finally:
        loop.remove_reader(channel)
