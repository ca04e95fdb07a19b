"""What a session tells its front end. The screen, `-p` and a resumed transcript all read these."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .data import Access, FileDiff, Json, ToolView

Outcome = Literal["done", "failed", "refused", "interrupted"]
Level = Literal["info", "warning", "error"]
TurnReason = Literal[
    "completed",
    "aborted_streaming",
    "aborted_tools",
    "api_error",
    "model_error",
    "prompt_too_long",
    "max_turns",
    "budget_exhausted",
    "structured_output_retry_exhausted",
    "tool_deferred",
]


@dataclass
class Event:
    agent: str = field(default="main", kw_only=True)


Emit = Callable[[Event], None]


class TurnStarted(Event):
    pass


@dataclass
class PromptAdded(Event):
    text: str


@dataclass
class QueueChanged(Event):
    waiting: tuple[str, ...]


class RequestStarted(Event):
    pass


@dataclass
class StreamRelayed(Event):
    """One of the API's own events, where the flags ask for them."""

    raw: Json


@dataclass
class TextStreamed(Event):
    text: str


@dataclass
class ThinkingStreamed(Event):
    text: str


@dataclass
class ToolInputStreamed(Event):
    call_id: str
    tool: str
    partial_json: str


@dataclass
class ReplyFinished(Event):
    output_tokens: int
    model: str = ""
    timestamp: str = ""


class ReplyDiscarded(Event):
    """What streamed since `RequestStarted` is not part of the conversation."""


@dataclass
class Retrying(Event):
    attempt: int
    max_retries: int
    delay: float
    cause: str
    status: int | None = None


class Compacting(Event):
    pass


class CheckingGoal(Event):
    pass


class Consulting(Event):
    """The model waits for its advisor."""


@dataclass
class Advised(Event):
    outcome: Outcome
    view: ToolView


@dataclass
class Compacted(Event):
    summary: str
    tokens_before: int


@dataclass
class ToolCalled(Event):
    call_id: str
    tool: str
    arguments: Json


@dataclass
class ToolStarted(Event):
    call_id: str


@dataclass
class ToolOutput(Event):
    call_id: str
    text: str


@dataclass
class ToolFinished(Event):
    call_id: str
    outcome: Outcome
    view: ToolView


@dataclass
class Question(Event):
    """Open until `Session.answer` is called with its id, or until `QuestionClosed` withdraws it."""

    question_id: str
    tool: str
    call_id: str = field(default="", kw_only=True)
    """Of the call that it is about, if any."""


@dataclass
class PlanProposed(Question):
    plan: str
    modes: tuple[str, ...]
    """Those that it can be approved into."""


@dataclass
class UserAsked(Question):
    questions: list[Json]


class ServerAsked(UserAsked):
    """On an MCP server's account. Each question's `takesText` says whether an answer may be typed."""


@dataclass
class PermissionAsked(Question):
    access: Access
    arguments: Json
    diff: FileDiff | None
    reason: str
    lasting_choice: str | None = None
    """What "don't ask again" would allow, if it is on offer."""
    leads_to: str | None = None
    """Where the path really is, if a link or ".." takes it elsewhere."""
    proposed: tuple[bytes, bytes] | None = None
    """The file's bytes now and as proposed, where the user may change the proposal."""
    lasting_rules: tuple[str, ...] = ()
    caution: str = ""
    suggestions: list[Json] = field(default_factory=list)
    """The same offer, as the permission updates that a program may send back."""


class Answer(NamedTuple):
    allow: bool
    lasting: bool = False
    comment: str = ""
    content: bytes | None = None
    """What to write in place of the proposal or the plan."""
    rules: tuple[str, ...] = ()
    """The user's own, in place of those that "don't ask again" offered."""
    mode: str = ""
    fresh: bool = False
    """Whether an approved plan begins a new conversation."""
    picks: Mapping[str, str] = {}
    """By the text of each question."""
    arguments: Json | None = None
    """In place of the call's input. The rules judge it anew."""
    remarks: Mapping[str, object] = {}
    """Beside the picks: AskUserQuestion's `response`, `annotations` and `afkTimeoutMs`."""


@dataclass
class QuestionClosed(Event):
    question_id: str


@dataclass
class Notice(Event):
    text: str
    level: Level = "info"


class StatusChanged(Event):
    pass


class TasksChanged(Event):
    pass


class SettingsChanged(Event):
    pass


class FilesChanged(Event):
    """A step or a restore may have changed files."""


@dataclass
class ConversationChanged(Event):
    """Another conversation, or another point of this one, is now the current."""

    past: list[Event]


@dataclass
class TurnEnded(Event):
    reason: TurnReason
    text: str = ""
    """The final answer, or what went wrong."""
    stop_reason: str | None = None
    api_status: int | None = None
    requests: int = 0
    seconds: float = 0.0
    api_seconds: float = 0.0
    deferred: Json | None = field(default=None, kw_only=True)
    """The `id`, `name` and `input` of the call that a hook put off."""
    usage: Json = field(default_factory=dict)
    denials: list[Json] = field(default_factory=list)
    structured_output: Json | None = None


class PullRequest(NamedTuple):
    number: int
    url: str
    review_state: Literal["approved", "changes_requested", "draft", "pending"]


class Status(NamedTuple):
    model: str
    effort: str | None
    mode: str
    mode_label: str
    context_tokens: int
    context_window: int | None
    cost: float | None
    cost_estimated: bool
    folder: str
    branch: str
    fast: bool = False
    thinking_off: bool = False
    sandboxed: bool = False
