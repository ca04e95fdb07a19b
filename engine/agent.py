"""What lasts from one turn of a conversation to the next."""

from __future__ import annotations

import asyncio
import importlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .background import load_in_background
from .changes.compare import Comparer
from .changes.recorder import Recorder
from .config.load import Config
from .context.briefing import Briefing
from .context.memory import load_memory
from .context.system_prompt import note
from .data import Json, PitonError, ToolView
from .environment import is_on, number
from .events import ConversationChanged, Emit, Level, Notice, StatusChanged
from .gate import Gate
from .history.fold import events_of, last_model, ledger_of, open_calls, text_of
from .history.log import SessionLog
from .history.store import find_log, new_log
from .history.targets import last_prompt
from .model.caller import ModelCall
from .model.catalogue import Model, find_model, with_description
from .model.provider import Provider
from .model.reply import Reply
from .model.request import Choices, Conversation, build_request
from .model.usage import Usage, cost_of
from .permissions.auto_mode import Classifier
from .permissions.policy import Policy
from .planning import Planning
from .questions import Questions

if TYPE_CHECKING:
    from .tools.pipeline import Pipeline
    from .tools.shell import Shell

UNFINISHED_CALL = "Piton was closed before this call finished. It may have done part of its work."
SILENCE_MS = 300_000
CLASSIFIER_SECONDS, CLASSIFIER_RETRIES = 60, 1


