"""What a program that drives Piton may do with the servers, in the shapes of the control protocol."""

from __future__ import annotations

from ...data import Json, PitonError
from .extension import Mcp
from .schemas import Offer
from .server import Carrier, Server
from .servers import all_settled

STATUSES = {"blocked": "failed", "rejected": "disabled", "unapproved": "pending"}
SCOPES = {"flag": "dynamic", "plugin": "dynamic"}
HINTS = ("readOnly", "destructive", "openWorld")


async def connect_hosted(mcp: Mcp, carry: Carrier) -> None:
    """Start the servers of the type sdk, which are skipped until there is a way to them."""
    mcp.servers.carry_by(carry)
    await _settle(mcp)


async def set_servers(mcp: Mcp, servers: Json) -> Json:
    """Replace those that the host gave last time."""
    before = mcp.servers.added
    mcp.servers.add_only(servers)
    await _settle(mcp)
    found = {name: mcp.servers.all.get(name) for name in servers}
    unread = " ".join(mcp.servers.problems) or "It is left out."
    errors = {name: each.problem if each else unread for name, each in found.items() if not (each and each.connection)}
    added, removed = [name for name in servers if name not in before], [name for name in before if name not in servers]
    return {"added": added, "removed": removed, "errors": errors}


async def reconnect(mcp: Mcp, name: str) -> None:
    if not (server := mcp.servers.named(name)).bar:
        await server.restart()
    await _connected(server)


async def toggle(mcp: Mcp, name: str, is_on: bool) -> None:
    await mcp.servers.switch(mcp.servers.named(name), is_on)
    if is_on:
        await _connected(mcp.servers.named(name))


def statuses(mcp: Mcp) -> list[Json]:
    return list(map(_status, mcp.servers.all.values()))


async def _settle(mcp: Mcp) -> None:
    await mcp.refresh()
    await all_settled(mcp.servers.all.values())


async def _connected(server: Server) -> None:
    await server.settled()
    if not server.connection:
        raise PitonError(f"The MCP server {server.name} is not connected. {server.problem}")


def _status(server: Server) -> Json:
    entry, status = server.entry, STATUSES.get(server.status, server.status)
    config = entry.written.model_dump(include={"type", "command", "args", "url"}, exclude_defaults=True)
    config = {"type": entry.spec.type} | config | ({"name": entry.name} if entry.spec.type == "sdk" else {})
    known = {"name": server.name, "status": status, "config": config, "scope": SCOPES.get(entry.scope, entry.scope)}
    if server.connection:
        return known | {"serverInfo": server.identity, "tools": list(map(_tool, server.offers))}
    return known | ({"error": server.problem} if status == "failed" else {})


def _tool(offer: Offer) -> Json:
    hints = {name: offer.hints[f"{name}Hint"] for name in HINTS if f"{name}Hint" in offer.hints}
    return {"name": offer.own_name, "description": offer.description, "annotations": hints}
