"""One turn, top to bottom: ask the model, run its calls, and go round until it is done."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from .agent import Agent
from .agent_hooks import await_session, log_unsaid, must_go_on, report_failure
from .asides import pay
from .compaction import RoomKeeper
from .context.system_prompt import note
from .data import Json, PitonError, Submission
from .events import (
    ReplyDiscarded,
    ReplyFinished,
    StatusChanged,
    ToolCalled,
    TurnEnded,
)
from .history.cache_misses import cache_terms
from .history.fold import text_of
from .history.sent import conversation_of
from .hooks.deferral import take_deferred
from .hooks.display import WholeReplies
from .intake import Intake
from .job import Job
from .model.advisor import after_advice
from .model.caller import ModelCall
from .model.provider import ModelError
from .model.reply import Reply
from .model.usage import Usage, cost_of
from .repair import Repairs
from .user_shell import UserCommand

if TYPE_CHECKING:
    from .tools.pipeline import Pipeline

# How often in a row a reply may be cut off or malformed before the turn gives up.
MAX_SETBACKS = 4
DISCARDED = ("refusal", "schema_enforcement_failed")
CUT_OFF = ("max_tokens", "model_context_window_exceeded")
CUT_OFF_NOTE = note(
    "Your reply reached the output limit and was cut off. If you were writing a tool call, it did not run. "
    "Go on from where you stopped, without repeating yourself, and split large writes into several calls."
)
INTERRUPTED_NOTE = note("The user interrupted you here.")


class Turn(Job):
    def __init__(self, agent: Agent, prompts: list[Submission], take_prompts: Callable[[], list[Submission]]) -> None:
        """`take_prompts` gives what the user has sent since, which joins the turn between two requests."""
        super().__init__(agent)
        self._prompts, self._take_prompts = prompts, take_prompts
        self._result.usage = Usage()._asdict()
        self._choices = agent.models.choices
        self._room, self._replies = RoomKeeper(agent), WholeReplies(agent.hooks)
        self._intake, self._repairs = Intake(agent), Repairs(agent)
        self._setbacks = self._stop_blocks = 0
        self._in_tools = False

    async def run(self) -> TurnEnded:
        ended = await super().run()
        self._intake.give_back()
        ended.text = self._replies.shown(ended.text)
        return ended

    def _begin(self) -> None:
        agent, first = self._agent, self._prompts[0] if self._prompts else Submission("")
        self._began, self._row_before = agent.recorder.now(), agent.log.rows[-1]["uuid"] if agent.log.rows else None
        self._command = UserCommand(agent, first.text) if first.is_shell else None
        self._intake.begin([] if self._command else self._prompts)

    async def _work(self) -> None:
        agent = self._agent
        await agent.recorder.settle(self._began)
        if self._command:
            await self._command.run()
        try:
            if not self._command or agent.config.settings.get("respondToBashCommands"):
                await self._converse()
        except ModelError as error:
            if error.too_long and not self._result.requests:  # left in, it would make every later request too long
                agent.move("rewind", (agent.log.session_id, self._row_before), agent.recorder.mark())
                advice = "Send a shorter one, or make room with /compact." if error.status else error.advice
                error.advice = f"Your message was taken back out. {advice}"
            elif error.too_long and error.status:
                error.advice = "Make room with /compact, or go back with /rewind."
            await report_failure(agent, error)
            raise
        except PitonError as error:
            if self._result.stop_reason == "max_tokens":
                await agent.hooks.fire("StopFailure", error="max_output_tokens", last_assistant_message=str(error))
            raise

    def _stopped(self) -> None:
        self._result.reason = "aborted_tools" if self._in_tools else "aborted_streaming"
        self._agent.hooks.release()
        if (self._result.requests or not self._intake.waiting) and not (self._command and self._command.interrupt()):
            self._agent.log.add_text(INTERRUPTED_NOTE, meta=True)
            super()._stopped()

    async def _converse(self) -> None:
        pipeline = await self._agent.ready()
        if self._agent.id == "main":
            await await_session(self._agent)
        if (call := take_deferred(self._agent.log)) and not await self._run_calls(pipeline, [call]):
            return
        await self._admit(self._take_prompts() if call else [])
        briefing = self._agent.briefing
        await briefing.update(str(pipeline.shell.program), pipeline.definitions, anew=self._is_prompt_replaced())
        while await self._needs_reply() and (await self._step(pipeline) or await self._is_kept_going()):
            if self._result.requests == self._agent.max_requests:
                self._result.reason = "max_turns"
                return
            if self._agent.pauses():
                return

    def _is_prompt_replaced(self) -> bool:
        return not self._agent.parent and self._agent.briefing.is_outdated()

    async def _is_kept_going(self) -> bool:
        agent, answer = self._agent, self._result.text
        if self._result.reason != "completed":
            return False
        if await must_go_on(agent, answer, self._stop_blocks):
            self._stop_blocks += 1
            return True
        for extension in agent.extensions:
            if await extension.wants_more(agent, answer):
                await self._admit(self._take_prompts())
                return True
        return False

    async def _needs_reply(self) -> bool:
        """A command may need no reply, but calls that the model has made do."""
        is_wanted = not self._prompts or any(prompt.wants_reply for prompt in self._prompts)
        return (await self._intake.expand_commands() and is_wanted) or bool(self._result.requests)

    async def _step(self, pipeline: Pipeline) -> bool:
        """One request and what follows from it. Returns whether another is needed."""
        self._agent.final_output = self._result.structured_output = None
        await self._catch_up(pipeline)
        self._agent.limits.take_turn(await self._agent.models.current())
        reply, content = await self._accepted_request()
        if not (self._agent.attended or self._agent.parent):
            await self._replies.take(text := text_of(content), continues=text != self._result.text)
        stop = self._result.stop_reason = reply.stop_reason
        calls = [block for block in content if block["type"] == "tool_use"]
        if stop == "refusal":
            why = reply.stop_details.get("explanation") or reply.stop_details.get("category")
            raise PitonError(f"The model declined to answer{f' ({why})' if why else ''}. Reword it, or use /rewind.")
        if calls and not await self._run_calls(pipeline, calls, reply.unreadable_calls):
            return False
        if (output := self._agent.final_output) is not None:
            self._result.structured_output, self._result.text = output, json.dumps(output, ensure_ascii=False)
            return False
        match stop:
            case "model_context_window_exceeded":
                if not await self._room.make_room():
                    raise ModelError("The context window is full", "Make room with /compact.", too_long=True)
            case "max_tokens":
                self._count_setback("The reply keeps reaching the output limit. Ask for less at a time.")
                self._agent.announce("The reply reached the output limit, so the model was asked to go on.", "info")
                self._agent.log.add_text(CUT_OFF_NOTE, meta=True)
            case "schema_enforcement_failed":
                self._count_setback("The model keeps sending replies that break the tools' schemas.")
            case "pause_turn" if not calls:
                return True  # the reply goes back as it is, with no message after it
            case _ if calls:
                self._setbacks = 0
            case "end_turn" | "stop_sequence" | "tool_use" | None:
                if not content:
                    self._agent.announce("The model ended its turn without a reply.", "info")
                return False
            case _:
                raise PitonError(f"The model stopped early ({stop}). Send a message to go on.")
        await self._admit(self._take_prompts())
        return True

    async def _run_calls(self, pipeline: Pipeline, calls: list[Json], unreadable: Collection[str] = ()) -> bool:
        """Returns whether the turn may go on."""
        for call in calls:
            self._agent.emit(ToolCalled(call["id"], call["name"], call["input"]))
        self._in_tools = True
        if not await pipeline.run(calls, unreadable, self._result.denials):
            self._result.reason = "aborted_tools"
            return False
        self._in_tools = False
        return True

    async def _catch_up(self, pipeline: Pipeline) -> None:
        """Log all that the model should have with the next request."""
        agent = self._agent
        await self._intake.attach_mentions(pipeline.context)
        await agent.briefing.follow(touched := pipeline.take_touched())
        if await self._room.is_full():
            await self._room.make_room()
        for extension in agent.extensions:
            await extension.before_request(agent, touched)
        log_unsaid(agent)
        agent.is_woken = False

    async def _accepted_request(self) -> tuple[Reply, list[Json]]:
        """Compacted if it is too long, and mended if the API rejects its history."""
        while True:
            try:
                return await self._request()
            except ModelError as error:
                if not (await self._room.make_room() if error.too_long else self._repairs.try_for(error)):
                    raise

    async def _request(self) -> tuple[Reply, list[Json]]:
        agent = self._agent
        if news := agent.planning.news(agent.log.rows, attended=agent.questions.attended):
            agent.log.add_text(note(news), meta=True, planMode=agent.planning.is_on)
        # Thinking cannot be switched within a turn, and a change of speed loses the cache.
        choices = self._choices._replace(effort=agent.models.choices.effort)
        call = await agent.models.call(conversation_of(self._repairs.rows), choices, agent.emit)
        call.relays_stream = agent.config.flags.relays_stream and not agent.parent
        try:
            with agent.witness.request(agent, call):
                reply = await call.run()
        except asyncio.CancelledError:
            if call.reply.started:
                self._record(call, call.reply.content_before_calls())
            raise
        finally:
            self._result.api_seconds += call.seconds
        if reply.stop_reason in DISCARDED:
            agent.emit(ReplyDiscarded())
            return reply, self._record(call, [])
        content = reply.content_before_cut() if reply.stop_reason in CUT_OFF else reply.content()
        return reply, self._record(call, content)

    def _record(self, call: ModelCall, content: list[Json]) -> list[Json]:
        """Log a reply, even one with nothing to keep: its tokens were paid for."""
        self._repairs.keep()
        model, reply = call.model, call.reply
        agent, usage, cost = self._agent, Usage.from_json(reply.usage), cost_of(model, reply.usage)
        message = {
            "id": reply.id,
            "type": "message",
            "role": "assistant",
            "model": model.id,
            "content": content,
            "stop_reason": reply.stop_reason,
            "usage": reply.usage | usage._asdict(),
        }
        # What a resume goes on with, where that is not the model that replied.
        chosen = agent.models.name if agent.models.has_planner or model.id != agent.models.model.id else None
        facts = {"requestId": reply.request_id, "cacheTerms": cache_terms(call.request), "chosenModel": chosen}
        row = agent.log.append("assistant", message=message, costUSD=cost, **facts)
        content = row["message"]["content"]
        agent.ledger.add(model.id, usage, cost)
        pay(agent, model, reply, reply.earlier_usage, agent.log, agent.ledger)
        agent.models.connection = "the last request was answered"
        self._result.usage = Usage.from_json(self._result.usage).plus(usage)._asdict()
        self._room.note_reply()
        continues_text = self._result.stop_reason in ("max_tokens", "pause_turn")
        self._result.text = (self._result.text if continues_text else "") + text_of(after_advice(content))
        self._result.requests += 1
        agent.emit(ReplyFinished(usage.output_tokens, model.id, row["timestamp"]))
        agent.emit(StatusChanged())
        return content

    async def _admit(self, prompts: list[Submission]) -> None:
        refusals = await self._intake.admit(prompts)
        if refusals and not self._result.requests and not self._intake.has_logged:
            raise PitonError("\n".join(refusals))
        for refusal in refusals:
            self._agent.announce(refusal, "warning")

    def _count_setback(self, complaint: str) -> None:
        self._setbacks += 1
        if self._setbacks >= MAX_SETBACKS:
            raise PitonError(complaint)
