"""Firing an event: every hook that it is for starts at once, and their answers are put together."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..changes.recorder import Recorder
from ..config.load import Config
from ..config.settings import Source
from ..data import Json
from ..environment import number
from ..events import Emit, Notice
from ..plugins.active import active_plugins
from .answers import Verdict
from .declared import Callback, Declared, Hook, Origin, callback_hook
from .host import Host
from .matching import applies
from .runner import Runner
from .runs import TerminalSequence, Waits
from .sources import configured, why_off

__all__ = ["Halted", "Hooks", "Verdict"]
LONGEST_ENDING_SECONDS = 60


class Halted(Exception):
    """A hook ends the turn, for the reason given."""


class Hooks:
    """One agent's. A subagent's has its parent's hooks, and its own."""

    def __init__(self, config: Config, emit: Emit, parent: Hooks | None = None) -> None:
        self.identity: Json = {}
        """`agent_id` and `agent_type`, where they apply."""
        self.is_muted = False
        self.parent, self.host = parent, Host()
        self.runner: Runner = parent.runner if parent else Runner(config)
        self.unsaid: list[str] = []
        """What the model is to be told with the next request."""
        self.session: Json = {}
        """The id and the transcript of the one that SessionStart was last fired for."""
        self.prompt_id = self.end_reason = ""
        self.model_id = ""
        """The one that PostModelSwitch hooks take to be in use."""
        self.first_messages: list[str] = []
        """What SessionStart hooks want sent ahead of the prompt."""
        self._config, self._emit = config, emit
        self._configured, self._read_at = Declared(), None
        self._registered: dict[str, list[Hook]] = {}
        self._callbacks: list[Hook] = []
        self._warned: set[str] = set()
        self._waits = Waits(emit)
        self._holds: list[asyncio.Task[object]] = []

    @property
    def all(self) -> list[Hook]:
        own = [] if why_off(self._config) else [hook for hooks in self._registered.values() for hook in hooks]
        return [*(self.parent.all if self.parent else self.configured().hooks), *own, *self._callbacks]

    def configured(self) -> Declared:
        """Those of the settings and the plugins. What is wrong with them is said once."""
        plugins = active_plugins(self._config)
        if self._read_at != (now := (self._config.settings.generation, plugins)):
            self._configured, self._read_at = configured(self._config, plugins), now
            self._warn_of(self._configured)
        return self._configured

    def has(self, event: str) -> bool:
        return not self.is_muted and any(hook.event == event for hook in self.all)

    def matching(self, event: str, /, **fields: Any) -> list[Hook]:
        """One that several settings files declare is listed once."""
        found: dict[object, Hook] = {}
        own = [hook for hooks in self._registered.values() for hook in hooks]
        for hook in () if self.is_muted else self.all:
            if hook.event == event and applies(hook, self.identity | fields, self._config):
                is_apart = hook.origin.plugin or hook in own
                found.setdefault(hook if is_apart else repr(sorted(hook.fields.items())), hook)
        return list(found.values())

    async def fire(self, event: str, /, **fields: Any) -> Verdict:
        """`fields` are the event's own, the matcher's target among them. It never raises for a hook's fault."""
        verdict = Verdict()
        if not (hooks := self.matching(event, **fields)):
            return verdict
        whole = self.facts() | {"hook_event_name": event} | self.identity | fields

        async def hear(hook: Hook) -> None:
            verdict.add(await self._run(hook, whole))

        try:
            async with asyncio.TaskGroup() as group:
                for hook in hooks:
                    if hook.is_async and event != "SessionEnd":
                        self.runner.spawn(self._run_unawaited(hook, whole))
                    else:
                        group.create_task(hear(hook))
        except asyncio.CancelledError:
            if event in ("Setup", "SessionStart"):  # they do not fire again, so what the others said must not be lost
                self.pass_on(event, verdict.context)
            raise
        if (paths := verdict.specific.get("watchPaths")) is not None:
            self.runner.watch([Path(path) for path in paths if isinstance(path, str) and "\0" not in path])
        return verdict

    async def fire_as_step(self, recorder: Recorder | None, event: str, /, **fields: Any) -> Verdict:
        """With snapshots around it, so that what its commands change can be rewound."""
        may_write = any(hook.type == "command" and not hook.is_async for hook in self.matching(event, **fields))
        async with recorder.step(fields.get("tool_use_id", event), None) if recorder and may_write else nullcontext():
            return await self.fire(event, **fields)

    def announce(self, event: str, /, **fields: Any) -> None:
        """Fire an event that nothing waits for."""

        async def fire() -> None:
            self.pass_on(event, (await self.fire(event, **fields)).context)

        if self.has(event):
            self.runner.spawn(fire())

    def pass_on(self, event: str, texts: Iterable[str | None]) -> None:
        """Tell the model what hooks said."""
        for text in filter(None, texts):
            self.unsaid.append(f"From the user's {event} hook:\n{text}")

    def register(self, hooks: Any, source: str, env: Json | None = None) -> Callable[[], None]:
        """Add those of a skill's or an agent's frontmatter, once for each source. Returns what removes them."""
        if hooks and source not in self._registered:
            declared = Declared()
            variables = {name: str(value) for name, value in (env or {}).items()}
            declared.add(hooks, Origin(Source(source, self._config.project.cwd), env=variables))
            self._warn_of(declared)
            own = (
                replace(hook, event="SubagentStop") if self.parent and hook.event == "Stop" else hook
                for hook in declared.hooks
            )
            self._registered[source] = [
                hook for hook in own if not (hook.fields.get("once") and self.host.has_spent(hook.key))
            ]

        def remove() -> None:
            self._registered.pop(source, None)

        return remove

    def add_callback(
        self, event: str, matcher: str | None, timeout: float | None, blocks_on_failure: bool, call: Callback
    ) -> None:
        """Add one of the program that runs Piton, which no switch turns off. Raises PitonError for a bad one."""
        fields: Json = {"name": f"callback {len(self._callbacks) + 1}"} | ({"timeout": timeout} if timeout else {})
        fields |= {"onFailure": "block"} if blocks_on_failure else {}
        source = Source("the host", self._config.project.cwd)
        self._callbacks.append(callback_hook(event, matcher or "", fields, source, call))

    def hold_turns(self, work: Coroutine[Any, Any, object]) -> None:
        """Start something that the next turn waits for."""
        self._holds.append(task := self.runner.spawn(work))
        task.add_done_callback(self._holds.remove)

    async def released(self) -> None:
        await asyncio.gather(*self._holds, return_exceptions=True)

    def release(self) -> None:
        """Give up on that work, so that a hook that hangs cannot hold a second turn."""
        for task in self._holds:
            task.cancel()

    def facts(self) -> Json:
        inherited = self.parent.facts() if self.parent else {"session_id": "", "cwd": str(self._config.project.cwd)}
        return inherited | self.host.facts()

    @property
    def _agent(self) -> Any:
        return self.host.agent or (self.parent and self.parent._agent)

    async def _run(self, hook: Hook, event: Json) -> Verdict:
        with self._waits.named(hook):
            verdict, printed = await self.runner.run(hook, event, self._agent, self._seconds(hook))
        self._settle(hook, verdict, succeeded=bool(printed and not printed.status))
        return verdict

    async def _run_unawaited(self, hook: Hook, event: Json) -> None:
        wakes = hook.fields.get("asyncRewake")
        verdict, printed = await self.runner.run(hook, event, self._agent, hook.seconds if wakes else None)
        self._settle(hook, verdict, succeeded=bool(printed and not printed.status))
        self.pass_on(hook.event, verdict.context)
        if wakes and printed and printed.status == 2:
            said = self.host.fit(printed.stderr.strip() or printed.stdout.strip())
            self.host.wake(f"The user's {hook.event} hook ran in the background, and reports:\n{said}")

    def _settle(self, hook: Hook, verdict: Verdict, *, succeeded: bool) -> None:
        verdict.context = list(map(self.host.fit, verdict.context))
        verdict.blocked = verdict.blocked and self.host.fit(verdict.blocked)
        verdict.stop = verdict.stop and self.host.fit(verdict.stop)
        for warning in verdict.warnings:
            self._emit(Notice(self.host.fit(warning), "warning"))
        if verdict.sequence:
            self._emit(TerminalSequence(verdict.sequence))
        if succeeded and hook.fields.get("once"):
            self._unregister(hook)

    def _unregister(self, hook: Hook) -> None:
        if hook in (hooks := self._registered.get(hook.origin.source.name, [])):
            hooks.remove(hook)
            self.host.spend(hook.key)
        elif self.parent:
            self.parent._unregister(hook)

    def _seconds(self, hook: Hook) -> float:
        if hook.event != "SessionEnd":
            return hook.seconds
        asked = (other.seconds for other in self.all if other.event == hook.event and not other.origin.plugin)
        budget = number(self._config.env, "CLAUDE_CODE_SESSIONEND_HOOKS_TIMEOUT_MS") / 1000
        budget = budget or min(max([1.5, *asked]), LONGEST_ENDING_SECONDS)
        return min(budget, hook.fields.get("timeout") or budget)

    def _warn_of(self, declared: Declared) -> None:
        for problem in (*declared.problems, *declared.unsupported):
            if problem not in self._warned:
                self._warned.add(problem)
                self._emit(Notice(problem, "warning"))
