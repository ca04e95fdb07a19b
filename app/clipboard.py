"""The system's clipboard, through whichever tools this machine has."""

from __future__ import annotations

import base64
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from ..engine.data import PitonError
from ..engine.scripts import run_script

SECONDS = 2
POWERSHELL = ["powershell.exe", "-NoProfile", "-Command"]
UTF8 = "[Console]::InputEncoding = [Console]::OutputEncoding = New-Object Text.UTF8Encoding; "
WINDOWS_IMAGE = (
    "$m = New-Object IO.MemoryStream; (Get-Clipboard -Format Image).Save($m, 'Png'); "
    "$m.WriteTo([Console]::OpenStandardOutput())"
)


class Tool(NamedTuple):
    needs: str
    """The variable that says its desktop is there."""
    copies: list[list[str]]
    reads_text: list[str]
    reads_image: list[str]


TOOLS = (
    Tool("HOME", [["pbcopy"]], ["pbpaste"], ["osascript", "-e", "the clipboard as «class PNGf»"]),
    Tool(
        "WSL_DISTRO_NAME",
        [[*POWERSHELL, f"{UTF8}Set-Clipboard ([Console]::In.ReadToEnd())"]],
        [*POWERSHELL, f"{UTF8}[Console]::Write((Get-Clipboard -Raw))"],
        [*POWERSHELL, WINDOWS_IMAGE],
    ),
    Tool(
        "WAYLAND_DISPLAY",
        [["wl-copy"], ["wl-copy", "--primary"]],
        ["wl-paste", "--no-newline", "--type", "text"],
        ["wl-paste", "--type", "image/png"],
    ),
    Tool(
        "DISPLAY",
        [["xclip", "-selection", "clipboard"], ["xclip", "-selection", "primary"]],
        ["xclip", "-selection", "clipboard", "-o"],
        ["xclip", "-selection", "clipboard", "-o", "-t", "image/png"],
    ),
    Tool("DISPLAY", [["xsel", "-ib"], ["xsel", "-ip"]], ["xsel", "-ob"], []),
)


class Clipboard:
    def __init__(self, env: Mapping[str, str], write_to_terminal: Callable[[str], None]) -> None:
        self._env, self._write = env, write_to_terminal

    async def copy(self, text: str) -> str:
        """Returns the route that it took."""
        content, routes = text.encode(errors="replace"), []
        for tool in self._tools():
            if any([await self._feed(argv, content) for argv in tool.copies]):
                routes.append(tool.copies[0][0])
                break
        if not routes:
            self._write(f"\x1b]52;c;{base64.b64encode(content).decode()}\a")
        # With -w tmux passes it on to the terminal, which by default it does not do for a program's own OSC 52.
        if "TMUX" in self._env and await self._feed(["tmux", "load-buffer", *["-w"] * (not routes), "-"], content):
            routes.append("tmux")
        return " and ".join(routes) or "the terminal (OSC 52)"

    async def text(self) -> str | None:
        readers = [tool.reads_text for tool in self._tools()] + [["tmux", "save-buffer", "-"]] * ("TMUX" in self._env)
        for argv in readers:
            with suppress(PitonError):
                return (
                    (await run_script(argv, self._env, seconds=SECONDS)).decode(errors="replace").replace("\r\n", "\n")
                )
        return None

    async def image(self) -> bytes | None:
        for argv in filter(None, (tool.reads_image for tool in self._tools())):
            with suppress(PitonError):
                content = await run_script(argv, self._env, seconds=SECONDS)
                if in_hex := re.match("«data PNGf((?:[0-9A-F]{2})+)".encode(), content):  # as osascript prints it
                    content = bytes.fromhex(in_hex[1].decode())
                if content.startswith(b"\x89PNG"):  # xclip answers with text when that is all there is
                    return content
        return None

    def _tools(self) -> Iterator[Tool]:
        """None over SSH, where this machine's clipboard is not the user's."""
        if not ("SSH_CONNECTION" in self._env or "SSH_TTY" in self._env):
            for tool in TOOLS:
                if self._env.get(tool.needs) and shutil.which(tool.copies[0][0], path=self._env.get("PATH")):
                    yield tool

    async def _feed(self, argv: list[str], content: bytes) -> bool:
        try:
            await run_script(argv, self._env, stdin=content, seconds=SECONDS, most_bytes=0)
        except PitonError:
            return False
        return True
