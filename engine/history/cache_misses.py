"""Which requests did not find the one before them in the prompt cache, and why."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from ..data import Json
from ..report_data import CacheMiss
from .fold import is_prefix, is_summary, last_reply, model_of, usage_of
from .sent import inner_blocks

LIFETIME_MINUTES = {"5m": 5, "1h": 60}
CHANGES = {
    "speed": "fast mode was switched",
    "effort": "the effort changed",
    "thinking": "thinking was switched",
    "images": "the first image was added",
}


def cache_terms(request: Json) -> Json:
    """What a cache entry depends on, other than the model and the text."""
    blocks = [block for message in request["messages"] for block in message["content"]]
    terms = {
        "speed": request.get("speed"),
        "effort": request.get("output_config", {}).get("effort"),
        "thinking": " ".join(map(str, request.get("thinking", {}).values())),
        "images": any(inner["type"] == "image" for block in blocks for inner in (block, *_inside(block))),
        "ttl": blocks[-1].get("cache_control", {}).get("ttl") if blocks else None,
    }
    return {name: value for name, value in terms.items() if value}


def cache_misses(all_rows: list[Json]) -> Iterator[CacheMiss]:
    earlier: dict[str, Json] = {}
    for row in all_rows:
        if _was_answered(row):
            between, last = [], earlier.get(row.get("parentUuid") or "")
            while last and not _was_answered(last) and len(between) < len(earlier):
                between.append(last)
                last = earlier.get(last.get("parentUuid") or "")
            if last and (lost := _cached(last) - usage_of(row).cache_read_input_tokens) > 0:
                waited = _minutes(earlier.get(last.get("parentUuid") or "", last), between[0] if between else last)
                cause = _cause(last, between, row, waited)
                yield CacheMiss(row.get("timestamp", ""), min(lost, _uncached(row)), cause)
        earlier[row["uuid"]] = row


def idle_seconds(rows: list[Json]) -> int | None:
    """Since the last reply."""
    with suppress(ValueError, TypeError):
        return int((datetime.now(UTC) - datetime.fromisoformat(last_reply(rows).get("timestamp", ""))).total_seconds())
    return None


def _inside(block: Json) -> list[Json]:
    return inner_blocks(block) if block["type"] == "tool_result" else []


def _was_answered(row: Json) -> bool:
    return row.get("type") == "assistant" and usage_of(row).prompt_tokens > 0


def _cached(row: Json) -> int:
    return usage_of(row).prompt_tokens - usage_of(row).input_tokens


def _uncached(row: Json) -> int:
    return usage_of(row).prompt_tokens - usage_of(row).cache_read_input_tokens


def _minutes(start: Json, end: Json) -> float:
    try:
        return (
            datetime.fromisoformat(end["timestamp"]) - datetime.fromisoformat(start["timestamp"])
        ).total_seconds() / 60
    except (KeyError, TypeError, ValueError):
        return 0


def _cause(last: Json, between: list[Json], row: Json, waited: float) -> str:
    """`waited` is the minutes from the start of one request to that of the next."""
    old, new = last.get("cacheTerms"), row.get("cacheTerms")
    lifetime = LIFETIME_MINUTES.get((old or {}).get("ttl", ""), 5)
    causes = {
        "the conversation was compacted": any(map(is_summary, between)),
        "the advisor changed": any("advisor" in one for one in between),
        "the history was repaired": any(one.get("subtype") == "amend" for one in between),
        "the tools or the system prompt changed": any(map(is_prefix, between)),
        "the model changed": model_of(last) != model_of(row),
        **{told: None not in (old, new) and (old or {}).get(t) != (new or {}).get(t) for t, told in CHANGES.items()},
        f"{waited:,.0f} minutes had passed, and the cache lasts {lifetime}": waited >= lifetime,
        "caching was off": not _cached(row),
    }
    return next((cause for cause, holds in causes.items() if holds), "nothing had changed, so the server dropped it")
