"""/mcp"""

from __future__ import annotations

import asyncio
from collections.abc import Coroutine
from functools import partial
from typing import Any

from ....engine.data import PitonError
from ....engine.extensions.mcp.describing import STATUSES, offered_by
from ....engine.extensions.mcp.extension import Mcp
from ....engine.extensions.mcp.server import Server
from ....engine.extensions.mcp.servers import Servers, all_settled
from ....engine.session import Session

NO_SERVERS = "There are no MCP servers. Add one with `piton mcp add`, or in .mcp.json."


async def as_text(session: Session, argument: str) -> str:
    mcp = session.agent.extension(Mcp)
    await mcp.refresh()
    if argument:
        await asyncio.gather(*work_asked(mcp.servers, argument))
        await all_settled(mcp.servers.all.values())
    lines = [
        f"{name}: {', '.join(filter(None, [STATUSES[each.status], offered_by(each)]))}. {each.problem}".rstrip()
        for name, each in mcp.servers.all.items()
    ]
    return "\n".join(lines) or NO_SERVERS


def work_asked(servers: Servers, argument: str) -> list[Coroutine[Any, Any, None]]:
    verb, _, name = argument.partition(" ")
    acts = {
        "reconnect": reconnect,
        "enable": partial(servers.switch, is_on=True),
        "disable": partial(servers.switch, is_on=False),
    }
    if verb.lower() not in acts:
        raise PitonError("/mcp takes reconnect, enable or disable, and then a server's name or `all`.")
    named = servers.all.values() if name.strip() in ("", "all") else [servers.named(name.strip())]
    return [acts[verb.lower()](server) for server in named]


async def reconnect(server: Server) -> None:
    if not server.bar:
        await server.restart()
