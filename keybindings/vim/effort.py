"""An upper bound on the steps that `re` takes for a pattern, worked out beforehand because it cannot be interrupted.

A repeat multiplies the attempts under way by the longest run that it can match. The fixed text after it lets through
no more of each attempt than the line has copies of that text.
"""

from __future__ import annotations

import re
from itertools import groupby
from typing import NamedTuple

from .model import Failed

MAX_STEPS = 100_000_000
MAX_ROUTES = 256
BACKREFERENCE = re.compile(r"\\[1-9]")
LOOKAHEAD = "(?="


class Outline(NamedTuple):
    """A translated pattern. Atoms are source for `re`."""

    atoms: list[str]
    groups: dict[str, list[str]]
    repeats: dict[str, tuple[str, str]]
    """What each repeats, and its quantifier."""


def branches_of(atoms: list[str]) -> list[list[str]]:
    bars = [index for index, atom in enumerate(atoms) if atom == "|"]
    return [atoms[start + 1 : end] for start, end in zip([-1, *bars], [*bars, len(atoms)], strict=True)]


def check_effort(outline: Outline, lines: list[str], flags: int) -> None:
    steps = 0
    for route in _routes(outline, outline.atoms):
        varying = {atom for atom in route if atom in outline.repeats or BACKREFERENCE.fullmatch(atom)}
        if route and route[-1] in varying and route[-1][-1] in "*+" and LOOKAHEAD not in route:
            route = route[:-1]  # nothing can fail after it, so it reads each character once
        power = 1 + sum(atom in varying for atom in route)
        runs = groupby((atom for atom in route if atom != LOOKAHEAD), varying.__contains__)
        parts = [part for varies, atoms in runs for part in (atoms if varies else [LOOKAHEAD + "".join(atoms) + ")"])]
        for line in lines if power > 1 else ():
            at_worst = (len(line) + 1) ** power
            steps += at_worst if at_worst * len(lines) < MAX_STEPS // 10 else _steps(outline, parts, line, flags)
            if steps > MAX_STEPS:
                raise Failed("This pattern could take too long on this text: use fewer repeats, or start it with ^")


def _routes(outline: Outline, atoms: list[str]) -> list[list[str]]:
    """Each way through the alternatives, as atoms without groups."""
    every: list[list[str]] = []
    for branch in branches_of(atoms):
        routes: list[list[str]] = [[]]
        for atom in branch:
            inner, quantifier = outline.repeats.get(atom, ("", ""))
            if atom in outline.groups:
                choices = _routes(outline, outline.groups[atom])
            else:
                choices = [[], *_routes(outline, [inner])] if quantifier == "?" else [[atom]]
            routes = [route + choice for route in routes for choice in choices]
            if len(every) + len(routes) > MAX_ROUTES:
                raise Failed("This pattern has too many alternatives")
        every += routes
    return every


def _steps(outline: Outline, parts: list[str], line: str, flags: int) -> int:
    earlier, attempts, steps, longest = 1, len(line) + 1, 0, 1
    for part in parts:
        if part in outline.repeats:
            atom, quantifier = outline.repeats[part]
            if atom in outline.groups or BACKREFERENCE.fullmatch(atom):
                run = len(line)
            else:
                run = max(map(len, re.findall(f"(?:{atom})++", line, flags)), default=0)
            if most := re.search(r"(\d+)\}", quantifier):
                run = min(run, int(most[1]))
            earlier, attempts, longest = attempts, attempts * (run + 1), max(longest, run)
        elif BACKREFERENCE.fullmatch(part):
            earlier, steps = attempts, steps + attempts * longest
        else:
            attempts = min(attempts, earlier * len(re.findall(part, line, flags)))
        steps += attempts
    return steps
