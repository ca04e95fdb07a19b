"""What lasts from one turn of a conversation to the next."""

from __future__ import annotations

import asyncio
import importlib
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

from .asides import ask_classifier
from .background import load_in_background
from .changes.compare import Comparer
from .changes.recorder import Recorder
from .config.load import Config
from .config.settings import Source
from .context.briefing import Briefing
from .context.system_prompt import note
from .data import Json, ToolView
from .events import ConversationChanged, Emit, Level, Notice, StatusChanged
from .extension import Extension, PromptCommand
from .gate import Gate
from .history.fold import events_of, is_paid, is_prefix, last_model, ledger_of, open_calls
from .history.log import SessionLog
from .history.size import next_request_tokens
from .history.store import find_log, new_log
from .history.targets import last_prompt
from .hooks.deferral import deferred_call
from .hooks.hooks import Hooks
from .limits import Limits
from .model.provider import Provider
from .models import Models
from .permissions.auto_mode import Classifier
from .permissions.policy import Policy
from .planning import Planning
from .questions import Questions
from .tasks import Tasks
from .witness import Witness

if TYPE_CHECKING:
    from .tools.base import Tool
    from .tools.pipeline import Pipeline
    from .tools.shell import Shell

ExtensionT = TypeVar("ExtensionT", bound=Extension)

UNFINISHED_CALL = "Piton was closed before this call finished. It may have done part of its work."


