"""/doctor"""

from __future__ import annotations

import asyncio

from ...engine.session import Session
from ..checkup import MARKS, Finding, Report, check_connection, check_files, check_sandbox, summary
from .picking import STAY, Option, Picker, Picking
from .stage import Stage

COLOURS = {"sound": "success", "remark": "warning", "fault": "error"}
WAITING = Finding("remark", "Asking the server…")


def open_doctor(stage: Stage, session: Session, picking: Picking) -> None:
    """The files are shown at once, and what the server says when it comes. Faults are listed first."""
    report = {"Model": [WAITING]}

    def options() -> list[Option]:
        found = [(heading, finding) for heading, findings in report.items() for finding in findings]
        return [_option(*each) for each in sorted(found, key=lambda each: each[1].verdict != "fault")]

    async def check() -> None:
        report.update(await asyncio.to_thread(check_files, session.config))
        actions = {"select:accept": lambda _: STAY}
        picking.open(Picker("Doctor", options, actions, [], title=title, is_preview_short=True))
        stage.run(try_out(), holds_keys=False)

    async def try_out() -> None:
        report.update(await check_sandbox(session.gate.sandbox), Model=await check_connection(session.config))
        report.update(await _check_servers(session))

    def title() -> str:
        return "" if WAITING in report["Model"] else summary(report)

    stage.run(check())


def _option(heading: str, finding: Finding) -> Option:
    verdict, text = finding
    label = [(f"{MARKS[verdict]} ", COLOURS[verdict]), (text, "")]
    return Option(label, [(heading, "inactive")], text, about=[(text, "")])


async def _check_servers(session: Session) -> Report:
    """`piton doctor` starts none, but this session has tried."""
    await session.warm_up()
    from ...engine.extensions.mcp.extension import Mcp

    failed = [server for server in session.agent.extension(Mcp).servers.all.values() if server.status == "failed"]
    return {"MCP": [Finding("fault", f"{server.name} is not connected. {server.problem}") for server in failed]}
