"""A session's questions, put to the user as permission requests or, where the editor has them, as forms."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from ...engine.data import Json, without_surrogates
from ...engine.events import Answer, PermissionAsked, PlanProposed, Question, UserAsked
from ...engine.permissions.modes import MODES
from ...engine.text_codec import decode
from ...widgets.safe_text import printable
from .cards import card_of, change, diff_content
from .editor import Editor, fenced, prose

Choose = Callable[[Json, list[tuple[str, Any]]], Awaitable[int | None]]
NO = Answer(False)


async def ask(editor: Editor, question: Question, cwd: Path, *, has_card: bool) -> Answer:
    """A subagent's calls have no cards, and nor has a question that belongs to no call."""
    call_id, choose = (question.call_id, editor.choose) if has_card else (question.question_id, editor.choose_aside)
    match question:
        case PermissionAsked():
            return await _permit(choose, question, card_of(call_id, question.tool, question.arguments, cwd))
        case PlanProposed():
            card = {"tool_call_id": call_id, "title": "Carry out this plan?", "kind": "switch_mode"}
            ways = [(f"Yes, in {MODES[mode]} mode", "allow_once", Answer(True, mode=mode)) for mode in question.modes]
            ways.append(("No, keep planning", "reject_once", NO))
            return await _one_of(choose, card | {"content": [prose(question.plan)]}, ways)
        case UserAsked():
            picks = await (_by_form(editor, question) if editor.has_forms else _by_buttons(editor, question))
            return NO if picks is None else Answer(True, picks=picks)
        case _:
            return NO


async def _permit(choose: Choose, question: PermissionAsked, card: Json) -> Answer:
    if question.access.kind == "connect":
        card["title"] += f" {question.access.target}"
    diff, content = question.diff, []
    if diff and question.proposed and not diff.note:
        old, new = (without_surrogates(decode(version).body) for version in question.proposed)
        content = [change(diff.path, None if diff.created else old, new)]
    elif diff:
        content = diff_content(diff)
    remarks = [question.reason and f"Asking because {question.reason}.", question.caution]
    remarks += [question.leads_to and f"This path leads to {question.leads_to}."]
    remarks += ["A subagent asks. Rejecting stops only this call."] * (question.agent != "main")
    if said := "\n".join(filter(None, remarks)):
        content = [*content, prose(fenced(printable(said)))]
    ways = [("Allow once", "allow_once", Answer(True)), ("Reject", "reject_once", NO)]
    if question.lasting_choice:
        ways.insert(1, (f"Always allow {printable(question.lasting_choice)}", "allow_always", Answer(True, True)))
    return await _one_of(choose, card | {"content": content}, ways)


async def _one_of(choose: Choose, card: Json, ways: list[tuple[str, str, Answer]]) -> Answer:
    chosen = await choose(card, [(label, kind) for label, kind, _ in ways])
    return NO if chosen is None else ways[chosen][2]


async def _by_buttons(editor: Editor, asked: UserAsked) -> dict[str, str] | None:
    picks = {}
    for number, question in enumerate(asked.questions):
        text, options = question["question"], question["options"]
        details = (f"{option['label']}: {option['description']}" for option in options if option["description"])
        content = [prose(fenced(printable("\n".join([text, *details]))))]
        title = printable(text.partition("\n")[0])
        card = {"tool_call_id": f"{asked.question_id}-{number}", "title": title, "kind": "other", "content": content}
        choices = [*((option["label"], "allow_once") for option in options), ("None of these", "reject_once")]
        if (chosen := await editor.choose_aside(card, choices)) is None or chosen == len(options):
            return None
        picks[text] = options[chosen]["label"]
    return picks


async def _by_form(editor: Editor, asked: UserAsked) -> dict[str, str] | None:
    fields: Json = {}
    for number, question in enumerate(asked.questions):
        named = {"title": question["header"] or None, "description": question["question"]}
        options = [
            {"const": option["label"], "title": option["label"], "description": option["description"] or None}
            for option in question["options"]
        ]
        if options:
            several, one = {"type": "array", "items": {"anyOf": options}}, {"type": "string", "oneOf": options}
            fields[f"pick{number}"] = named | (several if question["multiSelect"] else one)
        if question.get("takesText", True):
            fields[f"own{number}"] = {"type": "string"} | ({"title": "Your own answer"} if options else named)
    if (filled := await editor.fill_in("Piton needs your answer.", fields)) is None:
        return None
    picks = {}
    for number, question in enumerate(asked.questions):
        picked, own = filled.get(f"pick{number}"), filled.get(f"own{number}")
        given = [*picked, own] if isinstance(picked, list) else [own or picked]
        if pick := ", ".join(map(str, filter(None, given))):
            picks[question["question"]] = pick
    return picks
