"""`piton -p`: one prompt, with the last answer on standard output and everything else on standard error."""

from __future__ import annotations

import asyncio
import json
import signal
import sys

from ...engine.config.offers import guarding_hooks
from ...engine.data import PitonError
from ...engine.events import Notice, TurnEnded
from ...engine.mentions import mentions_in
from ...engine.model.usage import Usage
from ...engine.session import Session
from ..commands.status import status_rows
from ..commands.table import all_commands, dispatch, is_unknown
from ..launch import Launch, importing, on_signals, report_crash, say
from .following import Follower
from .piped_input import read_prompt
from .result import OUT_OF_TURNS, result_object


def run_print(launch: Launch, output_format: str) -> int:
    config = launch.config
    if config.settings.broken:
        raise PitonError(" ".join(config.settings.broken) + " Its deny rules are unknown, so nothing was run.")
    if not config.trusted and (guards := guarding_hooks(config.paths, config.project, config.flags.setting_sources)):
        raise PitonError(
            f"This folder is not trusted, and skipping its {', '.join(guards)} hooks could remove a guard, so nothing "
            "was run. Add --trust to accept its settings, or --setting-sources user to leave them out."
        )
    prompt = read_prompt(launch.prompt or launch.draft)
    session = Session(config, launch.log, launch.demo_model, attended=False)
    for warning in filter(None, (launch.notice, *(notice.text for notice in session.warnings()))):
        say(f"piton: {warning}", sys.stderr)
    signals: list[int] = []

    async def run() -> TurnEnded:
        try:
            return await _run(session, prompt, mentions_in(launch.prompt), signals)
        finally:
            await asyncio.gather(session.close(), return_exceptions=True)

    try:
        ended = asyncio.run(run())
    except PitonError:
        raise
    except Exception as error:
        report_crash(config, error)
        return 1
    if not signals or signals[0] == signal.SIGINT:
        _print(session, ended, output_format)
    return 128 + signals[0] if signals else int(ended.reason != "completed")


async def _run(session: Session, prompt: str, mentions: tuple[str, ...], signals: list[int]) -> TurnEnded:
    follower = Follower(session)

    def stop(number: int) -> None:
        signals.append(number)
        follower.interrupt()

    async def warm_up() -> None:
        with importing():
            await session.warm_up()

    on_signals(stop)
    await session.check_sandbox()
    if is_unknown(session, prompt) or prompt == "/help":
        await warm_up()
    if signals:
        return TurnEnded("aborted_streaming", usage=Usage()._asdict())
    view = asked.name if (asked := dispatch(session, prompt, mentions)) else None
    if view not in (None, "help", "status", "exit"):
        raise PitonError(f"/{view} needs the full screen. Run `piton --continue`.")
    if not session.busy:
        tables = {"help": [(c.usage, c.description) for c in all_commands(session)], "status": status_rows(session)}
        listing = [f"{name:20} {what}" for name, what in tables.get(view or "", ())]
        said = [event.text for event in session.pending_events() if isinstance(event, Notice)]
        return TurnEnded("completed", "\n".join([*listing, *said]), usage=Usage()._asdict())
    loading = asyncio.create_task(warm_up())
    try:
        return await follower.last_turn()
    finally:
        loading.cancel()
        await asyncio.gather(loading, return_exceptions=True)


def _print(session: Session, ended: TurnEnded, output_format: str) -> None:
    if output_format == "json":
        print(json.dumps(result_object(session, ended), separators=(",", ":")), flush=True)
        return
    reasons = ((denial.tool, denial.reason) for denial in reversed(session.gate.denials))
    for tool, reason in dict.fromkeys(reasons):
        advice = " See --allowedTools and --permission-mode." * reason.startswith("nobody")
        say(f"piton: a call to {tool} was refused: {reason}.{advice}", sys.stderr)
    if ended.reason == "max_turns":
        say(f"piton: {OUT_OF_TURNS}", sys.stderr)
    if ended.text and not ended.reason.startswith("aborted"):
        say(ended.text, sys.stdout)
