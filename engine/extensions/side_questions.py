"""A quick question to a model, outside the conversation."""

from __future__ import annotations

import json
import re
from contextlib import suppress

from ..agent import Agent
from ..asides import QUICKLY, ask_aside
from ..data import Json, PitonError
from ..history.fold import text_of
from ..model.catalogue import Model
from ..model.request import Conversation


async def ask(agent: Agent, model: Model, instructions: str, *texts: str, retries: int) -> str:
    """Raises PitonError."""
    message = {"role": "user", "content": [{"type": "text", "text": text} for text in texts]}
    conversation = Conversation([{"type": "text", "text": instructions}], [], [message])
    return text_of((await ask_aside(agent, conversation, model, QUICKLY, retries)).content())


def last_verdict(reply: str) -> Json:
    """The object with `ok`. Models put words and fences around it."""
    for start in reversed([found.start() for found in re.finditer(r'\{\s*"(ok|reason|impossible)"', reply)]):
        with suppress(ValueError, RecursionError):
            if isinstance((answer := json.JSONDecoder().raw_decode(reply, start)[0]).get("ok"), bool):
                return answer
    raise PitonError(f"got an answer without `ok` from the model: {reply.strip()[:200]}")
