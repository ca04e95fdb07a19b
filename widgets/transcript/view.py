"""The conversation, drawn from the session's events."""

from __future__ import annotations

from typing import TypeVar

from textual import events as textual_events
from textual.message import Message

from ...engine import events
from ...keybindings.keymap import Keymap
from ...themes.theme import Theme
from ..lines import Line
from ..panel import Panel
from ..subjects import subject_of
from ..viewport import Block, Viewport
from .answer import Answer
from .blocks import Foldable, Thinking, ToolCall, notice_block, prompt_block

FRAME_SECONDS = 1 / 20
STREAMED = (events.TextStreamed, events.ThinkingStreamed, events.ToolOutput)
# A run of these reads as one list, without blank rows.
ONE_ROW_TOOLS = ("Read", "Grep", "Glob")

Stream = TypeVar("Stream", Answer, Thinking)


class Transcript(Panel):
    FILLS = True

    class Followed(Message):
        """The view began or ceased to follow the output."""

    def __init__(self, theme: Theme, keymap: Keymap) -> None:
        super().__init__(theme, keymap)
        self.viewport = Viewport(follows=True)
        self._cwd = ""
        self._unfolded = False
        self._was_following = True
        self._shown: list[Block] = []
        self._calls: dict[str, ToolCall] = {}
        self._reply: list[Block] = []
        self._streaming: Answer | Thinking | None = None

    def begin(self, banner: Block, cwd: str) -> None:
        self.viewport = Viewport([banner], follows=True)
        self._cwd, self._calls, self._reply, self._streaming = cwd, {}, [], None
        self.redraw()

    def show(self, event: events.Event) -> None:
        blocks = self.viewport.blocks
        match event:
            case events.TextStreamed(text=text):
                if not isinstance(answer := self._streaming, Answer):
                    answer = self._stream(Answer(self._add_to_reply))
                answer.feed(text)
            case events.ThinkingStreamed(text=text):
                if not isinstance(thinking := self._streaming, Thinking):
                    thinking = self._stream(Thinking(self._unfolded, self._unfold_hint))
                    self._add_to_reply(thinking)
                thinking.text += text
                thinking.changed()
            case events.RequestStarted() | events.ReplyFinished() | events.TurnEnded():
                self._end_reply()
            case events.ReplyDiscarded():
                discarded = set(self._reply)
                blocks[:] = [block for block in blocks if block not in discarded]
                self._end_reply()
            case events.PromptAdded(text=text):
                self._end_reply()
                blocks.append(prompt_block(text))
            case events.Notice(text=text, level=level):
                blocks.append(notice_block(text, level))
            case events.ToolCalled():
                self._end_reply()
                self._add_call(event)
            case events.ToolStarted(call_id=call_id) if call_id in self._calls:
                self._calls[call_id].start()
            case events.ToolOutput(call_id=call_id) if call_id in self._calls:
                self._calls[call_id].add_output(event.text)
            case events.ToolFinished(call_id=call_id) if call_id in self._calls:
                self._calls.pop(call_id).finish(event.outcome, event.view)
            case _:
                return
        self.redraw(FRAME_SECONDS if isinstance(event, STREAMED) else 0)

    def toggle_folds(self) -> None:
        self._unfolded = not self._unfolded
        for block in self.viewport.blocks:
            if isinstance(block, Foldable):
                block.unfold(self._unfolded)
        self.redraw()

    def on_click(self, click: textual_events.Click) -> None:
        if click.y < len(self._shown) and isinstance(block := self._shown[click.y], Foldable):
            self.viewport.hold()
            block.unfold()
            self.redraw()

    def lines(self, width: int) -> list[Line]:
        rows = self.viewport.show(width, self.size.height or self.app.size.height)
        self._shown = [block for block, _ in rows]
        if self.viewport.following != self._was_following:
            self._was_following = self.viewport.following
            self.post_message(self.Followed())
        return [row for _, row in rows]

    @property
    def _unfold_hint(self) -> str:
        return self.keymap.hint("app:toggleTranscript", "unfolds")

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
        self.viewport.blocks.append(block)

    def _add_call(self, event: events.ToolCalled) -> None:
        subject, is_command = subject_of(event.arguments, self._cwd), "command" in event.arguments
        call = self._calls[event.call_id] = ToolCall(event.tool, subject, is_command, self._unfolded, self._unfold_hint)
        blocks = self.viewport.blocks
        call.gap = not (
            event.tool in ONE_ROW_TOOLS and isinstance(blocks[-1], ToolCall) and blocks[-1].tool in ONE_ROW_TOOLS
        )
        blocks.append(call)
