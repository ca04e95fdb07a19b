"""A server that is reached over HTTP, and the headers that go to it."""

from __future__ import annotations

import re
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from ...config.credentials import check_url
from ...config.json_files import parse_object
from ...data import PitonError
from ...model.network import Transport
from ...scripts import in_shell, run_script
from .faults import REFUSALS
from .oauth import SignIn
from .wire import LONGEST_MESSAGE_BYTES, Streams

if TYPE_CHECKING:
    from .server import Server

HELPER_SECONDS = 10
# Replies are timed call by call, since a stream may rightly be silent for hours.
TIMEOUT = httpx2.Timeout(60, read=None)
SECRET_NAME = re.compile(r"(?i)TOKEN|SECRET|PASSW|KEY|AUTH|CREDENTIAL")


@asynccontextmanager
async def over_http(server: Server, kind: str, on_status: Callable[[int], None]) -> AsyncIterator[Streams]:
    async def note_status(response: httpx2.Response) -> None:
        if response.request.method != "DELETE":
            on_status(response.status_code)

    url = check_url(server.entry.spec.url, "Its url")
    headers = httpx2.Headers(server.entry.spec.headers)
    headers.update(helped := await helper_headers(server))
    auth = None if "authorization" in headers else SignIn(server.entry, server.config).auth
    client = httpx2.AsyncClient(
        headers=headers,
        auth=auth or (AskHelperAgain(server, lambda fresh: client.headers.update(fresh)) if helped else None),
        timeout=TIMEOUT,
        transport=Transport(server.config.env, url),
        event_hooks={"response": [note_status]},
    )
    if kind == "sse":
        factory = lambda headers=None, timeout=None, auth=None: client  # noqa: E731
        async with sse_client(url, httpx_client_factory=factory, max_sse_event_size=LONGEST_MESSAGE_BYTES) as streams:
            yield streams
    else:
        transport = streamable_http_client(url, http_client=client, max_sse_event_size=LONGEST_MESSAGE_BYTES)
        async with client, transport as streams:
            yield streams


class AskHelperAgain(httpx2.Auth):
    def __init__(self, server: Server, keep: Callable[[dict[str, str]], None]) -> None:
        self._server, self._keep = server, keep

    async def async_auth_flow(self, request: httpx2.Request) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        if (yield request).status_code in REFUSALS:
            self._keep(fresh := await helper_headers(self._server))
            request.headers.update(fresh)
            yield request


async def helper_headers(server: Server) -> dict[str, str]:
    config, entry, plugin = server.config, server.entry, server.entry.plugin
    if not entry.spec.headersHelper:
        return {}
    if entry.scope in ("project", "local") and not config.trusted:
        server.keep_output("Its headersHelper is not run, since this folder is not trusted.\n")
        return {}
    if plugin and "${user_config." in entry.spec.headersHelper:
        raise PitonError("Its headersHelper may not use ${user_config}, since a shell reads it.")
    is_foreign = entry.scope in ("project", "plugin", "agent")
    env = {name: value for name, value in config.env.items() if not (is_foreign and SECRET_NAME.search(name))}
    env |= {"CLAUDE_CODE_MCP_SERVER_NAME": entry.name, "CLAUDE_CODE_MCP_SERVER_URL": entry.spec.url}
    env |= plugin.variables(config) if plugin else {}
    is_personal = entry.scope in ("user", "managed")
    own_folder = config.paths.claude_dir if config.paths.claude_dir.is_dir() else config.paths.home
    folder = plugin.root if plugin else own_folder if is_personal else config.project.cwd
    try:
        printed = await run_script(in_shell(entry.spec.headersHelper), env, cwd=folder, seconds=HELPER_SECONDS)
    except PitonError as error:
        raise PitonError(f"Its headersHelper {error}.") from None
    headers = parse_object(printed.decode(errors="replace"), "What its headersHelper printed")
    if not all(isinstance(value, str) for value in headers.values()):
        raise PitonError("Its headersHelper must print an object whose values are text.")
    return headers
