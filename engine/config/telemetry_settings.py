"""The setting for telemetry, and whether it is on. That is decided without importing any of it."""

from __future__ import annotations

from collections.abc import Mapping

from ..environment import is_on
from .setting import Setting

TELEMETRY_SETTINGS = {
    "otelHeadersHelper": Setting(str, "", "A command that prints headers for your [collector](telemetry.md), as JSON."),
}


def exporters_for(signal: str, env: Mapping[str, str]) -> list[str]:
    """`signal` is METRICS or LOGS."""
    names = (name.strip().lower() for name in env.get(f"OTEL_{signal}_EXPORTER", "").split(","))
    return [name for name in dict.fromkeys(names) if name not in ("", "none")]


def wants_telemetry(env: Mapping[str, str]) -> bool:
    return is_on(env, "CLAUDE_CODE_ENABLE_TELEMETRY") and any(exporters_for(s, env) for s in ("METRICS", "LOGS"))
