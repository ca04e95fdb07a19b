"""The protocol's methods, which the library calls by their names."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import islice
from typing import Any, cast

from acp import PROTOCOL_VERSION, Agent, Client, RequestError, run_agent, schema

from ...engine import VERSION
from ...engine.config.load import Config, Flags
from ...engine.config.paths import Paths
from ...engine.data import PitonError
from ...engine.history.listing import stored_in, summarise
from ...engine.history.store import find_log, project_folders, slug
from ...engine.model.link import endpoint_now
from ...engine.session import Session
from ..launch import current_folder
from .controls import controls_of, options_of
from .editor import Editor
from .hosted import Hosted
from .lines import Lines
from .opening import checked_config, folder_at, with_editors_own

INVALID_PARAMS, FAILED, NOT_FOUND = -32602, -32603, -32002
PAGE = 100
CAPABILITIES = {
    "loadSession": True,
    "promptCapabilities": {"image": True, "embeddedContext": True},
    "mcpCapabilities": {"http": True, "sse": True},
    "sessionCapabilities": {"list": {}, "resume": {}, "close": {}, "additionalDirectories": {}},
}
LOG_IN = {"id": "api-key", "name": "Store an API key", "description": "Run `piton auth login` in a terminal."}


class Server:
    def __init__(self, flags: Flags, env: Mapping[str, str]) -> None:
        self._flags, self._env = flags, env
        self._hosted: dict[str, Hosted] = {}
        self._closing: dict[str, asyncio.Task[None]] = {}
        self._has_forms = False

    async def serve(self, lines: Lines) -> None:
        try:
            await run_agent(cast(Agent, self), lines)
        finally:
            closing = (hosted.close() for hosted in self._hosted.values())
            await asyncio.gather(*self._closing.values(), *closing, return_exceptions=True)

    def on_connect(self, client: Client) -> None:
        self._client = client

    async def initialize(self, client_capabilities: schema.ClientCapabilities | None, **_: Any) -> Any:
        able = client_capabilities or schema.ClientCapabilities()
        self._has_forms = bool(able.elicitation and able.elicitation.form)
        in_terminal = {"type": "terminal", "args": ["--login"]} if able.auth and able.auth.terminal else {}
        return schema.InitializeResponse.model_validate(
            {
                "protocolVersion": PROTOCOL_VERSION,
                "agentCapabilities": CAPABILITIES,
                "authMethods": [LOG_IN | in_terminal],
                "agentInfo": {"name": "piton", "title": "Piton", "version": VERSION},
            }
        )

    async def authenticate(self, **_: Any) -> None:
        """Only looks again for a key."""
        with _refusing(FAILED):
            if not self._hosted:
                checked_config(current_folder(), self._env, self._flags)
            for session in (hosted.session for hosted in self._hosted.values()):
                if (endpoint := endpoint_now(session.config)) != session.models.endpoint:
                    session.models.use(endpoint)

    async def new_session(self, **request: Any) -> schema.NewSessionResponse:
        with _refusing(FAILED):
            session = Session(self._config_for(request))
        self._host(session)
        return schema.NewSessionResponse(session_id=session.log.session_id, **controls_of(session))

    async def load_session(self, session_id: str, **request: Any) -> schema.LoadSessionResponse:
        hosted = await self._open(session_id, request)
        await hosted.replay()
        return schema.LoadSessionResponse(**controls_of(hosted.session))

    async def resume_session(self, session_id: str, **request: Any) -> schema.ResumeSessionResponse:
        hosted = await self._open(session_id, request)
        return schema.ResumeSessionResponse(**controls_of(hosted.session))

    async def list_sessions(self, cwd: str | None, cursor: str | None, **_: Any) -> schema.ListSessionsResponse:
        if not (cursor := cursor or "0").isdecimal():
            raise RequestError(INVALID_PARAMS, f"{cursor} is not a cursor of Piton's.")
        with _refusing(INVALID_PARAMS):
            found = await asyncio.to_thread(list, islice(self._stored(cwd), start := int(cursor), start + PAGE + 1))
        return schema.ListSessionsResponse(
            sessions=found[:PAGE], next_cursor=str(start + PAGE) if found[PAGE:] else None
        )

    async def close_session(self, session_id: str, **_: Any) -> None:
        closing = self._closing[session_id] = asyncio.create_task(self._find(session_id).close())
        del self._hosted[session_id]
        await asyncio.shield(closing)

    async def set_session_mode(self, session_id: str, mode_id: str, **_: Any) -> None:
        await self.set_config_option(session_id, "mode", mode_id)

    async def set_config_option(self, session_id: str, config_id: str, value: str | bool, **_: Any) -> Any:
        with _refusing(INVALID_PARAMS):
            (hosted := self._find(session_id)).choose(config_id, value)
        return schema.SetSessionConfigOptionResponse(config_options=options_of(hosted.session))

    async def prompt(self, session_id: str, prompt: list[Any], **_: Any) -> schema.PromptResponse:
        with _refusing(FAILED):
            return await self._find(session_id).prompt(prompt)

    async def cancel(self, session_id: str, **_: Any) -> None:
        if hosted := self._hosted.get(session_id):
            hosted.cancel()

    def _find(self, session_id: str) -> Hosted:
        if session_id not in self._hosted:
            raise RequestError(NOT_FOUND, f"The session {session_id} is not open.")
        return self._hosted[session_id]

    def _config_for(self, request: Mapping[str, Any]) -> Config:
        flags = with_editors_own(self._flags, request["mcp_servers"] or [], request["additional_directories"] or [])
        return checked_config(folder_at(request["cwd"]), self._env, flags)

    async def _open(self, session_id: str, request: Mapping[str, Any]) -> Hosted:
        if closing := self._closing.get(session_id):  # a log has one writer
            await asyncio.wait([closing])
        if hosted := self._hosted.get(session_id):
            return hosted
        with _refusing(FAILED):
            config = self._config_for(request)
            with _refusing(NOT_FOUND):
                if (log := find_log(config, session_id)).session_id != session_id:
                    raise PitonError(f"That session's id is written {log.session_id}.")
            session = Session(config, log)
        log.claim()
        return self._host(session)

    def _host(self, session: Session) -> Hosted:
        editor = Editor(self._client, session.log.session_id, self._has_forms)
        hosted = self._hosted[editor.session_id] = Hosted(editor, session)
        return hosted

    def _stored(self, cwd: str | None) -> Iterator[schema.SessionInfo]:
        root, folder = Paths.from_env(self._env).projects, cwd and folder_at(cwd).resolve()
        for summary in map(summarise, stored_in([root / slug(folder)] if folder else project_folders(root))):
            if summary.title and (not folder or summary.is_in(folder)):
                when = datetime.fromtimestamp(summary.modified, UTC).isoformat(timespec="seconds")
                place = cwd or summary.folder
                yield schema.SessionInfo(session_id=summary.path.stem, cwd=place, title=summary.title, updated_at=when)


@contextmanager
def _refusing(code: int) -> Iterator[None]:
    try:
        yield
    except PitonError as error:
        raise RequestError(code, str(error)) from None
