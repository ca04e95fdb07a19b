"""The permission modes: their names, which can be reached, and the one to start in."""

from __future__ import annotations

import os

from ..config.load import Config
from ..data import PitonError
from ..environment import is_on

BYPASS = "bypassPermissions"
MODES = {
    "default": "manual",
    "acceptEdits": "accept edits",
    "plan": "plan",
    "auto": "auto",
    "dontAsk": "don't ask",
    BYPASS: "bypass permissions",
}
"""Each mode's id and its label on screen, in the order that they are cycled."""


def find_mode(name: str) -> str | None:
    wanted = name.strip().lower()
    return next((mode for mode, label in MODES.items() if wanted in (mode.lower(), label)), None)


def why_unavailable(mode: str, config: Config) -> str | None:
    keys = {
        "auto": ("permissions.disableAutoMode", "disableAutoMode"),
        BYPASS: ("permissions.disableBypassPermissionsMode",),
    }
    for key in keys.get(mode, ()):
        for _, source in config.settings.layers(key):
            return f"{source.name} sets {key}"
    if mode == BYPASS:
        if not (config.flags.allows_bypass or _wanted(config)[0] == BYPASS):
            return "Piton was not started with --allow-dangerously-skip-permissions"
        if os.geteuid() == 0 and not is_on(config.env, "IS_SANDBOX"):
            return "Piton runs as root (in a throw-away container, set IS_SANDBOX=1)"
    return None


def next_mode(mode: str, config: Config) -> str:
    modes = list(MODES)
    at = modes.index(mode) + 1
    return next(other for other in modes[at:] + modes[:at] if not why_unavailable(other, config))


def starting_mode(config: Config) -> tuple[str, list[str]]:
    """Also returns what to tell the user. A flag that cannot be obeyed is an error, since a script relies on it."""
    name, problems = _wanted(config)
    if name not in MODES:
        return "default", [*problems, f"Piton has no permission mode {name}, so it starts in manual mode."]
    if why := why_unavailable(name, config):
        if name == config.flags.mode:
            raise PitonError(f"The mode {name} is not available: {why}.")
        return "default", [*problems, f"The mode {name} is not available, as {why}. Piton starts in manual mode."]
    return name, problems


def _wanted(config: Config) -> tuple[str, list[str]]:
    problems: list[str] = []
    for written, source in reversed(config.settings.layers("permissions.defaultMode")):
        mode, flag = find_mode(written) or written, config.flags.mode
        if source.scope == "managed":
            return mode, [f"{source.name} sets the mode, which outranks the flag."] * (flag not in (None, mode))
        if flag:
            break
        if source.scope != "folder" or mode not in ("auto", BYPASS):
            return mode, problems
        problems.append(f"{source.name} sets the mode {mode}, which only your own settings or a flag can.")
    return config.flags.mode or "default", problems
