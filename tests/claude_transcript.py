"""Transcripts in the shape that Claude Code writes, made up from its description."""

import json
from uuid import uuid4

from piton.engine.history.store import slug

USAGE = {"input_tokens": 1000, "output_tokens": 50, "cache_read_input_tokens": 120_000}


class ClaudeTranscript:
    def __init__(self, space, cwd=None):
        self._cwd = cwd or space.project
        self.path = space.home / ".claude/projects" / slug(self._cwd) / f"{uuid4()}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.last = None

    def line(self, **row):
        with self.path.open("a") as file:
            file.write(json.dumps(row, separators=(",", ":")) + "\n")

    def row(self, kind, **fields):
        parent, self.last = self.last, str(uuid4())
        common = {"isSidechain": False, "cwd": str(self._cwd), "sessionId": self.path.stem, "version": "2.1.358"}
        when = "2026-01-01T09:00:00.000Z"
        self.line(**{"parentUuid": parent, **common, "type": kind, "uuid": self.last, "timestamp": when, **fields})
        return self.last

    def user(self, content, **fields):
        return self.row("user", message={"role": "user", "content": content}, **fields)

    def assistant(self, message_id, block, model="claude-opus-5-5", **fields):
        block = {"type": "text", "text": block} if isinstance(block, str) else block
        message = {"model": model, "id": message_id, "role": "assistant", "content": [block], "usage": USAGE}
        return self.row("assistant", message=message, requestId=f"req_{message_id}", **fields)

    def call(self, message_id, call_id, name, **arguments):
        return self.assistant(message_id, {"type": "tool_use", "id": call_id, "name": name, "input": arguments})

    def result(self, call_id, content, **fields):
        return self.user([{"type": "tool_result", "tool_use_id": call_id, "content": content}], **fields)
