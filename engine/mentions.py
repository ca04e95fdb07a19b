"""Files and folders that a prompt names with `@`, which go to the model with it."""

from __future__ import annotations

import asyncio
import os
import re
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from .agent import Agent
from .context.system_prompt import note
from .data import Access, Json, counted
from .environment import is_on

if TYPE_CHECKING:
    from .tools.base import ToolContext

MENTION = re.compile(r'(?<![^\s(\[])@(?:"([^"\n]{1,4096})"|([^\s"]{1,4096}))')
LINE_RANGE = re.compile(r"(.+)#L?([1-9]\d{0,8})(?:-L?(\d{1,9}))?")
MOST_LISTED = 500


def mentions_in(typed: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(quoted or bare for quoted, bare in MENTION.findall(typed)))


def as_mention(path: str) -> str:
    return f'@"{path}"' if re.search(r"\s", path) else f"@{path}"


async def attach(agent: Agent, context: ToolContext, mention: str, *, is_users: bool = True) -> None:
    """Log what a mention names. One that names nothing, such as a decorator, stays mere text."""
    if is_on(agent.config.env, "CLAUDE_CODE_DISABLE_ATTACHMENTS") or not (found := _find(mention, context)):
        return
    path, lines = found
    name = os.path.relpath(path, context.cwd) if path.is_relative_to(context.cwd) else str(path)
    readability = agent.policy.readability(path)
    if readability == "hidden":
        why = agent.policy.decide("Read", Access("read", str(path))).reason
        agent.announce(f"{name} is not attached: {why}.", "warning")
    elif readability == "outside" and not (is_users and agent.attended):  # a script's prompt may quote a stranger
        agent.announce(f"{name} is not attached: it is outside the working directories.", "warning")
    else:
        await agent.briefing.follow([path] * os.path.isfile(path))
        await _attach(agent, context, path, name, lines)


def _find(mention: str, context: ToolContext) -> tuple[Path, Json] | None:
    for written in (mention, mention.rstrip(".,;:!?)]'")):
        if not written or "\0" in written:
            continue
        if os.path.exists(context.path(written)):
            return context.path(written), {}
        if (ranged := LINE_RANGE.fullmatch(written)) and os.path.isfile(context.path(ranged[1])):
            first, last = int(ranged[2]), int(ranged[3] or ranged[2])
            return context.path(ranged[1]), {"offset": first, "limit": max(last - first + 1, 1)}
    return None


async def _attach(agent: Agent, context: ToolContext, path: Path, name: str, lines: Json) -> None:
    from .tools.base import ToolError
    from .tools.read import Read, ReadInput

    try:
        if path.is_dir():
            content, summary = await asyncio.to_thread(_listing, agent, path)
        else:
            result = await Read().run(ReadInput(file_path=str(path), **lines), context)
            content, summary = result.content, result.view.summary
    except (ToolError, OSError) as error:
        agent.announce(f"{name} is sent by its name only. {error}", "warning")
        return
    heading = {"type": "text", "text": note(f"This is {path}, attached to the user's message. You need not read it.")}
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    agent.log.append("user", message={"role": "user", "content": [heading, *blocks]}, isMeta=True, attached=str(path))
    agent.announce(f"Attached {name} ({summary}).", "info")


def _listing(agent: Agent, folder: Path) -> tuple[str, str]:
    names = sorted(os.listdir(folder))
    readable = (name for name in names if agent.policy.readability(folder / name) != "hidden")
    shown = [name + "/" * os.path.isdir(folder / name) for name in islice(readable, MOST_LISTED)]
    more = [f"(and {len(names) - len(shown)} more)"] * (len(names) > len(shown))
    return "\n".join(shown + more) or "(empty)", counted(len(names), "entry", "entries")
