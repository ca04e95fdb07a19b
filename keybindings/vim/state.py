"""What a text field sees of the machine."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass, field, replace
from typing import Literal

from . import insert, keys, machine, registers, visual
from . import text as tx
from .editor import MAX_TEXT, Editor
from .model import Effect, Insertion

Mode = Literal["insert", "replace", "normal", "visual", "visual line", "visual block", "command"]
VISUAL_MODES: dict[str, Mode] = {"char": "visual", "line": "visual line", "block": "visual block"}


@dataclass(frozen=True)
class State:
    """`State()` is an empty draft in insert mode."""

    _editor: Editor = field(default_factory=Editor)

    @property
    def text(self) -> str:
        return self._editor.text

    @property
    def cursor(self) -> int:
        return self._editor.cursor

    @property
    def mode(self) -> Mode:
        ed = self._editor
        if ed.asking:
            return "command"
        if ed.insertion:
            return "replace" if ed.insertion.replacing else "insert"
        return VISUAL_MODES[ed.visual] if ed.visual else "normal"

    @property
    def pending(self) -> str:
        return keys.shown(keys.ctrl("o") * bool(self._editor.suspended) + self._editor.pending)

    @property
    def command_line(self) -> str:
        asking = self._editor.asking
        return asking.name + asking.argument if asking else ""

    @property
    def recording(self) -> str:
        return self._editor.recording

    @property
    def clipboard(self) -> str:
        register = self._editor.registers.get("+")
        return register.as_typed if register else ""


def feed(state: State, key: str) -> tuple[State, tuple[Effect, ...]]:
    """A key is a typed character, or a canonical keystroke such as `escape` or `ctrl+r`."""
    ed = copy(state._editor)
    machine.type_key(ed, keys.encode(key))
    effects, ed.effects = ed.effects, ()
    return State(ed), effects


def handles(state: State, key: str) -> bool:
    """Whether the key is vim's now. If not, it keeps its usual job."""
    ed = state._editor
    if key in ("tab", "ctrl+i", "ctrl+j"):  # text to Vim, but they have jobs of their own
        return key == "tab" and bool(ed.pending or ed.asking)
    return machine.wants(ed, keys.encode(key))


def selection(state: State) -> list[tuple[int, int]]:
    return visual.highlighted(state._editor)


def with_clipboard(state: State, text: str) -> State:
    if text == state.clipboard:  # keeps the shape of a yanked block
        return state
    ed = copy(state._editor)
    ed.registers = {**ed.registers, "+": registers.from_clipboard(text)}
    return State(ed)


def insert_text(state: State, text: str) -> State:
    """A paste. It is never read as keys."""
    ed = copy(state._editor)
    ed.pending = ""
    if ed.asking:
        ed.asking = replace(ed.asking, argument=ed.asking.argument + text.replace("\n", " "))
    elif ed.insertion and len(ed.text) + len(text) <= MAX_TEXT:
        insert.paste(ed, ed.insertion, text)
        ed.recorded += text * bool(ed.recording)
    elif text:
        end = ed.cursor + len(text)
        return sync(state, ed.text[: ed.cursor] + text + ed.text[ed.cursor :], end if ed.insertion else end - 1)
    return State(ed)


def sync(state: State, text: str, cursor: int) -> State:
    """Follows a change made by something else. New text is an undo step, and ends a selection."""
    if (text, cursor) == (state.text, state.cursor):
        return state
    ed = copy(state._editor)
    if ed.insertion:
        insert.remember(ed, ed.insertion)
    if text != ed.text:
        visual.leave(ed)
        ed.step_open = False
        ed.save()
        ed.text = text
    ed.pending, ed.asking, ed.step_open = "", None, False
    ed.move(tx.snap(text, cursor))
    if insertion := ed.insertion or ed.suspended:
        visual.leave(ed)
        insert.start(ed, Insertion(ed.cursor, replacing=insertion.replacing, resumed=True))
    machine.settle(ed)
    return State(ed)
