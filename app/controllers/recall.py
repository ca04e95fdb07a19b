"""Walking through earlier prompts without losing the draft."""

from __future__ import annotations

from ...engine.history.prompts import load_prompts, save_prompt
from ...engine.session import Session


class Recall:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._file, self._cwd = session.config.paths.prompt_history, session.config.project.cwd
        self._entries: list[str] | None = None
        self._steps_back = 0
        self._edits: dict[int, str] = {}
        """What the prompt held at each step that was left. Step 0 is the draft."""

    @property
    def browsing(self) -> bool:
        return self._steps_back > 0

    def remember(self, text: str) -> None:
        entries = self._loaded()
        for entry in (self._edits.get(0, "") if self.browsing else "", text):
            if entry.strip() and entries[-1:] != [entry]:
                entries.append(entry)
                save_prompt(self._file, self._cwd, self._session.log.session_id, entry)
        self._steps_back, self._edits = 0, {}

    def step(self, back: int, current: str) -> str | None:
        """The text that far back from here, or None at either end."""
        entries, target = self._loaded(), self._steps_back + back
        if not 0 <= target <= len(entries):
            return None
        self._edits[self._steps_back], self._steps_back = current, target
        return self._edits[target] if target in self._edits else entries[-target]

    def _loaded(self) -> list[str]:
        if self._entries is None:
            self._entries = load_prompts(self._file, self._cwd)
        return self._entries
