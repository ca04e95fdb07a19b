"""The path of every tool call: validate, check the rules, prepare, ask, run, log."""

from __future__ import annotations

import asyncio
import logging
import os
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from uuid import uuid4

from pydantic import ValidationError

from ..changes.recorder import Recorder
from ..config.load import Config
from ..data import Access, Json, ToolView
from ..environment import number
from ..events import (
    Answer,
    Emit,
    Outcome,
    PermissionAsked,
    ToolFinished,
    ToolOutput,
    ToolStarted,
)
from ..gate import Gate, Ruling
from ..history.log import SessionLog
from ..planning import Planning
from .base import Proposal, RunningTool, Tool, ToolContext, ToolError, ToolInput, ToolResult, WritingTool
from .proposal import apply, revised, unapplied_version
from .registry import TOOLS, definition
from .shell import Shell

PARALLEL_CALLS = 10
INTERRUPTED_OUTPUT_CHARACTERS = 4000

logger = logging.getLogger(__name__)


class Declined(Exception):
    """The user's answer ends the turn, as a no without a comment does."""


@dataclass
class Call:
    block: Json
    readable: bool = True
    started: bool = False
    output_tail: str = ""
    if_unapplied: str = ""
    outcome: Outcome | None = None
    result: ToolResult | None = None
    checkpoint: Json = field(default_factory=dict)

    @property
    def id(self) -> str:
        return self.block["id"]


