"""Whether a declared server may start: policy, trust, approval and the user's own switch."""

from __future__ import annotations

import hashlib
import re
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from ...config.layers import managed_settings_files
from ...config.load import Config
from ...data import Json
from ...permissions.patterns import wildcard_matches
from .entries import Entry, usual_port
from .store import APPROVALS, SWITCHES, as_object, change_project

EVENTS, RELAY = "claude/channel", "claude/channel/permission"
"""A channel's capabilities. With `notifications/` in front, they are the methods by which it speaks."""


class Bar(NamedTuple):
    status: Literal["blocked", "rejected", "unapproved", "disabled"]
    why: str


def bar_to(entry: Entry, config: Config, own: Json, claudes: Json, *, asks: bool) -> Bar | None:
    """`own` and `claudes` are the project's parts of the two state files."""
    if why := forbidden(entry, config):
        return Bar("blocked", why)
    if entry.scope == "project" and (bar := _unapproved(entry, config, own, claudes, asks)):
        return bar
    if not as_object(own.get(SWITCHES)).get(entry.name, not _lists(claudes, "disabledMcpServers", entry)):
        return Bar("disabled", "It is switched off in this project.")
    return None


def forbidden(entry: Entry, config: Config) -> str:
    settings = config.settings
    for rule, source in settings.pooled("deniedMcpServers"):
        if _matches(rule, entry):
            return f"deniedMcpServers in {source.name} names it."
    only_managed = settings.managed("allowManagedMcpServersOnly")
    lists = [rules for rules, by in settings.layers("allowedMcpServers") if by.scope == "managed" or not only_managed]
    rules = [rule for rules in lists for rule in rules]
    exact = "serverUrl" if entry.spec.is_remote else "serverCommand"
    rules = [{exact: rule[exact]} for rule in rules if exact in rule] or rules
    return "allowedMcpServers leaves it out." if lists and not any(_matches(rule, entry) for rule in rules) else ""


def channel_name(entry: Entry) -> str:
    """As --channels takes it."""
    return f"plugin:{entry.plugin.id}" if entry.plugin else f"server:{entry.name}"


def is_channel(entry: Entry, config: Config) -> bool:
    name = channel_name(entry)
    return name in config.flags.channels and entry.scope != "agent" and not forbidden_channel(name, config)


def forbidden_channel(name: str, config: Config) -> str:
    is_on, allowed = map(config.settings.managed, ("channelsEnabled", "allowedChannelPlugins"))
    if not is_on and any(path.exists() for path in managed_settings_files()):
        return "Your organisation's settings do not have channelsEnabled."
    names = [f"plugin:{each.get('plugin')}@{each.get('marketplace')}" for each in allowed or ()]
    return "" if allowed is None or name in names else "allowedChannelPlugins leaves it out."


def save_approval(config: Config, entry: Entry, is_approved: bool) -> None:
    change_project(config, APPROVALS, lambda saved: saved.update({entry.name: is_approved and _digest(entry)}))


def save_switch(config: Config, name: str, is_on: bool) -> None:
    change_project(config, SWITCHES, lambda saved: saved.update({name: is_on}))


def _unapproved(entry: Entry, config: Config, own: Json, claudes: Json, asks: bool) -> Bar | None:
    settings, answer = config.settings, as_object(own.get(APPROVALS)).get(entry.name)
    if not config.trusted:
        return Bar("blocked", "This folder is not trusted. See --trust.")
    for name, source in settings.pooled("disabledMcpjsonServers"):
        if name == entry.name:
            return Bar("blocked", f"disabledMcpjsonServers in {source.name} names it.")
    if answer is False or (answer is None and _lists(claudes, "disabledMcpjsonServers", entry)):
        return Bar("rejected", "You chose not to use it.")
    is_approved = (
        answer == _digest(entry)
        or settings.get("enableAllProjectMcpServers")
        or any(name == entry.name for name, _ in settings.pooled("enabledMcpjsonServers"))
        or _lists(claudes, "enabledMcpjsonServers", entry)
    )
    why = "It has changed since you approved it." if answer else "It waits for your approval."
    return Bar("unapproved", why) if asks and not is_approved else None


def _digest(entry: Entry) -> str:
    """An approval is of what the entry runs, not of its name."""
    return hashlib.sha256(entry.written.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:16]


def _lists(state: Json, key: str, entry: Entry) -> bool:
    return isinstance(names := state.get(key), list) and entry.name in names


def _matches(rule: Json, entry: Entry) -> bool:
    spec = entry.spec
    if spec.is_remote and _url_matches(rule.get("serverUrl"), spec.url):
        return True
    is_its_command = not spec.is_remote and rule.get("serverCommand") == [spec.command, *spec.args]
    return is_its_command or rule.get("serverName") == entry.name


def _url_matches(pattern: Any, address: str) -> bool:
    """Part by part, so that a * in the host cannot reach into the path."""
    if not isinstance(pattern, str) or not (parts := re.fullmatch(r"(?:([^/]*)://)?([^/]*)(.*)", pattern)):
        return False
    url = urlsplit(address)
    port = usual_port(url.scheme)
    host = url.netloc.rpartition("@")[2].lower().removesuffix(port).rstrip(".")
    path = url.path or "/"
    return (
        wildcard_matches((parts[1] or "*").lower(), url.scheme)
        and any(wildcard_matches(parts[2].lower(), name) for name in (host, host + port))
        and any(wildcard_matches(parts[3] or "*", rest) for rest in (path, f"{path}?{url.query}"))
    )
