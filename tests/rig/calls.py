"""Shorthand for the requests that the rig's own tests send."""

import base64
import http.client
import io
import json

from PIL import Image

TOOL = {"name": "Read", "input_schema": {"type": "object"}}
MARK = {"cache_control": {"type": "ephemeral"}}
HOUR = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}


def words(text="hi"):
    return {"type": "text", "text": text}


def user(*blocks):
    return {"role": "user", "content": list(blocks or [words()])}


def assistant(*blocks):
    return user(*blocks) | {"role": "assistant"}


def result(call_id, content="done"):
    return {"type": "tool_result", "tool_use_id": call_id, "content": content}


def source(kind, media_type, data):
    return {
        "type": kind,
        "source": {"type": "base64", "media_type": media_type, "data": base64.b64encode(data).decode()},
    }


def image(width=1, media_type="image/png", padding=0):
    Image.new("1", (width, 1)).save(file := io.BytesIO(), "PNG")
    return source("image", media_type, file.getvalue() + bytes(padding))


def post(api, model="opus-5-5", version="2026-10-21", beta="", **fields):
    """The reply's JSON, be it a message or an error."""
    body = {"model": f"claude-{model}", "max_tokens": 4096, "tools": [TOOL], "messages": [user()], **fields}
    connection = http.client.HTTPConnection(*api.server_address, timeout=20)
    try:
        connection.request(
            "POST", "/v1/messages", json.dumps(body), {"anthropic-version": version, "anthropic-beta": beta}
        )
        return json.load(connection.getresponse())
    finally:
        connection.close()


def complaint(api, **fields):
    return post(api, **fields).get("error", {}).get("message")
