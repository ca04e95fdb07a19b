"""What has been spent in all of Piton's stored sessions."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path

from ..model.usage import Ledger, Spend, Usage
from ..report_data import Spent, TotalUsage
from .fold import is_paid, model_of, usage_of


def total_usage(projects: Path) -> TotalUsage:
    whole, days = Ledger(), defaultdict[date, Ledger](Ledger)
    for day, model, usage, cost in dict(_requests(projects)).values():  # a copied session repeats its requests
        whole.add(model, usage, cost)
        days[day].add(model, usage, cost)
    return TotalUsage(spent_by_model(whole), {day: _sum(days[day].by_model.values()) for day in sorted(days)})


def spent_by_model(ledger: Ledger) -> dict[str, Spent]:
    used = {model: spend for model, spend in ledger.by_model.items() if any(spend.usage)}
    total = {"Total": _sum(used.values())} if len(used) > 1 else {}
    return {model: _sum([spend]) for model, spend in used.items()} | total


def _sum(spends: Iterable[Spend]) -> Spent:
    usages, costs = zip(*spends, strict=True)
    usage = Usage(*map(sum, zip(*usages, strict=True)))
    return Spent(*usage, None if None in costs else sum(costs))


def _requests(projects: Path) -> Iterator[tuple[object, tuple[date, str, Usage, float | None]]]:
    for path in projects.glob("**/*.jsonl"):
        with suppress(OSError), path.open("rb") as file:
            for line in (line for line in file if b'"usage":{' in line):
                with suppress(ValueError, TypeError, KeyError, AttributeError, OverflowError):  # a damaged line
                    if is_paid(row := json.loads(line.strip(b"\0"))) and sum(usage := usage_of(row)):
                        cost = None if row.get("costUSD") is None else float(row["costUSD"])
                        day = datetime.fromisoformat(row["timestamp"]).astimezone().date()
                        key = str(row.get("message", {}).get("id")), str(row.get("requestId") or row["uuid"])
                        yield key, (day, str(model_of(row)), usage, cost)
