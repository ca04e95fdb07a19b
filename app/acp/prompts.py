"""The blocks of an editor's prompt, as one submission."""

from __future__ import annotations

import base64
import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from acp import schema

from ...engine.data import Paste, PitonError, Submission, defused
from ...engine.history.fold import pasted_images
from ...engine.mentions import as_mention, mentions_in
from ...engine.session import Session

LINES = re.compile(r"L(\d+)(?:[:-]L?(\d+))?")


def submission_of(blocks: list[Any], session: Session) -> Submission:
    """This blocks. What is embedded follows the user's words as a paste, so it can neither name files nor command."""
    text, mentions, embedded, images = "", [], [], []
    earlier = sum(1 for _ in pasted_images(session.log.rows))
    for block in blocks:
        match block.resource if isinstance(block, schema.EmbeddedResourceContentBlock) else block:
            case schema.TextContentBlock(text=words):
                mentions += mentions_in(words)
            case schema.ResourceContentBlock(uri=uri):
                mentions += [name] if (name := _name_of(uri, session)) else []
                words = as_mention(name) if name else uri
            case schema.TextResourceContents(uri=uri, text=content):
                _check_readable(uri, session)
                words = as_mention(name) if (name := _name_of(uri, session)) else uri
                embedded.append(defused(f"<resource uri={json.dumps(uri)}>\n{content}\n</resource>"))
            case schema.ImageContentBlock(data=data, uri=uri) | schema.BlobResourceContents(blob=data, uri=uri):
                _check_readable(uri or "", session)
                images.append(_image(earlier + len(images) + 1, uri or "The attachment", data))
                words = images[-1].label
            case _:
                raise PitonError(f"Piton cannot take {block.type} in a prompt.")
        text += f" {words}" if text[-1:].strip() and words[:1].strip() else words
    text, pasted = text.rstrip(), []
    for resource in embedded:
        text += f"\n\n{resource}"
        pasted.append((len(text) - len(resource), len(text)))
    return Submission(text, tuple(images), tuple(dict.fromkeys(mentions)), pasted=tuple(pasted))


def _path_of(uri: str) -> Path | None:
    return Path(unquote(urlsplit(uri).path)) if uri.startswith("file:///") else None


def _name_of(uri: str, session: Session) -> str:
    """A file and its lines, as they would be typed after `@`. Empty for anything else."""
    if not (path := _path_of(uri)):
        return ""
    lines = LINES.fullmatch(urlsplit(uri).fragment)
    return session.config.short_name(path) + (f"#L{lines[1]}-{lines[2] or lines[1]}" if lines else "")


def _check_readable(uri: str, session: Session) -> None:
    if (path := _path_of(uri)) and session.policy.readability(path) == "hidden":
        raise PitonError(f"Your rules keep {path} from the agent, so nothing was sent. Take it out of the prompt.")


def _image(number: int, name: str, data: str) -> Paste:
    from ...engine.tools.base import ToolError
    from ...engine.tools.media import fit_image, is_image

    try:
        if not is_image(content := base64.b64decode(data)):
            raise PitonError(f"{name} is neither text nor a PNG, JPEG, GIF or WebP image. Name its file with @.")
        source = fit_image(name, content).block()["source"]
    except (ToolError, ValueError) as error:
        raise PitonError(f"{name} cannot be sent: {error}") from None
    return Paste(number, source["data"], source["media_type"])
