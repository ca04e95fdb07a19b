"""`u` and Ctrl+R."""

from __future__ import annotations

from . import text as tx
from .editor import Editor
from .model import Command, Failed, Step


def undo(ed: Editor, command: Command) -> None:
    for _ in range(command.count):
        if not ed.undo:
            raise Failed
        ed.undo, ed.redo = ed.undo[:-1], (*ed.redo, _restore(ed, ed.undo[-1]))


def redo(ed: Editor, command: Command) -> None:
    for _ in range(command.count):
        if not ed.redo:
            raise Failed
        ed.redo, ed.undo = ed.redo[:-1], (*ed.undo, _restore(ed, ed.redo[-1]))


def _restore(ed: Editor, step: Step) -> Step:
    """Returns the step that leads back."""
    back = step._replace(text=ed.text, marks=ed.marks)
    grown = step.text.count("\n") - ed.text.count("\n")
    ed.shift_marks(step.top + 1, max(0, -grown), max(0, grown))
    ed.marks = {**ed.marks, **{name: place for name, place in step.marks.items() if name not in "^'."}}
    ed.text, ed.step_open = step.text, False
    line = step.place[0]
    if line > ed.text.count("\n"):
        ed.move(tx.first_nonblank(ed.text, len(ed.text)))
    elif step.top < line - 1:
        ed.move(tx.first_nonblank(ed.text, ed.offset((step.top, 0))))
    else:
        ed.move(ed.offset(step.place))
    return back
