"""A session's events as updates to the editor's transcript, live or replayed."""

from __future__ import annotations

from uuid import uuid4

from acp import schema

from ...engine import events
from ...engine.config.load import Config
from .cards import card_of, outcome_of
from .editor import Editor, fenced, prose, text_block

LIVE_OUTPUT_CHARACTERS = 4000


class Transcript:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self.open_calls: dict[str, str] = {}
        """By id, each with the end of its output so far."""

    async def show(self, event: events.Event, config: Config, *, is_replay: bool = False) -> None:
        update, say = self._editor.update, self._editor.say
        match event:
            case events.PromptAdded(text) if is_replay:  # otherwise the editor has shown it
                await update(schema.UserMessageChunk(content=text_block(text)))
            case events.TextStreamed(text) if text:
                await update(schema.AgentMessageChunk(content=text_block(text)))
            case events.ThinkingStreamed(text) if text:
                await update(schema.AgentThoughtChunk(content=text_block(text)))
            case events.ToolCalled(call_id, tool, arguments):
                self.open_calls[call_id] = ""
                card = card_of(call_id, tool, arguments, config.project.cwd)
                await update(schema.ToolCallStart(**card, status="pending"))
            case events.ToolStarted(call_id):
                await update(schema.ToolCallProgress(tool_call_id=call_id, status="in_progress"))
            case events.ToolOutput(call_id, text) if call_id in self.open_calls:
                tail = self.open_calls[call_id] = (self.open_calls[call_id] + text)[-LIVE_OUTPUT_CHARACTERS:]
                await update(schema.ToolCallProgress(tool_call_id=call_id, content=[prose(fenced(tail))]))
            case events.ToolFinished(call_id, outcome, view):
                self.open_calls.pop(call_id, None)
                status = "completed" if outcome == "done" else "failed"
                shown = outcome_of(view, is_done=outcome == "done")
                await update(schema.ToolCallProgress(tool_call_id=call_id, status=status, **shown))
            case events.Advised(outcome, view):
                call_id = f"advice-{uuid4().hex}"
                await self.show(events.ToolCalled(call_id, "Advisor", {}), config)
                await self.show(events.ToolFinished(call_id, outcome, view), config)
            case events.Notice(text):
                await say(text)
            case events.Retrying():
                await say(event.in_words)
            case events.Compacted():
                await say("The conversation was summarised to make room.")
