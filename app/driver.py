"""Textual's terminal driver, with the changes that an all-day text prompt needs."""

from __future__ import annotations

import asyncio
import codecs
import math
import os
import re
import select
import signal
import sys
import termios
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from textual import constants, events
from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver
from textual.keys import key_to_character
from textual.message import Message

from ..keybindings.keystroke import parse_keystroke

ESCAPE_SECONDS = 0.025
BUSY_POLL_SECONDS = 0.01
IDLE_POLL_SECONDS = 1
FOREGROUND_POLL_SECONDS = 0.1
UNENDED_PASTE_SECONDS = 5
PASTE_START, PASTE_END = "\x1b[200~", "\x1b[201~"
ALT_KEYS = {"\x1b\r": "alt+enter", "\x1b\x7f": "alt+backspace"}
MODIFY_OTHER_KEYS = re.compile(r"\x1b\[27;(\d+);(\d+)~")
BACKGROUND_QUERY = "\x1b]11;?\x1b\\"
# The answer to that, or an Esc before a character that starts no sequence of a terminal's.
SPECIAL = re.compile(
    r"\x1b\]11;rgba?:(?P<colour>[0-9a-fA-F]+/[0-9a-fA-F]+/[0-9a-fA-F]+)[/0-9a-fA-F]*(?:\x07|\x1b\\)"
    r"|\x1b(?!\[|O[A-DFHP-S])(?=(?P<key>[^\x00-\x1f\x7f]))"
)
SAME_KEYS = {"ctrl+[": "escape", "ctrl+m": "enter", "ctrl+i": "tab"}
PUSH_TITLE, POP_TITLE = "\x1b[22;2t", "\x1b[23;2t"
KITTY_FLAGS = re.compile(r"\x1b\[>\d+u")


def translate_key(event: events.Key) -> tuple[str | None, str | None]:
    """The keystroke in the keymap's syntax, if it has one, and the text that the key types."""
    held, _, key = event.key[:-1].rpartition("+")
    key += event.key[-1:]
    text = event.character if event.character and held in ("", "shift") else None
    if event.key == "shift+space":
        text = " "
    if text and (text < " " or "\x7f" <= text <= "\x9f"):
        text = None
    for name in filter(None, (text, key, key_to_character(key))):
        shifted = "shift+" if name.isupper() else ""
        with suppress(ValueError):
            keystroke = parse_keystroke(f"{held}+{shifted}{name}")
            return SAME_KEYS.get(keystroke, keystroke), text
    return None, text


class BackgroundKnown(Message):
    def __init__(self, is_light: bool) -> None:
        super().__init__()
        self.is_light = is_light


def _background(colour: str) -> BackgroundKnown:
    red, green, blue = (int(part, 16) / (16 ** len(part) - 1) for part in colour.split("/"))
    return BackgroundKnown(0.299 * red + 0.587 * green + 0.114 * blue > 0.5)


class _Parser(XTermParser):
    def _sequence_to_key_events(self, sequence: str, alt: bool = False) -> Iterable[events.Key]:
        if sequence in ALT_KEYS:  # Textual drops their Alt, which would make Option+Enter send the draft
            return [events.Key(ALT_KEYS[sequence], None)]
        return super()._sequence_to_key_events(MODIFY_OTHER_KEYS.sub("\x1b[\\2;\\1u", sequence), alt)


class InputReader:
    """Takes pastes out before keys are parsed. Textual would read an escape within one, or a late end mark, as keys."""

    def __init__(self, splits_escape: Callable[[str], bool]) -> None:
        """`splits_escape` says whether Esc and this character are two keys, as in vim, rather than Alt."""
        self._parser, self._splits_escape = _Parser(), splits_escape
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._paste: list[str] | None = None
        self._held = ""
        """What may be the start of a paste's mark."""
        self._last_input = 0.0

    def feed(self, data: bytes) -> Iterator[Message]:
        text, self._last_input = self._held + self._decode(data), time.monotonic()
        while True:
            mark = PASTE_START if self._paste is None else PASTE_END
            before, found, text = text.partition(mark)
            held = 0 if found else next((n for n in range(len(mark) - 1, 0, -1) if before.endswith(mark[:n])), 0)
            before, self._held = before[: len(before) - held], before[len(before) - held :]
            if self._paste is not None:
                self._paste.append(before)
            elif before:
                yield from self._keys(before)
            if not found:
                return
            if self._paste is None:
                self._paste = []
            else:
                yield self._end_paste()

    def tick(self) -> Iterator[Message]:
        quiet = time.monotonic() - self._last_input
        if self._paste is not None:
            if quiet > UNENDED_PASTE_SECONDS:
                yield self._end_paste()
        elif self._held and quiet > constants.ESCAPE_DELAY:
            held, self._held = self._held, ""
            yield from [events.Key("escape", held)] if held == "\x1b" else self._parser.feed(held)
        yield from self._parser.tick()

    def _keys(self, text: str) -> Iterator[Message]:
        at = 0
        for found in SPECIAL.finditer(text):
            if found["colour"] or self._splits_escape(found["key"]):
                yield from self._parser.feed(text[at : found.start()]) if found.start() > at else ()
                yield _background(found["colour"]) if found["colour"] else events.Key("escape", "\x1b")
                at = found.end()
        yield from self._parser.feed(text[at:]) if text[at:] else ()

    def _end_paste(self) -> events.Paste:
        text, self._paste, self._held = "".join(self._paste or ()), None, ""
        return events.Paste(text.replace("\0", ""))


