"""A request laid out once as the model reads it: tools, system, then messages, block by block.

Each block is serialised and hashed once, so that rules, signatures and the cache stay linear.
A token is four bytes of a block's JSON; images and PDFs have their own prices.
"""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from tests.rig.media import Media, measure
from tests.rig.models import MODELS, Model, model_name

Json = dict[str, Any]

THINKING = ("thinking", "redacted_thinking")
canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()[:16]


def blocks_of(message: Json) -> list[Json]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def inner_blocks(block: Json) -> list[Json]:
    return blocks_of(block) if block.get("type") == "tool_result" and block.get("content") else []


def without_markers(block: Json) -> Json:
    plain = {key: value for key, value in block.items() if key != "cache_control" and value is not None}
    if inner := inner_blocks(block):
        plain["content"] = [without_markers(item) for item in inner]
    return plain


@dataclass
class Part:
    """One tool, system block or content block."""

    section: str  # "tools", "system" or "messages"
    block: Json
    digest: str
    tokens: int
    ttls: list[str]  # of the cache markers on it


class Prompt:
    def __init__(self, body: Json, headers: dict[str, str], window: int) -> None:
        self.body = body
        self.version = headers.get("anthropic-version", "")
        self.betas = [beta.strip() for beta in headers.get("anthropic-beta", "").split(",")]
        self.name = model_name(body["model"])
        self.model = MODELS.get(self.name, Model())
        self.window = min(window, self.model.context)
        self.thinking: Json = body.get("thinking") or {"type": self.model.default_thinking}
        self.effort: str | None = (body.get("output_config") or {}).get("effort")
        self.fast = body.get("speed") == "fast" and self.model.fast != "ignored"
        self.tools: list[Json] = body.get("tools") or []
        self.messages = [(message["role"], blocks_of(message)) for message in body["messages"]]
        self.parts: list[Part] = []
        self.blocks: list[tuple[str, Json]] = []  # with their roles; those inside tool results too
        self.media: list[Media] = []
        # prefixes[n] stands for all that comes before message n, thinking aside.
        self.prefixes: list[str] = []
        self._prefix = ""

        self._add("tools", "tools", [tool for tool in self.tools if not tool.get("defer_loading")])
        self._add("system", "system", blocks_of({"content": body.get("system") or []}))
        for role, blocks in self.messages:
            self.prefixes.append(self._prefix)
            self._add("messages", role, blocks)
        self.prefixes.append(self._prefix)
        self.tokens = sum(part.tokens for part in self.parts)
        if marker := body.get("cache_control"):
            last = next((part for part in reversed(self.parts) if part.block.get("type") not in THINKING), None)
            if last:
                last.ttls.append(marker.get("ttl") or "5m")

    def _add(self, section: str, role: str, blocks: list[Json]) -> None:
        for block in blocks:
            family = [*inner_blocks(block), block]
            media = [found for item in family if (found := measure(item))]
            serialised = canonical(without_markers(block))
            tokens = (len(serialised) - sum(m.encoded_size for m in media)) // 4 + sum(m.tokens for m in media)
            ttls = [item["cache_control"].get("ttl") or "5m" for item in family if item.get("cache_control")]
            part = Part(section, block, digest(section, role, serialised), tokens, ttls)
            self.parts.append(part)
            self.blocks += [(role, item) for item in family]
            self.media += media
            if block.get("type") not in THINKING:
                self._prefix = digest(self._prefix, part.digest)

    def of_type(self, *kinds: str) -> list[Json]:
        return [block for _, block in self.blocks if block.get("type") in kinds]
