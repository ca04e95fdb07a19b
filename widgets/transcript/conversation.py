"""The session's events, turned into blocks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import TypeVar

from ...engine import events
from ...engine.data import USER_SHELL
from ..diff.unified import signed_counts
from ..lines import indent, joined, wrap
from ..numbers import short_duration
from ..subjects import subject_of, tool_label
from ..viewport import Block, Drawn
from .answer import Answer, PastAnswer, Piece
from .blocks import Detail, Notice, PromptBlock, Stamp, Summary, Thinking
from .tool_call import TASK_LIST_TOOLS, ToolCall

# A run of these reads as one list, without blank rows.
ONE_ROW_TOOLS = ("Read", "Grep", "Glob", *TASK_LIST_TOOLS)
LONG_TURN_SECONDS = 30

Stream = TypeVar("Stream", Answer, Thinking)


class Conversation:
    def __init__(self, banner: Block, cwd: str, detail: Detail) -> None:
        self.blocks = [banner]
        self.messages = 0
        """How many answers, calls and prompts there have been."""
        self.cwd, self._detail = cwd, detail
        self._calls: dict[str, ToolCall] = {}
        self._reply: list[Block] = []
        self._streaming: Answer | Thinking | None = None

    def take_past(self, past: Sequence[events.Event]) -> None:
        for event, following in zip_longest(past, past[1:]):
            if (
                isinstance(event, events.TextStreamed)
                and isinstance(following, events.ReplyFinished)
                and not isinstance(self._streaming, Answer)
                and len(event.text) <= PastAnswer.LONGEST
            ):
                self._add_message(PastAnswer(event.text))
                self.blocks.append(Stamp(self._detail, following.timestamp, following.model))
            else:
                self.take(event)

    def take(self, event: events.Event) -> bool:
        """Returns whether it shows."""
        match event:
            case events.TextStreamed(text=text):
                if not isinstance(answer := self._streaming, Answer):
                    answer = self._stream(Answer(self._add_to_reply))
                    self.messages += 1
                answer.feed(text)
            case events.ThinkingStreamed(text=text):
                if not isinstance(thinking := self._streaming, Thinking):
                    self._add_to_reply(thinking := self._stream(Thinking(self._detail)))
                for block in thinking.extend(text):
                    self._add_to_reply(block)
            case events.ReplyFinished():
                if isinstance(self._streaming, Answer):
                    self.blocks.append(Stamp(self._detail, event.timestamp, event.model))
                self._end_reply()
            case events.RequestStarted():
                self._end_reply()
            case events.TurnEnded(seconds=seconds):
                self._end_reply()
                wanted = self._detail.durations
                if event.requests and (seconds >= LONG_TURN_SECONDS if wanted is None else wanted):
                    self.blocks.append(Notice(f"Worked for {short_duration(max(seconds, 1))}.", "info"))
            case events.ReplyDiscarded():
                discarded = set(self._reply)
                self.blocks[:] = [block for block in self.blocks if block not in discarded]
                self._end_reply()
            case events.PromptAdded(text=text):
                self._add_message(prompt := PromptBlock(self._detail))
                self.blocks += prompt.extend(text.strip("\n"))
            case events.Notice(text=text, level=level):
                self.blocks.append(Notice(text, level))
            case events.Compacted():
                self._add_message(Summary(self._detail, event.summary, event.tokens_before))
            case events.Advised():
                self._end_stream()
                self._add_to_reply(advice := ToolCall(self._detail, "Advisor", "", False))
                advice.finish(event.outcome, event.view)
            case events.ToolCalled():
                self._add_call(event)
            case events.PermissionAsked(call_id=call_id) if call_id in self._calls:
                self._calls[call_id].await_answer()
            case events.ToolStarted(call_id=call_id) if call_id in self._calls:
                self._calls[call_id].start()
            case events.ToolOutput(call_id=call_id) if call_id in self._calls:
                self._calls[call_id].add_output(event.text)
            case events.ToolFinished(call_id=call_id) if call_id in self._calls:
                self._finish_call(self._calls.pop(call_id), event)
            case _:
                return False
        return True

    def last_turn(self) -> list[Block]:
        """The last prompt, one line for its calls, and what was said after them."""
        start = next((at for at in reversed(range(len(self.blocks))) if prompt_of(self.blocks[at])), 0)
        first, *rest = self.blocks[start:]
        calls = [(at, block) for at, block in enumerate(rest) if isinstance(block, ToolCall)]
        after = calls[-1][0] if calls else -1
        said = [b for at, b in enumerate(rest) if isinstance(b, (Notice, Piece, PastAnswer) if at > after else Notice)]
        prompt = [first, *(first.rest if isinstance(first, PromptBlock) else ())]
        return [*prompt, *([_summary([call for _, call in calls])] if calls else []), *said]

    def _stream(self, stream: Stream) -> Stream:
        self._end_stream()
        self._streaming = stream
        return stream

    def _end_stream(self) -> None:
        if isinstance(self._streaming, Thinking):
            self._streaming.streaming = False
            self._streaming.changed()
        self._streaming = None

    def _end_reply(self) -> None:
        self._end_stream()
        self._reply = []

    def _add_to_reply(self, block: Block) -> None:
        self._reply.append(block)
        self.blocks.append(block)

    def _add_message(self, block: Block) -> None:
        self._end_reply()
        self.blocks.append(block)
        self.messages += 1

    def _add_call(self, event: events.ToolCalled) -> None:
        subject, last = subject_of(event.arguments, self.cwd, event.tool), self.blocks[-1]
        call = ToolCall(self._detail, tool_label(event.tool), subject, "command" in event.arguments)
        self._calls[event.call_id] = call
        call.gap = not (event.tool in ONE_ROW_TOOLS and isinstance(last, ToolCall) and last.tool in ONE_ROW_TOOLS)
        self._add_message(call)

    def _finish_call(self, call: ToolCall, event: events.ToolFinished) -> None:
        call.finish(event.outcome, event.view)
        if call.rest:
            after = next(at for at in range(len(self.blocks), 0, -1) if self.blocks[at - 1] is call)
            self.blocks[after:after] = call.rest


def prompt_of(block: Block) -> str:
    """What the user typed, if the block is that."""
    if isinstance(block, ToolCall) and block.tool == USER_SHELL:
        return f"!{block.subject}"
    return block.text if isinstance(block, PromptBlock) else ""


def _summary(calls: list[ToolCall]) -> Block:
    counts = Counter(call.tool for call in calls)
    diffs = [call.view.diff for call in calls if call.view.diff and call.outcome == "done"]
    failed = sum(call.outcome in ("failed", "refused") for call in calls)
    parts = [(f"{tool} ×{count}" if count > 1 else tool, "inactive") for tool, count in counts.items()]
    line = joined([*parts, (f"{failed} failed or refused" * bool(failed), "warning")])
    line += [("  ", ""), *signed_counts(*(sum(diff.count(sign) for diff in diffs) for sign in ("+", "-")))]
    return Drawn(lambda width: indent(wrap(line, width - 2), [("● ", "inactive")]), gap=True)
