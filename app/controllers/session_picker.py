"""The list of sessions to resume. It opens on the newest, and reads the rest, searches and previews in threads."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

from ...engine.data import PitonError, counted
from ...engine.history.listing import Summary, excerpts
from ...engine.keeping.finding import Finder, Scope
from ...engine.keeping.resuming import rename_stored
from ...engine.session import Session
from ...widgets.session_list import facts_block, message_block, session_entry
from ...widgets.viewport import Block, Drawn
from .picking import STAY, Option, Picker, Picking, Stay
from .stage import Stage

FIRST_SCREEN = 60
PAUSE_SECONDS = 0.1
PREVIEWED_MESSAGES = 6
HINTS = [
    ("select:accept", "resume"),
    ("resume:toggleAllProjects", "all projects"),
    ("resume:toggleWorktrees", "worktrees"),
    ("resume:rename", "rename"),
]


class SessionPicker:
    def __init__(
        self,
        stage: Stage,
        session: Session,
        picking: Picking,
        take: Callable[[Summary], Picker | None],
        pull_request: str | None,
    ) -> None:
        self._stage, self._config, self._picking = stage, session.config, picking
        self._own_path, self._take, self._pull_request = session.log.path, take, pull_request
        self._finder = Finder(session.config)
        self._scope: Scope = "this project" if pull_request is None else "its worktrees"
        self._summaries: dict[Path, Summary] = {}
        self._options: list[Option] = []
        self._asked: tuple[Scope, list[str]] | None = None
        self._is_complete = False
        self._previewed: object = None
        self._preview: list[Block] = [Drawn(lambda width: [])]

    def picker(self, words: str, selected: Path | None = None) -> Picker:
        actions = {
            "select:accept": self._accept,
            "resume:toggleAllProjects": lambda _: self._toggle("all projects"),
            "resume:toggleWorktrees": lambda _: self._toggle("its worktrees"),
            "resume:rename": self._ask_for_name,
        }
        self._asked = None
        return Picker(
            "Resume",
            self._current_options,
            actions,
            HINTS,
            "Resume",
            self._title,
            entry=words,
            searches_itself=True,
            selected=selected,
            moved=self._show,
            preview=self._preview,
        )

    def _title(self) -> str:
        linked = "" if self._pull_request is None else f"pull request {self._pull_request or 'of any number'} · "
        return (
            f"{linked}{self._scope} · {counted(len(self._options), 'session') if self._is_complete else 'searching…'}"
        )

    def _current_options(self) -> list[Option]:
        if (asked := (self._scope, self._picking.typed.lower().split())) != self._asked:
            self._asked, self._is_complete = asked, False
            if not asked[1] and self._pull_request is None:
                self._list(islice(self._finder.listed(self._scope), FIRST_SCREEN))
            self._stage.run(self._search(asked), self._picking.say, holds_keys=False)
        return self._options

    async def _search(self, asked: tuple[Scope, list[str]]) -> None:
        await asyncio.sleep(PAUSE_SECONDS)
        if asked is self._asked:
            found = await asyncio.to_thread(self._finder.search, *asked, self._pull_request)
            if asked is self._asked:
                self._list(found)
                self._is_complete = True

    def _list(self, summaries: Iterable[Summary]) -> None:
        now, shows_folder = time.time(), self._scope != "this project"
        self._summaries = {summary.path: summary for summary in summaries if summary.path != self._own_path}
        self._options = [
            Option(*session_entry(s.title, now - s.modified, Path(s.folder).name * shows_folder, s.is_foreign), path)
            for path, s in self._summaries.items()
        ]

    def _show(self, path: Path) -> None:
        words = self._asked[1] if self._asked else []
        if (path, words) == self._previewed:
            return
        self._previewed = wanted = (path, words)
        summary = self._summaries[path]
        folder = self._config.paths.abbreviate(Path(summary.folder))
        self._preview[:] = [facts_block(summary.title, [folder, summary.branch, path.stem], summary.is_foreign)]

        async def load() -> None:
            said = await asyncio.to_thread(excerpts, path, words, PREVIEWED_MESSAGES)
            if wanted is self._previewed:
                self._preview.extend(message_block(role, text, words) for role, text in said)

        self._stage.run(load(), holds_keys=False)

    def _accept(self, path: Path | None) -> object:
        """Enter may come before the search has answered, and must not take a session of the list before it."""
        if self._asked and self._asked[1] and not self._is_complete:
            self._list(self._finder.search(*self._asked, self._pull_request))
            path = next(iter(self._summaries), None)
        return self._take(self._summaries[path]) if path else STAY

    def _toggle(self, scope: Scope) -> Stay:
        self._scope = "this project" if self._scope == scope else scope
        return STAY

    def _ask_for_name(self, path: Path | None) -> object:
        if not path:
            return STAY
        if self._summaries[path].is_foreign:
            raise PitonError("Piton never changes Claude Code's sessions. Resume it, then /rename the copy.")
        words, title = self._picking.typed, self._summaries[path].title

        def rename(_: object) -> Picker:
            if self._picking.typed.strip():
                rename_stored(path, self._picking.typed)
            self._previewed = None
            return self.picker(words, path)

        options = [Option([(title, "")], [], None)]
        actions = {"select:accept": rename}
        return Picker("New name", lambda: options, actions, [("select:accept", "rename")], entry="", is_step=True)
