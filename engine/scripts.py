"""Short-lived helper programs: the user's scripts, the clipboard's tools, `gh`."""

from __future__ import annotations

import asyncio
import os
import signal
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

from .data import PitonError

LARGEST_OUTPUT_BYTES = 50_000_000
LARGEST_SECRET_BYTES = 100_000
# Set by a git hook that started Piton, they would aim every command at one repository, whatever its folder.
REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")


async def run_script(
    argv: Sequence[str],
    env: Mapping[str, str],
    *,
    cwd: Path | None = None,
    stdin: bytes = b"",
    seconds: float = 5,
    most_bytes: int = LARGEST_OUTPUT_BYTES,
    watch: Callable[[bytes], None] = lambda printed: None,
) -> bytes:
    """What it prints. If it fails, floods, takes too long or is cancelled, it is ended with its children.

    With `most_bytes` of 0 nothing is read, which suits a program that leaves a child behind to hold the clipboard.
    """
    output = PIPE if most_bytes else DEVNULL
    try:
        process = await asyncio.create_subprocess_exec(
            *argv, cwd=cwd, env=env, stdin=PIPE, stdout=output, stderr=output, start_new_session=True
        )
    except (OSError, ValueError) as error:
        raise PitonError(f"could not be started ({error})") from error
    assert process.stdin
    streams = (process.stdout, process.stderr)
    try:
        async with asyncio.timeout(seconds):
            process.stdin.write(stdin)
            process.stdin.close()
            printed, errors = await asyncio.gather(*(_read(each, most_bytes, watch) for each in streams))
            status = await process.wait()
    except BaseException as error:
        signal_group(process.pid, signal.SIGKILL)
        process._transport.close()  # pyright: ignore[reportAttributeAccessIssue]
        if isinstance(error, TimeoutError):
            raise PitonError(f"took more than {seconds:g} seconds") from None
        raise
    if status:
        last_words = errors.decode(errors="replace").strip().rpartition("\n")[2][:200]
        raise PitonError(f"ended with status {status}" + f" ({last_words})" * bool(last_words))
    return printed


async def fetch_secret(
    command: str, env: Mapping[str, str], cwd: Path, seconds: float, watch: Callable[[bytes], None] = lambda _: None
) -> bytes:
    """What a shell command prints. An error leaves out the command's last words, which may hold the secret."""
    try:
        argv = in_shell(command)
        return await run_script(argv, env, cwd=cwd, seconds=seconds, most_bytes=LARGEST_SECRET_BYTES, watch=watch)
    except PitonError as error:
        raise PitonError(str(error).partition(" (")[0]) from None


def signal_group(group: int, number: int) -> bool:
    """Returns whether anything was left of it."""
    with suppress(OSError):
        os.killpg(group, number)
        return True
    return False


def in_shell(command: str) -> list[str]:
    """People's scripts are written for bash, where there is one."""
    return ["/bin/bash" if os.path.exists("/bin/bash") else "/bin/sh", "-c", command]


def env_for_git(env: Mapping[str, str]) -> dict[str, str]:
    """It then works on the repository of its folder, and asks nothing at the terminal."""
    return {name: value for name, value in env.items() if name not in REPOSITORY_VARIABLES} | {
        "GIT_TERMINAL_PROMPT": "0"
    }


async def _read(stream: asyncio.StreamReader | None, most_bytes: int, watch: Callable[[bytes], None]) -> bytes:
    printed = bytearray()
    while stream and (chunk := await stream.read(most_bytes + 1)):
        printed += chunk
        if len(printed) > most_bytes:
            raise PitonError(f"printed more than {most_bytes:,} bytes")
        watch(chunk)
    return bytes(printed)
