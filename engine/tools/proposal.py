"""Making a write that was proposed, once it is allowed."""

from __future__ import annotations

from ..data import FileDiff
from ..files import write_user_file
from .base import Proposal, Seen, ToolContext, ToolError, ToolResult
from .disk import digest, load, resolved
from .text import shown


def apply(proposal: Proposal, context: ToolContext) -> ToolResult:
    """Write the proposed bytes, unless the file changed while the user was deciding. This blocks."""
    current = load(proposal.path)
    if (None if current is None else digest(current)) != proposal.base_digest:
        event = "created" if proposal.base_digest is None else "deleted" if current is None else "changed"
        raise ToolError(
            f"{shown(proposal.path)} was {event} by someone else while this change was waiting, so nothing was "
            "written. Look at it again, then redo the change if it is still needed."
        )
    if current != proposal.content:
        write_user_file(proposal.path, proposal.content, context.scratch)
    context.seen[resolved(proposal.path)] = Seen(digest(proposal.content), proposal.known_whole)
    return proposal.result


def change_summary(diff: FileDiff) -> str:
    counts = [f"{sign}{count:,}" for sign in ("+", "-") if (count := diff.count(sign))]
    return " ".join(counts) or "no lines changed"
