"""What a session tells its front end. The screen, `-p` and a resumed transcript all read these."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, dataclass_transform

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


@dataclass_transform(field_specifiers=(field,))
@dataclass(repr=False, eq=False)
class Event:
    """Each kind is a dataclass. They share these two methods, since making them for each would slow the launch."""

    agent: str = field(default="main", kw_only=True)

    def __init_subclass__(cls) -> None:
        cls.__doc__ = cls.__doc__ or cls.__name__  # or one is made from its signature
        if cls.__annotations__:
            dataclass(cls, repr=False, eq=False)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


Emit = Callable[[Event], None]


class TurnStarted(Event):
    pass


class PromptAdded(Event):
    text: str


class QueueChanged(Event):
    waiting: tuple[str, ...]


class RequestStarted(Event):
    pass


class StreamRelayed(Event):
    """One of the API's own events, where the flags ask for them."""

    raw: Json


class TextStreamed(Event):
    text: str


class ThinkingStreamed(Event):
    text: str


class ToolInputStreamed(Event):
    call_id: str
    tool: str
    partial_json: str


class ReplyFinished(Event):
    output_tokens: int
    model: str = ""
    timestamp: str = ""


class ReplyDiscarded(Event):
    """What streamed since `RequestStarted` is not part of the conversation."""


class Retrying(Event):
    attempt: int
    max_retries: int
    delay: float
    cause: str
    status: int | None = None

    @property
    def in_words(self) -> str:
        return f"{self.cause.rstrip('.')}. Retrying in {self.delay:.1f}s ({self.attempt}/{self.max_retries})."


class Compacting(Event):
    pass


class CheckingGoal(Event):
    pass


class Consulting(Event):
    """The model waits for its advisor."""


class Advised(Event):
    outcome: Outcome
    view: ToolView


class Compacted(Event):
    summary: str
    tokens_before: int


class ToolCalled(Event):
    call_id: str
    tool: str
    arguments: Json


class ToolStarted(Event):
    call_id: str


class ToolOutput(Event):
    call_id: str
    text: str


class ToolFinished(Event):
    call_id: str
    outcome: Outcome
    view: ToolView


class Question(Event):
    """Open until `Session.answer` is called with its id, or until `QuestionClosed` withdraws it."""

    question_id: str
    tool: str
    call_id: str = field(default="", kw_only=True)
    """Of the call that it is about, if any."""


class PlanProposed(Question):
    plan: str
    modes: tuple[str, ...]
    """Those that it can be approved into."""


class UserAsked(Question):
    questions: list[Json]


class ServerAsked(UserAsked):
    """On an MCP server's account. Each question's `takesText` says whether an answer may be typed."""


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


class QuestionClosed(Event):
    question_id: str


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


class ConversationChanged(Event):
    """Another conversation, or another point of this one, is now the current."""

    past: list[Event]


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
