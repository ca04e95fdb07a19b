"""Seals on what the model sends, and the checks that it came back intact.

A seal carries all that is needed to check it, so a history outlives the server that made it.
"""

import uuid
from dataclasses import dataclass, field
from typing import NamedTuple

from tests.rig.prompt import THINKING, Json, Prompt, canonical, digest

SERVER_ID = "srvtoolu_sealed"
MODIFIED = "`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified"


class Signature(NamedTuple):
    prefix: str  # empty from a model that does not bind
    previous: str  # the bound thinking block before this one
    place: str  # among the thinking blocks of its reply
    words: str

    def __str__(self) -> str:
        return ".".join([*self, digest(*self)])


def signature_in(block: Json) -> Signature | None:
    *fields, check = (block.get("signature") or block.get("data") or "").split(".")
    return Signature(*fields) if len(fields) == len(Signature._fields) and check == digest(*fields) else None


@dataclass
class Thoughts:
    """The outcome of reading a request's thinking blocks, and the signer of the reply's."""

    prompt: Prompt
    refusal: str | None = None
    dropped: list[str] = field(default_factory=list)
    previous: str = ""
    signed: int = 0

    def sign(self, words: str) -> str:
        prefix = self.prompt.prefixes[-1] if self.prompt.model.binds else ""
        signature = Signature(prefix, self.previous, str(self.signed), digest(words))
        self.previous = digest(*signature)
        self.signed += 1
        return str(signature)

    def tool_id(self) -> str:
        """A call that follows thinking says so in its id, which is how missing thinking is noticed."""
        return f"toolu_{uuid.uuid4().hex[:16]}{self.prompt.prefixes[-1][:8] if self.signed else 'NoThough'}"


def read_thoughts(prompt: Prompt) -> Thoughts:
    thoughts = Thoughts(prompt)
    latest = max((n for n, (role, _) in enumerate(prompt.messages) if role == "assistant"), default=None)
    may_drop = (prompt.thinking.get("block_binding") or {}).get("prefix_mismatch_behavior") == "drop_block"
    for n, (_, blocks) in enumerate(prompt.messages):
        place = -1
        for index, block in enumerate(blocks):
            if block["type"] not in THINKING:
                continue
            path = f"messages.{n}.content.{index}"
            if not (signature := signature_in(block)):
                return Thoughts(prompt, f"{path}: Invalid `signature` in `{block['type']}` block")
            intact = signature.words == digest(block.get("thinking", ""))
            if n == latest and not (intact and int(signature.place) in (0, place + 1)):
                return Thoughts(prompt, f"{path}: {MODIFIED}")
            place = int(signature.place)
            if not (prompt.model.binds and signature.prefix):
                continue
            # Nothing is asked of the first block's predecessor: the oldest thinking may be dropped.
            if intact and signature.prefix == prompt.prefixes[n] and thoughts.previous in ("", signature.previous):
                thoughts.previous = digest(*signature)
            elif may_drop:
                thoughts.dropped.append(path)
            else:
                why = "Invalid `signature` in `thinking` block: it is bound to a different conversation"
                return Thoughts(prompt, f"{path}: {why}")
        if n == latest and place < 0 and lost_thinking(prompt, n):
            return Thoughts(prompt, f"messages.{n}: {MODIFIED}: its tool call is open and its thinking is missing")
    return thoughts


def lost_thinking(prompt: Prompt, n: int) -> bool:
    """Once the prefix has changed the thinking could not be kept, so stripping it is the recovery."""
    calls = [block["id"] for block in prompt.messages[n][1] if block["type"] == "tool_use"]
    return prompt.thinking["type"] != "disabled" and any(call.endswith(prompt.prefixes[n][:8]) for call in calls)


def server_call_id(call: Json) -> str:
    return SERVER_ID + uuid.uuid4().hex[:8] + digest(call["name"], canonical(call["input"]))


def server_result(call: Json) -> Json:
    if call["name"] == "advisor":
        advice = {"type": "advisor_result", "text": "Write the test first."}
        return {"type": "advisor_tool_result", "tool_use_id": call["id"], "content": advice}
    page = {"type": "web_search_result", "url": "https://example.com/", "title": "Example"}
    content = [page | {"encrypted_content": digest(call["id"])}]
    return {"type": "web_search_tool_result", "tool_use_id": call["id"], "content": content}


def server_block_is_intact(block: Json) -> bool:
    if block["type"] == "server_tool_use":
        return not block["id"].startswith(SERVER_ID) or block["id"][-16:] == server_call_id(block)[-16:]
    call = block["tool_use_id"]
    return not call.startswith(SERVER_ID) or [p.get("encrypted_content") for p in block["content"]] == [digest(call)]


def open_server_calls(blocks: list[Json]) -> list[Json]:
    answered = {block.get("tool_use_id") for block in blocks}
    return [block for block in blocks if block["type"] == "server_tool_use" and block["id"] not in answered]
