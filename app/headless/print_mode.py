"""`piton -p`: a session for a script, with only the format that it asked for on standard output."""

from __future__ import annotations

import asyncio
from argparse import Namespace
from contextlib import AsyncExitStack
from functools import partial

from ...engine.data import PitonError, Submission
from ...engine.mentions import mentions_in
from ...engine.session import Session
from ..launch import Launch, on_signals, report_crash
from .following import Follower, Prompt
from .outputs import JsonOutput, TextOutput
from .piped_input import read_prompt
from .process import warn
from .set_up import set_up
from .unguarded import refuse_unguarded


def run_print(launch: Launch, options: Namespace) -> int:
    refuse_unguarded(launch.config)
    if options.init_only:
        return asyncio.run(set_up(launch.config))
    typed = launch.prompt or launch.draft
    text = typed if options.input_format == "stream-json" else read_prompt(typed)
    session = Session(launch.config, launch.log, launch.demo_model, attended=False)
    for warning in filter(None, (launch.notice, *(notice.text for notice in session.warnings()))):
        warn(warning)
    try:
        return asyncio.run(_play(session, options, Submission(text, mentions=mentions_in(launch.prompt))))
    except (PitonError, BrokenPipeError):
        raise
    except Exception as error:
        report_crash(launch.config, error)
        return 1


async def _play(session: Session, options: Namespace, first: Submission) -> int:
    async with AsyncExitStack() as ending:
        try:
            if options.resume_session_at:
                from .resume_point import resume_at

                resume_at(session, options.resume_session_at, options.resume_drops_turn)
            follower = _connect(session, options, ending)
            if first.text or not follower.is_conversation:
                follower.add(Prompt(first))
            on_signals(follower.stop)
            await session.check_sandbox()
            return await follower.follow()
        finally:
            await asyncio.gather(session.close(), return_exceptions=True)


def _connect(session: Session, options: Namespace, ending: AsyncExitStack) -> Follower:
    """The protocol is imported only where it is used."""
    is_json = options.output_format == "json"
    tool = None if options.permission_prompts == "none" else options.permission_prompt_tool
    if options.output_format == "stream-json" or (is_json and options.verbose):
        from .sdk.connecting import connect

        follower = connect(session, options, ending, asks_host=tool == "stdio")
    else:
        follower = Follower(session, JsonOutput(session) if is_json else TextOutput(session))
    if tool not in (None, "stdio"):
        from .sdk.approver import let_tool_approve

        follower.preparations.append(partial(let_tool_approve, session, tool))
    return follower
