"""The terminal, used as a typewriter.

Keys are read one by one, since the terminal's own line editor cuts long pastes short and does not tell when a line
was begun. Nothing is written but text, line ends, the bell, and a backspace for a Backspace.
"""

from __future__ import annotations

import asyncio
import codecs
import os
import re
import signal
import termios
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple, TextIO

from ...widgets.prompt.chips import Chips
from ...widgets.safe_text import printable

PASTE_GAP_SECONDS, LONGEST_TYPED = 0.04, 1000
TYPING_SECONDS = 2
KEY = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|O.|.)?|.", re.DOTALL)
INTERRUPT, END = "\x03", "\x04"
ERASED = {"\x7f": r".\Z", "\b": r".\Z", "\x17": r"(?<!\S)\S+\s*\Z", "\x15": r".+"}
INPUT_MODES, LOCAL_MODES, SPECIAL_KEYS = 0, 3, 6


class Line(NamedTuple):
    text: str
    """A paste of several lines is one character in it: see `Terminal.chips`."""
    begun: float


class Terminal:
    def __init__(self, keys: int, out: TextIO) -> None:
        self._keys, self._out = keys, out
        self._decoder = codecs.getincrementaldecoder(out.encoding)("replace")
        self.chips, self.lines = Chips(), deque[Line]()
        self.has_news, self.caught_up = asyncio.Event(), asyncio.Event()
        self.interrupted: Callable[[], None] = lambda: None
        self.ended: Callable[[], None] = lambda: None
        self.prompt, self.is_secret = "", False
        self._burst = self.draft = self._held = ""
        self._begun = self.last_key = 0.0
        self._echoes, self._is_mid_line = True, False
        self._gap: asyncio.TimerHandle | None = None
        self._pause: asyncio.TimerHandle | None = None

    @contextmanager
    def taken(self) -> Iterator[None]:
        loop, usual, own = asyncio.get_running_loop(), termios.tcgetattr(self._keys), termios.tcgetattr(self._keys)
        self._echoes = bool(usual[LOCAL_MODES] & termios.ECHO)  # Emacs shows what is typed by itself
        own[INPUT_MODES] &= ~termios.ICRNL
        own[LOCAL_MODES] &= ~(termios.ECHO | termios.ICANON)
        own[SPECIAL_KEYS][termios.VMIN], own[SPECIAL_KEYS][termios.VTIME] = 1, 0
        # As a signal, Ctrl+C would also reach the programs that Piton runs.
        own[SPECIAL_KEYS][termios.VINTR] = os.fpathconf(self._keys, "PC_VDISABLE")
        termios.tcsetattr(self._keys, termios.TCSANOW, own)
        loop.add_signal_handler(signal.SIGCONT, termios.tcsetattr, self._keys, termios.TCSANOW, own)
        loop.add_reader(self._keys, self._read)
        try:
            yield
        finally:
            loop.remove_reader(self._keys)
            loop.remove_signal_handler(signal.SIGCONT)
            self._end_line()
            self._write(self._held)
            with suppress(termios.error):  # the terminal may be gone
                termios.tcsetattr(self._keys, termios.TCSANOW, usual)

    def say(self, speaker: str, text: str) -> None:
        """Every line is given its speaker, so no text can pass for another's."""
        self._held += "".join(f"{speaker}: {line.rstrip()}\n" for line in printable(text).split("\n") if line.strip())
        self._catch_up()

    def ring(self) -> None:
        self._held += "\a"
        self._catch_up()

    def show_prompt(self) -> None:
        if not self._is_mid_line:
            self._is_mid_line = True
            self._write(f"{self.prompt}: ")

    def drop_draft(self) -> bool:
        had_one, self.draft = bool(self.draft), ""
        self._end_line()
        return had_one

    def _catch_up(self) -> None:
        """Output waits while a line is being typed, so that it neither splits the line nor talks over it."""
        if self._pause:
            self._pause.cancel()
        if self.draft and (left := self.last_key + TYPING_SECONDS - time.monotonic()) > 0:
            self.caught_up.clear()
            self._pause = asyncio.get_running_loop().call_later(left, self._catch_up)
            return
        if self._held:
            self._end_line()
            self._write(self._held)
        self._held = ""
        self.caught_up.set()

    def _read(self) -> None:
        try:
            data = os.read(self._keys, 1 << 16)
        except OSError:
            data = b""
        if not data:
            asyncio.get_running_loop().remove_reader(self._keys)
            self.ended()
            return
        self.last_key = time.monotonic()
        if not (self.draft or self._burst):
            self._begun = self.last_key
        self._burst += self._decoder.decode(data)
        if self._gap:
            self._gap.cancel()
        self._gap = asyncio.get_running_loop().call_later(PASTE_GAP_SECONDS * (len(self._burst) > 1), self._take_burst)

    def _take_burst(self) -> None:
        """Several lines that come at once are a paste, which is never sent by a line end of its own."""
        burst, self._burst = self._burst.replace("\r\n", "\n").replace("\r", "\n"), ""
        if ("\n" in burst.lstrip("\n")[:-1] or len(burst) > LONGEST_TYPED) and not self.is_secret:
            self._type(self.chips.add(burst))
        else:
            for key in KEY.findall(burst):
                self._press(key)
        self._catch_up()

    def _press(self, key: str) -> None:
        if key == "\n":
            self._enter()
        elif key == INTERRUPT:
            self.interrupted()
        elif key == END and not self.draft:
            self.ended()
        elif key in ERASED:
            kept = re.sub(ERASED[key], "", self.draft, flags=re.DOTALL)
            self._echo("\b \b" * len(self.chips.labelled(self.draft[len(kept) :])) * self._is_mid_line)
            self.draft = kept
        elif key >= " " or key == "\t":
            self._type(key)

    def _type(self, character: str) -> None:
        self.show_prompt()
        self.draft += character
        self._echo(printable(self.chips.labelled(character)))

    def _enter(self) -> None:
        self._write("\n" * (self._echoes and self._is_mid_line))
        self._is_mid_line = False
        if self.draft.endswith("\\"):
            self.draft = f"{self.draft[:-1]}\n"
        else:
            self.lines.append(Line(self.draft, self._begun))
            self.draft = ""
            self.has_news.set()

    def _echo(self, text: str) -> None:
        self._write(text * (self._echoes and not self.is_secret))

    def _end_line(self) -> None:
        self._write("\n" * self._is_mid_line)
        self._is_mid_line = False

    def _write(self, text: str) -> None:
        with suppress(OSError):  # a terminal that is gone ends the input too
            self._out.write(text)
            self._out.flush()
