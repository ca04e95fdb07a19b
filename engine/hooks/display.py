"""MessageDisplay: hooks change how a reply is shown. The log and the model keep it as it was written."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field, replace
from uuid import uuid4

from .. import events
from .hooks import Hooks


async def displayed(
    stream: AsyncIterator[events.Event], hooks: Hooks, may_wait: Callable[[], bool]
) -> AsyncIterator[events.Event]:
    """A session's events, with its replies as the hooks have them. Finished lines are gathered while `may_wait`."""
    turn_id, message = "", None
    async for event in stream:
        match event:
            case events.TurnStarted():
                turn_id, message = str(uuid4()), None
            case events.RequestStarted() | events.ReplyDiscarded():
                message = _Message(hooks, turn_id) if hooks.has("MessageDisplay") else None
            case events.TextStreamed() if message:
                message.held += event.text
            case _:
                pass
        is_end = isinstance(event, events.ReplyFinished | events.TurnEnded)
        if message and (is_end or not may_wait()) and (text := await message.release(final=is_end)):
            yield events.TextStreamed(text)
        if message and isinstance(event, events.TurnEnded) and message.written and event.text == message.written:
            yield replace(event, text=message.shown)
        elif not (message and isinstance(event, events.TextStreamed)):
            yield event


@dataclass
class _Message:
    hooks: Hooks
    turn_id: str
    id: str = field(default_factory=lambda: str(uuid4()))
    held: str = ""
    written: str = ""
    shown: str = ""
    batches: int = 0
    has_ended: bool = False

    async def release(self, *, final: bool) -> str:
        """The finished lines or, at the end, all that is left."""
        end = len(self.held) if final else self.held.rfind("\n") + 1
        delta, self.held = self.held[:end], self.held[end:]
        if self.has_ended or not (delta or (final and self.batches)):
            return delta
        fields = {"turn_id": self.turn_id, "message_id": self.id, "index": self.batches, "final": final}
        verdict = await self.hooks.fire("MessageDisplay", delta=delta, **fields)
        text = verdict.specific.get("displayContent", delta)
        self.written, self.shown = self.written + delta, self.shown + text
        self.batches, self.has_ended = self.batches + 1, final
        return text
