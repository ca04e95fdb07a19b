"""What a subagent is asked to do, and what is kept so that it can go on later."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from ...files import write_private
from ...history.log import SessionLog
from ...history.sidechain import sidechain_path
from .kinds import GENERAL


class Errand(NamedTuple):
    description: str
    prompt: str
    agent_type: str = GENERAL
    model: str | None = None
    effort: str | None = None
    tools: tuple[str, ...] | None = None
    """In place of those of the agent type."""
    granted: tuple[str, ...] = ()
    """Allow rules that hold for this run."""
    max_turns: int | None = None
    in_background: bool = False
    fires_hooks: bool = True
    name: str = ""
    isolation: Literal["worktree"] | None = None
    call_id: str | None = None


class Record(BaseModel):
    """The `.meta.json` beside a subagent's log."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)

    agent_id: str
    agent_type: str
    description: str
    started: float
    model: str
    name: str = ""
    effort: str | None = None
    tools: tuple[str, ...] | None = None
    max_turns: int | None = None
    tool_use_id: str | None = None
    parent_agent_id: str | None = None
    is_isolated: bool = False
    worktree_path: Path | None = None
    worktree_branch: str = ""
    stopped_by_user: bool = False

    def save(self, log: SessionLog) -> None:
        if log.persists:
            with suppress(OSError):  # the log lies beside it, and names the cause
                text = json.dumps(self.model_dump(by_alias=True), default=str)
                write_private(log.path.with_suffix(".meta.json"), text.encode())


def stored_records(session: SessionLog) -> list[Record]:
    records = []
    for path in sidechain_path(session, "").parent.glob("agent-*.meta.json"):
        with suppress(OSError, ValueError):
            record = Record.model_validate(json.loads(path.read_bytes()))
            if path.name == f"agent-{record.agent_id}.meta.json":
                records.append(record)
    return records
