"""Walking through earlier prompts without losing the draft."""

from __future__ import annotations

from ...engine.history.prompts import PastPrompt, own_prompts, save_prompt
from ...engine.session import Session
from ...widgets.prompt.chips import Chips


class Recall:
    def __init__(self, session: Session, chips: Chips) -> None:
        self._session, self._chips = session, chips
        self._paths, self._cwd = session.config.paths, session.config.project.cwd
        self._entries: list[PastPrompt] | None = None
        self._steps_back = 0
        self._edits: dict[int, str] = {}
        """What the prompt held at each step that was left. Step 0 is the draft."""

    @property
    def entries(self) -> list[PastPrompt]:
        """This folder's, oldest first, with this session's as the newest."""
        if self._entries is None:
            here = (entry for entry in own_prompts(self._paths) if entry.row.get("project") == str(self._cwd))
            self._entries = sorted(here, key=lambda entry: entry.row.get("sessionId") == self._session.log.session_id)
        return self._entries

    def remember(self, text: str) -> None:
        entries = self.entries
        for draft in (self._edits.get(0, "") if self._steps_back else "", text):
            display, pastes = self._chips.labelled(draft), self._chips.within(draft)
            is_repeat = entries and entries[-1].display == display and entries[-1].pastes() == pastes
            if not draft.strip() or is_repeat:
                continue
            if self._session.config.flags.persists:
                entries.append(save_prompt(self._paths, self._cwd, self._session.log.session_id, display, pastes))
            else:
                entries.append(PastPrompt(self._chips.expanded(draft), {}, self._paths.pastes))
        self._steps_back, self._edits = 0, {}

    def step(self, back: int, current: str) -> str | None:
        """The text that far back from here, or None at either end."""
        target = self._steps_back + back
        if not 0 <= target <= len(self.entries):
            return None
        self._edits[self._steps_back], self._steps_back = current, target
        return self._edits[target] if target in self._edits else self.draft_of(self.entries[-target])

    def draft_of(self, entry: PastPrompt) -> str:
        return self._chips.restored(entry.display, entry.pastes())
