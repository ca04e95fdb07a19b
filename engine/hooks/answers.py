"""What a hook's exit status and output mean."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import Any

from ..data import Json, PitonError, without_surrogates
from .declared import Hook
from .occasions import OCCASIONS
from .runs import Printed

TOP_FIELDS = {
    **dict.fromkeys(("stopReason", "systemMessage", "terminalSequence", "decision", "reason"), str),
    "continue": bool,
    "hookSpecificOutput": dict,
}
SPECIFIC_FIELDS = {
    **dict.fromkeys(("additionalContext", "permissionDecision", "permissionDecisionReason"), str),
    **dict.fromkeys(("sessionTitle", "worktreePath", "action", "displayContent"), str),
    **dict.fromkeys(("initialUserMessage", "classifierContext"), str),
    **dict.fromkeys(("updatedInput", "decision", "content"), dict),
    "watchPaths": list,
}
DECISIONS = (None, "block", "approve")
PERMISSIONS = (None, "allow", "ask", "defer", "deny")
"""The weakest first."""
SEQUENCES = re.compile(r"(?:\a|\x1b\](?:0|1|2|9|99|777);[^\x00-\x1f\x7f-\x9f]*(?:\a|\x1b\\))+")
# Python exits with 2 when its script is gone, which would otherwise keep the agent from ever stopping.
MISSING_SCRIPT = re.compile(r"can't open|cannot open|No such file or directory")


@dataclass
class Verdict:
    """What all the hooks of one event said, together."""

    blocked: str | None = None
    """Why, if any of them blocks."""
    context: list[str] = field(default_factory=list)
    specific: Json = field(default_factory=dict)
    """Their `hookSpecificOutput`. A WorktreeCreate command's path is here as `worktreePath`."""
    stop: str | None = None
    """Why, if any of them ends the turn."""
    warnings: list[str] = field(default_factory=list)
    sequence: str = ""

    def add(self, later: Verdict) -> None:
        self.blocked = "\n".join(filter(None, [self.blocked, later.blocked])) or None
        self.stop = self.stop or later.stop
        self.context += later.context
        specific = dict(later.specific)
        if _strength(specific) < _strength(self.specific):
            specific = {name: value for name, value in specific.items() if not name.startswith("permissionDecision")}
        if "watchPaths" in specific:
            specific["watchPaths"] = [*self.specific.get("watchPaths", ()), *specific["watchPaths"]]
        self.specific |= specific


def read_answer(hook: Hook, printed: Printed) -> Verdict:
    """Raises PitonError, with a clause that follows the hook's name, for one that failed."""
    text, errors, event = printed.stdout.strip(), printed.stderr.strip(), hook.event
    if event.startswith("Worktree") and hook.type == "command":
        if printed.status:
            raise _ended_badly(printed)
        return Verdict(specific={"worktreePath": text.splitlines()[-1].strip()} if text else {})
    if printed.status == 2:
        return _objection(hook, printed)
    if (answer := _parsed(text, event)) is None:
        if printed.status:
            raise _ended_badly(printed)
        return Verdict(context=[text] * bool(text and OCCASIONS[event].takes_text))
    verdict = _from_json(hook, answer, errors)
    if printed.status and event.startswith("Elicitation"):
        verdict.specific = {}
    if printed.is_held_open and "allow" in (verdict.specific.get("permissionDecision"), _behaviour(verdict.specific)):
        verdict.blocked = f"The {hook} left a child holding its output, so its approval cannot be trusted."
    return verdict


def read_failure(hook: Hook, why: str, *, timed_out: bool) -> Verdict:
    event, text = hook.event, f"The {hook} {why.rstrip('.')}."
    must_succeed = event.startswith("Worktree") or (timed_out and event == "PreModelSwitch")
    can_block = OCCASIONS[event].exit_2 == "blocks" or event == "PermissionRequest"
    if must_succeed or (can_block and hook.fields.get("onFailure") == "block"):
        return Verdict(blocked=text)
    return Verdict(warnings=[text])


