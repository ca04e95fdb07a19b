"""The format `stream-json`: all that happens in a session, as messages."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from ....engine import events
from ....engine.agent_hooks import failure_kind
from ....engine.data import Json, Submission
from ....engine.environment import is_on
from ....engine.history.jsonl import encode
from ....engine.hooks.runs import Run
from ....engine.session import Session
from ....engine.tasks import Task
from ..outputs import Output
from ..result import has_answer, result_object
from .describing import turn_opening
from .rows import Cursor, messages_of, own_reply, system
from .tasks import TaskMessages

ALWAYS_SHOWN_HOOKS = ("SessionStart", "Setup")
PROGRESS_SECONDS = 5
# A longer line is fatal to the Python SDK, unless its user has raised that limit.
LONGEST_LINE_BYTES = 2**20 - 1000


class Extras(NamedTuple):
    """The messages that are sent only on request."""

    replays: bool = False
    hooks: bool = False
    subagent_text: bool = False
    suggestions: bool = False
    mirror: bool = False


class StreamOutput(Output):
    describes_session = True

    def __init__(self, session: Session, write: Callable[[Json], None], extras: Extras) -> None:
        super().__init__(session)
        self._write, self.extras = write, extras
        self._cursor = Cursor(session.log, len(session.log.all_rows))
        self._mode, self._state, self._is_compacting = session.policy.mode, "idle", False
        self.tasks = TaskMessages(session.agent.tasks, self.send, extras.subagent_text)
        self._taken: list[Submission] = []
        self._tool_names: dict[str, str] = {}
        self._running_calls: dict[str, tuple[float, float]] = {}
        """When each began, and when its progress was last told."""
        self._questions: set[str] = set()
        self._suggesting: asyncio.Task[None] | None = None
        session.agent.hooks.runner.listeners.append(self._hook_ran)
        session.agent.tasks.observers.append(self._mirror_subagent)

    def send(self, message: Json) -> None:
        if message.get("subtype") == "permission_denied":
            message["tool_name"] = self._tool_names.get(message["tool_use_id"], "")
        elif message["type"] == "assistant":
            calls = (block for block in message["message"]["content"] if block["type"] == "tool_use")
            self._tool_names |= {call["id"]: call["name"] for call in calls}
        elif "tool_use_result" in message and len(encode(message).encode()) > LONGEST_LINE_BYTES:
            del message["tool_use_result"]
        self._write(message | {"session_id": self._session.log.session_id, "uuid": message.get("uuid") or str(uuid4())})

    def take(self, submission: Submission) -> None:
        self._taken.append(submission)
        self._enter("running")
        if self._suggesting:
            self._suggesting.cancel()
        if self._session.busy:
            self._replay(submission)

    def observe(self, event: events.Event) -> None:
        session = self._session
        if self._is_compacting and isinstance(event, events.Compacted | events.RequestStarted | events.TurnEnded):
            self._is_compacting = False
            self.send(system("status", status=None))
        for row in self._cursor.take():
            self._mirror(self._cursor.log.path, row)
            for message in messages_of(row):
                self.send(message)
        if self._cursor.log is not session.log:
            self._write_reset()
        self.tasks.update()
        match event:
            case events.TurnStarted():
                self._enter("running")
                self.send(system("init", **turn_opening(session)))
                for submission in self._taken:
                    self._replay(submission)
            case events.RequestStarted() if session.config.flags.relays_stream:
                self.send(system("status", status="requesting"))
            case events.StreamRelayed(raw):
                self.send({"type": "stream_event", "event": raw, "parent_tool_use_id": None})
            case events.Retrying(attempt, max_retries, delay, _, status):
                counts = {"attempt": attempt, "max_retries": max_retries, "retry_delay_ms": round(delay * 1000)}
                self.send(system("api_retry", **counts, error_status=status, error=failure_kind(status)))
            case events.Compacting() if not self._is_compacting:
                self._is_compacting = True
                self.send(system("status", status="compacting"))
            case events.ToolStarted() | events.ToolOutput() | events.ToolFinished():
                self._note_progress(event)
            case events.StatusChanged() if self._mode != session.policy.mode:
                self._mode = session.policy.mode
                self.send(system("status", status=None, permissionMode=self._mode))
            case events.Question(question_id):
                self._questions.add(question_id)
                self._enter("requires_action")
            case events.QuestionClosed(question_id):
                self._questions.discard(question_id)
                self._enter("requires_action" if self._questions else "running")
            case events.Notice(text, level) if level != "error":  # an error becomes the result
                self.send(system("informational", content=text, level=level))
            case events.TurnEnded() if not self.is_muted:
                self._conclude(event)

    def rest(self) -> None:
        """A subagent goes on even after a turn that failed."""
        if not any(task.kind == "agent" for task in self._session.agent.tasks.running):
            self._enter("idle")

    async def finish(self) -> None:
        if self._suggesting and not self.is_muted:
            await asyncio.wait([self._suggesting])

    def _conclude(self, ended: events.TurnEnded) -> None:
        if ended.reason in ("api_error", "prompt_too_long"):
            self.send(own_reply(ended.text, error=failure_kind(ended.api_status)))
        elif ended.text and has_answer(ended) and not ended.requests:
            self.send(own_reply(ended.text))
        ids, self._taken = [submission.uuid for submission in self._taken if submission.uuid], []
        answered = {"user_message_uuid": ids[-1], "user_message_uuids": ids} if ids else {}
        self.send(result_object(self._session, ended) | answered)
        if self.extras.suggestions and ended.reason == "completed" and ended.requests:
            self._suggesting = asyncio.create_task(self._suggest())

    async def _suggest(self) -> None:
        if suggestion := await self._session.suggest_prompt():
            self.send({"type": "prompt_suggestion", "suggestion": suggestion})

    def _mirror(self, log: Path, row: Json) -> None:
        """The host's store takes its keys from the path, which it expects to lie in Claude Code's folder."""
        if self.extras.mirror:
            paths = self._session.config.paths
            named = paths.claude_dir / "projects" / log.relative_to(paths.projects)
            self._write({"type": "transcript_mirror", "filePath": str(named), "entries": [row]})

    def _mirror_subagent(self, task: Task, item: events.Event | Json) -> None:
        if task.output and isinstance(item, dict):
            self._mirror(task.output, item)

    def _write_reset(self) -> None:
        old, log = self._cursor.log.session_id, self._session.log
        self._cursor = Cursor(log, 0)
        reset = {"type": "conversation_reset", "new_conversation_id": log.session_id}
        self._write(reset | {"session_id": old, "uuid": str(uuid4())})

    def _replay(self, submission: Submission) -> None:
        if self.extras.replays and submission.text:
            blocks = [{"type": "text", "text": submission.text}, *submission.attachments]
            message = {"role": "user", "content": blocks if submission.attachments else submission.text}
            marks = {"uuid": submission.uuid, "parent_tool_use_id": None, "isReplay": True}
            self.send({"type": "user", "message": message, **marks})

    def _note_progress(self, event: events.ToolStarted | events.ToolOutput | events.ToolFinished) -> None:
        now = time.monotonic()
        began, told = self._running_calls.pop(event.call_id, (now, now))
        if isinstance(event, events.ToolFinished):
            return
        if now - told >= PROGRESS_SECONDS:
            told, call = now, {"tool_use_id": event.call_id, "tool_name": self._tool_names.get(event.call_id, "")}
            self.send(
                {"type": "tool_progress", **call, "parent_tool_use_id": None, "elapsed_time_seconds": now - began}
            )
        self._running_calls[event.call_id] = (began, told)

    def _hook_ran(self, run: Run) -> None:
        if not (self.extras.hooks or run.event in ALWAYS_SHOWN_HOOKS):
            return
        named = {"hook_id": run.id, "hook_name": run.name, "hook_event": run.event}
        printed = {"stdout": run.stdout, "stderr": run.stderr, "output": run.stdout + run.stderr}
        if run.outcome == "running" and printed["output"]:
            self.send(system("hook_progress", **named, **printed))
        elif run.outcome == "running":
            self.send(system("hook_started", **named))
        else:
            status = {} if run.exit_code is None else {"exit_code": run.exit_code}
            self.send(system("hook_response", **named, **printed, **status, outcome=run.outcome))

    def _enter(self, state: str) -> None:
        env, is_new, self._state = self._session.config.env, state != self._state, state
        if is_new and is_on(env, "CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS"):
            self.send(system("session_state_changed", state=state))
        elif is_new and is_on(env, "CLAUDE_CODE_SDK_READS_SESSION_STATE"):
            self.send(system("session_state_changed", state=state, sdk_host_only=True))
