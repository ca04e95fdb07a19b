"""Styled lines: the form in which everything is drawn.

A line is a list of (text, style) spans, and a style names theme tokens. Text is never parsed for markup, and
`visible` disarms what a terminal would act on.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

from rich.cells import cell_len, get_character_cell_size, set_cell_size, split_graphemes

from .safe_text import visible

Span = tuple[str, str]
Line = list[Span]

TAB_SIZE = 4
STRETCH = 5000
"""Longer text is laid out this many characters at a time, so that only the part in view costs anything."""
# Style words with no look. They let a selection or a search get back to the text.
GUTTER = "~gutter"
WRAPPED = "~wrapped"
"""On an empty span, where a row goes on with the line of the row before."""


def width_of(line: Line) -> int:
    return sum(cell_len(text) for text, _ in line)


def row_starts(text: str, width: int, *, words: bool = True) -> list[int]:
    """Where each row begins when one line of visible text is wrapped. Nothing is dropped."""
    width = max(width, 1)
    if text.isascii():
        offsets = cells = range(len(text) + 1)
    elif len(text) <= 2 * width and cell_len(text) <= width:
        return [0]
    elif all(sizes := list(map(get_character_cell_size, text))):  # nothing combines, which is much quicker to tell
        offsets, cells = range(len(text) + 1), [0, *accumulate(sizes)]
    else:
        graphemes, _ = split_graphemes(text)
        offsets = [start for start, _, _ in graphemes] + [len(text)]
        cells = [0, *accumulate(size for _, _, size in graphemes)]
    starts, at = [0], 0
    while (end := max(at + 1, bisect_right(cells, cells[at] + width) - 1)) < len(offsets) - 1:
        space = text.rfind(" ", offsets[at], offsets[end]) if words else -1
        if space > 0 and text[offsets[at] : space].strip():  # indentation is no place to break
            end = max(at + 1, bisect_right(offsets, space + 1) - 1)
        starts.append(offsets[end])
        at = end
    return starts


def stretches(text: str) -> Iterator[str]:
    """Cut after a line or a word where there is one. The last is never empty, unless the text is."""
    start = 0
    while (limit := start + STRETCH) < len(text):
        end = text.rfind("\n", start, limit) + 1 or text.rfind(" ", start, limit) + 1 or limit
        yield text[start:end]
        start = end
    yield text[start:]


def split_lines(spans: Iterable[Span]) -> list[Line]:
    """Break spans at newlines, and make their text safe to draw."""
    lines: list[Line] = [[]]
    for text, style in spans:
        for index, part in enumerate(text.replace("\r\n", "\n").split("\n")):
            if index:
                lines.append([])
            if part:
                lines[-1].append((visible(part.expandtabs(TAB_SIZE)), style))
    return lines


def continuing(rows: list[Line]) -> list[Line]:
    """Marked as going on with the last line of the block before."""
    return [[("", WRAPPED), *rows[0]], *rows[1:]]


def wrap(spans: Iterable[Span], width: int, *, words: bool = True) -> list[Line]:
    rows: list[Line] = []
    for line in split_lines(spans):
        starts = row_starts("".join(text for text, _ in line), width, words=words)
        first, *others = cut(line, starts[1:]) if len(starts) > 1 else [line]
        rows += [first, *([("", WRAPPED), *row] for row in others)]
    return rows


def cut(line: Line, offsets: list[int]) -> Iterator[Line]:
    """The pieces between ascending character offsets: always one more than there are offsets."""
    piece: Line = []
    position, index = 0, 0
    for text, style in line:
        taken = 0
        while index < len(offsets) and offsets[index] < position + len(text):
            end = offsets[index] - position
            yield [*piece, (text[taken:end], style)] if end > taken else piece
            piece, taken, index = [], end, index + 1
        piece.append((text[taken:], style))
        position += len(text)
    yield piece
    yield from ([] for _ in offsets[index:])


def restyle(line: Line, start: int, end: int, style: str) -> Line:
    before, inside, after = cut(line, [start, end])
    return [*before, *((text, f"{own} {style}") for text, own in inside), *after]


def fit(spans: Iterable[Span], width: int) -> Line:
    """One row, ending in an ellipsis if it was too long."""
    line = [(visible(text[: 4 * max(width, 0) + 4]).replace("\n", "⏎"), style) for text, style in spans]
    if width_of(line) <= width:
        return line
    fitted: Line = []
    room = width - 1
    for text, style in line:
        if cell_len(text) > room:
            return [*fitted, (set_cell_size(text, room) + "…", style)] if width > 0 else []
        fitted.append((text, style))
        room -= cell_len(text)
    return fitted


def fill(line: Line, width: int, style: str = "") -> Line:
    """Pad to the width, with `style` beneath the spans' own."""
    return [*((text, f"{style} {own}") for text, own in line), (" " * (width - width_of(line)), f"{style} {GUTTER}")]


def spread(left: Line, right: Line, width: int) -> Line:
    """Both ends of a row. The right one is left out where it does not fit."""
    left, right = fit(left, width), fit(right, width)
    gap = width - width_of(left) - width_of(right)
    return [*left, (" " * gap, ""), *right] if gap >= 2 else left


def indent(rows: Iterable[Line], first: Line, rest: Line | None = None) -> list[Line]:
    """Put `first` before the first row and `rest`, or as much space, before the others."""
    rest = [(" " * width_of(first), "")] if rest is None else rest
    first, rest = ([(text, f"{style} {GUTTER}") for text, style in side] for side in (first, rest))
    return [[*(rest if index else first), *row] for index, row in enumerate(rows)]


def joined(parts: Iterable[Span], separator: Span = (" · ", "subtle")) -> Line:
    line: Line = []
    for part in parts:
        if part[0]:
            line += [separator, part] if line else [part]
    return line
