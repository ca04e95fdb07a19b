"""Textual's terminal driver, with the changes that an all-day text prompt needs."""

from __future__ import annotations

import codecs
import os
import re
import select
import signal
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from textual import constants, events
from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver
from textual.keys import key_to_character

from ..keybindings.keystroke import parse_keystroke

ESCAPE_SECONDS = 0.025
BUSY_POLL_SECONDS = 0.01
IDLE_POLL_SECONDS = 0.1
ALT_KEYS = {"\x1b\r": "alt+enter", "\x1b\x7f": "alt+backspace"}
MODIFY_OTHER_KEYS = re.compile(r"\x1b\[27;(\d+);(\d+)~")
KITTY_FLAGS = re.compile(r"\x1b\[>\d+u")


def translate_key(event: events.Key) -> tuple[str | None, str | None]:
    """The keystroke in the keymap's syntax, if it has one, and the text that the key types."""
    held, _, key = event.key[:-1].rpartition("+")
    key += event.key[-1:]
    text = event.character if event.character and held in ("", "shift") else None
    if text and (text < " " or "\x7f" <= text <= "\x9f"):
        text = None
    for name in filter(None, (text, key, key_to_character(key))):
        shifted = "shift+" if name.isupper() else ""
        with suppress(ValueError):
            return parse_keystroke(f"{held}+{shifted}{name}"), text
    return None, text


class _Parser(XTermParser):
    def _sequence_to_key_events(self, sequence: str, alt: bool = False) -> Iterable[events.Key]:
        if sequence in ALT_KEYS:  # Textual drops their Alt, which would make Option+Enter send the draft
            return [events.Key(ALT_KEYS[sequence], None)]
        return super()._sequence_to_key_events(MODIFY_OTHER_KEYS.sub("\x1b[\\2;\\1u", sequence), alt)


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


class TerminalDriver(LinuxDriver):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._file: Any = _Output()
        if "ESCDELAY" not in os.environ:
            setattr(constants, "ESCAPE_DELAY", ESCAPE_SECONDS)  # noqa: B010

    def write(self, data: str) -> None:
        # Ask only for unambiguous keys: with every key reported, some terminals lose what an input method types.
        super().write("\x1b[>1u" if KITTY_FLAGS.fullmatch(data) else data)

    def run_input_thread(self) -> None:
        parser, decode = _Parser(), codecs.getincrementaldecoder("utf-8")("replace").decode
        quick_polls = 0
        while not self.exit_event.is_set():
            # A lone Esc is known only by what does not follow it, so look again soon after any input.
            timeout = BUSY_POLL_SECONDS if quick_polls > 0 else IDLE_POLL_SECONDS
            quick_polls -= 1
            if select.select([self.fileno], [], [], timeout)[0]:
                data = b""
                with suppress(OSError):
                    data = os.read(self.fileno, 65536)
                if not data:  # the terminal has closed, perhaps without a signal
                    self._loop.call_soon_threadsafe(lambda: self._app.exit(return_code=128 + signal.SIGHUP))
                    return
                quick_polls, messages = 5, parser.feed(decode(data))
            else:
                messages = parser.tick()
            for message in messages:
                self.process_message(message)
