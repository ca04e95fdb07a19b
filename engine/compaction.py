"""Put a summary in the place of a stretch of the conversation. The log keeps the stretch, to show and to rewind to."""

from __future__ import annotations

from itertools import takewhile
from typing import Literal, NamedTuple

from .agent import Agent
from .agent_hooks import log_unsaid, start_session
from .config.compaction import is_automatic, threshold
from .data import Json, PitonError
from .environment import is_on
from .events import Compacted, Compacting, StatusChanged
from .history.fold import blocks_of, is_prefix, is_summary, text_of
from .history.sent import live_rows
from .history.size import next_request_tokens, tokens_in_rows, tokens_in_text
from .history.targets import is_prompt
from .summarising import Summariser, shortened

# Where the real one is unknown. What proves too long is halved.
ASSUMED_WINDOW = 200_000
MOST_QUOTED_TOKENS = 20_000
LONGEST_QUOTE = 6000
MOST_IN_A_ROW = 2
LEAD = "Part of this conversation was summarised to make room. Read a file again before you rely on what it holds."
GO_ON = "You were in the middle of this work. Carry on from there, without remarking on the summary."
REFILLS = (
    "The context window fills again as soon as it is compacted, so Piton has stopped. "
    "Ask for smaller reads and outputs, or start anew with /clear."
)


class HeldBack(PitonError):
    pass


class Stretch(NamedTuple):
    """By the ids of rows. Without either it is the whole conversation."""

    start: str | None = None
    until: str | None = None
    """The first that is kept."""


async def compact(agent: Agent, stretch: Stretch, trigger: Literal["manual", "auto"], focus: str = "") -> None:
    log = agent.log
    if is_on(agent.config.env, "DISABLE_COMPACT"):
        raise PitonError("DISABLE_COMPACT is set, so nothing is compacted.")
    messages = _within(live_rows(log.rows), stretch)
    if all(map(is_summary, messages)):
        raise PitonError("There is nothing to summarise.")
    if why := (await agent.hooks.fire("PreCompact", trigger=trigger, custom_instructions=focus or None)).blocked:
        raise HeldBack(f"A PreCompact hook held the compaction back: {why}")
    agent.emit(Compacting())
    pipeline, window = await agent.ready(), (await agent.models.current()).context or ASSUMED_WINDOW
    summariser, summary = Summariser(agent, window, focus), ""
    head = _within(log.rows, Stretch(None, stretch.until))
    if not stretch.start and any(map(is_prefix, head)) and live_rows(head) == messages:
        summary = await summariser.in_place(head)
    summary = summary or await summariser.in_pieces(messages)
    quotes = _quotes(_within(log.rows, stretch), min(MOST_QUOTED_TOKENS, window // 20))
    text = "\n\n".join(filter(None, [LEAD, summary, quotes, GO_ON * (trigger == "auto" and not stretch.until)]))
    before = next_request_tokens(log.rows)
    facts = {"trigger": trigger, "preTokens": before, "from": stretch.start, "until": stretch.until}
    agent.move("compact", None, agent.recorder.mark())
    log.add_text(text, meta=True, isCompactSummary=True, compactMetadata={k: v for k, v in facts.items() if v})
    if stretch.start:
        _close_last_calls(agent)
    pipeline.context.seen.clear()
    agent.emit(Compacted(text, before))
    await agent.briefing.update(str(pipeline.shell.program), pipeline.definitions, anew=True)
    await agent.hooks.fire("PostCompact", trigger=trigger, compact_summary=summary)
    if agent.id == "main":
        await start_session(agent, "compact")
    log_unsaid(agent)
    agent.ledger.context_tokens = next_request_tokens(log.rows)
    agent.emit(StatusChanged())


class RoomKeeper:
    """Compacts by itself during one turn."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._in_a_row = self._replies = 0
        self._has_compacted = False

    def note_reply(self) -> None:
        self._replies += 1
        if self._replies > 1:
            self._in_a_row = 0

    async def is_full(self) -> bool:
        agent = self._agent
        limit = threshold(agent.config, (await agent.models.current()).context, agent.compact_window)
        return limit is not None and next_request_tokens(agent.log.rows) >= limit

    async def make_room(self) -> bool:
        """Returns whether it could. The prompts that the model has not seen are kept whole."""
        agent = self._agent
        if not is_automatic(agent.config) or (self._has_compacted and not self._replies):
            return False
        live, window = live_rows(agent.log.rows), (await agent.models.current()).context or ASSUMED_WINDOW
        unseen = list(takewhile(lambda row: row["type"] != "assistant", reversed(live)))
        stretch = Stretch(None, next((row["uuid"] for row in reversed(unseen) if is_prompt(row)), None))
        older = _within(live, stretch)
        if all(map(is_summary, older)) or tokens_in_rows(live[len(older) :]) >= window:
            return False
        if self._in_a_row >= MOST_IN_A_ROW:
            raise PitonError(REFILLS)
        try:
            await compact(agent, stretch, "auto")
        except HeldBack:
            return False
        self._in_a_row, self._replies, self._has_compacted = self._in_a_row + 1, 0, True
        return True


def _close_last_calls(agent: Agent) -> None:
    """A summary drops all thinking, but the API wants that of a last reply with calls. So those are sent as text."""
    last = next((row for row in reversed(live_rows(agent.log.rows)) if row["type"] == "assistant"), None)
    if last and any(block["type"] == "tool_use" for block in blocks_of(last)):
        agent.log.append("system", subtype="amend", drops="structure", **{"from": last["uuid"]})


def _within(rows: list[Json], stretch: Stretch) -> list[Json]:
    places = {row["uuid"]: at for at, row in enumerate(rows)}
    if any(uuid and uuid not in places for uuid in stretch):
        raise PitonError("That message is part of a summary already.")
    return rows[places[stretch.start] if stretch.start else 0 : places[stretch.until] if stretch.until else None]


def _quotes(rows: list[Json], room: int) -> str:
    """The user's own words outlast every summary: the last message, the first, then the newest of those between."""
    said = [shortened(text_of(blocks_of(row)), min(LONGEST_QUOTE, room)) for row in rows if is_prompt(row)]
    kept = []
    for at in dict.fromkeys([len(said) - 1, 0, *reversed(range(len(said)))] if said else ()):
        if (size := tokens_in_text(said[at]) + 10) <= room:
            kept.append(at)
            room -= size
    lead = "The user's messages" if len(kept) == len(said) else f"{len(kept)} of the user's {len(said)} messages"
    return "\n".join([f"{lead}, oldest first:", *(f"<said>{said[at]}</said>" for at in sorted(kept))]) * bool(kept)
