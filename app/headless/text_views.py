"""The views that commands name, as plain text, for the front ends that have no screen."""

from __future__ import annotations

import asyncio
import importlib
from collections.abc import Awaitable, Callable, Iterable

from ...engine.config.settings_table import SETTINGS
from ...engine.session import Session
from ..commands.changes import diff_text
from ..commands.config import shown_value
from ..commands.reports import context_text, recap_text, side_answer, usage_text
from ..commands.status import status_rows
from ..commands.table import View, all_commands

Text = Callable[[Session, str], Awaitable[str]]
VERDICTS = {"sound": "ok", "remark": "note", "fault": "fault"}


async def view_text(session: Session, view: View) -> str | None:
    """Does what the view's argument asks, or raises PitonError. None if the view has no text form."""
    return await text(session, view.argument) if (text := TEXTS.get(view.name)) else None


async def _help(session: Session, _: str) -> str:
    await session.warm_up()
    return _columns((command.usage, command.description) for command in all_commands(session))


async def _status(session: Session, _: str) -> str:
    return _columns(status_rows(session))


async def _doctor(session: Session, _: str) -> str:
    from ..checkup import check_connection, check_files, check_sandbox, summary

    report = await asyncio.to_thread(check_files, session.config)
    report.update(await check_sandbox(session.gate.sandbox), Model=await check_connection(session.config))
    lines = [f"{heading}, {VERDICTS[verdict]}: {text}" for heading in report for verdict, text in report[heading]]
    return "\n".join([*lines, summary(report)])


async def _permissions(session: Session, _: str) -> str:
    config = session.config
    lines = [f"Mode: {session.status().mode_label}"]
    lines += (f"{rule.verdict} {rule.text} ({rule.source.name})" for rule in session.policy.rules)
    lines += (f"Denied recently: {it.tool}({it.access.target}), as {it.reason}." for it in session.gate.denials)
    return "\n".join([*lines, *(f"Working directory: {config.paths.abbreviate(it)}" for it in config.working_folders)])


async def _config(session: Session, _: str) -> str:
    stored = session.config.reload_settings()
    sources = {key: layers[-1][1] for key in SETTINGS if (layers := stored.layers(key))}
    lines = [f"{key}: {shown_value(key, stored)} ({source.name})" for key, source in sources.items()]
    lines.append(f"{'Other' if lines else 'All'} settings have their defaults. /config KEY=VALUE sets one.")
    return "\n".join(lines)


def _listing(name: str, fixed_argument: str = "") -> Text:
    async def text(session: Session, argument: str) -> str:
        await session.warm_up()
        listing = importlib.import_module(f"..commands.listings.{name}", __package__)
        return await listing.as_text(session, fixed_argument or argument)

    return text


def _columns(rows: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"{name:20} {what}" for name, what in rows)


TEXTS: dict[str, Text] = {
    "help": _help,
    "status": _status,
    "context": context_text,
    "usage": usage_text,
    "btw": side_answer,
    "recap": recap_text,
    "diff": diff_text,
    "doctor": _doctor,
    "permissions": _permissions,
    "config": _config,
    **{name: _listing(name) for name in ("agents", "hooks", "mcp", "memory", "model", "plugin", "skills", "tasks")},
    "reload-plugins": _listing("plugin", "reload"),
    "reload-skills": _listing("skills", "reload"),
}
