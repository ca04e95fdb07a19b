"""A guess at the user's next prompt. It extends the conversation's last request, so most of it is read from cache."""

from __future__ import annotations

from .agent import Agent
from .context.system_prompt import note
from .events import StatusChanged
from .history.fold import conversation_of, is_prefix, text_of
from .model.caller import ModelCall
from .model.provider import ModelError
from .model.request import build_request
from .model.usage import Usage, cost_of

QUESTION = note(
    "This question comes from Piton, not from the user, and your answer is not kept. What is the user most likely to "
    "type next? Reply with that message alone, in their voice and language, in twelve words at most, and call no "
    "tool. If no next step is obvious, reply NONE."
)
LONGEST = 120


async def suggest_prompt(agent: Agent) -> str:
    log, ledger, model = agent.log, agent.ledger, agent.model
    if not any(map(is_prefix, log.rows)):
        return ""
    conversation = conversation_of(log.rows)
    conversation.messages.append({"role": "user", "content": [{"type": "text", "text": QUESTION}]})
    request = build_request(conversation, model, agent.config, agent.choices)
    provider, _ = await agent.ready()
    try:
        reply = await ModelCall(provider, lambda event: None, max_retries=0).run(request)
    except ModelError:  # nobody asked for it, and the next turn will name the fault
        return ""
    cost = cost_of(model, reply.usage)
    log.append("system", subtype="aside", model=model.id, usage=reply.usage, costUSD=cost)
    ledger.add(model.id, Usage.from_json(reply.usage), cost, fills_context=False)
    agent.emit(StatusChanged())
    guess = text_of(reply.content()).strip().strip('"')
    # A suggestion is two keys from being sent, so it is never a command.
    is_fit = len(guess) <= LONGEST and guess.isprintable() and not guess.startswith(("!", "/", "NONE"))
    return guess if is_fit and reply.stop_reason == "end_turn" else ""
