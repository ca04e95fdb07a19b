"""A provider that streams the demo's script as the Messages API would, without any network."""

from __future__ import annotations

import asyncio
import json
from collections.abc import AsyncGenerator, Iterator
from pathlib import Path
from uuid import uuid4

from ...engine.data import Json
from .script import Script, fix_the_sum

CHUNK = 6
PAUSE_SECONDS = 0.02


class ScriptedModel:
    def __init__(self, project: Path, python: str) -> None:
        self._project, self._python = project, python
        self._script: Script | None = None

    async def stream(self, request: Json) -> AsyncGenerator[Json]:
        newest = request["messages"][-1]["content"]
        if self._script and newest[0]["type"] == "tool_result":
            blocks = self._script.send(newest)
        else:
            self._script = fix_the_sum(self._project, self._python)
            blocks = next(self._script)
        yield {"type": "message_start", "message": {"id": f"msg_{uuid4().hex}"}}
        for index, block in enumerate(blocks):
            for event in _block_events(block):
                yield event | {"index": index}
                await asyncio.sleep(PAUSE_SECONDS)
        stop_reason = "tool_use" if blocks[-1]["type"] == "tool_use" else "end_turn"
        usage = {"input_tokens": len(json.dumps(request)) // 4, "output_tokens": len(json.dumps(blocks)) // 4}
        yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}
        yield {"type": "message_stop"}

    async def describe(self, model_id: str) -> Json | None:
        return None

    async def close(self) -> None:
        self._script = None


def _block_events(block: Json) -> Iterator[Json]:
    kind = block["type"]
    if kind == "tool_use":
        yield {"type": "content_block_start", "content_block": block | {"id": f"toolu_{uuid4().hex}"}}
        return
    yield {"type": "content_block_start", "content_block": {"type": kind, kind: ""}}
    for at in range(0, len(block[kind]), CHUNK):
        yield {"type": "content_block_delta", "delta": {"type": f"{kind}_delta", kind: block[kind][at : at + CHUNK]}}
