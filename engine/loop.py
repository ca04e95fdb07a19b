"""One turn, top to bottom: ask the model, run its calls, and go round until it is done."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from .agent import Agent
from .context.system_prompt import note
from .data import Json, PitonError, Submission
from .environment import number
from .events import (
    PromptAdded,
    ReplyDiscarded,
    ReplyFinished,
    StatusChanged,
    ToolCalled,
    TurnEnded,
    TurnStarted,
)
from .history.fold import conversation_of, text_of
from .mentions import attach
from .model.caller import ModelCall
from .model.catalogue import Model
from .model.provider import ModelError, Provider
from .model.reply import Reply
from .model.request import build_request
from .model.usage import Usage, cost_of
from .user_shell import UserCommand

if TYPE_CHECKING:
    from .tools.pipeline import Pipeline

MAX_RETRIES = 10
# How often in a row a reply may be cut off or malformed before the turn gives up.
MAX_SETBACKS = 4
DISCARDED = ("refusal", "schema_enforcement_failed")
CUT_OFF = ("max_tokens", "model_context_window_exceeded")
CUT_OFF_NOTE = note(
    "Your reply reached the output limit and was cut off. If you were writing a tool call, it did not run. "
    "Go on from where you stopped, without repeating yourself, and split large writes into several calls."
)
INTERRUPTED_NOTE = note("The user interrupted you here.")


class Turn:
    def __init__(self, agent: Agent, prompts: list[Submission], take_prompts: Callable[[], list[Submission]]) -> None:
        """`take_prompts` gives what the user has sent since, which joins the turn between two requests."""
        self._agent = agent
        self._prompts = prompts
        self._take_prompts = take_prompts
        self._result = TurnEnded("completed")
        self._usage = Usage()
        self._choices = agent.choices
        self._mentions: list[str] = []
        self._setbacks = 0
        self._in_tools = False
        self._interrupted = False
        self._task: asyncio.Task[object] | None = None

    def interrupt(self) -> None:
        if not self._interrupted and self._task:
            self._task.cancel()
        self._interrupted = True

    async def run(self) -> TurnEnded:
        agent, result, started = self._agent, self._result, time.monotonic()
        self._task = asyncio.current_task()
        agent.emit(TurnStarted())
        agent.in_turn = True
        agent.log_notes()
        before_prompts, row_before = agent.recorder.now(), agent.log.rows[-1]["uuid"] if agent.log.rows else None
        command = UserCommand(agent, self._prompts[0].text) if self._prompts[0].is_shell else None
        self._add_prompts([] if command else self._prompts)
        try:
            if self._interrupted:
                raise asyncio.CancelledError
            await agent.recorder.settle(before_prompts)
            if command:
                await command.run()
            if not command or agent.config.settings.get("respondToBashCommands"):
                await self._converse()
        except asyncio.CancelledError:
            if not self._interrupted:
                raise
            result.reason = "aborted_tools" if self._in_tools else "aborted_streaming"
            if not (command and command.interrupt()):
                agent.log.add_text(INTERRUPTED_NOTE, meta=True)
                agent.announce("Interrupted.", "info")
        except ModelError as error:
            agent.connection = f"the last request failed: {error.cause}"
            result.reason, result.api_status = "prompt_too_long" if error.too_long else "api_error", error.status
            if error.too_long and not result.requests:  # left in, it would make every later request too long
                agent.move("rewind", (agent.log.session_id, row_before), agent.recorder.mark())
                error.advice = "Your message was taken back out. Send a shorter one, or start anew with /clear."
            self._fail(str(error))
        except PitonError as error:
            result.reason = "model_error"
            self._fail(str(error))
        self._task, agent.in_turn = None, False
        agent.log_notes()
        result.seconds, result.usage = time.monotonic() - started, self._usage._asdict()
        return result

    async def _converse(self) -> None:
        provider, pipeline = await self._agent.ready()
        await self._agent.briefing.update(str(pipeline.shell.program), pipeline.definitions)
        while await self._step(provider, pipeline):
            pass

    async def _step(self, provider: Provider, pipeline: Pipeline) -> bool:
        """One request and what follows from it. Returns whether another is needed."""
        while self._mentions:
            await attach(self._agent, pipeline.context, self._mentions.pop(0))
        if news := self._agent.planning.news(self._agent.log.rows, attended=self._agent.attended):
            self._agent.log.add_text(note(news), meta=True, planMode=self._agent.planning.is_on)
        reply, content = await self._request(provider)
        stop = self._result.stop_reason = reply.stop_reason
        calls = [block for block in content if block["type"] == "tool_use"]
        if stop == "refusal":
            why = reply.stop_details.get("explanation") or reply.stop_details.get("category")
            raise PitonError(f"The model declined to answer{f' ({why})' if why else ''}. Reword it, or use /rewind.")
        for call in calls:
            self._agent.emit(ToolCalled(call["id"], call["name"], call["input"]))
        if calls:
            self._in_tools = True
            if not await pipeline.run(calls, reply.unreadable_calls, self._result.denials):
                self._result.reason = "aborted_tools"
                return False
            self._in_tools = False
        match stop:
            case "model_context_window_exceeded":
                raise ModelError(
                    "The context window is full", "Go back with /rewind, or start anew with /clear.", too_long=True
                )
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
        self._add_prompts(self._take_prompts())
        return True

    async def _request(self, provider: Provider) -> tuple[Reply, list[Json]]:
        agent = self._agent
        model = await agent.current_model(provider)
        call = ModelCall(provider, agent.emit, number(agent.config.env, "CLAUDE_CODE_MAX_RETRIES", MAX_RETRIES))
        # Thinking cannot be switched within a turn, and a change of speed loses the cache.
        choices = self._choices._replace(effort=agent.choices.effort)
        try:
            reply = await call.run(build_request(conversation_of(agent.log.rows), model, agent.config, choices))
        except asyncio.CancelledError:
            if call.reply.started:
                self._record(model, call.reply, call.reply.content_before_calls())
            raise
        finally:
            self._result.api_seconds += call.seconds
        if reply.stop_reason in DISCARDED:
            agent.emit(ReplyDiscarded())
            return reply, self._record(model, reply, [])
        content = reply.content_before_cut() if reply.stop_reason in CUT_OFF else reply.content()
        return reply, self._record(model, reply, content)

    def _record(self, model: Model, reply: Reply, content: list[Json]) -> list[Json]:
        """Log a reply, even one with nothing to keep: its tokens were paid for."""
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
        row = agent.log.append("assistant", message=message, costUSD=cost)
        content = row["message"]["content"]
        agent.ledger.add(model.id, usage, cost)
        agent.connection = "the last request was answered"
        self._usage = self._usage.plus(usage)
        continues_text = self._result.stop_reason in ("max_tokens", "pause_turn")
        self._result.text = (self._result.text if continues_text else "") + text_of(content)
        self._result.requests += 1
        agent.emit(ReplyFinished(usage.output_tokens, model.id, row["timestamp"]))
        agent.emit(StatusChanged())
        return content

    def _add_prompts(self, prompts: list[Submission]) -> None:
        self._agent.log_notes()
        for prompt in prompts:
            self._agent.log.add_text(
                prompt.text, images=prompt.images, pasteSpans=prompt.pasted or None, **self._agent.recorder.mark()
            )
            self._agent.emit(PromptAdded(prompt.text))
            self._mentions += prompt.mentions

    def _count_setback(self, complaint: str) -> None:
        self._setbacks += 1
        if self._setbacks >= MAX_SETBACKS:
            raise PitonError(complaint)

    def _fail(self, message: str) -> None:
        self._result.text = message
        self._agent.announce(message, "error")
