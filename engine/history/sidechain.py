"""A subagent's log, which lies in the folder of its session's."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from ..config.project import Project
from ..data import Json
from . import locks
from .log import SessionLog


def sidechain_path(session: SessionLog, agent_id: str) -> Path:
    return session.path.with_suffix("") / "subagents" / f"agent-{agent_id}.jsonl"


class SidechainLog(SessionLog):
    def __init__(self, session: SessionLog, agent_id: str, project: Project) -> None:
        super().__init__(sidechain_path(session, agent_id), project, persists=session.persists)
        self.on_row: Callable[[Json], None] = lambda row: None
        self._session, self._marks = session, {"isSidechain": True, "agentId": agent_id}

    @property
    def session_id(self) -> str:
        return self._session.session_id

    @cached_property
    def scratch(self) -> Path:
        return self._session.scratch

    def inherited_scratch(self) -> list[Path]:
        return self._session.inherited_scratch()

    def load(self) -> None:
        stored = SessionLog.open(self.path, self._project)
        self.rows, self.all_rows = stored.rows, stored.all_rows

    def inherit(self, rows: list[Json]) -> None:
        self.adopt([row | self._marks | {"isInherited": True} for row in rows], {})

    def append(self, kind: str, **fields: object) -> Json:
        self.on_row(row := super().append(kind, **fields | self._marks))
        return row

    def close(self) -> None:
        self.flush()
        locks.release(self.path)
