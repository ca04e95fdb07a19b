"""Whether to use plain lines. Every start asks, so this imports nothing heavy."""

from __future__ import annotations

from ...engine.config.load import Config
from ...engine.environment import is_off, is_on

VARIABLE = "CLAUDE_AX_SCREEN_READER"


def wants_plain(config: Config, flag: bool) -> bool:
    env = config.env
    if flag or is_on(env, VARIABLE) or env.get("TERM", "").lower() == "dumb":
        return True
    return config.settings.get("axScreenReader") and not is_off(env, VARIABLE)
