"""Which removed line an added one replaces, and which of its words changed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate

from ..lines import STRETCH, TAB_SIZE

WORD = re.compile(r"\w+|\s+|.")
MOST_PAIRS_TRIED = 100
MOST_WORDS = 300


def paired(removed: Sequence[str], added: Sequence[str]) -> dict[int, int]:
    """Indices of removed lines, each with that of the added line that is most like it."""
    if len(removed) == len(added):
        return {index: index for index in range(len(removed))}
    pairs: dict[int, int] = {}
    if 0 < len(removed) * len(added) <= MOST_PAIRS_TRIED:
        words, start = list(map(_words, added)), 0
        for index, line in enumerate(removed):
            own = _words(line)
            likeness = {at: len(own & words[at]) / (len(own | words[at]) or 1) for at in range(start, len(added))}
            if likeness and likeness[best := max(likeness, key=likeness.__getitem__)] >= 0.4:
                pairs[index], start = best, best + 1
    return pairs


def _words(line: str) -> set[str]:
    return set(re.findall(r"\w+", line[:STRETCH]))


def changed_parts(text: str, other: str) -> list[tuple[int, int]]:
    """Ranges in `text` as it is drawn. There are none if the lines share so little that all would be marked."""
    mine, theirs = WORD.findall(text[:STRETCH]), WORD.findall(other[:STRETCH])
    if max(len(mine), len(theirs)) > MOST_WORDS or max(len(text), len(other)) > STRETCH:
        return []
    offsets = [0, *accumulate(map(len, mine))]
    parts: list[tuple[int, int]] = []
    for kind, first, last, _, _ in SequenceMatcher(None, mine, theirs, autojunk=False).get_opcodes():
        if kind != "equal" and first < last:
            joins = parts and not text[parts[-1][1] : offsets[first]].strip()
            parts.append((parts.pop()[0] if joins else offsets[first], offsets[last]))
    shared = len(text.strip()) - sum(len(text[start:end].strip()) for start, end in parts)
    if 4 * shared < max(len(text.strip()), len(other.strip())):
        return []
    return [(len(text[:start].expandtabs(TAB_SIZE)), len(text[:end].expandtabs(TAB_SIZE))) for start, end in parts]
