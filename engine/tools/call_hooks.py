"""The hooks around a tool call: what they are given, and what their answers do to it."""

from __future__ import annotations

import asyncio
import json
import os
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..changes.recorder import Recorder
from ..config.load import Config
from ..data import Access, Json, PitonError, ToolView
from ..events import Answer, Notice, PlanProposed, Question, StatusChanged, UserAsked
from ..gate import Denial, Gate
from ..history.fold import text_of
from ..history.hunks import bytes_diff, unified_text
from ..hooks.hooks import Hooks, Verdict
from ..hooks.matching import PATH_FIELDS
from ..hooks.permission_updates import apply_updates, suggestions
from ..permissions.decision import Decision, Grant
from .answers import answer_in
from .base import Proposal, Seen, ToolContext, ToolError, ToolResult
from .call import Call
from .disk import digest, load, resolved
from .text import shown

LONGEST_DIFF, LONGEST_HINT = 4000, 2000


class CallHooks:
    def __init__(self, config: Config, hooks: Hooks, gate: Gate, recorder: Recorder, context: ToolContext) -> None:
        self._config, self._hooks, self._gate = config, hooks, gate
        self._recorder, self.context = recorder, context

    @property
    def may_defer(self) -> bool:
        return self._hooks.host.may_defer

    async def before(self, call: Call, access: Access) -> Decision | None:
        """What the hooks decide, if anything. They may refuse the call, defer it, or replace its input."""
        verdict = await self._fire("PreToolUse", call)
        if self._refuses("PreToolUse", call, verdict, access):
            return None
        if verdict.specific.get("permissionDecision") == "defer" and call.may_be_deferred:
            call.is_deferred = True
            return None
        if (updated := verdict.specific.get("updatedInput")) is not None:
            call.block = call.block | {"input": updated}
        why = verdict.specific.get("permissionDecisionReason", "").strip().rstrip(".")
        match verdict.specific.get("permissionDecision"):
            case "allow":
                call.decided_by = "hook"
                call.is_approved = bool(call.tool and call.tool.kind == "converse" and updated is not None)
                return Decision("allow", "a hook allows it")
            case "ask":
                return Decision("ask", self._hooks.host.fit(f"a hook wants you to decide{f' ({why})' * bool(why)}"))
            case "defer":
                return Decision("ask", "a hook would defer it, which works only under -p and for a reply's only call")
            case _:
                return None

    async def request(self, call: Call, access: Access, grant: Grant | None = None) -> None:
        """Before the user is asked. The hooks may refuse the call, or approve it, also with another input."""
        verdict = await self._fire("PermissionRequest", call, permission_suggestions=suggestions(grant))
        decision = verdict.specific.get("decision", {})
        if self._refuses("PermissionRequest", call, verdict, access) or decision.get("behavior") != "allow":
            return
        call.is_approved, call.decided_by = True, "hook"
        if isinstance(updated := decision.get("updatedInput"), dict):
            call.block = call.block | {"input": updated}
        elif call.name == "AskUserQuestion":  # answers that the model made up are not the hook's
            call.is_approved = False
        if isinstance(updates := decision.get("updatedPermissions"), list):
            await self._update_permissions(call, updates)

    async def ask(self, call: Call, question: Question) -> Answer | None:
        """A tool's own question, which a hook may have answered already."""
        if call.is_approved and isinstance(question, PlanProposed):
            return Answer(True, mode=call.mode_after if call.mode_after in question.modes else "")
        if call.is_approved and isinstance(question, UserAsked) and (answer := answer_in(call.block["input"])):
            return answer
        question.call_id = call.id
        return await self.context.ask(question)

    async def denied(self, call: Call, reason: str) -> None:
        verdict = await self._fire("PermissionDenied", call, reason=reason)
        if verdict.specific.get("retry") is True:
            self._hooks.pass_on("PermissionDenied", [f"You may try the refused {call.name} call again."])

    async def after(self, call: Call) -> None:
        if not (call.is_valid and call.tool and (result := call.result)) or call.outcome not in ("done", "failed"):
            return
        event = "PostToolUse" if call.outcome == "done" else "PostToolUseFailure"
        if not self._hooks.has(event):
            return
        error = result.content if isinstance(result.content, str) else text_of(result.content)
        fields = {"tool_response": result.output} if call.outcome == "done" else {"error": error, "is_interrupt": False}
        fields |= {"duration_ms": round((time.monotonic() - call.started) * 1000)} if call.started else {}
        recorder = None if call.tool.is_parallel else self._recorder
        verdict = await self._fire(event, call, recorder, **fields)
        self._hooks.pass_on(event, [verdict.blocked])
        if verdict.blocked:
            call.emit(Notice(f"A {event} hook objects: {verdict.blocked}", "warning"))
        if call.outcome == "done":
            call.checkpoint["classifierContext"] = verdict.specific.get("classifierContext", "")[:LONGEST_HINT] or None
            call.result = _with_updated_output(call, result, verdict.specific)
            if call.proposal and (news := await asyncio.to_thread(self._rewritten, call.proposal)):
                self._hooks.pass_on(event, [self._hooks.host.fit(news)])

    async def after_batch(self, calls: list[Call]) -> str | None:
        """Why the turn must end, if so."""
        if not self._hooks.has("PostToolBatch"):
            return None
        described = [self._described(call) | {"tool_response": call.result and call.result.content} for call in calls]
        verdict = await self._hooks.fire_as_step(self._recorder, "PostToolBatch", tool_calls=described)
        self._hooks.pass_on("PostToolBatch", verdict.context)
        return verdict.stop or verdict.blocked

    async def _update_permissions(self, call: Call, updates: list[Any]) -> None:
        modes = [update for update in updates if isinstance(update, dict) and update.get("type") == "setMode"]
        if call.name == "ExitPlanMode" and modes:  # the tool changes the mode itself
            call.mode_after, updates = str(modes[-1].get("mode")), [it for it in updates if it not in modes]
        for problem in await apply_updates(updates, self._config, self._gate.policy):
            call.emit(Notice(f"A PermissionRequest hook's updatedPermissions failed. {problem}", "warning"))
        call.emit(StatusChanged())

    async def _fire(self, event: str, call: Call, recorder: Recorder | None = None, **fields: Any) -> Verdict:
        if not self._hooks.has(event):
            return Verdict()
        fields |= self._described(call) | {"cwd": str(self.context.shell.cwd)}
        verdict = await self._hooks.fire_as_step(recorder, event, **fields)
        self._hooks.pass_on(event, verdict.context)
        call.halt = call.halt or verdict.stop
        return verdict

    def _refuses(self, event: str, call: Call, verdict: Verdict, access: Access) -> bool:
        if why := verdict.blocked or verdict.stop:
            self._gate.denials.appendleft(Denial(call.name, access, f"a {event} hook says: {why.rstrip('.')}"))
            call.decided_by = "hook"
            call.fail(
                f"The user's {event} hook refused this call:\n{why}", ToolView("refused by a hook", why), "refused"
            )
        return bool(why)

    def _described(self, call: Call) -> Json:
        arguments, planning = dict(call.block["input"]), self.context.planning
        if call.is_valid and call.tool and call.tool.kind in ("read", "write"):
            for name in PATH_FIELDS:
                if (given := arguments.get(name)) and isinstance(given, str):
                    arguments[name] = _without_steps_back(self.context.path(given))
        if call.name == "ExitPlanMode" and planning:
            with suppress(PitonError):  # the tool will name the cause
                arguments = {"plan": planning.read()} | arguments | {"planFilePath": str(planning.file)}
        return {"tool_name": call.name, "tool_input": arguments, "tool_use_id": call.id}

    def _rewritten(self, proposal: Proposal) -> str:
        """What the model must know of a file that a hook, such as a formatter, changed after it was written."""
        try:
            content = load(proposal.path)
        except ToolError:
            content = None
        if content == proposal.content:
            return ""
        lead = f"It changed {shown(proposal.path)} after your write."
        diff = unified_text(bytes_diff(str(proposal.path), proposal.content, content or b"").hunks)
        if content is None or not 0 < len(diff) <= LONGEST_DIFF:
            return f"{lead} Read the file again before you change it."
        self.context.seen[resolved(proposal.path)] = Seen(digest(content), proposal.known_whole)
        return f"{lead} Base further edits on the file as it is now:\n{diff}"


