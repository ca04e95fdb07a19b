"""What a script is made of, and which of its replies comes next.

A prompt that contains ``case-NAME`` plays the script of that name: one reply per model
request, until the next prompt. A reply is a list of blocks, or a fault, which plays once:

    {"status": 429, "message": ..., "retry_after": 2, "error_code": ...}
    {"blocks": [...], "stop": "refusal", "stop_details": {...}}
    {"blocks": [...], "cut_after": N, "by": "drop" | "error" | "silence" | "hang"}

Any fault may add response "headers".
"""

import re
from typing import Any

from tests.rig.prompt import Json, blocks_of

Reply = list[Json] | Json

CASE = re.compile(r"case-([a-z0-9_]+)")
ASIDE = "aside"
# A side request has no tools, or ends with a note that forbids them.
ASIDE_WORDS = re.compile(r"(?i)call(ing)?\s+no\s+tool|cannot call tools")


def slow(block: Json, chunk: int = 40, pause: float = 0.01) -> Json:
    """The block, streamed `chunk` characters every `pause` seconds."""
    return block | {"chunk": chunk, "pause": pause}


def text(words: str, chunk: int = 40, pause: float = 0.0) -> Json:
    return slow({"type": "text", "text": words}, chunk, pause)


def thinking(words: str) -> Json:
    """Its words are sent only where the request's `display`, or the model's default, shows them."""
    return {"type": "thinking", "thinking": words}


def redacted_thinking() -> Json:
    return {"type": "redacted_thinking"}


def tool(name: str, /, **arguments: Any) -> Json:
    return {"type": "tool_use", "name": name, "input": arguments}


def raw_tool(name: str, partial_json: str) -> Json:
    """A call whose input is streamed as given, valid JSON or not."""
    return tool(name) | {"raw": partial_json}


def server_tool(name: str, /, **arguments: Any) -> Json:
    """A call that the API runs itself. Its result comes before the next text or thinking, or opens the next reply."""
    return tool(name, **arguments) | {"type": "server_tool_use"}


class Player:
    def __init__(self) -> None:
        self._played_faults: set[tuple[str, int]] = set()
        # (case, assistant messages since the prompt) -> the position last played there
        self._trail: dict[tuple[str, int], int] = {}

    def next_reply(self, scripts: dict[str, list[Reply]], body: Json) -> tuple[str, Reply]:
        """Find the newest prompt's script and its step. Side requests use up the replies of `aside`."""
        step = 0
        is_aside = not body.get("tools") or ASIDE_WORDS.search(blocks_of(body["messages"][-1])[-1].get("text", ""))
        if is_aside and scripts.get(ASIDE):
            return ASIDE, scripts[ASIDE].pop(0)
        for message in reversed(body["messages"] if body.get("tools") else []):
            step += message["role"] == "assistant"
            if message["role"] == "user":
                typed = " ".join(block.get("text", "") for block in blocks_of(message))
                if cases := [case for case in CASE.findall(typed) if case in scripts]:
                    return cases[-1], self._play(cases[-1], scripts[cases[-1]], step)
        return "", [text("ok")]

    def _play(self, case: str, script: list[Reply], step: int) -> Reply:
        """Go on from the reply that made the newest assistant message, be that a kept fault or a plain reply."""
        plain = [-1, *(n for n, reply in enumerate(script) if isinstance(reply, list))]
        position = self._trail.get((case, step - 1), plain[step] if step < len(plain) else len(script)) + 1
        while (case, position) in self._played_faults:
            position += 1
        self._trail[case, step] = position
        if position >= len(script):
            return [text("ok")]
        if isinstance(script[position], dict):
            self._played_faults.add((case, position))
        return script[position]
