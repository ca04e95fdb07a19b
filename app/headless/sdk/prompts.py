"""The user messages of stream-json input."""

from __future__ import annotations

from uuid import uuid4

from ....engine.data import Json, PitonError, Submission
from ....engine.mentions import mentions_in
from ..following import Prompt

NO_TEXT = "(See the attachment.)"


def prompt_in(line: Json) -> Prompt:
    uuid = given if isinstance(given := line.get("uuid"), str) and given else str(uuid4())
    try:
        text, attachments = _parts(line.get("message"))
    except PitonError as error:
        return Prompt(Submission("", uuid=uuid), fault=f"A user message was not sent: {error}.")
    wants_reply = line.get("shouldQuery") is not False
    is_literal = line.get("client_composed") is True or not wants_reply
    mentions = () if is_literal else mentions_in(text)
    submission = Submission(text, mentions=mentions, uuid=uuid, attachments=attachments, wants_reply=wants_reply)
    return Prompt(submission, is_literal)


def _parts(message: object) -> tuple[str, tuple[Json, ...]]:
    if not isinstance(message, dict) or message.get("role", "user") != "user":
        raise PitonError('its message must be an object with the role "user"')
    content = message.get("content")
    texts, attachments = [], []
    for block in content if isinstance(content, list) else [{"type": "text", "text": content}]:
        match block:
            case {"type": "text", "text": str(text)}:
                texts.append(text)
            case {"type": "image" | "document", "source": {"type": str()}}:
                # The API takes four cache markers, and Piton uses them all.
                attachments.append({key: value for key, value in block.items() if key != "cache_control"})
            case _:
                raise PitonError("its content must be text, or a list of text, image and document blocks")
    return "\n\n".join(filter(str.strip, texts)) or (NO_TEXT if attachments else ""), tuple(attachments)
