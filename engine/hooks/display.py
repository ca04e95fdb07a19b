"""MessageDisplay: hooks change how a reply is shown. The log and the model keep it as it was written."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from uuid import uuid4

from .. import events
from .hooks import Hooks


async def displayed(
    stream: AsyncIterator[events.Event], hooks: Hooks, has_more: Callable[[], bool]
) -> AsyncIterator[events.Event]:
    """For a screen: a session's events, with its replies as the hooks have them. Lines that wait go together."""
    turn_id, message = "", None
    async for event in stream:
        match event:
            case events.TurnStarted():
                turn_id = str(uuid4())
            case events.RequestStarted() | events.ReplyDiscarded():
                message = _Message(hooks, turn_id) if hooks.has("MessageDisplay") else None
            case events.TextStreamed() if message:
                message.held += event.text
            case _:
                pass
        is_end = isinstance(event, events.ReplyFinished | events.TurnEnded)
        if message and (is_end or not has_more()) and (text := await message.release(final=is_end)):
            yield events.TextStreamed(text)
        if not (message and isinstance(event, events.TextStreamed)):
            yield event
        message = None if is_end else message


class WholeReplies:
    """For one turn without a screen."""

    def __init__(self, hooks: Hooks) -> None:
        self._hooks, self._turn_id = hooks, str(uuid4())
        self._written = self._shown = ""

    async def take(self, text: str, *, continues: bool) -> None:
        """`continues` says that it goes on from a reply that was cut off."""
        shown = await _Message(self._hooks, self._turn_id, held=text).release(final=True)
        self._written, self._shown = self._written * continues + text, self._shown * continues + shown

    def shown(self, answer: str) -> str:
        return self._shown if answer == self._written else answer


@dataclass
class _Message:
    hooks: Hooks
    turn_id: str
    id: str = field(default_factory=lambda: str(uuid4()))
    held: str = ""
    batches: int = 0

    async def release(self, *, final: bool) -> str:
        """The finished lines or, at the end, all that is left."""
        end = len(self.held) if final else self.held.rfind("\n") + 1
        delta, self.held = self.held[:end], self.held[end:]
        if not (delta or (final and self.batches)):
            return ""
        fields = {"turn_id": self.turn_id, "message_id": self.id, "index": self.batches, "final": final}
        self.batches += 1
        return (await self.hooks.fire("MessageDisplay", delta=delta, **fields)).specific.get("displayContent", delta)
