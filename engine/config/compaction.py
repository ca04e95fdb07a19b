"""When a conversation is compacted."""

from __future__ import annotations

import re

from ..data import PitonError
from ..environment import is_on, number
from .load import Config

SMALLEST_WINDOW, LARGEST_WINDOW = 100_000, 1_000_000
RESERVED_TOKENS = 33_000
WINDOW_VARIABLE = "CLAUDE_CODE_AUTO_COMPACT_WINDOW"


def parse_window(text: str) -> int | None:
    """None for `auto`."""
    if (text := re.sub(r"[\s,_]", "", text.lower())) == "auto":
        return None
    found = re.fullmatch(r"(\d{1,9}(?:\.\d{1,9})?)([km]?)", text)
    tokens = round(float(found[1]) * {"": 1, "k": 1000, "m": 1_000_000}[found[2]]) if found else 0
    if not SMALLEST_WINDOW <= tokens <= LARGEST_WINDOW:
        raise PitonError("The window for compaction is auto, or from 100k to 1m tokens.")
    return tokens


def is_automatic(config: Config) -> bool:
    is_off = is_on(config.env, "DISABLE_COMPACT") or is_on(config.env, "DISABLE_AUTO_COMPACT")
    return config.settings.get("autoCompactEnabled") and not is_off


def threshold(config: Config, context: int | None, chosen: str | None) -> int | None:
    """The size from which a request is compacted first. `chosen` is the flag, or what /autocompact has set since."""
    wanted = parse_window(chosen) if chosen else config.settings.get("autoCompactWindow")
    wanted = number(config.env, WINDOW_VARIABLE) or wanted
    windows = [size for size in (context, wanted and max(wanted, SMALLEST_WINDOW)) if size]
    if not windows or not is_automatic(config):
        return None
    window, percent = min(windows), number(config.env, "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE") or 100
    return min(window - min(RESERVED_TOKENS, window // 5), window * max(percent, 1) // 100)
