"""Making a write that was proposed, once it is allowed."""

from __future__ import annotations

from dataclasses import replace

from ..data import FileDiff, ToolView, without_surrogates
from ..files import write_user_file
from ..history.hunks import bytes_diff, unified_text
from ..text_codec import decode
from .base import Proposal, Seen, ToolContext, ToolError, ToolResult
from .disk import digest, load, resolved
from .text import shown


def apply(proposal: Proposal, context: ToolContext) -> ToolResult:
    """Write the proposed bytes, unless the file changed while the user was deciding. This blocks."""
    current = load(proposal.path)
    if current != proposal.base:
        event = "created" if proposal.base is None else "deleted" if current is None else "changed"
        raise ToolError(
            f"{shown(proposal.path)} was {event} by someone else while this change was waiting, so nothing was "
            "written. Look at it again, then redo the change if it is still needed."
        )
    if current != proposal.content:
        write_user_file(proposal.path, proposal.content, context.scratch)
    context.seen[resolved(proposal.path)] = Seen(digest(proposal.content), proposal.known_whole)
    return proposal.result


def revised(proposal: Proposal, content: bytes) -> Proposal:
    """The proposal with the user's own content, and a result that tells the model exactly what was written."""
    if content == proposal.content:
        return proposal
    diff = bytes_diff(str(proposal.path), proposal.base, content)
    departure = bytes_diff(diff.path, proposal.content, content)
    message = (
        f"The user changed your edit to {diff.path} before accepting it. Keep to their version.\n"
        f"This was applied:\n{unified_text(diff.hunks) or diff.note}\n"
        f"It differs from what you proposed like this:\n{unified_text(departure.hunks) or departure.note}"
    )
    output = proposal.result.output
    assert isinstance(output, dict)
    output = output | {"structuredPatch": [hunk.to_json() for hunk in diff.hunks], "userModified": True}
    if "content" in output:
        output["content"] = without_surrogates(decode(content).body)
    view = ToolView(
        change_summary(diff), diff=diff._replace(note="; ".join(filter(None, ["changed by you", diff.note])))
    )
    return replace(proposal, content=content, diff=diff, result=ToolResult(message, output, view), known_whole=False)


def unapplied_version(proposal: Proposal | None, content: bytes | None) -> str:
    """The user's own work on a proposal that was not written must not vanish."""
    if not proposal or content in (None, proposal.content):
        return ""
    hunks = bytes_diff(str(proposal.path), proposal.base, content or b"").hunks
    return f"\nThe user had changed the proposal to this, which was not applied either:\n{unified_text(hunks)}"


def change_summary(diff: FileDiff) -> str:
    counts = [f"{sign}{count:,}" for sign in ("+", "-") if (count := diff.count(sign))]
    return " ".join(counts) or "no lines changed"