def _without_steps_back(path: Path) -> str:
    """A guard that looks at how the path begins must see where it leads."""
    return os.path.realpath(path) if ".." in path.parts else str(path)


def _with_updated_output(call: Call, result: ToolResult, specific: Json) -> ToolResult:
    is_foreign = call.name.startswith("mcp__")
    updated = specific.get("updatedToolOutput", specific.get("updatedMCPToolOutput") if is_foreign else None)
    if updated is None:
        return result
    fits = isinstance(updated, dict) and isinstance(result.output, dict) and updated.keys() & result.output.keys()
    if not (is_foreign or fits):
        call.emit(Notice(f"A hook's updatedToolOutput is not shaped like the output of {call.name}.", "warning"))
        return result
    return replace(
        result, content=_as_text(updated), output=updated if isinstance(updated, dict | str) else {"content": updated}
    )


def _as_text(output: Any) -> str:
    match output:
        case str():
            return output
        case {"stdout": str(stdout)}:
            return "\n".join(filter(None, [stdout, str(output.get("stderr") or "")]))
        case {"type": "text", "text": inner} | {"file": {"content": inner}}:
            return _as_text(inner)
        case ([{"type": "text"}, *_] as blocks) | {"content": list(blocks)}:
            return "\n".join(map(_as_text, blocks))
        case _:
            return json.dumps(output, ensure_ascii=False)
