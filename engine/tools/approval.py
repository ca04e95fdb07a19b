"""Putting a call to the user, and telling the model what came of it."""

from __future__ import annotations

import os
from uuid import uuid4

from ..data import Access, ToolView
from ..events import Answer, PermissionAsked
from ..gate import Gate, Ruling
from .call import Call
from .proposal import unapplied_version


async def ask_approval(gate: Gate, call: Call, access: Access, ruling: Ruling) -> Answer | None:
    """The user's yes. Without one the call is finished here."""
    proposal = call.proposal
    diff, decision, arguments = proposal.diff if proposal else None, ruling.decision, call.block["input"]
    question = PermissionAsked(uuid4().hex, call.name, access, arguments, diff, decision.reason, caution=ruling.caution)
    question.call_id = call.id
    if access.kind in ("read", "write") and (real := os.path.realpath(access.target)) != access.target:
        question.leads_to = real
    if proposal and proposal.revisable:
        question.proposed = (proposal.base or b"", proposal.content)
    call.decided_by = "user_abort"
    answer = await gate.ask(question, decision)
    call.decided_by = "user_reject" if answer else "config"
    if answer and answer.allow:
        call.decided_by = "user_permanent" if answer.lasting else "user_temporary"
        return answer
    if answer is None:
        why = f" because {decision.reason}" if decision.reason else ""
        message = f"This call needs approval{why}, and nobody is there to give it. Go on without it, or say so."
        view = ToolView("needs approval", _sentence(decision.reason), diff)
    elif answer.comment:
        message = f"The user declined this call, so it did not run. They said:\n{answer.comment}"
        view = ToolView("declined", answer.comment, diff)
    else:
        message = "The user declined this call, so it did not run. Wait for what they say next."
        view, call.ends_turn = ToolView("declined", diff=diff), True
    call.fail(message + unapplied_version(proposal, answer.content if answer else None), view, "refused")
    return None


def refuse(call: Call, reason: str) -> None:
    call.decided_by = "config"
    message = f"Refused: {reason}. Do not try to reach the same result another way."
    call.fail(message, ToolView("refused", _sentence(reason)), "refused")


def _sentence(reason: str) -> str:
    return f"{reason[:1].upper()}{reason[1:]}." if reason else ""
