"""What a tool is: its input, what a call touches, and what comes back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict

from ..data import Access, AccessKind, FileDiff, Json, ToolView
from ..events import Answer, Question

if TYPE_CHECKING:
    from ..planning import Planning
    from ..sandbox.sandbox import Sandbox
    from .shell import Shell


class ToolError(Exception):
    """A call that cannot be carried out. The message tells the model what to do instead."""


class ToolInput(BaseModel):
    # A misspelt field must not be dropped silently: the call would do something else than was meant.
    model_config = ConfigDict(extra="forbid")


InputT = TypeVar("InputT", bound=ToolInput)


@dataclass(frozen=True)
class ToolResult:
    content: str | list[Json]
    """For the model: text, or API content blocks."""
    output: Json | str
    """The structured result that scripts and transcripts get."""
    view: ToolView
    is_error: bool = False
    ends_turn: bool = False


@dataclass(frozen=True)
class Proposal:
    """A write that is worked out but not made, so that the user can see it first."""

    path: Path
    base: bytes | None
    """The bytes that the change was made against. None if the file did not exist."""
    content: bytes
    diff: FileDiff
    result: ToolResult
    """What the call returns once the write is made."""
    known_whole: bool = True
    """Whether the model will then know all of the file's content."""
    revisable: bool = True
    """Whether the diff is of the file's own lines, so that the user can take parts of it."""


class Seen(NamedTuple):
    """The version of a file that the model last read or wrote."""

    digest: str
    whole: bool
    covered: tuple[range, ...] = ()
    """The parts read so far, so that several reads can add up to the whole file."""


async def _ask_nobody(question: Question) -> None:
    return None


@dataclass(frozen=True)
class ToolContext:
    cwd: Path
    """The working directory. Relative paths start here, wherever the shell has gone."""
    env: Mapping[str, str]
    scratch: Path
    """A private folder of this session for long output and saved bytes. It may not exist yet."""
    shell: Shell
    seen: dict[Path, Seen] = field(default_factory=dict)
    """By resolved path."""
    call_id: str | None = None
    ask: Callable[[Question], Awaitable[Answer | None]] = _ask_nobody
    planning: Planning | None = None
    readability: Callable[[Path], Literal["open", "outside", "hidden"]] = lambda path: "open"
    """Whether a file could be read unasked, lies outside what is open, or must stay out of every result."""
    hiding_below: Callable[[Path], Callable[[str], bool]] = lambda folder: lambda name: False
    """The last of those for a whole search, quickly: which names below its folder stay out."""
    report_output: Callable[[str], None] = lambda text: None
    """Shows output while the call runs. Call it on the event loop."""
    sandbox: Sandbox | None = None
    """Set for a call that is to be confined."""

    def path(self, given: str) -> Path:
        """The absolute path for what the model wrote. Links and ".." are left for the system to follow."""
        if "\0" in given:
            raise ToolError("The path holds a NUL character. Send the path without it.")
        home = self.env.get("HOME")
        if home and (given == "~" or given.startswith("~/")):
            given = home + given[1:]
        return self.cwd / given


class BaseTool(ABC, Generic[InputT]):
    name: str
    description: str
    kind: AccessKind
    input_model: type[InputT]
    schema: Json | None = None
    """In place of the input model's."""
    is_deferred = False
    """Whether the model must load it with ToolSearch first."""

    @property
    def changes_files(self) -> bool:
        """Whether its calls get snapshots."""
        return self.kind in ("write", "run")

    @property
    def is_parallel(self) -> bool:
        """Whether neighbouring calls may run together."""
        return self.kind == "read"

    @abstractmethod
    def target(self, args: InputT, context: ToolContext) -> str:
        """The absolute path or the command that the call touches. This must not look at the file system."""

    def access(self, args: InputT, context: ToolContext) -> Access:
        return Access(self.kind, self.target(args, context))


class RunningTool(BaseTool[InputT]):
    @abstractmethod
    async def run(self, args: InputT, context: ToolContext) -> ToolResult:
        """Carry the call out, without blocking the event loop. Cancelling it must stop the work."""


class ConversingTool(RunningTool[InputT]):
    """One that only talks to the user, and is offered only when there is one."""

    kind = "converse"

    def target(self, args: InputT, context: ToolContext) -> str:
        return ""


class FreeTool(RunningTool[InputT]):
    """One that runs unasked unless a rule restricts it."""

    kind = "free"

    def target(self, args: InputT, context: ToolContext) -> str:
        return ""


class WritingTool(BaseTool[InputT]):
    kind = "write"

    @abstractmethod
    def propose(self, args: InputT, context: ToolContext) -> Proposal:
        """Work out the change and write nothing. This runs in a thread."""


Tool = RunningTool[Any] | WritingTool[Any]
