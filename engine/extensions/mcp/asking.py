"""The questions that are put to the user on a server's account: whether to use it, and what it wants to know."""

from __future__ import annotations

from collections.abc import Iterable
from uuid import uuid4

from ...agent import Agent
from ...data import Json
from ...events import ServerAsked
from .browser import open_page
from .forms import FormField
from .server import Server

USE, NEVER = "Use it in this project", "Never use it here"
SEND, OPEN, DONE, DECLINE = "Send", "Open it in the browser", "I have finished there", "Decline"
ACTIONS = ("accept", "decline", "cancel")


async def ask_approval(agent: Agent, server: Server) -> bool | None:
    """None for "not now"."""
    spec = server.entry.written
    facts = [f"{'It reaches' if spec.is_remote else 'It runs, outside any sandbox'}: {spec.address}"]
    facts += (f"With {name}={value}" for name, value in spec.env.items())
    facts += (f"With the header {name}: {value}" for name, value in spec.headers.items())
    facts += [f"It runs, for its headers: {spec.headersHelper}"] * bool(spec.headersHelper)
    text = "\n".join([f"{server.entry.origin} has the MCP server {server.name}. {server.problem}", *facts])
    picks = await _ask(agent, [_choice("MCP server", text, (USE, NEVER))])
    return {USE: True, NEVER: False}.get(picks[0]) if picks else None


async def elicit(agent: Agent, server: str, asked: Json) -> Json:
    """Hooks may answer in the user's place, and may change the answer."""
    mode = asked.get("mode", "form")
    known = {"mcp_server_name": server, "mode": mode, "elicitation_id": asked.get("elicitationId")}
    own = {"message": asked["message"], "url": asked.get("url"), "requested_schema": asked.get("requestedSchema")}
    if not (answer := await _from_hooks(agent, "Elicitation", known | own)):
        if agent.attended:
            kind = "elicitation_url_dialog" if mode == "url" else "elicitation_dialog"
            await agent.hooks.fire("Notification", notification_type=kind, message=f"{server} needs your input")
        answer = await (_visit if mode == "url" else _fill_in)(agent, server, asked)
    answer = await _from_hooks(agent, "ElicitationResult", known | answer) or answer
    agent.hooks.announce("Notification", notification_type="elicitation_response", message=f"{server} has its answer")
    return answer


def elicited(agent: Agent, server: str) -> None:
    agent.hooks.announce("Notification", notification_type="elicitation_complete", message=f"{server} is done asking")


async def _from_hooks(agent: Agent, event: str, fields: Json) -> Json | None:
    verdict = await agent.hooks.fire(event, **{name: value for name, value in fields.items() if value is not None})
    action = "decline" if verdict.blocked is not None else verdict.specific.get("action")
    if action not in ACTIONS:
        return None
    content = verdict.specific.get("content", fields.get("content"))
    return {"action": action} | ({"content": content} if action == "accept" and isinstance(content, dict) else {})


async def _visit(agent: Agent, server: str, asked: Json) -> Json:
    text = f"The MCP server {server} asks: {asked['message']}\n{asked['url']}"
    if (picks := await _ask(agent, [_choice(server, text, (OPEN, DECLINE))])) == [OPEN]:
        open_page(asked["url"], agent.config.env)
        picks = await _ask(agent, [_choice(server, text, (DONE, DECLINE))])
    return {"action": "accept" if picks == [DONE] else "decline" if picks else "cancel"}


async def _fill_in(agent: Agent, server: str, asked: Json) -> Json:
    schema, content = asked["requestedSchema"], {}
    required = schema.get("required", ())
    fields = [FormField(name, field, name in required) for name, field in schema.get("properties", {}).items()]
    heading = f"The MCP server {server} asks: {asked['message']}"
    while True:
        last = _choice(SEND, f"{heading}\nSend your answer?", (SEND, DECLINE))
        picks = await _ask(agent, [*(field.question(heading) for field in fields), last])
        if not picks or picks[-1] != SEND:
            return {"action": "decline" if picks else "cancel"}
        for field, pick in zip(fields, picks, strict=False):
            content |= field.read(pick)
        if not (fields := [field for field in fields if field.complaint]):
            return {"action": "accept", "content": content}


async def _ask(agent: Agent, questions: list[Json]) -> list[str]:
    answer = await agent.questions.ask(ServerAsked(uuid4().hex, "MCP", questions))
    return [answer.picks.get(question["question"], "") for question in questions] if answer and answer.allow else []


def _choice(header: str, text: str, labels: Iterable[str]) -> Json:
    options = [{"label": label, "description": ""} for label in labels]
    return {"header": header, "question": text, "options": options, "multiSelect": False, "takesText": False}
