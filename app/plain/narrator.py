"""The session's events, put into words. Each thing is said once, and long output is summed up."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Sequence

from ...engine import events
from ...engine.data import USER_SHELL, counted
from ...engine.session import Session
from ...widgets.subjects import subject_of, tool_label
from ..commands.changes import diff_in_words
from .dialogue import Dialogue
from .diffs import diff_speech
from .sentences import Sentences

SPEAKERS = {"info": "Piton", "warning": "Warning", "error": "Error"}
# Only the end of these is told, as it follows their start at once.
QUICK_TOOLS = ("Read", "Grep", "Glob", "Edit", "Write", "NotebookEdit", "TodoWrite", "ToolSearch", "EnterPlanMode")
# The user has heard these, and answered.
ASKING_TOOLS = ("AskUserQuestion", "ExitPlanMode")
RULE = re.compile(r"\s*(?:[-=_*~\u2500-\u257f]{4,}\s*)?")
SHORT_OUTPUT_LINES, LONGEST_SUBJECT, RECENT_PROMPTS = 4, 160, 20


class Narrator:
    def __init__(self, dialogue: Dialogue, session: Session) -> None:
        self._dialogue, self._session = dialogue, session
        self._typed = deque[str](maxlen=RECENT_PROMPTS)
        self._answer = Sentences(dialogue.say, "Agent")
        self._calls: dict[str, events.ToolCalled] = {}
        self._asked: set[str] = set()
        self._named = ""
        """The call that was spoken of last."""
        self._has_spoken = False

    def user_sent(self, text: str) -> None:
        self._typed.append(text)
        self._named = ""

    def tell(self, event: events.Event) -> None:
        say = self._dialogue.say
        match event:
            case events.Notice(text=text, level=level):
                say(SPEAKERS[level], text)
            case _ if event.agent != "main":
                self._named = ""
            case events.TextStreamed(text=text):
                self._has_spoken, self._named = True, ""
                self._answer.feed(text)
            case events.ReplyFinished() | events.RequestStarted() | events.TurnEnded():
                self._has_spoken = False
                self._answer.finish()
            case events.ReplyDiscarded() if self._has_spoken:
                self._has_spoken = False
                self._answer.drop()
                say("Piton", "That reply was broken off, and is not kept.")
            case events.PromptAdded(text=text) if not any(text.strip() in typed for typed in self._typed):
                self._dialogue.read_out([("Prompt", text)], SHORT_OUTPUT_LINES)
            case events.Retrying():
                say("Warning", f"{event.cause.rstrip('.')}. Trying again, {event.attempt} of {event.max_retries}.")
            case events.Consulting():
                self._answer.finish()
                say("Tool", "Advisor")
            case events.Advised(outcome, view):
                self._answer.finish()
                reads = view.body and f", {self._dialogue.store([('Advisor', view.body)])} reads it"
                say("Tool", f"Advisor, {outcome}, {view.summary}{reads}")
            case events.CheckingGoal():
                say("Piton", "Checking the goal.")
            case events.Compacting():
                say("Piton", "Summarising the conversation.")
            case events.Compacted(summary=summary):
                say("Piton", f"It is summarised. {self._dialogue.store([('Summary', summary)])} reads that.")
            case events.ToolCalled():
                self._calls[event.call_id] = event
            case events.PermissionAsked(tool=tool, arguments=arguments):
                for call in self._calls.values():
                    if (call.tool, call.arguments) == (tool, arguments):
                        self._asked.add(call.call_id)
                        self._named = call.call_id
            case events.ToolStarted(call_id=call_id) if call_id in self._calls.keys() - self._asked:
                if (call := self._calls[call_id]).tool not in (*QUICK_TOOLS, *ASKING_TOOLS, USER_SHELL):
                    self._named = call_id
                    say("Tool", self._name(call))
            case events.ToolFinished(call_id=call_id) if call_id in self._calls:
                self._tell_result(self._calls.pop(call_id), event)
            case _:
                pass

    def sum_up(self, past: Sequence[events.Event]) -> None:
        """A conversation that is taken up again is not read out."""
        said = [
            ("You" if isinstance(event, events.PromptAdded) else "Agent", event.text)
            for event in past
            if isinstance(event, events.PromptAdded | events.TextStreamed)
        ]
        if prompts := [at for at, (speaker, _) in enumerate(said) if speaker == "You"]:
            whole, last = self._dialogue.store(said), self._dialogue.store(said[prompts[-1] :])
            self._dialogue.tell(
                f"The conversation has {counted(len(prompts), 'prompt')}. The last: {brief(said[prompts[-1]][1])}\n"
                f"{last} reads on from there, and {whole} from the start."
            )

    def _name(self, call: events.ToolCalled) -> str:
        subject = subject_of(call.arguments, str(self._session.config.project.cwd), call.tool)
        return f"{tool_label(call.tool)} {brief(subject).replace(' · ', ', ')}".rstrip()

    def _tell_result(self, call: events.ToolCalled, result: events.ToolFinished) -> None:
        dialogue, view, is_done = self._dialogue, result.view, result.outcome == "done"
        was_asked, is_named = call.call_id in self._asked, self._named == call.call_id or call.tool == USER_SHELL
        self._asked.discard(call.call_id)
        self._named = ""
        if (call.tool in ASKING_TOOLS and is_done) or view.summary in ("declined", "not approved"):
            return
        # A carriage return redraws its line, as a progress bar does.
        lines = [line.rstrip().rpartition("\r")[2] for line in view.body.split("\n") if not RULE.fullmatch(line)]
        output = [("Output", line) for line in lines]
        is_wanted = "command" in call.arguments or not is_done
        is_short = len(lines) <= SHORT_OUTPUT_LINES and len(view.body) <= SHORT_OUTPUT_LINES * LONGEST_SUBJECT
        reads_output = call.tool == USER_SHELL or (is_wanted and is_short)
        facts = [result.outcome, view.summary * (view.summary != result.outcome and not view.diff)]
        if view.diff and is_done and not was_asked:
            facts += [diff_in_words(view.diff), f"{dialogue.store(diff_speech(view.diff))} reads the change"]
        elif lines and not reads_output:
            facts += [f"{counted(len(lines), 'line')} of output" * is_wanted, f"{dialogue.store(output)} reads it"]
        if not (call.tool == USER_SHELL and is_done and lines):
            dialogue.say("Tool", ", ".join(filter(None, ["" if is_named else self._name(call), *facts])))
        if reads_output:
            dialogue.read_out(output)
        elif is_wanted:
            dialogue.say("Output ends", brief(lines[-1] if lines else ""))


def brief(text: str) -> str:
    return " ".join(text[:LONGEST_SUBJECT].split()) + "…" * (len(text) > LONGEST_SUBJECT)
