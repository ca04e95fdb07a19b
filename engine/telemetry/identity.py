"""The attributes that say whose session a measurement is from."""

from __future__ import annotations

import secrets
from contextlib import suppress

from .. import VERSION
from ..config.load import Config
from ..config.paths import Paths
from ..config.trust import read_claude_state
from ..data import Json
from ..environment import is_on
from ..files import write_private


def identity_of(config: Config, *, attended: bool) -> Json:
    """This reads files."""
    env = config.env
    identity = {"user.id": _user_id(config.paths), "terminal.type": env.get("TERM_PROGRAM") or env.get("TERM")}
    if is_on(env, "OTEL_METRICS_INCLUDE_VERSION"):
        identity["app.version"] = VERSION
    if is_on(env, "OTEL_METRICS_INCLUDE_ENTRYPOINT"):
        identity["app.entrypoint"] = env.get("CLAUDE_CODE_ENTRYPOINT") or ("cli" if attended else "sdk-cli")
    return identity


def _user_id(paths: Paths) -> str:
    """Claude Code's random id if there is one, so that a person who uses both programs counts once."""
    if isinstance(theirs := read_claude_state(paths).get("userID"), str) and theirs:
        return theirs
    path, fresh = paths.piton_home / "telemetry-id", secrets.token_hex(32)
    with suppress(OSError):
        if path.exists():
            return path.read_text(encoding="ascii", errors="replace").strip()
        write_private(path, fresh.encode())
    return fresh
