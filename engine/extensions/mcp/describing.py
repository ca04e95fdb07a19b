"""A server in words, for `/mcp` and `piton mcp get`. No variable's or header's value is among them."""

from __future__ import annotations

from ...data import counted
from .server import Server

STATUSES = {
    "pending": "connecting",
    "connected": "connected",
    "needs-auth": "needs sign-in",
    "failed": "failed",
    "disabled": "switched off",
    "unapproved": "needs approval",
    "rejected": "rejected",
    "blocked": "blocked",
}
LAST_LINES = 8


def facts_of(server: Server) -> list[tuple[str, str]]:
    entry, spec = server.entry, server.entry.written
    facts = [
        ("Status", f"{STATUSES[server.status]}. {server.problem}" if server.problem else STATUSES[server.status]),
        ("From", f"{entry.origin} ({entry.scope} scope)"),
        (f"Address ({spec.type})" if spec.is_remote else "Command", spec.address),
        ("Variables", ", ".join(spec.env)),
        ("Headers", ", ".join(spec.headers)),
        ("Offers", offered_by(server)),
        ("Left out", ", ".join(server.left_out)),
        *(("stderr", line[-300:]) for line in server.output.strip().splitlines()[-LAST_LINES:]),
    ]
    return [(name, what) for name, what in facts if what]


def offered_by(server: Server) -> str:
    lists = {"tool": server.offers, "prompt": server.prompts, "resource": server.resources}
    return ", ".join(counted(len(items), noun) for noun, items in lists.items() if items and server.connection)
