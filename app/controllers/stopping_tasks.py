"""Leaving a session stops its background work, so the user is asked first."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ...engine.data import counted
from ...engine.tasks import Task
from ...widgets.dialogs.dialog import fact
from .picking import Picker, menu


def stop_question(label: str, tasks: Sequence[Task], go_on: Callable[[], None]) -> Picker:
    listing = [fact(task.kind, task.description) for task in tasks]
    choices = {"No, stay here": lambda: None, "Yes, stop and go on": go_on}
    return menu(f"{label} stops {counted(len(tasks), 'background task')}. Go on?", choices, preview=listing)
