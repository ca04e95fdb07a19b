"""One call to a server's tool, within its time limits."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Callable

from ...data import Json, PitonError
from ...environment import number
from .server import Server

LONGEST_CALL_MS, REMOTE_SILENCE_MS, STDIO_SILENCE_MS = 100_000_000, 300_000, 1_800_000


async def call_tool(server: Server, tool: str, arguments: Json, report: Callable[[str], None] = lambda _: None) -> Json:
    env, spec = server.config.env, server.entry.spec
    own = spec.timeout if spec.timeout >= 1000 else 0
    longest = (own or number(env, "MCP_TOOL_TIMEOUT") or LONGEST_CALL_MS) / 1000
    usual = REMOTE_SILENCE_MS if spec.is_remote else STDIO_SILENCE_MS
    silence = max(number(env, "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT", usual) or math.inf, own) / 1000
    heard = began = time.monotonic()

    def progressed(text: str) -> None:
        nonlocal heard
        heard = time.monotonic()
        report(f"{text}\n")

    call = asyncio.ensure_future(server.request(lambda connection: connection.call(tool, arguments, progressed)))
    try:
        while (left := min(began + longest, heard + silence) - time.monotonic()) > 0:
            await asyncio.wait([call], timeout=min(left, 1))
            if call.done():
                return call.result()
            heard = time.monotonic() if server.dialogs else heard
        limit = f"finish in {longest:g}" if began + longest <= heard + silence else f"answer for {silence:g}"
        raise PitonError(f"The MCP server {server.name} did not {limit} seconds. It may have done part of the work.")
    finally:
        if call.cancel():
            for dialog in server.dialogs:
                dialog.cancel()
