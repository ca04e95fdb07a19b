"""Have the model summarise a stretch of the conversation, however long it is."""

from __future__ import annotations

from pathlib import Path

from .agent import Agent
from .asides import ask_aside
from .context.system_prompt import note
from .data import Json, PitonError
from .events import Compacting, Event, RequestStarted, Retrying
from .history.fold import blocks_of, is_summary, text_of
from .history.sent import as_text, conversation_of
from .history.size import next_request_tokens
from .model.provider import ModelError
from .model.request import Conversation
from .repair import REJECTIONS

MOST_WORDS = 2500
# With code and other scripts a token can be this short, and the answer needs room too.
CHARACTERS_PER_WINDOW_TOKEN = 2
SMALLEST_PIECE = 2000
LONGEST_RESULT = 12_000
PIECE = """{earlier}Here is a record of a conversation between a user and you, a coding agent{part}.

<record>
{record}
</record>

{task}"""
EARLIER = "This is your summary of the conversation so far. Keep all of it that still matters.\n\n{}\n\n"


class Summariser:
    def __init__(self, agent: Agent, window: int, focus: str) -> None:
        self._agent, self._window = agent, window
        task = Path(__file__).with_suffix(".md").read_text(encoding="utf-8").strip()
        self._words = min(MOST_WORDS, window // 20)
        self._task = task.format(words=self._words)
        self._task += f"\n\nThe user wants the summary to attend to this above all: {focus}" * bool(focus)

    async def in_place(self, rows: list[Json]) -> str:
        """All of a path, by a request that extends it and so is read from the cache. Empty if that does not work."""
        if next_request_tokens(rows) + 2 * self._words >= self._window:
            return ""
        try:
            return await self._ask(conversation_of(rows, note(self._task)), "end_turn")
        except ModelError as error:
            if error.too_long or error.status in REJECTIONS:
                return ""
            raise

    async def in_pieces(self, messages: list[Json]) -> str:
        """As text, each piece with the summary of those before it. A piece that is too long is halved."""
        record, summary = "\n\n".join(map(record_entry, messages)), ""
        at, size = 0, self._window * CHARACTERS_PER_WINDOW_TOKEN
        while at < len(record):
            size = min(size, len(record) - at)
            earlier, part = EARLIER.format(summary) * bool(at), ", or a part of one" * (size < len(record))
            question = PIECE.format(earlier=earlier, part=part, record=record[at : at + size], task=self._task)
            try:
                asked = Conversation([], [], [{"role": "user", "content": [{"type": "text", "text": question}]}])
                summary, at = await self._ask(asked, "end_turn", "max_tokens"), at + size
            except ModelError as error:
                if not error.too_long or size <= SMALLEST_PIECE:
                    raise
                size //= 2
                continue
            if not summary:
                raise PitonError("The model wrote no summary, so nothing was compacted.")
        return summary

    async def _ask(self, conversation: Conversation, *good_endings: str) -> str:
        agent = self._agent
        reply = await ask_aside(agent, conversation, None, agent.models.choices, None, self._show)
        return text_of(reply.content()).strip() if reply.stop_reason in good_endings else ""

    def _show(self, event: Event) -> None:
        if isinstance(event, RequestStarted | Retrying):
            self._agent.emit(Compacting() if isinstance(event, RequestStarted) else event)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}\n[…]\n{text[-most // 2 :]}"


def record_entry(row: Json) -> str:
    blocks = blocks_of(row)
    is_result = any(block["type"] == "tool_result" for block in blocks)
    speaker = "Tool" if is_result else "Piton" if row.get("isMeta") or is_summary(row) else row["type"].title()
    texts = (as_text(b) if b["type"] == "text" else shortened(as_text(b), LONGEST_RESULT) for b in blocks)
    return f"{speaker}: " + "\n".join(filter(None, texts))
