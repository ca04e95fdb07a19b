"""Which server to call, and with what key."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ..data import PitonError
from ..files import write_private
from .json_files import read_object
from .paths import Paths

# The SDK will not send a request without a key, and local servers ignore it.
LOCAL_SERVER_KEY = "no-key"
KEY_VARIABLES = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")


@dataclass(frozen=True)
class Endpoint:
    key: str = field(repr=False)
    key_source: str
    base_url: str | None = None
    model: str | None = None
    """The model that goes with a local server."""


def find_endpoint(env: Mapping[str, str], paths: Paths) -> Endpoint | None:
    base_url = env.get("ANTHROPIC_BASE_URL", "").strip() or None
    if base_url:
        check_url(base_url, "ANTHROPIC_BASE_URL")
    for variable in KEY_VARIABLES:
        if key := env.get(variable, "").strip():
            return Endpoint(check_key(key, variable), variable, base_url)
    stored = {name: value for name, value in read_object(paths.credentials).items() if isinstance(value, str)}
    source = paths.abbreviate(paths.credentials)
    if key := stored.get("apiKey"):
        return Endpoint(check_key(key, source), source, base_url)
    if server := stored.get("baseUrl"):
        return Endpoint(LOCAL_SERVER_KEY, source, base_url or check_url(server, source), stored.get("model"))
    return None


def check_key(key: str, origin: str) -> str:
    if not key or not all("!" <= character <= "~" for character in key):
        raise PitonError(f"{origin} must be one word of plain ASCII characters. Copy the key again.")
    return key


def check_url(url: str, origin: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not url.isprintable() or " " in url:
        raise PitonError(f"{origin} must be an address such as http://localhost:8080.")
    return url


def save_key(paths: Paths, key: str) -> None:
    if key.startswith("sk-ant-oat"):
        raise PitonError("That is a claude.ai subscription token, which Piton cannot use. Paste an API key.")
    _save(paths, apiKey=check_key(key, "The key"))


def server_address(typed: str) -> str:
    """The base URL for what a person types: the scheme may be missing, and the SDK adds /v1 itself."""
    url = typed if "://" in typed else f"http://{typed}"
    return check_url(url.rstrip("/").removesuffix("/messages").removesuffix("/v1"), "The server")


def save_server(paths: Paths, base_url: str, model: str) -> None:
    if not model:
        raise PitonError("Type the name that the server knows the model by.")
    _save(paths, baseUrl=base_url, model=model)


def _save(paths: Paths, **fields: str) -> None:
    try:
        write_private(paths.credentials, json.dumps({"version": 1, **fields}, indent=2).encode())
    except OSError as error:
        raise PitonError(f"{paths.credentials} could not be saved: {error.strerror}.") from error
