"""The editor, as one session speaks to it."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any, NamedTuple

from acp import Client, RequestError, schema

from ...engine.data import Json


class Editor(NamedTuple):
    client: Client
    session_id: str
    has_forms: bool

    async def update(self, update: Any) -> None:
        with suppress(ConnectionError):  # the server is closing the session
            await self.client.session_update(self.session_id, update)

    async def say(self, text: str) -> None:
        """A paragraph of Piton's own among the model's."""
        await self.update(schema.AgentMessageChunk(content=text_block(f"\n\n{text}\n\n")))

    async def choose(self, card: Json, choices: list[tuple[str, Any]]) -> int | None:
        """Each choice is a label and a kind. None if it is dismissed, or the answer is none of them."""
        options = [
            schema.PermissionOption(option_id=f"{kind}-{index}", name=label, kind=kind)
            for index, (label, kind) in enumerate(choices)
        ]
        with suppress(RequestError, ConnectionError, ValueError):
            answer = await self.client.request_permission(self.session_id, schema.ToolCallUpdate(**card), options)
            return [option.option_id for option in options].index(getattr(answer.outcome, "option_id", ""))
        return None

    async def choose_aside(self, card: Json, choices: list[tuple[str, Any]]) -> int | None:
        """For what is no call in the editor's transcript, and so needs a card of its own."""
        await self.update(schema.ToolCallStart(**card, status="pending"))
        chosen = None
        try:
            chosen = await self.choose(card, choices)
        finally:
            status = "completed" if chosen is not None and choices[chosen][1].startswith("allow") else "failed"
            await self.update(schema.ToolCallProgress(tool_call_id=card["tool_call_id"], status=status))
        return chosen

    async def fill_in(self, message: str, fields: Json) -> Json | None:
        """None if the user declines."""
        form = schema.ElicitationSchema.model_validate({"type": "object", "properties": fields})
        mode = schema.ElicitationFormSessionMode(session_id=self.session_id, requested_schema=form)
        with suppress(RequestError, ConnectionError, ValueError):
            answer = await self.client.create_elicitation(message, mode)
            if isinstance(answer, schema.AcceptElicitationResponse):
                return answer.content or {}
        return None


def text_block(text: str) -> schema.TextContentBlock:
    return schema.TextContentBlock(text=text)


def prose(markdown: str) -> schema.ContentToolCallContent:
    return schema.ContentToolCallContent(content=text_block(markdown))


def fenced(text: str) -> str:
    """Editors read all text as Markdown."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}"
