"""What the dialogs show for a plan and for the agent's multiple-choice questions."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ...engine.data import Json
from ..lines import Line, joined
from ..transcript.answer import Answer
from ..viewport import Block, Viewport
from .dialog import Form, paragraph


def markdown_body(text: str) -> Viewport:
    blocks: list[Block] = []
    Answer(blocks.append).feed(f"{text}\n")
    blocks[0].gap = False
    return Viewport(blocks)


def plan_form(plan: str) -> Form:
    return Form([("Carry out this plan?", "bold")], markdown_body(plan), border="planMode")


def question_title(questions: Sequence[Json], current: int, answered: Collection[str]) -> Line:
    names = (
        (
            "✓ " * (question["question"] in answered) + (question["header"][:20] or f"Question {index + 1}"),
            "bold" if index == current else "inactive",
        )
        for index, question in enumerate(questions)
    )
    return joined(names)


def question_body(question: Json, selected: int) -> Viewport:
    previews = [option["preview"] for option in question["options"][selected : selected + 1] if option.get("preview")]
    blocks = markdown_body(previews[0]).blocks if previews else []
    for block in blocks[:1]:
        block.gap = True
    first, newline, rest = question["question"].partition("\n")
    return Viewport([paragraph((first, "bold"), (newline + rest, ""), gap=False), *blocks])