class Agent:
    def __init__(self, config: Config, log: SessionLog, emit: Emit, provider: Provider | None, attended: bool) -> None:
        if not provider and not config.endpoint:
            raise PitonError("There is no API key. Set ANTHROPIC_API_KEY, or run `piton` to store one.")
        self.config = config
        self.emit = emit
        self.policy = Policy(config)
        self.questions = Questions(emit, attended)
        self.model = find_model(_first_model(config, log), config.env)
        self.attended = attended
        self.planning = Planning(config, self.policy, emit)
        classifier = Classifier(config, self._ask_classifier, lambda: load_memory(config, lambda problem: None))
        self.gate = Gate(config, self.policy, self.questions, classifier, emit)
        self.connection = "not used yet"
        self.choices = Choices(fast=_starts_fast(config))
        self._provider = provider
        self._loading: asyncio.Future[Provider] | None = None
        self._described: set[str] = set()
        self._pipelines: dict[str, Pipeline] = {}
        self._logs: dict[str, SessionLog] = {}
        self._notes: list[str] = []
        self.in_turn = False
        self.comparer = Comparer()
        journal = next((row["journal"] for row in log.all_rows if "journal" in row), log.session_id)
        latest = max((row.get("checkpoint", 0) for row in log.all_rows), default=0)
        self.recorder = Recorder(config, log.path.parent.name, journal, emit, latest)
        self.recorder.background_running = lambda: any(shell.has_background_work for shell in self.shells)
        self._stand_in(log)

    @property
    def shells(self) -> list[Shell]:
        return [pipeline.shell for pipeline in list(self._pipelines.values())]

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
            self.emit(ConversationChanged(list(events_of(log.rows))))
            self.emit(StatusChanged())

    def close_open_calls(self, why: str = UNFINISHED_CALL, summary: str = "interrupted") -> None:
        for call in open_calls(self.log.rows):
            self.log.add_result(call["id"], why, "interrupted", ToolView(summary), why)

    def tell(self, news: str) -> None:
        """Give the model a note. During a turn it waits until no call is open."""
        self._notes.append(news)
        if not self.in_turn:
            self.log_notes()

    def announce(self, text: str, level: Level) -> None:
        """Give the user a notice that a resumed session shows again."""
        self.log.append("system", subtype="notice", content=text, level=level)
        self.emit(Notice(text, level))

    def log_notes(self) -> None:
        self.close_open_calls()
        while self._notes:
            self.log.add_text(note(self._notes.pop(0)), meta=True)

    def _stand_in(self, log: SessionLog) -> None:
        self.log = self._logs[log.session_id] = log
        self.recorder.line.session = log.session_id
        self.recorder.line.earlier = next((row["earlier"] for row in reversed(log.all_rows) if "earlier" in row), {})
        self.ledger = ledger_of(log.all_rows, log.rows)
        self.briefing = Briefing(self.config, log, self.emit)
        self.policy.scratch = self.gate.sandbox.scratch = log.scratch
        self.planning.follow(log.session_id)
        log.on_write_failure = lambda problem: self.emit(Notice(problem, "warning"))

    def choose_model(self, name: str) -> Model:
        self.model = find_model(name, self.config.env)
        self._described.discard(self.model.id)
        return self.model

    async def ready(self) -> tuple[Provider, Pipeline]:
        """Load the SDK and the tools, which takes seconds the first time."""
        self._loading = self._loading or load_in_background(self._load)
        provider = await asyncio.shield(self._loading)
        if self.log.session_id not in self._pipelines:
            from .tools.pipeline import Pipeline

            pipeline = Pipeline(self.config, self.log, self.gate, self.planning, self.recorder, self.emit)
            self._pipelines[self.log.session_id] = pipeline
            pipeline.shell.warm_up()
        return provider, self._pipelines[self.log.session_id]

    async def current_model(self, provider: Provider) -> Model:
        """The model for the next request. The server is asked once about one that is not listed."""
        model = self.model
        if not model.listed and model.id not in self._described:
            description = await provider.describe(model.id)
            self._described.add(model.id)
            if description and self.model is model:
                self.model = with_description(model, description)
                self.emit(StatusChanged())
        return self.model

    async def ask_aside(self, conversation: Conversation, model: Model, choices: Choices, retries: int) -> Reply:
        """A request that is not part of the conversation. Only its cost is logged."""
        log, ledger, (provider, _) = self.log, self.ledger, await self.ready()
        request = build_request(conversation, model, self.config, choices)
        reply = await ModelCall(provider, lambda event: None, retries).run(request)
        cost = cost_of(model, reply.usage)
        if log.rows:
            log.append("system", subtype="aside", model=model.id, usage=reply.usage, costUSD=cost)
        ledger.add(model.id, Usage.from_json(reply.usage), cost, fills_context=False)
        self.emit(StatusChanged())
        return reply

    async def _ask_classifier(self, conversation: Conversation) -> str:
        model = find_model("sonnet", self.config.env) if self.model.listed else self.model
        try:
            async with asyncio.timeout(CLASSIFIER_SECONDS):
                reply = await self.ask_aside(conversation, model, Choices("low", thinking=False), CLASSIFIER_RETRIES)
        except TimeoutError:
            raise PitonError(f"no answer in {CLASSIFIER_SECONDS} seconds") from None
        return text_of(reply.content()) if reply.stop_reason == "end_turn" else ""

    async def close(self) -> None:
        for shell in self.shells:
            await shell.close()
        await self.gate.sandbox.close()
        await self.recorder.close()
        if self._loading and self._loading.done() and not self._loading.exception():
            await self._loading.result().close()

    def _load(self) -> Provider:
        importlib.import_module(".tools.pipeline", __package__)
        if self._provider:
            return self._provider
        assert self.config.endpoint
        from .model.anthropic_api import AnthropicApi

        return AnthropicApi(self.config.endpoint, (number(self.config.env, "API_TIMEOUT_MS") or SILENCE_MS) / 1000)


def _starts_fast(config: Config) -> bool:
    held_back = config.settings.get("fastModePerSessionOptIn") or is_on(config.env, "CLAUDE_CODE_DISABLE_FAST_MODE")
    return config.settings.get("fastMode") and not held_back


def _first_model(config: Config, log: SessionLog) -> str:
    return (
        config.settings.managed("model")
        or config.flags.model
        or config.env.get("ANTHROPIC_MODEL")
        or last_model(log.rows)
        or (config.endpoint and config.endpoint.model)
        or config.settings.get("model").strip()
        or "default"
    )
