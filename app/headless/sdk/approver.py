"""Puts the session's questions to a program: the host, or the MCP tool that --permission-prompt-tool names."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable

from ....engine import events
from ....engine.config.json_files import parse_object
from ....engine.data import Json, PitonError
from ....engine.events import Answer
from ....engine.extensions.mcp.extension import Mcp
from ....engine.hooks.permission_updates import apply_updates
from ....engine.session import Session
from ....engine.tools.answers import answer_in

Decide = Callable[[Json], Awaitable[Json]]
NETWORK = "SandboxNetworkAccess"


class Approver:
    def __init__(self, session: Session, decide: Decide) -> None:
        self._session, self._decide = session, decide
        self._asking: dict[str, asyncio.Task[None]] = {}
        session.agent.questions.attended = True
        session.listeners.append(self._observe)

    def _observe(self, event: events.Event) -> None:
        if isinstance(event, events.Question):
            self._asking[event.question_id] = asyncio.create_task(self._settle(event))
        elif isinstance(event, events.QuestionClosed):
            self._asking.pop(event.question_id).cancel()

    async def _settle(self, question: events.Question) -> None:
        answer = None
        try:
            if request := self._request_for(question):
                answer = await self._answer_in(await self._decide(request), question)
        except PitonError as error:
            self._warn(f"The permission prompt for {question.tool} got no answer. {error}")
        finally:
            self._session.answer(question.question_id, answer)

    def _request_for(self, question: events.Question) -> Json | None:
        """None for what only a person may decide, such as whether to load a file from outside."""
        request: Json = {"tool_name": question.tool, "tool_use_id": question.call_id or question.question_id}
        request |= {} if question.agent == "main" else {"agent_id": question.agent}
        match question:
            case events.PermissionAsked(access=access) if access.kind == "connect":
                request |= {"tool_name": NETWORK, "input": {"host": access.target.rpartition(":")[0]}}
            case events.PermissionAsked() if question.call_id:
                request |= {"input": question.arguments}
            case events.PlanProposed(plan=plan):
                return request | {"input": {"plan": plan, "planFilePath": str(self._session.planning.file)}}
            case events.UserAsked(questions=questions) if question.tool == "AskUserQuestion":
                return request | {"input": {"questions": questions}}
            case _:
                return None
        reason = " ".join(filter(None, [question.reason, question.caution]))
        return request | {"permission_suggestions": question.suggestions, "decision_reason": reason}

    async def _answer_in(self, decision: Json, question: events.Question) -> Answer:
        session = self._session
        if decision.get("behavior") == "deny":
            if decision.get("interrupt") is not True:
                return Answer(False, comment=str(decision.get("message") or "No."))
            if question.agent != "main":
                asyncio.get_running_loop().call_soon(session.interrupt)
            return Answer(False)
        if decision.get("behavior") != "allow" or not isinstance(given := decision.get("updatedInput") or {}, dict):
            raise PitonError('The answer must have the behavior "allow" or "deny", and an object as its updatedInput.')
        for problem in await apply_updates(decision.get("updatedPermissions"), session.config, session.policy):
            self._warn(f"One of the updatedPermissions failed. {problem}")
        session.notify(events.StatusChanged())
        match question, given:
            case events.PlanProposed(modes=modes), _:
                plan = given["plan"].encode(errors="replace") if isinstance(given.get("plan"), str) else None
                return Answer(True, content=plan, mode=session.policy.mode * (session.policy.mode in modes))
            case events.UserAsked(), _ if answer := answer_in(given):
                return answer
            case _:
                return Answer(True, arguments=given or None)

    def _warn(self, problem: str) -> None:
        self._session.notify(events.Notice(problem, "warning"))


async def let_tool_approve(session: Session, name: str) -> None:
    call = session.agent.extension(Mcp).reserve(name)

    async def decide(request: Json) -> Json:
        given = {field: request[field] for field in ("tool_name", "input", "tool_use_id")}
        return parse_object(await call(given), f"The answer of {name}")

    Approver(session, decide)
