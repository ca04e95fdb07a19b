"""One reply, put together from its stream."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from uuid import uuid4

from ..data import Json
from ..events import Consulting, Event, TextStreamed, ThinkingStreamed, ToolInputStreamed
from . import advisor
from .request import THINKING_BLOCKS

# Which key of a delta holds its text, and which key of the block it extends.
DELTAS = {
    "text_delta": ("text", "text"),
    "thinking_delta": ("thinking", "thinking"),
    "signature_delta": ("signature", "signature"),
    "input_json_delta": ("partial_json", "input"),
}


@dataclass
class _Block:
    start: Json
    parts: dict[str, list[str]] = field(default_factory=dict)


class Reply:
    def __init__(self) -> None:
        self.id = ""
        self.request_id = f"req_{uuid4().hex}"
        """The server's, if it gives one. Tools that add up transcripts count a copied row once only if it has one."""
        self.usage: Json = {}
        self.earlier_usage: list[Json] = []
        """An advisor's, and the model's own before it asked. They cost money but fill no context."""
        self.stop_reason: str | None = None
        self.stop_details: Json = {}
        self.complete = False
        """A body can end cleanly but early, so only `message_stop` says that the reply is whole."""
        self.unreadable_calls: set[str] = set()
        self._blocks: dict[int, _Block] = {}

    @property
    def started(self) -> bool:
        return bool(self.id or self._blocks)

    def take(self, event: Json) -> Event | None:
        """Add a stream event, and return what a front end should show for it. Unknown kinds are skipped."""
        match event:
            case {"type": "content_block_delta", "index": index, "delta": dict(delta)} if index in self._blocks:
                if keys := DELTAS.get(delta.get("type", "")):
                    return self._extend(self._blocks[index], keys[1], delta.get(keys[0]) or "")
            case {"type": "content_block_start", "index": index, "content_block": dict(start)}:
                block = self._blocks[index] = _Block({k: v for k, v in start.items() if v is not None})
                if start.get("type") == "tool_use":
                    return ToolInputStreamed(start["id"], start["name"], "")
                if advisor.is_consultation(start):
                    return Consulting()
                if start.get("type") == advisor.RESULT:
                    return advisor.advice_in(start)
                if start.get("type") in ("text", "thinking"):
                    return self._extend(block, start["type"], start.get(start["type"]) or "")
            case {"type": "message_start", "message": dict(message)}:
                self.id = message.get("id") or ""
                self.request_id = event.get("request_id") or self.id or self.request_id
                self._count(message)
            case {"type": "message_delta", "delta": dict(delta)}:
                self.stop_reason = delta.get("stop_reason") or self.stop_reason
                self.stop_details = delta.get("stop_details") or {}
                self._count(event)
            case {"type": "message_stop"}:
                self.complete = True
                self.usage, self.earlier_usage = advisor.split_usage(self.usage)
        return None

    def content(self) -> list[Json]:
        """The blocks of a reply that ended as it meant to."""
        return _sendable([self._assemble(block) for block in self._blocks.values()])

    def content_before_cut(self) -> list[Json]:
        """The blocks of a reply that ran out of room. Its last call may be incomplete, so it never runs."""
        blocks = [self._assemble(block) for block in self._blocks.values()]
        if blocks and blocks[-1]["type"] != "text":
            blocks.pop()
        return _sendable(blocks)

    def content_before_calls(self) -> list[Json]:
        """What the user saw of a reply that was interrupted. None of its calls ran."""
        blocks = []
        for block in self._blocks.values():
            if block.start["type"] not in ("text", *THINKING_BLOCKS):
                break
            blocks.append(self._assemble(block))
        return _sendable(blocks)

    def _count(self, holder: Json) -> None:
        self.usage |= {name: value for name, value in (holder.get("usage") or {}).items() if value is not None}

    def _extend(self, block: _Block, key: str, text: str) -> Event | None:
        block.parts.setdefault(key, []).append(text)
        if key == "text":
            return TextStreamed(text)
        if key == "thinking":
            return ThinkingStreamed(text)
        if key == "input" and block.start["type"] == "tool_use":
            return ToolInputStreamed(block.start["id"], block.start["name"], text)
        return None

    def _assemble(self, block: _Block) -> Json:
        whole = block.start | {key: "".join(parts) for key, parts in block.parts.items()}
        if "input" in block.parts:
            try:
                arguments = json.loads(whole["input"] or "{}", strict=False, parse_constant=str)
            except (ValueError, RecursionError):
                arguments = None
            if not isinstance(arguments, dict):
                self.unreadable_calls.add(whole["id"])
                arguments = {}
            whole["input"] = arguments
        return whole


def _sendable(blocks: list[Json]) -> list[Json]:
    """Leave out what the API would refuse to take back: blank text, and thinking that leads to nothing."""
    blocks = [block for block in blocks if block["type"] != "text" or block["text"].strip()]
    while blocks and blocks[-1]["type"] in THINKING_BLOCKS:
        blocks.pop()
    return blocks
