"""Requests that are not part of the conversation. Only their cost is logged."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from .context.system_prompt import note
from .data import Json, PitonError
from .events import Emit, StatusChanged
from .history.fold import is_prefix, text_of
from .history.log import SessionLog
from .history.sent import conversation_of
from .model.catalogue import Model, find_model
from .model.reply import Reply
from .model.request import Choices, Conversation
from .model.usage import Ledger, Usage, cost_of

if TYPE_CHECKING:
    from .agent import Agent

NEXT_PROMPT = (
    "This question comes from Piton, not from the user, and your answer is not kept. What is the user most likely to "
    "type next? Reply with that message alone, in their voice and language, in twelve words at most, and call no "
    "tool. If no next step is obvious, reply NONE."
)
RECAP = (
    "The user is coming back to this session. In one line of at most 40 words, and calling no tool, remind them what "
    "it is about, where it stands and what comes next."
)
SIDE_QUESTION = (
    "The user has a side question, which follows. Neither it nor your answer is kept, and your work goes on elsewhere. "
    "Answer briefly from what you already know. You cannot call tools here, so say so if you would need one."
)
LONGEST_SUGGESTION = 120
RETRIES = 2
QUICKLY = Choices("low", thinking=False)
CLASSIFIER_SECONDS, CLASSIFIER_RETRIES = 60, 1


async def ask_aside(
    agent: Agent,
    conversation: Conversation,
    model: Model | None,
    choices: Choices,
    retries: int | None,
    emit: Emit = lambda event: None,
) -> Reply:
    log, ledger = agent.log, agent.ledger  # a /clear may come before the reply
    call = await agent.models.call(conversation, choices, emit, model=model, retries=retries)
    agent.limits.check_budget(call.model)
    with agent.witness.request(agent, call, is_aside=True):
        reply = await call.run()
    pay(agent, call.model, reply, [*reply.earlier_usage, reply.usage], log, ledger)
    agent.emit(StatusChanged())
    return reply


def pay(agent: Agent, model: Model, reply: Reply, passes: list[Json], log: SessionLog, ledger: Ledger) -> None:
    """For the parts of a reply that no message of the conversation accounts for. Each may name its own model."""
    for number, reported in enumerate(passes):
        paid = find_model(reported["model"], agent.config.env) if reported.get("model") else model
        cost, usage = cost_of(paid, reported), Usage.from_json(reported)
        if log.rows:
            own_id = reply.id if reported is reply.usage else f"{reply.id}.{number}"
            message = {"id": own_id, "model": paid.id, "usage": reported | usage._asdict()}
            log.append("system", subtype="aside", message=message, requestId=reply.request_id, costUSD=cost)
        ledger.add(paid.id, usage, cost, fills_context=False)


async def ask_classifier(agent: Agent, conversation: Conversation) -> str:
    try:
        async with asyncio.timeout(CLASSIFIER_SECONDS):
            reply = await ask_aside(agent, conversation, agent.models.helper("sonnet"), QUICKLY, CLASSIFIER_RETRIES)
    except TimeoutError:
        raise PitonError(f"no answer in {CLASSIFIER_SECONDS} seconds") from None
    return text_of(reply.content()) if reply.stop_reason == "end_turn" else ""


class Asides:
    """Questions about the conversation. Each extends its last request, so most of it is read from the cache."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent

    async def answer(self, question: str, emit: Emit) -> str:
        """`emit` gets the answer as it streams."""
        return await self._ask(f"{note(SIDE_QUESTION)}\n{question}", RETRIES, emit)

    async def recap(self) -> str:
        return " ".join((await self._ask(note(RECAP), RETRIES)).split())

    async def suggest_prompt(self) -> str:
        with suppress(PitonError):  # nobody asked for it, and the next turn will name any fault
            guess = (await self._ask(note(NEXT_PROMPT), 0)).strip('"')
            # A suggestion is two keys from being sent, so it is never a command.
            if len(guess) <= LONGEST_SUGGESTION and guess.isprintable() and not guess.startswith(("!", "/", "NONE")):
                return guess
        return ""

    async def _ask(self, question: str, retries: int, emit: Emit = lambda event: None) -> str:
        agent = self._agent
        rows = agent.log.rows if any(map(is_prefix, agent.log.rows)) else [*agent.log.rows, await agent.prefix()]
        reply = await ask_aside(agent, conversation_of(rows, question), None, agent.models.choices, retries, emit)
        if reply.stop_reason != "end_turn" or not (text := text_of(reply.content()).strip()):
            raise PitonError("The model could not answer that on the side. Send it as a message.")
        return text
