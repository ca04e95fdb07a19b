"""Characters, lines and screen columns, by offset. A character includes its combining marks."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator

TAB_STOP = 8
LINE_END = 1 << 40
"""The column that `$` asks for."""
JOINER = "\u200d"
BLANKS = re.compile(r"[ \t]*")
MAYBE_NOT_ONE_CELL = re.compile(r"[\t\u0300-\U0010ffff]")


def at(text: str, offset: int) -> str:
    """The end of the text reads as one more line end."""
    return text[offset] if offset < len(text) else "\n"


def _is_flag_letter(char: str) -> bool:
    return "\U0001f1e6" <= char <= "\U0001f1ff"


def continues(text: str, offset: int) -> bool:
    """Whether the code point here belongs to the character before it."""
    if not 0 < offset < len(text) or (char := text[offset]) < "\u0300" or text[offset - 1] == "\n":
        return False
    if _is_flag_letter(char):
        first = offset
        while first and offset - first < 64 and _is_flag_letter(text[first - 1]):
            first -= 1
        return (offset - first) % 2 == 1
    is_skin_tone = "\U0001f3fb" <= char <= "\U0001f3ff"
    return is_skin_tone or JOINER in text[offset - 1 : offset + 1] or unicodedata.category(char) in ("Mn", "Me")


def after(text: str, offset: int) -> int:
    offset += 1
    while continues(text, offset):
        offset += 1
    return min(offset, len(text))


def snap(text: str, offset: int) -> int:
    """The start of the character that holds this offset."""
    offset = max(0, min(offset, len(text)))
    while continues(text, offset):
        offset -= 1
    return offset


def before(text: str, offset: int) -> int:
    return snap(text, offset - 1)


def characters(text: str) -> Iterator[str]:
    offset = 0
    while offset < len(text):
        start, offset = offset, after(text, offset)
        yield text[start:offset]


def size(text: str) -> int:
    """In bytes, which is how Vim keeps a place in a line."""
    return len(text.encode(errors="replace"))


def bytes_on(text: str, offset: int, count: int) -> int:
    """The code point that lies so many bytes further."""
    return offset + len(text[offset : offset + count].encode(errors="replace")[:count].decode(errors="ignore"))


def starts_line(text: str, offset: int) -> bool:
    return offset == 0 or text[offset - 1] == "\n"


def on_empty_line(text: str, offset: int) -> bool:
    return starts_line(text, offset) and at(text, offset) == "\n"


def left(text: str, offset: int) -> int:
    return offset if starts_line(text, offset) else before(text, offset)


def right(text: str, offset: int, count: int = 1) -> int:
    while count and at(text, offset) != "\n":
        offset, count = after(text, offset), count - 1
    return offset


def on_character(text: str, offset: int) -> int:
    """Where normal mode may rest: not past the last character of a line."""
    return left(text, offset) if at(text, offset) == "\n" else offset


def step_forward(text: str, offset: int) -> int:
    """The next character or empty line. After the last one comes the end of the text."""
    offset = after(text, offset)
    return after(text, offset) if at(text, offset) == "\n" and not starts_line(text, offset) else offset


def step_back(text: str, offset: int) -> int:
    return on_character(text, before(text, offset))


def is_last(text: str, offset: int) -> bool:
    """Whether no character or empty line follows."""
    return offset == len(text) or (text[offset] != "\n" and after(text, offset) == len(text))


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def line_end(text: str, offset: int) -> int:
    end = text.find("\n", offset)
    return len(text) if end < 0 else end


def line_number(text: str, offset: int) -> int:
    return text.count("\n", 0, offset)


def line_below(text: str, offset: int, count: int) -> int:
    """The start of the line `count` lines down (up, if negative), or of the furthest there is."""
    if count < 0:
        return line_start(text, len(text[:offset].rsplit("\n", -count)[0]))
    return line_start(text, len(text) - len(text[offset:].split("\n", count)[-1]))


def skip(pattern: re.Pattern[str], text: str, offset: int) -> int:
    found = pattern.match(text, offset)
    return found.end() if found else offset


def indent_end(text: str, offset: int) -> int:
    return skip(BLANKS, text, line_start(text, offset))


def first_nonblank(text: str, offset: int) -> int:
    return on_character(text, indent_end(text, offset))


def width(char: str, column: int = 0) -> int:
    if char == "\t":
        return TAB_STOP - column % TAB_STOP
    return 2 if unicodedata.east_asian_width(char[0]) in "WF" else 1


def line_width(line: str) -> int:
    if line.isascii() or not MAYBE_NOT_ONE_CELL.search(line):
        return len(line.expandtabs(TAB_STOP))
    total = 0
    for char in characters(line):
        total += width(char, total)
    return total


def columns(text: str, offset: int) -> tuple[int, int]:
    """The first and last screen column of a character."""
    first = line_width(text[line_start(text, offset) : offset])
    return first, first + width(at(text, offset), first) - 1


def at_column(text: str, offset: int, column: int) -> int:
    """The character of this line that covers a screen column, or the line's end."""
    offset, end, reached = line_start(text, offset), line_end(text, offset), 0
    if column >= LINE_END:
        return end
    if not MAYBE_NOT_ONE_CELL.search(text, offset, min(end, offset + column + 1)):
        return min(offset + column, end)
    while offset < end and (reached := reached + width(text[offset], reached)) <= column:
        offset = after(text, offset)
    return offset


def padding(first: int, last: int) -> str:
    """Tabs, then spaces, from one column to another."""
    tabs = last // TAB_STOP - first // TAB_STOP
    return "\t" * tabs + " " * (last % TAB_STOP if tabs else last - first)
