"""Mend a history that the API has rejected. The amendment is a row of the log, so it lasts, and can be rewound."""

from __future__ import annotations

import re
from typing import NamedTuple

from .agent import Agent
from .data import Json
from .history.sent import conversation_of, live_rows
from .model.provider import ModelError

REJECTIONS = (400, 422)


class Repair(NamedTuple):
    complaint: str
    drops: str
    only_newest: bool
    told: str


MEDIA = r"\bimage|\bpdf\b|\bdocument\b|media.type"
# The first that fits the complaint and changes anything is tried, so the gentlest come first.
REPAIRS = (
    Repair(r"signature|thinking.* block", "thinking", False, "its earlier thinking was left out"),
    Repair(MEDIA, "media", True, "the newest images and PDFs were left out"),
    Repair(MEDIA, "media", False, "all images and PDFs were left out"),
    Repair(
        r"tool.(use|result|call|reference)|content block|messages[.\[]\d|thinking.* block",
        "structure",
        False,
        "the earlier calls were turned into text",
    ),
)


class Repairs:
    """Those that are on trial. They are logged only once the API has accepted the request."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._tried: list[tuple[Json, str]] = []

    @property
    def rows(self) -> list[Json]:
        """The log's, as they would then be."""
        return [*self._agent.log.rows, *(amendment for amendment, _ in self._tried)]

    def try_for(self, error: ModelError) -> bool:
        """Returns whether the request is worth sending again."""
        rows, live = self.rows, live_rows(self.rows)
        answered = max((at + 1 for at, row in enumerate(live) if row["type"] == "assistant"), default=0)
        for repair in REPAIRS if error.status in REJECTIONS else ():
            if not re.search(repair.complaint, error.cause, re.IGNORECASE) or (
                repair.only_newest and not live[answered:]
            ):
                continue
            amendment = {"subtype": "amend", "drops": repair.drops}
            amendment |= {"from": live[answered]["uuid"]} if repair.only_newest else {}
            gentler = [] if repair.drops == "thinking" else [amendment | {"drops": "thinking"}]
            if conversation_of([*rows, amendment]) != conversation_of([*rows, *gentler]):
                self._tried.append((amendment, f"The conversation was sent again, and {repair.told}. {error.cause}"))
                return True
        return False

    def keep(self) -> None:
        while self._tried:
            amendment, told = self._tried.pop(0)
            self._agent.log.append("system", **amendment)
            self._agent.announce(told, "warning")
