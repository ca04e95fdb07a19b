"""Searching earlier prompts, Claude Code's included."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from ...engine.history.prompts import PastPrompt, claude_prompts, own_prompts
from ...engine.session import Session
from .picking import STAY, Option, Picker

SCOPES = ("this project", "all projects", "this session")
SHOWN_CHARACTERS = 2000


def history_search(session: Session, take: Callable[[PastPrompt], None]) -> Picker:
    paths, cwd, scope = session.config.paths, str(session.config.project.cwd), 0
    entries = [*claude_prompts(paths), *own_prompts(paths)]
    entries.sort(key=lambda entry: when if isinstance(when := entry.row.get("timestamp"), int | float) else 0)

    @cache
    def options(scope: int) -> list[Option]:
        key, wanted = (("project", cwd), ("", None), ("sessionId", session.log.session_id))[scope]
        newest: dict[str, PastPrompt] = {}
        for entry in reversed(entries):
            if entry.row.get(key) == wanted:
                newest.setdefault(f"{entry.display}{entry.row.get('pastedContents') or ''}", entry)
        return [Option([(entry.display[:SHOWN_CHARACTERS], "")], [], entry) for entry in newest.values()]

    def next_scope(_: object) -> object:
        nonlocal scope
        scope = (scope + 1) % len(SCOPES)
        return STAY

    def accept(entry: PastPrompt | None) -> None:
        if entry:
            take(entry)

    actions = {
        "historySearch:execute": accept,
        "historySearch:accept": accept,
        "historySearch:cycleScope": next_scope,
        "historySearch:cancel": lambda _: None,
    }
    hints = [("historySearch:execute", "put in the prompt"), ("historySearch:cycleScope", "scope")]
    return Picker(
        "History", lambda: options(scope), actions, hints, "HistorySearch", lambda: SCOPES[scope], searchable=True
    )
