"""Joins a session to standard input and output."""

from __future__ import annotations

import os
import signal
from argparse import Namespace
from contextlib import AsyncExitStack
from typing import BinaryIO

from ....engine.data import Json
from ....engine.history.jsonl import encode
from ....engine.session import Session
from ..following import Follower
from .approver import Approver
from .inbox import Inbox
from .stream import Extras, StreamOutput
from .wire import Writer, read_messages


def connect(session: Session, options: Namespace, ending: AsyncExitStack) -> Follower:
    extras = Extras(
        replays=options.replay_user_messages,
        hooks=options.include_hook_events,
        subagent_text=options.forward_subagent_text,
        suggestions=options.prompt_suggestions,
        mirror=options.session_mirror,
    )
    if options.output_format == "json":
        messages: list[Json] = []
        ending.callback(lambda: messages and print(f"[{','.join(map(encode, messages))}]", flush=True))
        return Follower(session, StreamOutput(session, messages.append, extras))
    writer = Writer(_take_over(1, "wb", 2), lambda: follower.stop(signal.SIGPIPE))
    ending.push_async_callback(writer.close)
    follower = Follower(session, output := StreamOutput(session, writer.send, extras))
    if options.input_format == "stream-json":
        inbox = Inbox(session, follower, output, writer.send)
        read_messages(_take_over(0, "rb", os.open(os.devnull, os.O_RDONLY)), inbox.take)
        if options.permission_prompt_tool == "stdio" and options.permission_prompts != "none":
            Approver(session, inbox.host.may_use_tool)
    return follower


def _take_over(descriptor: int, mode: str, stand_in: int) -> BinaryIO:
    """So that no library or child process can write into the protocol, or read from it."""
    private = os.dup(descriptor)
    os.dup2(stand_in, descriptor)
    return open(private, mode)  # pyright: ignore[reportReturnType]
