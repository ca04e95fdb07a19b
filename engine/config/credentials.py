"""Which server to call, and with what key."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from ipaddress import ip_address
from urllib.parse import urlsplit

from ..data import PitonError
from ..environment import is_on
from ..files import write_private
from .clouds import BEDROCK, CLOUDS, UNSUPPORTED_SWITCHES, Cloud, cloud_in
from .json_files import read_object
from .paths import Paths

# The SDK will not build a request without a key. This one is taken out again before the request is sent.
NO_KEY = "no-key"
API_ADDRESS = "https://api.anthropic.com"
API_KEY_VARIABLES = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
KEY_VARIABLES = (
    *API_KEY_VARIABLES,
    *(variable for cloud in CLOUDS for variable in cloud.key_variables),
    "ANTHROPIC_CUSTOM_HEADERS",
    "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE",
)
AWS_KEY_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")


@dataclass(frozen=True)
class Endpoint:
    key: str = field(repr=False)
    """Empty where a helper or the cloud's own library supplies it."""
    key_source: str
    base_url: str | None = None
    model: str | None = None
    """The model that goes with a local server."""
    cloud: Cloud | None = None
    helper: str = field(default="", repr=False)

    @property
    def label(self) -> str:
        """Where requests go, without any password that the address holds."""
        parts = urlsplit(self.base_url or API_ADDRESS)
        address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        return self.cloud.name + f" at {address}" * bool(self.base_url) if self.cloud else address

    @property
    def is_custom(self) -> bool:
        """Whether it is a gateway or a server of the user's own."""
        return not self.cloud and self.label.rstrip("/") != API_ADDRESS

    @property
    def is_local(self) -> bool:
        host = urlsplit(self.base_url or API_ADDRESS).hostname or ""
        try:
            is_near = ip_address(host).is_private
        except ValueError:
            is_near = "." not in host or host.endswith((".local", ".localhost", ".docker.internal"))
        return self.is_custom and (is_near or self.key == NO_KEY)


def secret_variables(env: Mapping[str, str]) -> tuple[str, ...]:
    """Those that commands do not get. AWS keys are the user's own business unless they pay for the model."""
    return KEY_VARIABLES + AWS_KEY_VARIABLES * (cloud_in(env) is BEDROCK)


def find_endpoint(env: Mapping[str, str], paths: Paths, helper: str = "") -> Endpoint | None:
    cloud = cloud_in(env)
    if not cloud and (switch := next((name for name in UNSUPPORTED_SWITCHES if is_on(env, name)), None)):
        raise PitonError(f"{switch} asks for a provider that Piton lacks. Unset it, or use {BEDROCK.switch}.")
    base_url = _address_in(env, cloud.address_variable if cloud else "ANTHROPIC_BASE_URL")
    signs_in_itself = cloud and not cloud.skips_auth(env)
    # An Anthropic key left in the environment must not go to a cloud, or to its gateway.
    variables = (*cloud.key_variables, *["ANTHROPIC_AUTH_TOKEN"] * (not signs_in_itself)) if cloud else None
    for variable in API_KEY_VARIABLES if variables is None else variables:
        if key := env.get(variable, "").strip():
            return Endpoint(check_key(key, variable), variable, base_url, cloud=cloud)
    if cloud and signs_in_itself:
        return Endpoint("", cloud.own_credentials, base_url, cloud=cloud)
    if helper.strip():
        return Endpoint("", "apiKeyHelper", base_url, cloud=cloud, helper=helper)
    if cloud:
        return Endpoint(NO_KEY, "the gateway", base_url, cloud=cloud)
    stored = stored_endpoint(env, paths)
    return stored and replace(stored, base_url=base_url or stored.base_url)


def stored_endpoint(env: Mapping[str, str], paths: Paths) -> Endpoint | None:
    stored = {name: value for name, value in read_object(paths.credentials).items() if isinstance(value, str)}
    source = paths.abbreviate(paths.credentials)
    if key := stored.get("apiKey"):
        return Endpoint(check_key(key, source), source, _address_in(env, "ANTHROPIC_BASE_URL"))
    if server := stored.get("baseUrl"):
        return Endpoint(NO_KEY, source, check_url(server, source), stored.get("model"))
    return None


def _address_in(env: Mapping[str, str], variable: str) -> str | None:
    address = env.get(variable, "").strip()
    return check_url(address, variable) if address else None


def is_key(text: str) -> bool:
    return bool(text) and all("!" <= character <= "~" for character in text)


def check_key(key: str, origin: str) -> str:
    if not key:
        raise PitonError(f"{origin} is empty.")
    if not is_key(key):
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


def forget_stored(paths: Paths) -> bool:
    """Returns whether anything was stored."""
    try:
        paths.credentials.unlink()
    except FileNotFoundError:
        return False
    except OSError as error:
        raise PitonError(f"{paths.credentials} could not be removed: {error.strerror}.") from error
    return True


def _save(paths: Paths, **fields: str) -> None:
    try:
        write_private(paths.credentials, json.dumps({"version": 1, **fields}, indent=2).encode())
    except OSError as error:
        raise PitonError(f"{paths.credentials} could not be saved: {error.strerror}.") from error
