"""A guess at the user's next prompt. It extends the conversation's last request, so most of it is read from cache."""

from __future__ import annotations

from .agent import Agent
from .context.system_prompt import note
from .history.fold import conversation_of, is_prefix, text_of
from .model.provider import ModelError

QUESTION = note(
    "This question comes from Piton, not from the user, and your answer is not kept. What is the user most likely to "
    "type next? Reply with that message alone, in their voice and language, in twelve words at most, and call no "
    "tool. If no next step is obvious, reply NONE."
)
LONGEST = 120


async def suggest_prompt(agent: Agent) -> str:
    log = agent.log
    if not any(map(is_prefix, log.rows)):
        return ""
    conversation = conversation_of(log.rows)
    conversation.messages.append({"role": "user", "content": [{"type": "text", "text": QUESTION}]})
    try:
        reply = await agent.ask_aside(conversation, agent.model, agent.choices, retries=0)
    except ModelError:  # nobody asked for it, and the next turn will name the fault
        return ""
    guess = text_of(reply.content()).strip().strip('"')
    # A suggestion is two keys from being sent, so it is never a command.
    is_fit = len(guess) <= LONGEST and guess.isprintable() and not guess.startswith(("!", "/", "NONE"))
    return guess if is_fit and reply.stop_reason == "end_turn" else ""