class Pipeline:
    def __init__(
        self, config: Config, log: SessionLog, gate: Gate, planning: Planning, recorder: Recorder, emit: Emit
    ) -> None:
        self._config, self._log, self._gate, self._recorder, self._emit = config, log, gate, recorder, emit
        self._policy = gate.policy
        cwd, *extra_folders = config.working_folders
        inline_limit = config.settings.get("bashOutputMaxChars")
        self.shell = Shell(cwd, config.env, extra_folders=extra_folders, inline_limit=inline_limit)
        self.context = ToolContext(cwd, config.env, log.scratch, self.shell, ask=gate.questions.ask, planning=planning)
        self._slots = asyncio.Semaphore(
            max(1, number(config.env, "CLAUDE_CODE_MAX_TOOL_USE_CONCURRENCY", PARALLEL_CALLS))
        )
        self._touched: list[Path] = []
        self.follow_log()

    def take_touched(self) -> list[Path]:
        """The files that were read or written since this was last called."""
        touched, self._touched = self._touched, []
        return touched

    def follow_log(self) -> None:
        """After a resume or a rewind: be where the conversation believes it is, and forget what it has not read."""
        folders = self._config.working_folders
        last = Path(next((row["shellCwd"] for row in reversed(self._log.rows) if "shellCwd" in row), folders[0]))
        self.shell.cwd = last if any(last.resolve().is_relative_to(folder) for folder in folders) else folders[0]
        self.context.seen.clear()

    def definitions(self) -> list[Json]:
        tools = (tool for tool in TOOLS.values() if tool.kind != "converse" or self._gate.questions.attended)
        sandboxed = self._gate.sandbox.enabled
        return [definition(tool, sandboxed=sandboxed) for tool in tools if self._policy.offers(tool.name, tool.kind)]

    async def run(self, blocks: list[Json], unreadable: Collection[str], denials: list[Json]) -> bool:
        """Run a reply's calls in order, neighbouring reads together, and return whether the turn may go on.

        However this ends, every call gets a result in the log.
        """
        calls = [Call(block, readable=block["id"] not in unreadable) for block in blocks]
        unlogged, go_on = list(calls), True
        try:
            for _, batch in groupby(calls, lambda call: _only_reads(call) or call.id):
                async with asyncio.TaskGroup() as group:
                    for call in batch:
                        group.create_task(self._run_one(call))
                while unlogged and unlogged[0].result:
                    self._write(unlogged.pop(0), denials)
        except* Declined:
            go_on = False
        finally:
            for call in unlogged:
                if call.result is None:
                    self._finish(call, "interrupted", _interrupted(call))
                self._write(call, denials)
        return go_on

    async def _run_one(self, call: Call) -> None:
        call.checkpoint = self._recorder.mark()
        try:
            async with self._slots:
                await self._attempt(call)
        except Declined:
            raise
        except ToolError as error:
            self._finish(call, "failed", _failure(f"{error}{call.if_unapplied}"))
        except OSError as error:
            where = f": {error.filename}" if error.filename else ""
            self._finish(call, "failed", _failure(f"{error.strerror or error}{where}{call.if_unapplied}"))
        except Exception as error:
            logger.exception("%s failed", call.block["name"])
            message = f"The tool failed on this input ({type(error).__name__}: {error}). Try another way."
            self._finish(call, "failed", _failure(message))

    async def _attempt(self, call: Call) -> None:
        tool, args = self._validate(call)
        readability = partial(self._policy.readability, tool=tool.name if tool.kind == "read" else "Read")
        context = replace(self.context, readability=readability, report_output=partial(self._report, call))
        access = tool.access(args, context)
        # As validated, so that the rules see the very values that the tool acts on.
        block = call.block | {"input": args.model_dump(exclude_unset=True)}
        ruling = await self._gate.judge(block, access, self._log.rows, self.shell.cwd)
        decision, context = ruling.decision, replace(context, sandbox=self._gate.sandbox if ruling.confined else None)
        if decision.verdict == "deny":
            message = f"Refused: {decision.reason}. Do not try to reach the same result another way."
            return self._finish(call, "refused", _failure(message, ToolView("refused", _sentence(decision.reason))))
        proposal = await asyncio.to_thread(tool.propose, args, context) if isinstance(tool, WritingTool) else None
        if decision.verdict == "ask":
            if not (answer := await self._approval(call, access, ruling, proposal)):
                return None
            if proposal and answer.content is not None:
                call.if_unapplied = unapplied_version(proposal, answer.content)
                proposal = await asyncio.to_thread(revised, proposal, answer.content)
        if tool.kind in ("read", "write") and not os.path.isdir(access.target):
            self._touched.append(Path(access.target))
        is_own_plan = (
            proposal
            and proposal.path == self._policy.plan_file
            and proposal.path.is_relative_to(self._config.paths.plans)
        )
        if tool.kind in ("read", "converse") or is_own_plan:
            return await self._carry_out(call, tool, args, proposal, context)
        step = None
        try:
            async with self._recorder.step(call.id, proposal and proposal.path) as step:
                call.checkpoint = self._recorder.mark(step.time)
                await self._carry_out(call, tool, args, proposal, context)
        finally:
            call.checkpoint["recorded"] = step and step.recorded
            call.checkpoint["shellCwd"] = str(self.shell.cwd) if tool.kind == "run" else None
        return None

    async def _carry_out(
        self, call: Call, tool: Tool, args: ToolInput, proposal: Proposal | None, context: ToolContext
    ) -> None:
        call.started = True
        self._emit(ToolStarted(call.id))
        if proposal:
            return await self._apply(call, proposal, context)
        assert isinstance(tool, RunningTool)
        result = await tool.run(args, context)
        self._finish(call, "failed" if result.is_error else "done", result)
        if result.ends_turn:
            raise Declined
        return None

    def _validate(self, call: Call) -> tuple[Tool, ToolInput]:
        name = call.block["name"]
        if not (tool := TOOLS.get(name)):
            offered = ", ".join(described["name"] for described in self.definitions())
            raise ToolError(f"There is no tool named {name}. The tools are: {offered}.")
        if not call.readable:
            raise ToolError("The input was not a valid JSON object. Send the call again, with its strings escaped.")
        try:
            return tool, tool.input_model.model_validate(call.block["input"])
        except ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            fields = ", ".join(definition(tool)["input_schema"]["properties"])
            raise ToolError(f"Invalid input ({faults}). The fields of {name} are: {fields}.") from None

    async def _approval(self, call: Call, access: Access, ruling: Ruling, proposal: Proposal | None) -> Answer | None:
        """The user's yes. Without one the call is finished here."""
        diff, decision = proposal.diff if proposal else None, ruling.decision
        name, arguments = call.block["name"], call.block["input"]
        question = PermissionAsked(uuid4().hex, name, access, arguments, diff, decision.reason, caution=ruling.caution)
        if access.kind != "run" and (real := os.path.realpath(access.target)) != access.target:
            question.leads_to = real
        if proposal and proposal.revisable:
            question.proposed = (proposal.base or b"", proposal.content)
        answer = await self._gate.ask(question, decision)
        if answer and answer.allow:
            return answer
        if answer is None:
            why = f" because {decision.reason}" if decision.reason else ""
            message = f"This call needs approval{why}, and nobody is there to give it. Go on without it, or say so."
            view = ToolView("needs approval", _sentence(decision.reason), diff)
        elif answer.comment:
            message = f"The user declined this call, so it did not run. They said:\n{answer.comment}"
            view = ToolView("declined", answer.comment, diff)
        else:
            message = "The user declined this call, so it did not run. Wait for what they say next."
            view = ToolView("declined", diff=diff)
        message += unapplied_version(proposal, answer.content if answer else None)
        self._finish(call, "refused", _failure(message, view))
        if answer and not answer.comment:
            raise Declined
        return None

    async def _apply(self, call: Call, proposal: Proposal, context: ToolContext) -> None:
        writing = asyncio.ensure_future(asyncio.to_thread(apply, proposal, context))
        try:
            await asyncio.shield(writing)
        finally:
            # A thread cannot be stopped, so even an interrupted write is waited for and reported as made.
            await asyncio.wait([writing])
            if not writing.exception():
                self._finish(call, "done", writing.result())

    def _report(self, call: Call, text: str) -> None:
        call.output_tail = (call.output_tail + text)[-INTERRUPTED_OUTPUT_CHARACTERS:]
        self._emit(ToolOutput(call.id, text))

    def _finish(self, call: Call, outcome: Outcome, result: ToolResult) -> None:
        call.outcome, call.result = outcome, result
        self._emit(ToolFinished(call.id, outcome, result.view))

    def _write(self, call: Call, denials: list[Json]) -> None:
        assert call.result and call.outcome
        result = call.result
        self._log.add_result(call.id, result.content, call.outcome, result.view, result.output, **call.checkpoint)
        if call.outcome == "refused":
            denials.append({"tool_name": call.block["name"], "tool_use_id": call.id, "tool_input": call.block["input"]})


def _only_reads(call: Call) -> bool:
    tool = TOOLS.get(call.block["name"])
    return tool is not None and tool.kind == "read"


def _failure(message: str, view: ToolView | None = None) -> ToolResult:
    return ToolResult(message, f"Error: {message}", view or ToolView("failed", message), is_error=True)


def _interrupted(call: Call) -> ToolResult:
    if not call.started:
        return _failure("The user stopped the turn, so this call did not run.", ToolView("not run"))
    so_far = f" Its last output:\n{call.output_tail}" if call.output_tail.strip() else ""
    message = f"The user interrupted this call. It may have done part of its work.{so_far}"
    return _failure(message, ToolView("interrupted", call.output_tail))


def _sentence(reason: str) -> str:
    return f"{reason[:1].upper()}{reason[1:]}." if reason else ""
