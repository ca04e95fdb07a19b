"""The answer to AskUserQuestion that a hook or a host has put in the call's input."""

from __future__ import annotations

from ..data import Json
from ..events import Answer

REMARKS = {"response": str, "annotations": dict}


def answer_in(given: Json) -> Answer | None:
    answers = answers if isinstance(answers := given.get("answers"), dict) else {}
    remarks = {name: given[name] for name, kind in REMARKS.items() if given.get(name) and isinstance(given[name], kind)}
    if not (answers or "response" in remarks):
        return None
    picks = {text: ", ".join(map(str, pick)) if isinstance(pick, list) else str(pick) for text, pick in answers.items()}
    return Answer(True, picks=picks, remarks=remarks)
