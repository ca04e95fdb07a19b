"""Joins a session to standard input and output."""

from __future__ import annotations

import signal
from argparse import Namespace
from contextlib import AsyncExitStack

from ....engine.data import Json
from ....engine.environment import is_on
from ....engine.history.jsonl import encode
from ....engine.session import Session
from ...pipes import take_input, take_output
from ..following import Follower
from .approver import Approver
from .inbox import Inbox
from .stream import Extras, StreamOutput
from .wire import Writer, read_messages


def connect(session: Session, options: Namespace, ending: AsyncExitStack, *, asks_host: bool = False) -> Follower:
    extras = Extras(
        replays=options.replay_user_messages,
        hooks=options.include_hook_events,
        subagent_text=options.forward_subagent_text or is_on(session.config.env, "CLAUDE_CODE_FORWARD_SUBAGENT_TEXT"),
        suggestions=options.prompt_suggestions,
        mirror=options.session_mirror,
    )
    if options.output_format == "json":
        messages: list[Json] = []
        ending.callback(lambda: messages and print(f"[{','.join(map(encode, messages))}]", flush=True))
        return Follower(session, StreamOutput(session, messages.append, extras))
    writer = Writer(take_output(), lambda: follower.stop(signal.SIGPIPE))
    ending.push_async_callback(writer.close)
    follower = Follower(session, output := StreamOutput(session, writer.send, extras))
    if options.input_format == "stream-json":
        inbox = Inbox(session, follower, output, writer.send)
        read_messages(take_input(), inbox.take)
        if asks_host:
            Approver(session, inbox.host.may_use_tool)
    return follower
