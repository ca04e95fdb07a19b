"""Searching earlier prompts, Claude Code's included."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from ...engine.history.prompts import read_prompts
from ...engine.session import Session
from .picking import STAY, Option, Picker

SCOPES = ("this project", "all projects", "this session")
SHOWN_CHARACTERS = 2000


def history_search(session: Session, take: Callable[[str], None]) -> Picker:
    paths, cwd, scope = session.config.paths, str(session.config.project.cwd), 0
    rows = [*read_prompts(paths.claude_dir / "history.jsonl"), *read_prompts(paths.prompt_history)]
    rows.sort(key=lambda row: row["timestamp"] if isinstance(row.get("timestamp"), int | float) else 0)

    @cache
    def options(scope: int) -> list[Option]:
        key, wanted = (("project", cwd), ("", None), ("sessionId", session.log.session_id))[scope]
        texts = dict.fromkeys(row["display"] for row in reversed(rows) if row.get(key) == wanted)
        return [Option([(text[:SHOWN_CHARACTERS], "")], [], text) for text in texts]

    def next_scope(_: object) -> object:
        nonlocal scope
        scope = (scope + 1) % len(SCOPES)
        return STAY

    def accept(text: str | None) -> None:
        if text:
            take(text)

    actions = {"historySearch:execute": accept, "historySearch:accept": accept, "historySearch:cycleScope": next_scope}
    hints = [("historySearch:execute", "put in the prompt"), ("historySearch:cycleScope", "scope")]
    return Picker(
        "History", lambda: options(scope), actions, hints, "HistorySearch", lambda: SCOPES[scope], searchable=True
    )
