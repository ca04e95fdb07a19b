"""Turn one of Claude Code's transcripts into rows of Piton's own. The transcript is only read.

There a reply takes a line for each block, and the results of parallel calls lie on branches of their own. So the
path only gives the order: each reply and result is gathered from the whole file, by its id.
"""

from __future__ import annotations

import re
from collections import defaultdict
from pathlib import Path

from ..data import FileDiff, Hunk, Json, PitonError, ToolView
from .fold import blocks_of, text_of
from .listing import INJECTED
from .log import SessionLog, labels_in, read_rows
from .shapes import HUNK, USAGE, is_block, shape
from .tree import path_to

NO_RESULT = "This call has no result: the session ended, or was interrupted, before it finished."
SHOWN_CHARACTERS = 20_000
TYPED_COMMAND = re.compile(r"<(command-name|command-args|bash-input)>(.*?)</\1>", re.DOTALL)

_is_patch = shape({"filePath": str, "structuredPatch": [HUNK]})
_is_queued = shape({"type": lambda kind: kind == "queued_command", "prompt": str | list})
_is_usage = shape(USAGE)


def import_transcript(source: Path, log: SessionLog) -> None:
    rows, damaged = read_rows(source)
    linked = [_tidied(row) for row in rows if isinstance(row.get("uuid"), str) and not row.get("isSidechain")]
    leaves = [position for position, row in enumerate(linked) if blocks_of(row)]
    if not leaves:
        raise PitonError(f"{source} holds no conversation.")
    log.report_damage(source, damaged)
    copier = _Copier(linked, log)
    with log.batched():
        for row in path_to(linked, leaves[-1]):
            copier.take(row)
        log.append(
            "system", subtype="notice", content="Copied from Claude Code, whose session is unchanged.", level="info"
        )
        log.label(**{name: title for name, title in labels_in(rows).items() if name.endswith("Title")})


class _Copier:
    def __init__(self, rows: list[Json], log: SessionLog) -> None:
        self._log = log
        self._replies: dict[str, list[Json]] = defaultdict(list)
        self._results: dict[str, tuple[Json, Json]] = {}
        self._called: set[str] = set()
        for row in {row["uuid"]: row for row in rows}.values():
            if row["type"] == "assistant":
                self._replies[_reply_id(row)].append(row)
            self._results |= {b["tool_use_id"]: (b, row) for b in blocks_of(row) if b["type"] == "tool_result"}

    def take(self, row: Json) -> None:
        if row["type"] == "user":
            self._prompt(row)
        elif row["type"] == "assistant":
            if row.get("isApiErrorMessage") or row["message"].get("model") == "<synthetic>":
                self._notice(text_of(blocks_of(row)), "error" if row.get("isApiErrorMessage") else "info")
            elif parts := self._replies.pop(_reply_id(row), None):
                self._reply(parts)

    def _prompt(self, row: Json) -> None:
        if not (content := _sendable(blocks_of(row))):
            return
        texts = [block["text"] for block in content if block["type"] == "text"]
        is_interruption = "".join(texts).startswith("[Request interrupted")
        typed = [block for block in content if not INJECTED.match(block.get("text", ""))]
        self._notice(" ".join(words for _, words in TYPED_COMMAND.findall("".join(texts))), "info")
        self._notice("Interrupted." * is_interruption, "info")
        if row.get("isCompactSummary"):
            self._add_user(row, content, isCompactSummary=True)
        elif row.get("isMeta") or is_interruption:
            self._add_user(row, content, isMeta=True)
        else:
            self._add_user(row, [block for block in content if block not in typed], isMeta=True)
            self._add_user(row, typed)

    def _add_user(self, row: Json, content: list[Json], **marks: bool) -> None:
        if content:
            self._log.append("user", message={"role": "user", "content": content}, timestamp=row["timestamp"], **marks)

    def _reply(self, parts: list[Json]) -> None:
        """Without thinking, which was signed under another system prompt, and without the usage, which is not ours."""
        blocks, last = [block for part in parts for block in blocks_of(part)], parts[-1]
        calls = {b["id"]: b for b in blocks if b["type"] == "tool_use" and b["id"] not in self._called}
        self._called |= calls.keys()
        content = [block for block in _sendable(blocks) if block["type"] == "text"]
        content += [{name: call[name] for name in ("type", "id", "name", "input")} for call in calls.values()]
        if not content:
            return
        model, usage = last["message"].get("model"), last["message"].get("usage")
        message = {"role": "assistant", **({"model": model} if isinstance(model, str) else {}), "content": content}
        size = sum(usage.get(name.removesuffix("?")) or 0 for name in USAGE) if _is_usage(usage) else None
        self._log.append("assistant", message=message, timestamp=last["timestamp"], costUSD=0, contextTokens=size)
        for call_id in calls:
            self._result(call_id)

    def _result(self, call_id: str) -> None:
        if call_id not in self._results:
            self._log.add_result(call_id, NO_RESULT, "interrupted", ToolView("interrupted"), NO_RESULT)
            return
        block, row = self._results[call_id]
        content, output = _sendable(_listed(block.get("content"))), row.get("toolUseResult", {})
        view = ToolView(body=text_of(content)[:SHOWN_CHARACTERS])
        if _is_patch(output) and (hunks := tuple(map(Hunk.from_json, output["structuredPatch"]))):
            view = ToolView(diff=FileDiff(output["filePath"], hunks))
        self._log.add_result(call_id, content, "failed" if block.get("is_error") else "done", view, {})

    def _notice(self, text: str, level: str) -> None:
        if text.strip():
            self._log.append("system", subtype="notice", content=text.strip(), level=level)


def _tidied(row: Json) -> Json:
    """With a parent across a compaction, and with only sound blocks. What was typed during a turn is a prompt."""
    kind, message = row.get("type"), row.get("message")
    if _is_queued(row.get("attachment")):
        kind, message = "user", {"content": row["attachment"]["prompt"]}
    message = message if isinstance(message, dict) else {}
    return row | {
        "type": kind,
        "parentUuid": row.get("parentUuid") or row.get("logicalParentUuid"),
        "timestamp": row["timestamp"] if isinstance(row.get("timestamp"), str) else None,
        "message": message | {"content": list(filter(is_block, _listed(message.get("content"))))},
    }


def _listed(content: object) -> list[Json]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return content if isinstance(content, list) else []


def _sendable(blocks: list[Json]) -> list[Json]:
    """Text and files. Other kinds refer to tools or servers that Piton's request will not name."""
    kept = []
    for block in blocks:
        if block["type"] == "text" and block["text"].strip():
            kept.append({"type": "text", "text": block["text"]})
        elif block["type"] in ("image", "document") and "source" in block:
            kept.append({"type": block["type"], "source": block["source"]})
    return kept


def _reply_id(row: Json) -> str:
    return str(row["message"].get("id") or row["uuid"])
