"""Vim on a buffer. Whatever else changes the buffer, the state machine catches up before the next key."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection

from ...keybindings import vim
from .buffer import Buffer

REMAP_SECONDS = 1


class VimInput:
    def __init__(self, buffer: Buffer, escapes: Collection[str], copy: Callable[[str], None]) -> None:
        """`escapes` has the pairs of characters that leave insert mode."""
        self._buffer, self._escapes, self._copy = buffer, escapes, copy
        self._state = vim.State()
        self._typed = ("", 0.0)
        self.message = ""
        self.at_edge: Callable[[int], None] = lambda step: None
        """Called when j or k cannot move."""
        self.may_read_clipboard: Callable[[], None] = lambda: None
        """Called a key before `"+p` or Ctrl+R `+` would, so that `set_clipboard` can come first."""

    @property
    def state(self) -> vim.State:
        buffer = self._buffer
        if (self._state.text, self._state.cursor) != (buffer.text, buffer.cursor):
            self._take(vim.sync(self._state, buffer.text, buffer.cursor))
        return self._state

    def label(self, names_mode: bool) -> str:
        state = self.state
        recording = f"recording @{state.recording}" if state.recording else ""
        mode = state.command_line or state.mode.upper() * names_mode
        return "  ".join(filter(None, [mode, recording, state.pending, self.message]))

    @property
    def selection(self) -> list[tuple[int, int]]:
        return vim.selection(self.state)

    def press(self, key: str) -> bool:
        """Returns whether the key was vim's."""
        self.message = ""
        if not vim.handles(self.state, key):
            self._typed = ("", 0.0)
            return False
        (last, when), now = self._typed, time.monotonic()
        self._typed = (key if self._state.mode == "insert" else "", now)
        is_escape = self._state.mode == "insert" and last + key in self._escapes and now - when < REMAP_SECONDS
        for pressed in ("backspace", "escape") if is_escape else (key,):
            state, effects = vim.feed(self._state, pressed)
            self._take(state)
            for effect in effects:
                if isinstance(effect, vim.Copy):
                    self._copy(effect.text)
                elif isinstance(effect, vim.Edge):
                    self.at_edge(effect.step)
                else:
                    self.message = effect.text
        if self._state.pending.endswith(('"+', '"*', "^R")):
            self.may_read_clipboard()
        return True

    def set_clipboard(self, text: str) -> None:
        self._state = vim.with_clipboard(self.state, text)

    def insert(self, text: str) -> None:
        self._take(vim.insert_text(self.state, text))

    def start_anew(self) -> None:
        """A new draft begins in insert mode."""
        for key in ("escape", "i") if self.state.mode != "insert" else ():
            self._take(vim.feed(self._state, key)[0])

    def _take(self, state: vim.State) -> None:
        self._state = state
        if state.text != self._buffer.text:
            self._buffer.set_text(state.text)
        self._buffer.move(state.cursor)
