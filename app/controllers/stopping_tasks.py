"""Leaving a session stops its background work, so the user is asked first."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ...engine.data import counted
from ...engine.tasks import Task
from ...widgets.dialogs.dialog import paragraph
from .picking import Option, Picker


def stop_question(label: str, tasks: Sequence[Task], go_on: Callable[[], None]) -> Picker:
    options = [Option([("No, stay here", "")], [], False), Option([("Yes, stop and go on", "")], [], True)]
    listing = [paragraph((f"{task.kind}: ", "inactive"), (task.description, ""), gap=False) for task in tasks]
    return Picker(
        f"{label} stops {counted(len(tasks), 'background task')}. Go on?",
        lambda: options,
        {"select:accept": lambda agrees: agrees and go_on()},
        [("select:accept", "choose")],
        preview=[*listing],
    )