def _objection(hook: Hook, printed: Printed) -> Verdict:
    text, errors, effect = printed.stdout.strip(), printed.stderr.strip(), OCCASIONS[hook.event].exit_2
    is_lenient = hook.event in ("Stop", "SubagentStop", "TaskCompleted") or (
        hook.event == "UserPromptSubmit" and hook.origin.plugin
    )
    if is_lenient and not text and "\n" not in errors and MISSING_SCRIPT.search(errors):
        raise _ended_badly(printed)
    try:
        verdict = _from_json(hook, _parsed(text, hook.event) or {}, errors)
    except PitonError:
        verdict = Verdict()
    if effect == "blocks":
        verdict.blocked = verdict.blocked or errors or f"The {hook} gave no reason."
    elif effect == "warns":
        verdict.warnings.append(f"The {hook} objects: {errors or 'it gave no reason.'}")
    if hook.event.startswith("Elicitation"):
        verdict.specific = {}
    return verdict


def _parsed(text: str, event: str) -> Json | None:
    """None for plain text."""
    if not (text.startswith("{") and text.endswith("}")):
        return None
    try:
        answer = json.loads(without_surrogates(json.dumps(json.loads(text), ensure_ascii=False)))
    except (ValueError, RecursionError) as error:
        is_lines = "\n" in text and all(line.startswith("{") for line in text.splitlines() if line)
        if is_lines and not any(f'"{name}"' in text for name in TOP_FIELDS):
            return None
        raise PitonError(f"printed JSON that cannot be read ({error})") from None
    answer = _checked(answer, TOP_FIELDS)
    specific = answer["hookSpecificOutput"] = _checked(answer.get("hookSpecificOutput", {}), SPECIFIC_FIELDS)
    if (named := specific.pop("hookEventName", event)) not in (event, event.removeprefix("Subagent")):
        raise PitonError(f"answered for another event, {named}")
    if specific.get("permissionDecision") not in PERMISSIONS or answer.get("decision") not in DECISIONS:
        raise PitonError(f"gave the unknown decision {specific.get('permissionDecision') or answer.get('decision')}")
    return answer


def _checked(answer: Json, kinds: dict[str, Any]) -> Json:
    answer = {name: value for name, value in answer.items() if value is not None}
    if wrong := [name for name, kind in kinds.items() if name in answer and not isinstance(answer[name], kind)]:
        raise PitonError(f"gave the wrong kind of value for {wrong[0]}")
    return answer


def _from_json(hook: Hook, answer: Json, errors: str) -> Verdict:
    event, occasion, specific = hook.event, OCCASIONS[hook.event], answer.get("hookSpecificOutput", {})
    verdict = Verdict(specific=specific, context=list(filter(None, [specific.pop("additionalContext", "").strip()])))
    fallback = errors or f"The {hook} gave no reason."
    if answer.get("decision") == "block" and occasion.exit_2 == "blocks":
        verdict.blocked = answer.get("reason") or fallback
    if event == "PreToolUse" and answer.get("decision") == "approve":
        specific.setdefault("permissionDecision", "allow")
    if event in ("PreToolUse", "PreModelSwitch") and specific.get("permissionDecision") == "deny":
        verdict.blocked = specific.get("permissionDecisionReason") or fallback
    if event == "PermissionRequest" and _behaviour(specific) == "deny":
        verdict.blocked = str(specific["decision"].get("message") or fallback)
        verdict.stop = verdict.blocked if specific["decision"].get("interrupt") else None
    if answer.get("continue") is False and "continue" in occasion.heeds:
        verdict.stop = answer.get("stopReason") or f"The {hook} ended the turn."
    if (message := answer.get("systemMessage")) and "systemMessage" in occasion.heeds:
        (verdict.context if hook.is_async or event == "DirectoryAdded" else verdict.warnings).append(message)
    if SEQUENCES.fullmatch(sequence := answer.get("terminalSequence", "")):
        verdict.sequence = sequence
    return verdict


def _behaviour(specific: Json) -> object:
    return specific.get("decision", {}).get("behavior")


def _strength(specific: Json) -> int:
    return PERMISSIONS.index(specific.get("permissionDecision"))


def _ended_badly(printed: Printed) -> PitonError:
    ending = f"was killed by signal {-printed.status}" if printed.status < 0 else f"ended with status {printed.status}"
    first_line = printed.stderr.strip().partition("\n")[0][:300]
    return PitonError(f"{ending}: {first_line}" if first_line else ending)