class Agent:
    id = "main"
    parent: Agent | None = None
    """A subagent sets these two first, and so shares what belongs to the whole session."""

    def __init__(self, config: Config, log: SessionLog, emit: Emit, provider: Provider | None, attended: bool) -> None:
        parent, self.config = self.parent, config
        self.children: list[Agent] = []
        """Those that are running."""
        self.hooks = Hooks(config, emit, parent and parent.hooks)
        self.tasks: Tasks = parent.tasks if parent else Tasks(emit)
        self.extensions: list[Extension] = parent.extensions if parent else []
        """Empty until the agent is ready."""
        self.witness: Witness = parent.witness if parent else Witness()
        self.hidden_tools: list[Callable[[str], bool]] = []
        self.on_wake: Callable[[], None] = lambda: None
        self.is_woken = False
        self.max_requests: int | None = None
        """In one turn."""
        self.pauses: Callable[[], bool] = lambda: False
        """Asked between two steps. True ends the turn there, for another process to go on with."""
        self.limits: Limits = parent.limits if parent else Limits(config)
        self.final_output: Json | None = None
        """An answer given through a tool, which needs no reply."""
        self.emit = emit
        self.policy = Policy(config, parent and parent.policy)
        self.questions = Questions(emit, attended, parent and parent.questions)
        self.attended = attended
        self.planning = Planning(config, self.policy, emit)
        self.models = self._new_models(provider, last_model(log.rows))
        self.gate = Gate(config, self.policy, self.questions, self._new_classifier(), emit)
        self.new_briefing: Callable[[Agent], Briefing] = _usual_briefing
        self._loading: asyncio.Task[None] | None = None
        self._pipelines: dict[str, Pipeline] = {}
        self._logs: dict[str, SessionLog] = {}
        self._notes: list[str] = []
        self.in_turn = False
        self.last_ending = "completed"
        self.compact_window = config.flags.autocompact
        self.comparer = Comparer()
        self.recorder: Recorder = parent.recorder if parent else self._new_recorder(log)
        self._stand_in(log)

    def _new_models(self, provider: Provider | None, resumed: str | None) -> Models:
        return Models(self.config, self.emit, provider, resumed, lambda: self.planning.is_on)

    def _new_classifier(self) -> Classifier:
        return Classifier(self.config, partial(ask_classifier, self), lambda: self.briefing.instructions())

    def _new_recorder(self, log: SessionLog) -> Recorder:
        latest = max((row.get("checkpoint", 0) for row in log.all_rows), default=0)
        recorder = Recorder(self.config, log.path.parent.name, log.journal_name, self.emit, latest)
        recorder.background_running = self.has_background_commands
        return recorder

    def has_background_commands(self) -> bool:
        is_own = any(shell.has_background_work for shell in self.shells)
        return is_own or any(child.has_background_commands() for child in list(self.children))

    @property
    def pipelines(self) -> list[Pipeline]:
        return list(self._pipelines.values())

    @property
    def shells(self) -> list[Shell]:
        return [pipeline.shell for pipeline in self.pipelines]

    def log_of(self, session_id: str) -> SessionLog:
        if session_id not in self._logs:
            self._logs[session_id] = find_log(self.config, session_id)
        return self._logs[session_id]

    def clear(self, name: str) -> None:
        if self.log.all_rows:
            if name:
                self.log.append("custom-title", customTitle=name)
            self.move("clear", None, self.recorder.mark())

    def move(self, cause: str, to: Sequence[Any] | None, mark: Json) -> None:
        """Write down where things stood, and go on from the row `to`, given as a session and a row.

        Without `to` the conversation stays where it is, or for a clear begins anew.
        """
        old = self.log
        left = {"session": old.session_id, "row": old.rows[-1]["uuid"], "prompt": last_prompt(old.rows)}
        left["prompt"] = old.rows[-1].get("customTitle") or left["prompt"]
        log = self.log_of(to[0]) if to else new_log(self.config) if cause == "clear" else old
        if to:
            log.rows = log.path_to(to[1])
        journal = self.recorder.journal_name if log.path.parent == old.path.parent else None
        earlier = self.recorder.line.earlier | ({} if log is old else {old.session_id: self.recorder.now()})
        log.append("system", subtype="head", cause=cause, left=left, journal=journal, earlier=earlier, **mark)
        if to or log is not old:
            self._stand_in(log)
            self.close_open_calls("The user rewound the conversation to before this call.", "rewound")
            if pipeline := self._pipelines.get(log.session_id):
                pipeline.follow_log()
            for extension in () if self.parent else self.extensions:
                extension.follow_log()
            self.emit(ConversationChanged(list(events_of(log.rows))))
            self.emit(StatusChanged())

    def leave_borrowed_sandbox(self) -> None:
        """Only a subagent has one."""

    def add_folder(self, folder: Path) -> None:
        source = Source("/add-dir", self.config.project.cwd, scope="flag")
        self.config.settings.add({"permissions": {"additionalDirectories": [str(folder)]}}, source)
        self.config.settings.generation += 1
        for shell in self.shells:
            shell.extra_folders = self.config.working_folders[1:]

    def close_open_calls(self, why: str = UNFINISHED_CALL, summary: str = "interrupted") -> None:
        for call in open_calls(self.log.rows):
            self.log.add_result(call["id"], why, "interrupted", ToolView(summary), why)

    def tell(self, news: str) -> None:
        """Give the model a note. During a turn it waits until no call is open."""
        self._notes.append(news)
        if not self.in_turn:
            self.log_notes()

    def wake(self, news: str) -> None:
        """Give the model a note that it should act on: in this turn, or in one that starts for it."""
        self.tell(news)
        self.is_woken = True
        self.on_wake()

    def announce(self, text: str, level: Level) -> None:
        """Give the user a notice that a resumed session shows again."""
        self.log.append("system", subtype="notice", content=text, level=level)
        self.emit(Notice(text, level))

    def log_notes(self) -> None:
        if deferred_call(self.log.rows):  # they wait for its result
            return
        self.close_open_calls()
        while self._notes:
            self.log.add_text(note(self._notes.pop(0)), meta=True)

    def _stand_in(self, log: SessionLog) -> None:
        self.log = self._logs[log.session_id] = log
        self.ledger = ledger_of(log.all_rows)
        self.ledger.context_tokens = next_request_tokens(log.rows) if any(map(is_paid, log.rows)) else 0
        self.briefing = self.new_briefing(self)
        self.policy.scratch, self.policy.inherited_scratch = log.scratch, log.inherited_scratch()
        self.planning.follow(log.path.stem)
        log.on_write_failure = lambda problem: self.emit(Notice(problem, "warning"))
        if not self.parent:
            self.ledger.on_cost = self.limits.spend
            line, self.gate.sandbox.scratch = self.recorder.line, log.scratch
            self.gate.sandbox.inherited_scratch = self.policy.inherited_scratch
            line.session, line.earlier = log.session_id, log.earlier

    async def ready(self) -> Pipeline:
        """The first call loads the tools and the SDK."""
        if not self.parent:
            self._loading = self._loading or asyncio.create_task(self._load())
            await asyncio.shield(self._loading)
        if self.log.session_id not in self._pipelines:
            from .tools.pipeline import Pipeline

            pipeline = Pipeline(
                self.config, self.log, self.gate, self.planning, self.recorder, self.hooks, self.emit, self._tools
            )
            self._pipelines[self.log.session_id] = pipeline
            pipeline.on_result = lambda call: self.witness.tool_call(self, call)
            if not self.parent:  # many subagents never run a command
                pipeline.shell.warm_up()
        return self._pipelines[self.log.session_id]

    async def _load(self) -> None:
        table = await load_in_background(_import_tools)
        self.extensions = [kind(self) for kind in table.EXTENSIONS]
        await asyncio.gather(self.models.provider(), *(extension.start() for extension in self.extensions))

    def extension(self, kind: type[ExtensionT]) -> ExtensionT:
        return next(extension for extension in self.extensions if isinstance(extension, kind))

    def commands(self) -> dict[str, PromptCommand]:
        """By name and by alias, in lower case. The first to claim one has it."""
        commands = [command for extension in self.extensions for command in extension.commands()][::-1]
        aliases = {alias.lower(): command for command in commands for alias in command.aliases}
        return aliases | {command.name.lower(): command for command in commands}

    def _tools(self, built_in: Iterable[Tool]) -> Iterable[Tool]:
        tools = chain(built_in, *(extension.tools(self) for extension in self.extensions))
        return (tool for tool in tools if not self.hides(tool.name))

    def hides(self, tool: str) -> bool:
        return any(hides(tool) for hides in self.hidden_tools)

    async def prefix(self) -> Json:
        """The row with the system prompt and the tools, or the one that a first prompt would write."""
        if stored := next(filter(is_prefix, reversed(self.log.rows)), None):
            return stored
        pipeline = await self.ready()
        system = await self.briefing.preview(str(pipeline.shell.program))
        return {"type": "system", "subtype": "prefix", "system": system, "tools": pipeline.definitions()}

    async def close(self) -> None:
        if self._loading:
            self._loading.cancel()
            await asyncio.gather(self._loading, return_exceptions=True)
        await asyncio.gather(*(extension.close() for extension in self.extensions))
        for shell in self.shells:
            await shell.close()
        await self.gate.sandbox.close()
        await self.recorder.close()
        await self.models.close()


def _usual_briefing(agent: Agent) -> Briefing:
    return Briefing(agent.config, agent.log, agent.emit, agent.policy, agent.questions)


def _import_tools() -> ModuleType:
    """By name, since extensions build on the agent."""
    importlib.import_module(".tools.pipeline", __package__)
    return importlib.import_module(".extensions.table", __package__)
