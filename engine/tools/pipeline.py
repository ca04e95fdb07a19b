"""The path of every tool call: validate, pre-hooks, judge, prepare, ask, run between snapshots, post-hooks, log."""

from __future__ import annotations

import asyncio
import logging
import os
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path

from pydantic import ValidationError

from ..changes.recorder import Recorder
from ..config.load import Config
from ..data import Json
from ..environment import number
from ..events import Emit, ToolStarted
from ..gate import Gate
from ..history.log import SessionLog
from ..hooks.deferral import defer
from ..hooks.hooks import Halted, Hooks
from ..permissions.decision import Decision
from ..planning import Planning
from .approval import ask_approval, refuse
from .base import Proposal, RunningTool, Tool, ToolContext, ToolError, ToolInput, WritingTool
from .call import Call
from .call_hooks import CallHooks
from .proposal import apply, revised, unapplied_version
from .registry import TOOLS, definition
from .shell import Shell

PARALLEL_CALLS = 10
PUT_TO_THE_USER = ("AskUserQuestion", "ExitPlanMode")

logger = logging.getLogger(__name__)


class Declined(Exception):
    """The user's answer ends the turn, as a no without a comment does. So may a hook's."""


class Pipeline:
    def __init__(
        self,
        config: Config,
        log: SessionLog,
        gate: Gate,
        planning: Planning,
        recorder: Recorder,
        hooks: Hooks,
        emit: Emit,
        tools: Callable[[Iterable[Tool]], Iterable[Tool]],
    ) -> None:
        self._config, self._log, self._gate, self._recorder, self._emit = config, log, gate, recorder, emit
        self._policy, self._with_extensions = gate.policy, tools
        cwd, *extra_folders = config.working_folders
        inline_limit = config.settings.get("bashOutputMaxChars")
        shell_env = {**config.env, **hooks.runner.env_file.variables(gate.sandbox.scratch or log.scratch)}
        shell_env["CLAUDE_CODE_SESSION_ID"] = log.session_id
        self.shell = Shell(cwd, shell_env, extra_folders=extra_folders, inline_limit=inline_limit)
        self.context = ToolContext(cwd, config.env, log.scratch, self.shell, ask=gate.questions.ask, planning=planning)
        self._hooks = CallHooks(config, hooks, gate, recorder, self.context)
        self._slots = asyncio.Semaphore(
            max(1, number(config.env, "CLAUDE_CODE_MAX_TOOL_USE_CONCURRENCY", PARALLEL_CALLS))
        )
        self._touched: list[Path] = []
        self.on_result: Callable[[Call], None] = lambda call: None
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

    def follow_folder(self) -> None:
        """After the working directory has changed."""
        self.shell.cwd = self.shell.root = cwd = self._config.project.cwd
        self.context = replace(self.context, cwd=cwd)
        self._hooks.context = self.context

    def tools(self) -> dict[str, Tool]:
        return {tool.name: tool for tool in self._with_extensions(TOOLS.values())}

    def definitions(self) -> list[Json]:
        tools = (tool for tool in self.tools().values() if tool.kind != "converse" or self._gate.questions.attended)
        sandboxed = self._gate.sandbox.enabled
        return [definition(tool, sandboxed=sandboxed) for tool in tools if self._policy.offers(tool.name, tool.kind)]

    async def run(self, blocks: list[Json], unreadable: Collection[str], denials: list[Json]) -> bool:
        """Run a reply's calls in order, neighbouring reads together, and return whether the turn may go on.

        However this ends, every call but a deferred one gets a result in the log. Raises Halted or Deferred.
        """
        tools = self.tools()
        calls = [Call(block, tools.get(block["name"]), self._emit, block["id"] not in unreadable) for block in blocks]
        calls[0].may_be_deferred = self._hooks.may_defer and len(calls) == 1
        unlogged, go_on = list(calls), True
        try:
            for _, batch in groupby(calls, lambda call: (call.tool and call.tool.is_parallel) or call.id):
                async with asyncio.TaskGroup() as group:
                    for call in batch:
                        group.create_task(self._run_one(call))
                while unlogged and unlogged[0].result:
                    self._write(unlogged.pop(0), denials)
        except* Declined:
            go_on = False
        finally:
            for call in (call for call in unlogged if not call.is_deferred):
                if call.result is None:
                    call.interrupt()
                self._write(call, denials)
        if calls[0].is_deferred:
            raise defer(self._log, blocks[0])
        halt = next(filter(None, (call.halt for call in calls)), None)
        if halt := halt or (go_on and await self._hooks.after_batch(calls)):
            raise Halted(halt)
        return go_on

    async def _run_one(self, call: Call) -> None:
        call.checkpoint = self._recorder.mark()
        try:
            async with self._slots if call.tool and call.tool.kind == "read" else nullcontext():
                await self._attempt(call)
        except ToolError as error:
            call.fail(f"{error}{call.if_unapplied}")
        except OSError as error:
            where = f": {error.filename}" if error.filename else ""
            call.fail(f"{error.strerror or error}{where}{call.if_unapplied}")
        except Exception as error:
            logger.exception("%s failed", call.name)
            call.fail(f"The tool failed on this input ({type(error).__name__}: {error}). Try another way.")
        await self._hooks.after(call)
        if call.ends_turn or call.halt:
            raise Declined

    async def _attempt(self, call: Call) -> None:
        tool, args = self._validate(call)
        reader = tool.name if tool.kind == "read" else "Read"
        context = replace(
            self.context,
            call_id=call.id,
            readability=partial(self._policy.readability, tool=reader),
            hiding_below=partial(self._policy.hiding_below, tool=reader),
            report_output=call.report,
            ask=partial(self._hooks.ask, call),
        )
        access = tool.access(args, context)
        call.is_valid = True
        said = await self._hooks.before(call, access)
        if call.is_deferred:
            return
        if not call.result and tool.name in PUT_TO_THE_USER and not call.is_approved:
            await self._hooks.request(call, access)
        if not call.result:
            await self._judge(call, context, said)

    async def _judge(self, call: Call, context: ToolContext, said: Decision | None) -> None:
        """From here on again whenever a hook has replaced the input. `said` is the PreToolUse hooks' decision."""
        tool, args = self._validate(call)
        access, sent = tool.access(args, context), call.block
        # As validated, so that the rules see the very values that the tool acts on.
        block = sent | {"input": args.model_dump(exclude_unset=True)}
        ruling = await self._gate.judge(block, access, self._log.rows, self.shell.cwd, said)
        decision, context = ruling.decision, replace(context, sandbox=self._gate.sandbox if ruling.confined else None)
        if decision.verdict == "deny":
            refuse(call, decision.reason)
            return await self._hooks.denied(call, decision.reason) if ruling.is_classified else None
        if isinstance(tool, WritingTool):
            call.proposal = await asyncio.to_thread(tool.propose, args, context)
        if decision.verdict == "ask" and not call.is_approved:
            await self._hooks.request(call, access, decision.grant)
            if call.result:
                return None
            if call.block is not sent:
                return await self._judge(call, context, Decision("allow", "a hook allows it"))
        if decision.verdict == "ask" and not call.is_approved:
            if not (answer := await ask_approval(self._gate, call, access, ruling)):
                return None
            if answer.arguments not in (None, sent["input"]):
                call.block = sent | {"input": answer.arguments}
                return await self._judge(call, context, Decision("allow", "the host allows it"))
            if call.proposal and answer.content is not None:
                call.if_unapplied = unapplied_version(call.proposal, answer.content)
                call.proposal = await asyncio.to_thread(revised, call.proposal, answer.content)
        if tool.kind in ("read", "write") and not os.path.isdir(access.target):
            self._touched.append(Path(access.target))
        return await self._record(call, tool, args, context)

    async def _record(self, call: Call, tool: Tool, args: ToolInput, context: ToolContext) -> None:
        path = call.proposal and call.proposal.path
        is_own_plan = path and path == self._policy.plan_file and path.is_relative_to(self._config.paths.plans)
        if not tool.changes_files or is_own_plan:
            return await self._carry_out(call, tool, args, context)
        step = None
        try:
            async with self._recorder.step(call.id, path) as step:
                call.checkpoint = self._recorder.mark(step.time)
                await self._carry_out(call, tool, args, context)
        finally:
            call.checkpoint["recorded"] = step and step.recorded
            call.checkpoint["shellCwd"] = str(self.shell.cwd) if tool.kind == "run" else None
        return None

    async def _carry_out(self, call: Call, tool: Tool, args: ToolInput, context: ToolContext) -> None:
        call.started = time.monotonic()
        self._emit(ToolStarted(call.id))
        if call.proposal:
            return await self._apply(call, call.proposal, context)
        assert isinstance(tool, RunningTool)
        self.shell.extra_folders = self._config.working_folders[1:]
        result = await tool.run(args, context)
        return call.finish("failed" if result.is_error else "done", result)

    def _validate(self, call: Call) -> tuple[Tool, ToolInput]:
        if not (tool := call.tool):
            offered = ", ".join(described["name"] for described in self.definitions())
            raise ToolError(f"There is no tool named {call.name}. The tools are: {offered}.")
        if not call.readable:
            raise ToolError("The input was not a valid JSON object. Send the call again, with its strings escaped.")
        try:
            return tool, tool.input_model.model_validate(call.block["input"])
        except ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            if call.is_valid:
                call.is_valid = False
                raise ToolError(f"A hook or the host replaced the input with an invalid one ({faults}).") from None
            fields = ", ".join(definition(tool)["input_schema"]["properties"])
            raise ToolError(f"Invalid input ({faults}). The fields of {call.name} are: {fields}.") from None

    async def _apply(self, call: Call, proposal: Proposal, context: ToolContext) -> None:
        writing = asyncio.ensure_future(asyncio.to_thread(apply, proposal, context))
        try:
            await asyncio.shield(writing)
        finally:
            # A thread cannot be stopped, so even an interrupted write is waited for and reported as made.
            await asyncio.wait([writing])
            if not writing.exception():
                call.finish("done", writing.result())

    def _write(self, call: Call, denials: list[Json]) -> None:
        assert call.result and call.outcome
        result = call.result
        self._log.add_result(call.id, result.content, call.outcome, result.view, result.output, **call.checkpoint)
        self.on_result(call)
        if call.outcome == "refused":
            denials.append({"tool_name": call.name, "tool_use_id": call.id, "tool_input": call.block["input"]})
