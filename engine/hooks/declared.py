"""Hooks as people declare them. A bad entry costs itself alone."""

from __future__ import annotations

import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..config.settings import Source
from ..data import Json, PitonError
from ..permissions.rules import Rule
from ..plugins.active import Plugin
from .occasions import ALL_TYPES, OCCASIONS, UNSUPPORTED

NAMES = re.compile(r"[\w ,|-]*", re.ASCII)
LONGEST_LABEL = 80
NEEDED = {
    "command": ("command",),
    "http": ("url",),
    "mcp_tool": ("server", "tool"),
    "prompt": ("prompt",),
    "agent": ("prompt",),
    "callback": ("name",),
}
FIELDS: dict[str, tuple[Any, str]] = {
    **dict.fromkeys(("type", "command", "url", "server", "tool", "prompt", "model"), (str, "text")),
    **dict.fromkeys(("if", "statusMessage", "onFailure", "shell"), (str, "text")),
    **dict.fromkeys(("once", "async", "asyncRewake", "continueOnBlock"), (bool, "true or false")),
    **dict.fromkeys(("args", "allowedEnvVars"), (list, "a list")),
    **dict.fromkeys(("headers", "input"), (dict, "an object")),
    "timeout": (int | float, "a number of seconds"),
}
MODEL_SECONDS = {"prompt": 30, "agent": 60}

Callback = Callable[[Json, str | None], Awaitable[Json]]
"""Given what a command would read and the id of the call that it is about. Returns what a command would print."""


class Origin(NamedTuple):
    source: Source
    plugin: Plugin | None = None
    env: Mapping[str, str] = {}


@dataclass(frozen=True, eq=False)
class Hook:
    event: str
    matcher: str
    fields: Json
    origin: Origin
    condition: Rule | None
    call: Callback | None = None

    @property
    def type(self) -> str:
        return self.fields["type"]

    @property
    def is_async(self) -> bool:
        return self.type == "command" and bool(self.fields.get("async") or self.fields.get("asyncRewake"))

    @property
    def seconds(self) -> float:
        return self.fields.get("timeout") or MODEL_SECONDS.get(self.type) or OCCASIONS[self.event].seconds

    @property
    def action(self) -> str:
        return " ".join(map(str, [*(self.fields[name] for name in NEEDED[self.type]), *self.fields.get("args", ())]))

    @property
    def key(self) -> tuple[str, ...]:
        """The same after its file is read again."""
        return self.event, self.matcher, self.action, self.fields.get("if", ""), self.origin.source.name

    def __str__(self) -> str:
        action = " ".join(self.action.split())
        action = action if len(action) <= LONGEST_LABEL else action[: LONGEST_LABEL - 1] + "…"
        return f"{self.event} hook `{action}` from {self.origin.source.name}"


@dataclass
class Declared:
    hooks: list[Hook] = field(default_factory=list)
    unsupported: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def add(self, events: Any, origin: Origin) -> None:
        name = origin.source.name
        if not isinstance(events, dict):
            self.problems.append(f"{name}: hooks must be an object, so they are ignored.")
            return
        for written, groups in events.items():
            event = _spelt(written, (*OCCASIONS, *UNSUPPORTED))
            if event in OCCASIONS:
                self.hooks += (hook for group in _listed(groups) for hook in self._group(event, group, origin))
            elif event in UNSUPPORTED and groups:
                self.unsupported.append(f"{name}: {event} hooks never run, as {UNSUPPORTED[event]}.")
            elif groups and not event.startswith(("$", "_", "//")):
                self.problems.append(f"{name}: there is no event {event}, so its hooks are ignored.")

    def _group(self, event: str, group: Any, origin: Origin) -> Iterator[Hook]:
        group = _respelt(group, ("matcher", "hooks")) if isinstance(group, dict) else {}
        for entry in _listed(group.get("hooks", [None])):
            try:
                if "hooks" not in group:
                    raise PitonError('is not of the form {"matcher": …, "hooks": […]}')
                yield _hook(event, _matcher(event, group.get("matcher", "")), entry, origin)
            except PitonError as flaw:
                self.problems.append(f"{origin.source.name}: a hook for {event} {flaw}, so it is ignored.")


def callback_hook(event: str, matcher: str, fields: Json, source: Source, call: Callback) -> Hook:
    try:
        if event not in OCCASIONS:
            raise PitonError("never runs, as Piton has no such event")
        return Hook(event, _matcher(event, matcher), fields | {"type": "callback"}, Origin(source), None, call)
    except PitonError as flaw:
        raise PitonError(f"A hook for {event} {flaw}.") from None


def _matcher(event: str, matcher: Any) -> str:
    if not OCCASIONS[event].target:
        return ""
    if not isinstance(matcher, str):
        raise PitonError("has a matcher that is not text")
    matcher = "" if matcher.strip() == "*" else matcher.strip()
    try:
        re.compile(matcher)
    except (re.error, OverflowError, RecursionError) as error:
        raise PitonError(f"has the matcher {matcher}, which is no regular expression ({error})") from None
    return matcher


def _hook(event: str, matcher: str, entry: Any, origin: Origin) -> Hook:
    if not isinstance(entry, dict):
        raise PitonError("is not an object")
    fields = _respelt(entry, tuple(FIELDS))
    for name, (kind, wanted) in FIELDS.items():
        if name in fields and not isinstance(fields[name], kind):
            raise PitonError(f"must have {wanted} for {name}")
    kind = fields["type"] = fields.get("type", "command").lower()
    if kind not in OCCASIONS[event].types:
        raise PitonError(
            f"has the type {kind}, which {'that event cannot have' if kind in ALL_TYPES else 'is unknown'}"
        )
    if missing := [name for name in NEEDED[kind] if not fields.get(name, "").strip()]:
        raise PitonError(f"has no {missing[0]}")
    if not 0 <= fields.get("timeout", 0) < 10**9:
        raise PitonError("has a timeout that is out of range")
    if origin.plugin and "args" not in fields and "${user_config." in fields.get("command", ""):
        raise PitonError("has ${user_config.…} in a shell command, where only $CLAUDE_PLUGIN_OPTION_… is safe")
    return Hook(event, matcher, fields, origin, _condition(event, fields.get("if", ""), origin.source))


def _condition(event: str, text: str, source: Source) -> Rule | None:
    if not text.strip():
        return None
    if OCCASIONS[event].target != "tool_name":
        raise PitonError("has an `if`, which only events about a tool call can have")
    if (rule := Rule.parse("ask", text, source)).malformed:
        raise PitonError(f"has `if` {text}, which is not one rule")
    return rule


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] * bool(value)


def _spelt(written: object, names: tuple[str, ...]) -> str:
    return next((name for name in names if name.lower() == str(written).lower()), str(written))


def _respelt(entry: Json, names: tuple[str, ...]) -> Json:
    return {_spelt(name, names): value for name, value in entry.items() if value is not None}