class _Output:
    """Standard output, so that errors can be redirected. If it fails, Textual would block for good."""

    def __init__(self) -> None:
        assert sys.__stdout__
        self._stream = sys.__stdout__.buffer

    def write(self, text: str) -> None:
        with suppress(OSError):
            self._stream.write(text.encode(errors="replace"))

    def flush(self) -> None:
        with suppress(OSError):
            self._stream.flush()


class _SelectableEvent(threading.Event):
    """Readable while it is set, so that a thread can wait for it and for input at once."""

    def __init__(self) -> None:
        super().__init__()
        self._read_end, self._write_end = os.pipe()

    def fileno(self) -> int:
        return self._read_end

    def set(self) -> None:
        super().set()
        os.write(self._write_end, b"!")

    def clear(self) -> None:
        if self.is_set():
            os.read(self._read_end, select.PIPE_BUF)
        super().clear()


class TerminalDriver(LinuxDriver):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._file: Any = _Output()
        self.exit_event = self._stopping = _SelectableEvent()
        self._held: dict[str, tuple[str, str]] = {}
        self._has_terminal = False
        self.splits_escape: Callable[[str], bool] = lambda character: False
        if "ESCDELAY" not in os.environ:
            setattr(constants, "ESCAPE_DELAY", ESCAPE_SECONDS)  # noqa: B010

    def hold(self, name: str, sequence: str, undo: str) -> None:
        """Set something, such as the title, for whenever the terminal is ours."""
        if self._held.get(name) != (sequence, undo):
            self._held[name] = (sequence, undo)
            self.send(sequence)

    def send(self, sequence: str) -> None:
        """While another program has the terminal nothing takes our output, and writing would soon block."""
        if self._has_terminal and sequence:
            self.write(sequence)

    async def stop_job(self) -> None:
        """As Ctrl+Z does in a shell: stop whatever started Piton too, such as make. Returns after `fg`."""
        handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        os.killpg(os.getpgrp(), signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, handler)
        while self._is_in_background():  # `fg` need not signal a job that runs
            await asyncio.sleep(FOREGROUND_POLL_SECONDS)

    def start_application_mode(self) -> None:
        if self._is_in_background():
            with suppress(termios.error):
                termios.tcflow(self.fileno, termios.TCOON)  # changes nothing, but stops the job until `fg`
        super().start_application_mode()
        if not self._has_terminal and self._writer_thread and self._writer_thread.is_alive():
            self._has_terminal = True
            self.write(PUSH_TITLE + "".join(sequence for sequence, _ in self._held.values()))

    def stop_application_mode(self) -> None:
        if self._has_terminal:
            self._has_terminal = False
            self.write("".join(undo for _, undo in self._held.values()) + POP_TITLE)
        if not self._is_in_background():
            super().stop_application_mode()

    def disable_input(self) -> None:
        if not self._is_in_background():
            super().disable_input()

    def write(self, data: str) -> None:
        # Ask only for unambiguous keys: with every key reported, some terminals lose what an input method types.
        super().write("\x1b[>1u" if KITTY_FLAGS.fullmatch(data) else data)

    def run_input_thread(self) -> None:
        reader = InputReader(lambda character: self.splits_escape(character))
        quick_polls = 0
        while not self.exit_event.is_set():
            # A lone Esc is known only by what does not follow it, so look again soon after any input.
            timeout = BUSY_POLL_SECONDS if quick_polls > 0 else IDLE_POLL_SECONDS
            quick_polls -= 1
            if self.fileno in select.select([self.fileno, self._stopping], [], [], timeout)[0]:
                data = b""
                with suppress(OSError):
                    data = os.read(self.fileno, 65536)
                if not data:  # the terminal has closed, perhaps without a signal
                    self._loop.call_soon_threadsafe(lambda: self._app.exit(return_code=128 + signal.SIGHUP))
                    return
                quick_polls, messages = 2 + 2 * math.ceil(constants.ESCAPE_DELAY / BUSY_POLL_SECONDS), reader.feed(data)
            else:
                messages = reader.tick()
            for message in messages:
                self.process_message(message)

    def _is_in_background(self) -> bool:
        """Then the terminal is the shell's, and touching it would stop the process."""
        try:
            return os.tcgetpgrp(self.fileno) not in (0, os.getpgrp())
        except OSError:
            return False

    def _sigtstp_application(self, *_: object) -> None:
        if self._has_terminal:
            self._loop.call_soon_threadsafe(self._app.action_suspend_process)
        else:
            os.kill(os.getpid(), signal.SIGSTOP)

    def _sigcont_application(self, *_: object) -> None:
        """After a SIGSTOP. Textual would start a second time, and take its own modes for those to restore."""
        if self._has_terminal and not self._is_in_background():
            self.suspend_application_mode()
            self._must_signal_resume = True
            self.resume_application_mode()
