"""What a host may ask of a session."""

from __future__ import annotations

import json
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeVar

from ....engine.change_data import Tally
from ....engine.data import Json, PitonError
from ....engine.extensions.mcp import control as servers
from ....engine.extensions.mcp.extension import Mcp
from ....engine.extensions.plugin_host import PluginHost
from ....engine.model_hooks import switch_model
from ....engine.permissions.modes import MODES, find_mode
from ....engine.rewind import Choice
from ....engine.session import Session
from ..following import Follower
from .describing import abilities, context_usage, loaded
from .host import Host
from .stream import StreamOutput

T = TypeVar("T")
KINDS = {str: "text", bool: "true or false", dict: "an object", list: "a list", int: "a whole number"}


class Control:
    def __init__(self, session: Session, follower: Follower, output: StreamOutput, host: Host) -> None:
        self._session, self._follower, self._output, self._host = session, follower, output, host
        self._hosted: list[str] = []
        self._is_initialized = False
        follower.preparations.append(self._connect_hosted)
        self._handlers: dict[str, Callable[[Json], Awaitable[Json | None]]] = {
            "initialize": self._initialize,
            "interrupt": self._interrupt,
            "set_permission_mode": self._set_mode,
            "set_model": self._set_model,
            "set_max_thinking_tokens": self._set_thinking,
            "rename_session": self._rename,
            "rewind_files": self._rewind_files,
            "stop_task": self._stop_task,
            "get_context_usage": lambda _: context_usage(session),
            "reload_plugins": self._reload_plugins,
            "mcp_status": self._server_statuses,
            "mcp_reconnect": self._reconnect,
            "mcp_toggle": self._toggle,
            "mcp_set_servers": self._set_servers,
        }

    async def carry_out(self, request: Json) -> Json:
        """Raises PitonError."""
        if not (handler := self._handlers.get(subtype := _field(request, "subtype", str))):
            raise PitonError(f"Piton has no control request {subtype}. It has: {', '.join(self._handlers)}.")
        return await handler(request) or {}

    async def _initialize(self, request: Json) -> Json:
        if not self._is_initialized:
            self._take_options(request)
            for event, groups in _field(request, "hooks", dict, {}).items():
                for group in groups if isinstance(groups, list) else [groups]:
                    self._add_hooks(event, group)
            self._is_initialized = True
        await self._follower.prepare()
        return abilities(self._session)

    def _take_options(self, request: Json) -> None:
        config, output, given = self._session.config, self._output, partial(_field, request)
        flags, parts = config.flags, given("systemPrompt", list, None)
        config.flags = flags._replace(
            agents=json.dumps(agents) if (agents := given("agents", dict, None)) else flags.agents,
            system_prompt=flags.system_prompt if parts is None else "\n\n".join(map(str, parts)),
            prompt_end=given("appendSystemPrompt", str, flags.prompt_end),
            is_prompt_static=given("excludeDynamicSections", bool, flags.is_prompt_static),
            keeps_stored_prompt=given("systemPromptSnapshot", bool, False),
            output_schema=given("jsonSchema", dict, flags.output_schema),
            skills=None if (skills := given("skills", list, None)) is None else tuple(map(str, skills)),
        )
        output.tasks.forwards_text |= given("forwardSubagentText", bool, False)
        output.extras = output.extras._replace(suggestions=given("promptSuggestions", bool, output.extras.suggestions))
        self._hosted = list(map(str, given("sdkMcpServers", list, [])))
        if title := given("title", str, ""):
            self._session.keeper.rename(title)

    def _add_hooks(self, event: str, group: Any) -> None:
        if not isinstance(group, dict):
            raise PitonError(f"The hooks for {event} must be a list of objects.")
        seconds = group["timeout"] if isinstance(group.get("timeout"), int | float) else None
        matcher, blocks = _field(group, "matcher", str, None), group.get("onFailure") == "block"
        for callback_id in _field(group, "hookCallbackIds", list):
            call = partial(self._host.call_hook, callback_id)
            self._session.agent.hooks.add_callback(event, matcher, seconds, blocks, call)

    async def _connect_hosted(self) -> None:
        mcp = self._session.agent.extension(Mcp)
        await servers.connect_hosted(mcp, self._host.carry)
        if self._hosted:
            await servers.set_servers(mcp, {name: {"type": "sdk"} for name in self._hosted})

    async def _interrupt(self, request: Json) -> Json:
        waiting = self._follower.interrupt(drops_waiting=_field(request, "cancel_queued", bool, False))
        return {"still_queued": [prompt.submission.uuid for prompt in waiting]}

    async def _set_mode(self, request: Json) -> Json:
        if not (mode := find_mode(name := _field(request, "mode", str))):
            raise PitonError(f"Piton has no mode {name!r}; choose one of {', '.join(MODES)}.")
        self._session.set_mode(mode)
        return {"mode": mode}

    async def _set_model(self, request: Json) -> None:
        name = _field(request, "model", str, "default")
        switch_model(self._session.agent, name, "sdk", partial(self._session.set_model, name))

    async def _set_thinking(self, request: Json) -> None:
        config = self._session.config
        config.flags = config.flags._replace(thinking_tokens=_field(request, "max_thinking_tokens", int, None))

    async def _rename(self, request: Json) -> None:
        self._session.keeper.rename(_field(request, "title", str))

    async def _rewind_files(self, request: Json) -> Json:
        """A rewind that cannot be made is an error, since not every host reads `canRewind`."""
        rewinder, wanted = self._session.rewinder, _field(request, "user_message_id", str)
        is_dry_run = _field(request, "dry_run", bool, False)
        try:
            if not (target := next((it for it in rewinder.targets() if it.own_row == wanted), None)):
                raise PitonError(f"This conversation has no user message {wanted}.")
            preview = await rewinder.preview(target)
            if errors := [*preview.errors, *(f"{it.path} was changed since by hand." for it in preview.conflicts)]:
                raise PitonError(f"{' '.join(errors)} Nothing was changed.")
            if not is_dry_run and await rewinder.restore(target, Choice(conversation=False)):
                raise PitonError("Files changed while the rewind was prepared. Nothing was changed.")
        except PitonError as error:
            if not is_dry_run:
                raise
            return {"canRewind": False, "error": str(error)}
        tally, paths = Tally.of(preview.files), [path for file in preview.files for path in file.paths]
        return {"canRewind": True, "filesChanged": paths, "insertions": tally.added, "deletions": tally.removed}

    async def _stop_task(self, request: Json) -> None:
        if not (task := self._session.agent.tasks.all.get(task_id := _field(request, "task_id", str))):
            raise PitonError(f"There is no task {task_id}.")
        if task.status == "running":
            await task.stop(True)

    async def _reload_plugins(self, request: Json) -> Json:
        await self._follower.prepare()
        await self._session.agent.extension(PluginHost).reload()
        return loaded(self._session) | await self._server_statuses(request)

    async def _server_statuses(self, _: Json) -> Json:
        return {"mcpServers": servers.statuses(await self._mcp())}

    async def _reconnect(self, request: Json) -> None:
        await servers.reconnect(await self._mcp(), _field(request, "serverName", str))

    async def _toggle(self, request: Json) -> None:
        await servers.toggle(await self._mcp(), _field(request, "serverName", str), _field(request, "enabled", bool))

    async def _set_servers(self, request: Json) -> Json:
        return await servers.set_servers(await self._mcp(), _field(request, "servers", dict))

    async def _mcp(self) -> Mcp:
        await self._follower.prepare()
        return self._session.agent.extension(Mcp)


def _field(holder: Json, name: str, kind: type[T], default: Any = ...) -> T:
    """Null is the same as none. Without a default, it is required."""
    if holder.get(name) is None and default is not ...:
        return default
    if not isinstance(value := holder.get(name), kind):
        raise PitonError(f"The request's {name} must be {KINDS[kind]}.")
    return value
