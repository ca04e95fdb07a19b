"""Whether a call may run, and where: the rules, then the sandbox, the classifier or the user."""

from __future__ import annotations

import asyncio
from collections import deque
from copy import copy
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from .config.layers import local_settings_path
from .config.load import Config
from .data import Access, Json, PitonError
from .events import Answer, Emit, Notice, PermissionAsked, StatusChanged
from .hooks.permission_updates import suggestions
from .permissions.auto_mode import Classifier
from .permissions.modes import BYPASS, MODES
from .permissions.policy import Decision, Grant, Policy, every_part_matches
from .permissions.saving import add_rules
from .questions import Questions
from .sandbox.sandbox import Sandbox

KEPT_DENIALS = 30
# In the modes for unattended work, a question that nobody answers must not hold the turn for good.
CRITICAL_SECONDS = 120


class Ruling(NamedTuple):
    decision: Decision
    confined: bool = False
    caution: str = ""
    """Why a command would run outside a sandbox that is turned on."""
    is_classified: bool = False


class Denial(NamedTuple):
    tool: str
    access: Access
    reason: str


class Gate:
    def __init__(
        self, config: Config, policy: Policy, questions: Questions, classifier: Classifier | None, emit: Emit
    ) -> None:
        self._config, self.policy, self.questions, self._emit = config, policy, questions, emit
        self._classifier = classifier
        self.sandbox = Sandbox(config, self._ask_for_host)
        self.sandbox.warn = lambda problem: emit(Notice(problem, "warning"))
        self.denials: deque[Denial] = deque(maxlen=KEPT_DENIALS)
        self._cleared_hosts: list[str] = []
        self._problem: str | None = None

    @property
    def is_confining(self) -> bool:
        return self.sandbox.enabled and not self._problem

    async def sandbox_problem(self) -> str | None:
        """Said once, when it is first known."""
        if not self.sandbox.enabled or not (problem := await self.sandbox.problem()):
            return None
        if not self._problem:
            self._problem = problem
            may_run = self.sandbox.allows_escape and not self.sandbox.must_start
            outcome = "Commands run without it" if may_run else "Commands are refused"
            self._emit(StatusChanged())
            self._emit(Notice(f"The sandbox cannot start: {problem} {outcome}.", "warning"))
        return problem

    async def rule_on(
        self, tool: str, access: Access, arguments: Json, cwd: Path, policy: Policy | None = None
    ) -> Ruling:
        """By the rules and the mode alone."""
        sandbox, confined, caution, policy = self.sandbox, False, "", policy or self.policy
        if access.kind == "run" and sandbox.enabled:
            if every_part_matches(access.target, sandbox.excluded_commands):
                caution = "sandbox.excludedCommands names it"
            elif problem := await self.sandbox_problem():
                if sandbox.must_start or not sandbox.allows_escape:
                    return Ruling(Decision("deny", f"the sandbox is required and cannot start: {problem.rstrip('.')}"))
                caution = "the sandbox cannot start"
            elif arguments.get("dangerouslyDisableSandbox") and sandbox.allows_escape:
                caution = "the model asks for that"
            else:
                confined = True
        # In auto mode the hosts that a command declares are for the classifier to judge.
        declares = self.policy.mode == "auto" and bool(arguments.get("allowed_domains"))
        level = "none" if not confined else "auto-allows" if sandbox.auto_allows and not declares else "confines"
        decision = await asyncio.to_thread(lambda: policy.decide(tool, access, cwd, arguments, sandbox=level))
        return Ruling(decision, confined, caution and f"It runs outside the sandbox: {caution}.")

    async def judge(
        self, call: Json, access: Access, rows: list[Json], cwd: Path, said: Decision | None = None
    ) -> Ruling:
        """`said` is what hooks decided."""
        ruling = await self.rule_on(call["name"], access, call["input"], cwd)
        if said and ruling.decision.verdict != said.verdict and access.kind != "converse":
            ruling = await self._heed(said, ruling, call, access, cwd)
        if access.kind == "run":
            self._cleared_hosts = []
        if ruling.decision.verdict == "classify":
            assert self._classifier
            judged = await self._classifier.judge(rows, call, cwd)
            if judged.verdict == "allow" and ruling.confined:
                self._cleared_hosts = call["input"].get("allowed_domains") or []
            ruling = ruling._replace(decision=judged._replace(grant=ruling.decision.grant), is_classified=True)
        if ruling.decision.verdict == "deny":
            self.denials.appendleft(Denial(call["name"], access, ruling.decision.reason))
        return ruling

    async def ask(self, question: PermissionAsked, decision: Decision) -> Answer | None:
        """None if nobody answers."""
        if grant := decision.grant:
            question.lasting_choice, question.lasting_rules = grant.label, grant.rules
            question.suggestions = suggestions(grant)
        is_timed = decision.critical and self.policy.mode in ("auto", BYPASS)
        try:
            async with asyncio.timeout(CRITICAL_SECONDS if is_timed else None):
                answer = await self.questions.ask(question)
        except TimeoutError:
            answer = None
        if not (answer and answer.allow):
            why = "you declined it" if answer else f"nobody answered, and {decision.reason}"
            self.denials.appendleft(Denial(question.tool, question.access, why))
            return answer
        if self._classifier:
            self._classifier.resume()
        if answer.lasting and grant:
            await self._keep(grant._replace(rules=answer.rules) if answer.rules else grant)
        return answer

    async def _heed(self, said: Decision, ruling: Ruling, call: Json, access: Access, cwd: Path) -> Ruling:
        """A hook's allow skips the ordinary question. What even bypass mode would ask or refuse stands."""
        mode, decision = self.policy.mode, ruling.decision
        if said.verdict == "ask":
            asked = Decision("deny", f"{said.reason}, and the mode is {MODES[mode]}") if mode == "dontAsk" else said
            return ruling if decision.verdict == "deny" else ruling._replace(decision=asked)
        if (mode == "plan" and access.kind != "read") or "a protected path" in decision.reason:
            return ruling
        bypassing = copy(self.policy)
        bypassing.mode = BYPASS
        unrestricted = await self.rule_on(call["name"], access, call["input"], cwd, bypassing)
        return ruling._replace(decision=said) if unrestricted.decision.verdict == "allow" else ruling

    async def _keep(self, grant: Grant) -> None:
        config = self._config
        if grant.rules and grant.saved:
            try:
                await asyncio.to_thread(add_rules, config, local_settings_path(config.project), "allow", grant.rules)
                config.reload_settings()
            except PitonError as error:
                self._emit(Notice(f"{error} The rule holds for this session only.", "warning"))
        # A rule that the file now supplies must end when it is taken out of the file.
        loaded = {rule for rule, _ in config.settings.pooled("permissions.allow")} if grant.saved else set()
        self.policy.accept(grant._replace(rules=tuple(rule for rule in grant.rules if rule not in loaded)))
        self._emit(StatusChanged())

    async def _ask_for_host(self, host: str, port: int) -> bool:
        mode, access = self.policy.mode, Access("connect", f"{host}:{port}")
        if mode == BYPASS or any(
            fnmatchcase(name, cleared.lower()) for cleared in self._cleared_hosts for name in (host, access.target)
        ):
            return True
        reason = "sandbox.network.allowedDomains does not list it"
        if mode in ("auto", "dontAsk"):
            self.denials.appendleft(Denial("Network", access, reason))
            return False
        rule, saved = f"WebFetch(domain:{host})", self._config.trusted
        grant = Grant(f"{rule} in this project", (rule,), saved) if saved else None
        question = PermissionAsked(uuid4().hex, "Network", access, {}, None, reason)
        answer = await self.ask(question, Decision("ask", reason, grant))
        return bool(answer and answer.allow)
