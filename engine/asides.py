"""Questions that are not kept. Each extends the conversation's last request, so most of it is read from the cache."""

from __future__ import annotations

from contextlib import suppress

from .agent import Agent
from .context.system_prompt import note
from .data import PitonError
from .events import Emit
from .history.fold import is_prefix, text_of
from .history.sent import conversation_of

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


class Asides:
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
        reply = await agent.ask_aside(conversation_of(rows, question), None, agent.models.choices, retries, emit)
        if reply.stop_reason != "end_turn" or not (text := text_of(reply.content()).strip()):
            raise PitonError("The model could not answer that on the side. Send it as a message.")
        return text
