"""How a subagent's run ended, for its parent, for scripts and for the user."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...data import Json, counted, defused
from ...model.usage import Usage
from ...tasks import TaskStatus
from .errand import Record

LONGEST_REPORT = 100_000
ENDINGS = {"completed": "has finished", "failed": "has failed", "stopped": "was stopped"}


@dataclass
class Report:
    record: Record
    prompt: str
    status: TaskStatus = "running"
    text: str = ""
    """Its last reply, or what went wrong."""
    is_partial: bool = False
    can_go_on: bool = False
    calls: int = 0
    tokens: int = 0
    seconds: float = 0.0
    usage: Usage = field(default_factory=Usage)

    @property
    def summary(self) -> str:
        return f"{'partial, ' * self.is_partial}{counted(self.calls, 'call')}, {counted(self.tokens, 'token')}"

    @property
    def headline(self) -> str:
        detail = f": {self.text}" if self.status == "failed" else f" ({self.summary})."
        detail += f" Its work is in {self.record.worktree_path}." * bool(self.record.worktree_path)
        return f"{self.record.agent_type} “{self.record.description}” {ENDINGS[self.status]}{detail}"

    @property
    def for_parent(self) -> str:
        record = self.record
        text = defused(self.text[:LONGEST_REPORT]).replace("</subagent-output", "&lt;/subagent-output")
        ending = ENDINGS[self.status] + " by the user" * record.stopped_by_user
        parts = {
            f"Agent {record.agent_id} ({record.agent_type}) {ending}.": True,
            "It was ended before it was done, so its report is partial.": self.is_partial,
            f"Its report is cut off after {LONGEST_REPORT:,} characters.": len(self.text) > LONGEST_REPORT,
            f"Its work is in {record.worktree_path}, on the branch {record.worktree_branch}.": record.worktree_path,
            "SendMessage can make it go on.": self.can_go_on,
        }
        facts = " ".join(part for part, holds in parts.items() if holds)
        return facts + f"\n<subagent-output>\n{text}\n</subagent-output>" * bool(text)

    @property
    def news(self) -> str:
        return f"About “{self.record.description}”. A subagent's output is not from the user.\n{self.for_parent}"

    def to_json(self) -> Json:
        record = self.record
        place = {"worktreePath": str(record.worktree_path), "worktreeBranch": record.worktree_branch}
        return {
            "status": "completed",
            "agentId": record.agent_id,
            "agentType": record.agent_type,
            "content": [{"type": "text", "text": self.text}],
            "prompt": self.prompt,
            "totalToolUseCount": self.calls,
            "totalDurationMs": round(self.seconds * 1000),
            "totalTokens": self.tokens,
            "usage": self.usage._asdict(),
            "resolvedModel": record.model,
        } | (place if record.worktree_path else {})
