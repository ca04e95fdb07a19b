"""A server that is a child process.

The SDK's own transport hides the process, so it can neither say how a server ended nor stop what that left running.
"""

from __future__ import annotations

import asyncio
import signal
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

from ...data import PitonError
from ...environment import is_on
from ...scripts import signal_group
from .wire import JUNK_PAUSE_SECONDS, LONGEST_MESSAGE_BYTES, Streams, wire

if TYPE_CHECKING:
    from .server import Server

GRACE_SECONDS = 0.5
BASELINE = ("HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER", "LANG", "TMPDIR")


@asynccontextmanager
async def child_process(server: Server) -> AsyncIterator[Streams]:
    process = await _start(server)
    errors = asyncio.create_task(_keep_errors(process, server))
    try:
        async with wire(server, _lines(process, server), partial(_send, process)) as streams:
            try:
                yield streams
            finally:
                await _ask_to_end(process)
    finally:
        signal_group(process.pid, signal.SIGKILL)
        errors.cancel()
        await _ended(process)
        process._transport.close()  # pyright: ignore[reportAttributeAccessIssue]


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


async def _lines(process: Process, server: Server) -> AsyncIterator[bytes]:
    assert process.stdout
    try:
        while line := await process.stdout.readline():
            yield line
    except ValueError:
        server.drop(f"It sent a message of more than {LONGEST_MESSAGE_BYTES >> 20} MB.")
    else:
        status = await _ended(process)
        server.drop("It closed its output." if status is None else f"It ended with status {status}.")


async def _send(process: Process, text: str) -> None:
    assert process.stdin
    with suppress(OSError):  # the reader tells of its death
        process.stdin.write(f"{text}\n".encode())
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
        signal_group(process.pid, signal.SIGTERM)
        await _ended(process)


async def _ended(process: Process) -> int | None:
    with suppress(TimeoutError):
        await asyncio.wait_for(process.wait(), GRACE_SECONDS)
    return process.returncode
