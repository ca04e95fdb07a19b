"""Reading switches and numbers from environment variables."""

from __future__ import annotations

from collections.abc import Mapping


def is_on(env: Mapping[str, str], name: str) -> bool:
    return env.get(name, "").strip().lower() in ("1", "true", "yes", "on")


def is_off(env: Mapping[str, str], name: str) -> bool:
    return env.get(name, "").strip().lower() in ("0", "false", "no", "off")


def number(env: Mapping[str, str], name: str, default: int = 0) -> int:
    """The default if the variable is unset or is not a whole number."""
    value = env.get(name, "").strip()
    return int(value) if value.isdecimal() else default
