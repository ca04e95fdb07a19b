"""What a server sent, as blocks for the model. What is binary or too long goes to a file."""

from __future__ import annotations

import base64
import json
import mimetypes
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from ...config.load import Config
from ...data import Json, ToolView, counted, defused
from ...environment import number
from ...files import write_private
from ...history.size import BYTES_PER_TOKEN, MEDIA_TOKENS, tokens_in_blocks
from ...tools.base import ToolError, ToolResult
from ...tools.media import fit_image, is_image

MOST_TOKENS, MANY_TOKENS, LARGEST_OWN_LIMIT = 25_000, 10_000, 500_000
PREVIEW_CHARACTERS = 2000
SAVED_TO = "blobSavedTo"


class Output(NamedTuple):
    """Its methods may write files and scale images, so call them in a thread."""

    config: Config
    folder: Path

    def result(self, reply: Json, own_limit: object = None) -> ToolResult:
        content = reply.get("content", [])
        if "structuredContent" in reply and all(item["type"] != "text" for item in content):
            content = [*content, _text(json.dumps(reply["structuredContent"], ensure_ascii=False))]
        blocks = self.blocks(content, own_limit)
        text, tokens = text_in(blocks), tokens_in_blocks(blocks)
        summary = "failed" if reply.get("isError") else counted(len(text.splitlines()), "line")
        summary += f", a large result of about {tokens:,} tokens" * (tokens > MANY_TOKENS)
        is_text = all(block["type"] == "text" for block in blocks)
        return ToolResult(text if is_text else blocks, text, ToolView(summary, text), reply.get("isError", False))

    def blocks(self, content: list[Json], own_limit: object = None) -> list[Json]:
        blocks = [block for item in content for block in self._converted(item) if block.get("text", "-").strip()]
        tokens = number(self.config.env, "MAX_MCP_OUTPUT_TOKENS") or MOST_TOKENS
        text, images = text_in(blocks), [block for block in blocks if block["type"] == "image"]
        if type(own_limit) is int and not images:
            fits = len(text) <= min(own_limit, LARGEST_OWN_LIMIT)
        else:
            fits = tokens_in_blocks(blocks) <= tokens
        if fits:
            return blocks
        preview = text[: min(PREVIEW_CHARACTERS, tokens * BYTES_PER_TOKEN // 2)]
        path = self.saved(text.encode(errors="replace"), "text/plain")
        said = f"The result is too long ({len(text):,} characters). Search or read all of it in {path}. It begins:"
        return [_text(f"{said}\n{preview}"), *images[: max(0, tokens // MEDIA_TOKENS - 1)]]

    def saved(self, content: bytes, media_type: str) -> Path:
        path = self.folder / f"mcp-{uuid4().hex[:12]}{mimetypes.guess_extension(media_type) or '.bin'}"
        write_private(path, content)
        return path

    def _converted(self, item: Json) -> list[Json]:
        """A binary item is given the path of its file."""
        item = item.get("resource", item)
        if "text" in item:
            return [_text(item["text"])]
        if item.get("type") == "resource_link":
            return [_text(f"[Resource {item['name']}: {item['uri']}] {item.get('description', '')}")]
        media_type = item.get("mimeType", "application/octet-stream")
        try:
            content = base64.b64decode(item.get("data") or item.get("blob") or "")
        except ValueError:
            return [_text(f"[Damaged {media_type} content]")]
        item[SAVED_TO] = str(self.saved(content, media_type))
        where = _text(f"[{media_type}, {len(content):,} bytes, saved as {item[SAVED_TO]}]")
        try:
            return [fit_image("The image", content).block(), where] if is_image(content) else [where]
        except ToolError as error:
            return [_text(str(error)), where]


def text_in(blocks: list[Json]) -> str:
    return "\n".join(block["text"] for block in blocks if block["type"] == "text")


def _text(text: str) -> Json:
    return {"type": "text", "text": defused(text)}
