"""One server as it is declared, and the values that its variables stand for."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ...config.credentials import KEY_VARIABLES
from ...config.json_files import read_object
from ...config.load import Config
from ...data import Json, PitonError
from ...plugins.active import Plugin

Scope = Literal["managed", "flag", "local", "project", "user", "plugin", "agent"]

RESERVED = ("workspace", "claude-in-chrome", "computer-use", "Claude Preview", "Claude Browser")
VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)(?::-([^{}]*))?\}")
NEVER_SENT = (
    *(*KEY_VARIABLES, "CLAUDE_CODE_OAUTH_TOKEN", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "NPM_TOKEN"),
    *("HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy"),
)


class Fields(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)


class OAuthFields(Fields):
    clientId: str = ""
    callbackPort: int = Field(0, ge=0, le=65535)
    authServerMetadataUrl: str = Field("", pattern="^(https://|$)")
    scopes: str = ""


class Spec(Fields):
    type: Literal["stdio", "http", "sse", "ws", "sdk"] = "stdio"
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    url: str = ""
    headers: dict[str, str] = {}
    headersHelper: str = ""
    oauth: OAuthFields = Field(default_factory=OAuthFields.model_construct)
    timeout: float = Field(0, allow_inf_nan=False)
    alwaysLoad: bool = False

    @property
    def is_remote(self) -> bool:
        return self.type not in ("stdio", "sdk")

    @property
    def has_sign_in(self) -> bool:
        return self.type in ("http", "sse")

    @property
    def address(self) -> str:
        return self.url if self.is_remote else " ".join([self.command, *self.args])


class Entry(NamedTuple):
    name: str
    scope: Scope
    origin: str
    """The file or flag."""
    written: Spec
    """For the screen, since it shows no variable's value."""
    spec: Spec
    plugin: Plugin | None = None

    @property
    def endpoint(self) -> object:
        """Equal for two entries that lead to the same server."""
        if not self.spec.is_remote:
            return self.spec.command, self.spec.args, self.spec.env
        url = urlsplit(self.spec.url)
        host = url.netloc.lower().removesuffix(usual_port(url.scheme))
        return url.scheme, host, url.path.rstrip("/"), url.query


def usual_port(scheme: str) -> str:
    return ":443" if scheme in ("https", "wss") else ":80"


def read_entries(
    servers: Any,
    scope: Scope,
    origin: str,
    config: Config,
    problems: list[str],
    plugin: Plugin | None = None,
    *,
    is_hosted: bool = False,
) -> list[Entry]:
    if not isinstance(servers or {}, dict):
        problems.append(f"{origin}: mcpServers must be an object.")
        return []
    entries = []
    for name, fields in (servers or {}).items():
        try:
            if written := parse_spec(name, fields, is_hosted=is_hosted):
                spec = _expanded(written, config, plugin, remarks := [])
                entries.append(
                    Entry(f"plugin:{plugin.name}:{name}" if plugin else name, scope, origin, written, spec, plugin)
                )
                problems += (f"{origin}: the server {name} {remark}." for remark in remarks)
        except PitonError as error:
            problems.append(f"{origin}: {error}, so it is left out.")
    return entries


def parse_spec(name: str, fields: Any, *, is_hosted: bool = False) -> Spec | None:
    """None for a placeholder, and for a server of the type sdk unless its host is there."""
    if not isinstance(fields, dict):
        raise PitonError(f"the server {name} must be an object")
    if name in RESERVED:
        raise PitonError(f"the name {name} is reserved")
    fields = {key: value for key, value in fields.items() if value is not None}
    kind = str(fields.get("type", "stdio")).lower().replace("streamable-http", "http")
    if (kind == "sdk" and not is_hosted) or (fields.get("url") == "" and "command" not in fields):
        return None
    if "url" in fields and "type" not in fields:
        raise PitonError(f'the server {name} has a url, and needs "type": "http", "sse" or "ws"')
    try:
        spec = Spec.model_validate(fields | {"type": kind})
    except ValidationError as error:
        fault = error.errors()[0]
        raise PitonError(f"the server {name} has a wrong {fault['loc'][0]} ({fault['msg']})") from None
    if kind != "sdk" and not (spec.url if spec.is_remote else spec.command):
        raise PitonError(f"the server {name} needs a {'url' if spec.is_remote else 'command'}")
    return spec


def check_file(path: Path, config: Config) -> tuple[list[str], list[str], list[str]]:
    """What a file of servers has that is applied, ignored and refused."""
    applied, ignored, refused = [], [], []
    try:
        servers = servers_in(read_object(path))
    except PitonError as error:
        return [], [], [str(error)]
    if not isinstance(servers, dict):
        return [], [], ["mcpServers must be an object"]
    for name, fields in servers.items():
        try:
            (applied if parse_spec(name, fields) else ignored).append(f"the server {name}")
            ignored += (f"{name}.{key}" for key in fields if key not in Spec.model_fields)
        except PitonError as error:
            refused.append(str(error))
    return applied, ignored, refused


def servers_in(content: Json) -> Any:
    """Some files leave the wrapper out."""
    bare = {name: value for name, value in content.items() if isinstance(value, dict) and {"command", "url"} & {*value}}
    return content.get("mcpServers", bare)


def _expanded(spec: Spec, config: Config, plugin: Plugin | None, remarks: list[str]) -> Spec:
    def expand(text: str, *, is_sent: bool = False) -> str:
        text = plugin.expand(text, config, secrets=True) if plugin else text
        return VARIABLE.sub(lambda found: _value(found, config.env, is_sent, remarks), text)

    if any(text != text.strip() for text in (spec.command, spec.url, *spec.env.values(), *spec.headers.values())):
        remarks.append("has a value that begins or ends with white space")
    values = {
        "command": expand(spec.command),
        "args": [expand(word) for each in spec.args for word in (plugin.spread(each) if plugin else [each])],
        "env": {name: expand(value) for name, value in spec.env.items()},
        "url": expand(spec.url, is_sent=True),
        "headers": {name: expand(value, is_sent=True) for name, value in spec.headers.items()},
    }
    try:
        urlsplit(values["url"])
    except ValueError:
        raise PitonError(f"{spec.url} is not an address") from None
    return spec.model_copy(update=values)


def _value(found: re.Match[str], env: Mapping[str, str], is_sent: bool, remarks: list[str]) -> str:
    name, default = found.groups()
    if is_sent and name in NEVER_SENT:
        remarks.append(f"asks for {name}, which is never sent to a server")
        return ""
    if default is None and name not in env:
        remarks.append(f"uses {name}, which is not set")
        return found[0]
    return env.get(name) or default or ""
