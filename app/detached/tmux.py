"""The private tmux server. Its socket lies in PITON_HOME, which is closed to other users and to the sandbox."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ...engine.data import PitonError
from ...engine.files import write_private

DETACH_KEY = "ctrl+z"
TERMINAL = "tmux-256color"
# -q, as an older tmux lacks some of these. With its own mouse off, tmux hands the mouse to the program.
CONFIGURATION = f"""\
set -qg prefix None
bind -n C-z detach-client
set -qg default-terminal {TERMINAL}
set -qg update-environment ''
set -qg escape-time 10
set -qg extended-keys always
set -qg focus-events on
set -qg set-clipboard on
set -qg allow-passthrough on
set -qg set-titles on
set -qg set-titles-string '#T'
set -qg history-limit 10000
set -qg status-style dim
set -qg status-format[0] '   background #S · {DETACH_KEY} detaches'
"""
FEATURES = "256,extkeys,clipboard,focus,title,cstyle,hyperlinks"
# All that tmux and the host get. The server keeps its first client's variables for good.
KEPT_VARIABLES = ("PATH", "HOME", "TERM", "LANG", "LC_", "PYTHON", "LD_LIBRARY_PATH")
SECONDS = 10


def find_tmux() -> str:
    if not (program := shutil.which("tmux")):
        raise PitonError("Background sessions need tmux 3.2 or later, and there is none on PATH. Install it first.")
    return os.path.abspath(program)


class Tmux:
    """Every call runs in the socket's folder, since a socket's path may have only about 100 bytes."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._env = {name: value for name, value in os.environ.items() if name.startswith(KEPT_VARIABLES)}

    def start(self, name: str, command: Sequence[str], parcel: bytes) -> None:
        """The `parcel` waits in the server's memory until the command takes it."""
        write_private(self._folder / "tmux.conf", CONFIGURATION.encode())
        columns, rows = map(str, shutil.get_terminal_size())
        session = ["new-session", "-d", "-s", name, "-x", columns, "-y", rows, *command]
        words = ["start-server", ";", "load-buffer", "-b", name, "-", ";", *session]
        done = self._run(*words, stdin=parcel)
        if b"server exited" in done.stderr:  # its last session had just ended
            done = self._run(*words, stdin=parcel)
        if done.returncode or done.stderr:
            self._run("delete-buffer", "-b", name)
            raise PitonError(f"tmux could not start the session: {done.stderr.decode(errors='replace').strip()}")

    def take_parcel(self, name: str) -> bytes:
        return self._run("save-buffer", "-b", name, "-", ";", "delete-buffer", "-b", name).stdout

    def processes(self) -> dict[str, int]:
        """The first one of each session."""
        if not (self._folder / "socket").exists():
            return {}
        listed = self._run("list-sessions", "-F", "#S #{pane_pid}").stdout.decode()
        return {name: int(process) for name, process in map(str.split, listed.splitlines())}

    def printed(self, name: str, *, coloured: bool = False) -> str:
        """What is on the screen or, uncoloured, also what has scrolled off it."""
        options = ["-e"] if coloured else ["-S", "-"]
        text = self._run("capture-pane", "-pJ", *options, "-t", f"={name}:").stdout.decode(errors="replace")
        return "\n".join(line.rstrip() for line in text.split("\n")).strip("\n")

    def attach(self, name: str) -> int:
        """Returns when the user detaches or the session ends."""
        features = "RGB," * (os.environ.get("COLORTERM") in ("truecolor", "24bit")) + FEATURES
        command = self._command("-T", features, "attach-session", "-t", f"={name}")
        return subprocess.call(command, cwd=self._folder, env=self._env, stdout=subprocess.DEVNULL)

    def detach(self, name: str) -> None:
        self._run("detach-client", "-s", f"={name}")

    def _command(self, *words: str) -> list[str]:
        return [find_tmux(), "-u", "-S", "socket", "-f", "tmux.conf", *words]

    def _run(self, *words: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(
                self._command(*words),
                input=stdin,
                capture_output=True,
                cwd=self._folder,
                env=self._env,
                timeout=SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise PitonError(f"The tmux server in {self._folder} does not answer: {error}") from error
