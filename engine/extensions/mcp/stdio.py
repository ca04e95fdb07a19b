"""A server that is a child process.

The SDK's own transport hides the process, so it can neither say how a server ended nor stop what that left running.
"""

from __future__ import annotations

import asyncio
import os
import signal
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter

from ...data import PitonError
from ...environment import is_on

if TYPE_CHECKING:
    from .server import Server

LONGEST_MESSAGE_BYTES = 64 * 1024 * 1024
JUNK_PAUSE_SECONDS = 0.002
GRACE_SECONDS = 0.5
BASELINE = ("HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER", "LANG", "TMPDIR")


@asynccontextmanager
async def child_process(server: Server) -> AsyncIterator[tuple[Any, Any]]:
    process = await _start(server)
    received, incoming = anyio.create_memory_object_stream[SessionMessage](0)
    outgoing, to_send = anyio.create_memory_object_stream[SessionMessage](0)
    work = (_receive(process, received, server), _send(process, to_send), _keep_errors(process, server))
    pumps = list(map(asyncio.create_task, work))
    try:
        yield incoming, outgoing
    finally:
        try:
            await _ask_to_end(process)
        finally:
            _signal(process, signal.SIGKILL)
            for pump in pumps:
                pump.cancel()
            await _ended(process)
            process._transport.close()  # pyright: ignore[reportAttributeAccessIssue]
            for stream in (received, incoming, outgoing, to_send):
                stream.close()


async def _start(server: Server) -> Process:
    config, entry = server.config, server.entry
    is_cut = is_on(config.env, "CLAUDE_CODE_MCP_ALLOWLIST_ENV")
    env = {name: value for name, value in config.env.items() if not is_cut or name in BASELINE}
    env |= {"CLAUDE_PROJECT_DIR": str(config.origin.cwd), "CLAUDECODE": "1"}
    env |= {"CLAUDE_CODE_SESSION_ID": server.host.session_id()}
    env |= entry.plugin.variables(config) if entry.plugin else {}
    try:
        return await asyncio.create_subprocess_exec(
            *(entry.spec.command, *entry.spec.args),
            cwd=config.project.cwd,
            env=env | entry.spec.env,
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            start_new_session=True,
            limit=LONGEST_MESSAGE_BYTES,
        )
    except (OSError, ValueError) as error:
        why = error.strerror if isinstance(error, OSError) else error
        raise PitonError(f"{entry.written.command} could not be started: {why}.") from None


async def _receive(process: Process, received: MemoryObjectSendStream[SessionMessage], server: Server) -> None:
    assert process.stdout
    with received, suppress(anyio.BrokenResourceError):
        try:
            while line := await process.stdout.readline():
                text = line.decode(errors="replace")
                try:
                    message = jsonrpc_message_adapter.validate_json(text, by_name=False)
                except ValueError:
                    server.keep_output(f"(not MCP, on stdout) {text[:200].rstrip()}\n")
                    await asyncio.sleep(JUNK_PAUSE_SECONDS)  # a flood must not hold up the screen
                else:
                    await received.send(SessionMessage(message))
        except ValueError:
            return server.drop(f"It sent a message of more than {LONGEST_MESSAGE_BYTES >> 20} MB.")
        status = await _ended(process)
        return server.drop("It closed its output." if status is None else f"It ended with status {status}.")


async def _send(process: Process, to_send: MemoryObjectReceiveStream[SessionMessage]) -> None:
    assert process.stdin
    async for sent in to_send:
        with suppress(OSError):  # the reader tells of its death
            process.stdin.write(sent.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")
            await process.stdin.drain()


async def _keep_errors(process: Process, server: Server) -> None:
    assert process.stderr
    while chunk := await process.stderr.read(1 << 20):
        server.keep_output(chunk.decode(errors="replace"))
        await asyncio.sleep(JUNK_PAUSE_SECONDS)


async def _ask_to_end(process: Process) -> None:
    assert process.stdin
    process.stdin.close()
    if await _ended(process) is None:
        _signal(process, signal.SIGTERM)
        await _ended(process)


async def _ended(process: Process) -> int | None:
    with suppress(TimeoutError):
        await asyncio.wait_for(process.wait(), GRACE_SECONDS)
    return process.returncode


def _signal(process: Process, number: int) -> None:
    with suppress(OSError):
        os.killpg(process.pid, number)
