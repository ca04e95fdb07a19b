"""1,000 turns through the Agent SDK: CPU time against the bytes sent to the API, and memory against the history.

python -m benchmarks.sdk_turns [TURNS]
"""

from __future__ import annotations

import asyncio
import json
import os
import sys
from http.server import BaseHTTPRequestHandler

import psutil
from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient

from tests.drivers import PITON
from tests.rig.scripted_api import ScriptedApi
from tests.rig.workspace import Workspace

STAGES = 5
USAGE = {"input_tokens": 1, "output_tokens": 1}
EVENTS = [
    {"type": "message_start", "message": {"id": "msg", "usage": USAGE}},
    {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": "A sentence. " * 40}},
    {"type": "message_delta", "delta": {"stop_reason": "end_turn"}},
    {"type": "message_stop"},
]
REPLY = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in EVENTS).encode()
sizes: list[int] = []


class Unchecking(BaseHTTPRequestHandler):
    """The strict API's checks of a long history would be most of the time."""

    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self) -> None:
        sizes.append(len(self.rfile.read(int(self.headers["content-length"]))))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("content-length", str(len(REPLY)))
        self.end_headers()
        self.wfile.write(REPLY)

    def log_message(self, format: str, *args: object) -> None:
        pass


async def main(turns: int) -> None:
    with Workspace() as space, ScriptedApi({}) as api:
        api.RequestHandlerClass = Unchecking
        options = ClaudeAgentOptions(cli_path=PITON, cwd=space.project, env=space.env(api.url))
        os.environ.clear()  # the SDK would pass it on
        async with ClaudeSDKClient(options) as client:
            piton = psutil.Process().children()[0]
            print(f"{'turns':>6}{'history, KB':>13}{'ms a turn':>11}{'ms for each MB sent':>21}{'memory, MB':>12}")
            for _ in range(STAGES):
                began, first = sum(piton.cpu_times()[:2]), len(sizes)
                for _ in range(turns // STAGES):
                    await client.query("A question. " * 40)
                    assert not [message async for message in client.receive_response()][-1].is_error
                milliseconds, sent = (sum(piton.cpu_times()[:2]) - began) * 1000, sizes[first:]
                figures = f"{milliseconds / len(sent):11.1f}{milliseconds / sum(sent) * 1e6:21.1f}"
                print(f"{len(sizes):6}{sizes[-1] / 1e3:13.0f}{figures}{piton.memory_info().rss / 1e6:12.0f}")


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 1000))
