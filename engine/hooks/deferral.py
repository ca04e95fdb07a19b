"""A call that a PreToolUse hook put off. It stays open in the log, until a later turn takes it up."""

from __future__ import annotations

from ..data import Json
from ..history.fold import blocks_of, open_calls
from ..history.log import SessionLog

DEFERRAL = "deferral"


class Deferred(Exception):
    """It ends the turn."""

    def __init__(self, block: Json) -> None:
        self.call = {name: block[name] for name in ("id", "name", "input")}


def defer(log: SessionLog, block: Json) -> Deferred:
    log.append("system", subtype=DEFERRAL, callId=block["id"])
    return Deferred(block)


def deferred_call(rows: list[Json]) -> Json | None:
    """Any later message ends its wait."""
    last = next((row for row in reversed(rows) if row.get("subtype") == DEFERRAL or blocks_of(row)), {})
    return next((call for call in open_calls(rows) if call["id"] == last.get("callId")), None)


def take_deferred(log: SessionLog) -> Json | None:
    """The log says so first, or the call would run a second time after a kill."""
    if call := deferred_call(log.rows):
        log.append("system", subtype=DEFERRAL)
    return call
