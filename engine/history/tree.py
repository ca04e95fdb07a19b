"""The way back from a row to the first, also where rows have been lost."""

from __future__ import annotations

from ..data import Json


def path_to(rows: list[Json], position: int) -> list[Json]:
    positions = {row["uuid"]: position for position, row in enumerate(rows)}
    path = []
    while position >= 0:
        path.append(rows[position])
        parent = rows[position].get("parentUuid", "")
        if parent is None:
            break
        # Where the parent was lost, the row written before is the best guess.
        position = min(positions.get(str(parent), position), position - 1)
    return path[::-1]


def orphans(rows: list[Json]) -> int:
    known = {row["uuid"] for row in rows}
    return sum((parent := row.get("parentUuid", "")) is not None and str(parent) not in known for row in rows)
