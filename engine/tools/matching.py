"""Edit's text work: replacing without disturbing line endings, and explaining a match that failed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from ..data import without_surrogates
from ..history.diffs import changes, split_lines, to_lf
from .text import clipped

MAX_QUOTED_LINES = 20
MAX_QUOTED_CHARS = 300
MAX_COMPARED_CHARS = 4000
MAX_CANDIDATES = 20
MIN_LIKENESS = 55


def match_lines(plain: str, old: str) -> Iterator[int]:
    """The line on which each match starts. Overlapping ones count: they are just as ambiguous."""
    line, counted_to = 1, 0
    at = plain.find(old)
    while at >= 0:
        line += plain.count("\n", counted_to, at)
        yield line
        counted_to, at = at, plain.find(old, at + 1)


def replace_keeping_endings(text: str, old: str, new: str) -> str:
    """Replace every `old` with `new`, both written with LF, in a text that may end its lines either way."""
    plain = to_lf(text)
    updated = plain.replace(old, new)
    if plain == text:
        return updated
    endings: list[str] = re.findall(r"\r?\n", text)
    endings.append(endings[-1])  # for lines added after an unfinished last line
    sources, old_breaks = _ending_sources(old, new), old.count("\n")
    kept: list[str] = []
    line = 0
    for before_match in plain.split(old)[:-1]:
        match_line = line + before_match.count("\n")
        kept += endings[line:match_line]
        kept += [endings[match_line + source] for source in sources]
        line = match_line + old_breaks
    kept += [*endings[line:-1], ""]
    return "".join(content + ending for content, ending in zip(updated.split("\n"), kept, strict=True))


def _ending_sources(old: str, new: str) -> list[int]:
    """For each line break in `new`, the line of `old` whose ending it takes: its own, or the nearest one's."""
    old_lines, new_lines = old.split("\n"), new.split("\n")
    sources: list[int] = []
    at = 0
    for change in changes(old_lines, new_lines):
        sources += range(at, change.old_start)
        last = max(change.old_end - 1, 0)
        sources += [min(change.old_start + k, last) for k in range(change.new_end - change.new_start)]
        at = change.old_end
    sources += range(at, len(old_lines))
    return sources[:-1]


def explain_mismatch(plain: str, old: str) -> str:
    """Why `old` is not in the text, as far as can be told, and what to send instead."""
    plain = without_surrogates(plain)
    if "\ufffd" in old and old in plain:
        return (
            "It holds U+FFFD, which Read shows for bytes that are not UTF-8 and which cannot match them. "
            "Edit the text before and after those characters separately."
        )
    unnumbered = re.sub(r"(?m)^ *\d+\t", "", old)
    if unnumbered != old and unnumbered.strip() and unnumbered in plain:
        return "It includes the line numbers that Read adds. Leave out each number and the tab after it."
    lines, wanted = split_lines(plain), split_lines(old)
    start = _nearest(lines, wanted)
    if start is None:
        return "Nothing in the file is like it. Read the file and copy the text exactly."
    found = lines[start : start + len(wanted)]
    differing = next((i for i in range(len(found)) if not _fits(wanted, i, found[i])), None)
    skipped = max((differing or 0) - MAX_QUOTED_LINES // 2, 0)
    quoted = enumerate(found[skipped : skipped + MAX_QUOTED_LINES], start + skipped + 1)
    advice = ["The nearest text is:", *(f"{number}\t{clipped(line, MAX_QUOTED_CHARS)}" for number, line in quoted)]
    if differing is not None:
        theirs, ours = (clipped(side[differing], MAX_QUOTED_CHARS) for side in (found, wanted))
        advice.append(f"Line {start + differing + 1} is {theirs!r}, but old_string has {ours!r}.")
    elif old.endswith("\n"):
        advice.append("old_string ends with a line break, and the file has none at that point.")
    return "\n".join(advice)


def _fits(wanted: list[str], index: int, line: str) -> bool:
    """A match may start and end in the middle of a line."""
    if len(wanted) == 1:
        return wanted[0] in line
    if index == 0:
        return line.endswith(wanted[0])
    return line.startswith(wanted[index]) if index == len(wanted) - 1 else line == wanted[index]


def _nearest(lines: list[str], wanted: list[str]) -> int | None:
    """Where the run of lines most like `wanted` starts, found by way of its longest line."""
    from rapidfuzz import fuzz, process

    def squeezed(part: list[str]) -> str:
        return " ".join("\n".join(part)[:MAX_COMPARED_CHARS].split())

    offset = max(range(len(wanted)), key=lambda i: len(wanted[i].strip()))
    anchor = wanted[offset].strip()[:MAX_QUOTED_CHARS]
    if not anchor:
        return None
    holding = list(islice((i for i, line in enumerate(lines) if anchor in line), MAX_CANDIDATES))
    alike = process.extract(anchor, lines, scorer=fuzz.ratio, processor=str.strip, limit=MAX_CANDIDATES)
    starts = [max(i - offset, 0) for i in holding + [index for _, _, index in alike]]
    target = squeezed(wanted)
    likeness = {start: fuzz.ratio(target, squeezed(lines[start : start + len(wanted)])) for start in starts}
    best = max(likeness, key=lambda start: likeness[start], default=None)
    if best is not None and likeness[best] >= MIN_LIKENESS:
        return best
    return starts[0] if holding else None
