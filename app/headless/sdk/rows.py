"""Rows of a log, as the messages of stream-json."""

from __future__ import annotations

from collections.abc import Iterator
from uuid import NAMESPACE_OID, uuid4, uuid5

from ....engine.data import Json
from ....engine.history.fold import blocks_of, is_summary, text_of
from ....engine.history.log import SessionLog
from ....engine.model.usage import Usage

SAID_BLOCKS = ("text", "thinking", "redacted_thinking")


class Cursor:
    """How far a log has been passed on."""

    def __init__(self, log: SessionLog, passed: int) -> None:
        self.log, self._passed = log, passed

    def take(self) -> list[Json]:
        rows, self._passed = self.log.all_rows[self._passed :], len(self.log.all_rows)
        return rows


def block_ids(row: Json) -> list[str]:
    """Each block of a reply is a message. The last has the row's id, and the others ids that follow from it."""
    earlier = range(len(blocks_of(row)) - 1) if row["type"] == "assistant" else ()
    return [*(str(uuid5(NAMESPACE_OID, f"{row['uuid']}/{at}")) for at in earlier), row["uuid"]]


def messages_of(row: Json, *, with_text: bool = True) -> Iterator[Json]:
    """Prompts and Piton's own notes give none."""
    blocks, common = blocks_of(row), {"uuid": row["uuid"], "timestamp": row["timestamp"], "parent_tool_use_id": None}
    if row["type"] == "assistant":
        for uuid, block in zip(block_ids(row), blocks, strict=False):
            if with_text or block["type"] not in SAID_BLOCKS:
                message = row["message"] | {"content": [block], "stop_reason": None, "stop_sequence": None}
                yield {"type": "assistant", "message": message, "request_id": row["requestId"], **common, "uuid": uuid}
    elif is_summary(row):
        facts = row["compactMetadata"]
        metadata = {"trigger": facts["trigger"], "pre_tokens": facts.get("preTokens", 0)}
        yield system("compact_boundary", compact_metadata=metadata)
        yield {"type": "user", "message": {"role": "user", "content": text_of(blocks)}, "isSynthetic": True, **common}
    elif "toolUseResult" in row:
        if row.get("outcome") == "refused":
            refused = {"tool_use_id": blocks[0]["tool_use_id"], "message": blocks[0]["content"]}
            yield system("permission_denied", **refused)
        yield {"type": "user", "message": row["message"], "tool_use_result": row["toolUseResult"], **common}


def system(subtype: str, **fields: object) -> Json:
    return {"type": "system", "subtype": subtype, **fields}


def own_reply(text: str, **fields: object) -> Json:
    """Words of Piton's in the model's place: a command's output, or why the model did not answer."""
    message = {"id": str(uuid4()), "type": "message", "role": "assistant", "model": "<synthetic>"}
    message |= {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn", "usage": Usage()._asdict()}
    return {"type": "assistant", "message": message, "parent_tool_use_id": None, **fields}
