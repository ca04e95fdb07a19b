"""A scheduled prompt, and when it is next due. Times are seconds on the wall clock."""

from __future__ import annotations

import secrets
import time
import zlib
from collections.abc import Iterator
from datetime import UTC, date, datetime

from cronsim import CronSim, CronSimError
from pydantic import BaseModel, Field, field_validator

from ...data import Json
from ...history.listing import one_line

UNITS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
LIFETIME_DAYS = 30
MOST_LATE_SECONDS, MOST_EARLY_SECONDS = 1800, 90
WAKEUP = "wakeup"
"""The id of a self-paced loop's next round."""


class Job(BaseModel):
    """It follows `cron`, or comes every `seconds`, or has only its `due` time."""

    id: str = Field(default_factory=lambda: secrets.token_hex(4))
    prompt: str
    """Empty for the default prompt of /loop."""
    cron: str = ""
    seconds: int = Field(default=0, ge=0)
    recurring: bool = True
    durable: bool = False
    created: float = Field(default_factory=time.time)
    due: float = Field(default=0, ge=0, lt=2**35)

    @field_validator("cron")
    @classmethod
    def _is_valid(cls, cron: str) -> str:
        if cron and (problem := cron_problem(cron)):
            raise ValueError(problem)
        return cron

    @property
    def title(self) -> str:
        return one_line(self.prompt) or "the default prompt"

    @property
    def has_expired(self) -> bool:
        return self.recurring and max(self.due, time.time()) > self.created + LIFETIME_DAYS * UNITS["d"]

    @property
    def schedule(self) -> str:
        return self.cron or (f"@every {_short(self.seconds)}" if self.seconds else f"@at {iso_time(self.due)}")

    @property
    def in_words(self) -> str:
        if not self.recurring:
            return f"Once at {clock_time(self.due)}"
        return CronSim(self.cron, datetime.now()).explain() if self.cron else f"Every {_short(self.seconds)}"

    def moved_on(self) -> Job:
        """Due at its next time from now, so that any that were missed count as one."""
        return self.model_copy(update={"due": self._next_cron_time() if self.cron else time.time() + self.seconds})

    def described(self) -> Json:
        kind = {"recurring": self.recurring, "durable": self.durable}
        return {"id": self.id, "humanSchedule": self.in_words, **kind, "nextFireAt": iso_time(self.due)}

    def _next_cron_time(self) -> float:
        """Shifted by a share that the id fixes, so that everyone's jobs do not reach the API on the hour."""
        times, share = _times(self.cron), zlib.crc32(self.id.encode()) / 2**32
        first = next(times)
        if self.recurring:
            return first + share * min(MOST_LATE_SECONDS, (next(times) - first) / 2)
        return first - share * MOST_EARLY_SECONDS * (datetime.fromtimestamp(first).minute in (0, 30))


def cron_problem(cron: str) -> str:
    if len(cron.split()) != 5:
        return "It needs five fields: minute, hour, day of the month, month and day of the week"
    try:
        return "" if next(_times(cron), None) else "It names no time that will come"
    except CronSimError as error:
        return str(error)


def clock_time(moment: float) -> str:
    local = datetime.fromtimestamp(moment)
    return local.strftime("%H:%M" if local.date() == date.today() else "%Y-%m-%d %H:%M")


def iso_time(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def _times(cron: str) -> Iterator[float]:
    """When clocks go back, a later local time can be an earlier moment."""
    start = time.time()
    return (moment for local in CronSim(cron, datetime.fromtimestamp(start)) if (moment := local.timestamp()) > start)


def _short(seconds: int) -> str:
    return next(f"{seconds // size}{unit}" for unit, size in UNITS.items() if not seconds % size)
