"""`/ ? n N * # gn gN`."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

from . import patterns, words
from . import text as tx
from .editor import Editor
from .model import Command, Failed, Search, Target


def last_search(ed: Editor) -> Search:
    if not ed.search:
        raise Failed("No previous pattern")
    return ed.search


def typed(ed: Editor, command: Command) -> Target:
    pattern, offset = patterns.split_at(command.name, command.argument)
    if offset not in ("", "e"):
        raise Failed(f"Not supported after a pattern: {offset}")
    to_end = bool(offset) if command.argument else last_search(ed).to_end
    ed.search = Search(pattern or last_search(ed).pattern, command.name == "/", to_end)
    return _find(ed, ed.search, ed.cursor, command.count)


def again(ed: Editor, command: Command) -> Target:
    search = last_search(ed)
    return _find(ed, search._replace(forward=search.forward == (command.name == "n")), ed.cursor, command.count)


def word_at_cursor(ed: Editor) -> tuple[int, str]:
    """The word under the cursor or after it, and where it starts."""
    text, rest = ed.text, range(ed.cursor, tx.line_end(ed.text, ed.cursor))
    keywords = (offset for offset in rest if words.kind(text, offset) > words.PUNCTUATION)
    if (offset := next(keywords, None)) is None:
        offset = next((offset for offset in rest if words.kind(text, offset)), None)
    if offset is None:
        raise Failed("No word under the cursor")
    start = words.run_start(text, offset)
    return start, text[start : words.run_end(text, offset)]


def word_under_cursor(ed: Editor, command: Command) -> Target:
    start, word = word_at_cursor(ed)
    pattern = patterns.literal(word)
    whole = words.PUNCTUATION < words.kind(ed.text, start) < words.CHIP and len(command.name) == 1
    ed.search = Search(rf"\<{pattern}\>" if whole else pattern, command.name.endswith("*"))
    return _find(ed, ed.search, start, command.count)


def whole_match(ed: Editor, command: Command) -> Target:
    """`gn` and `gN`: the match under the cursor, or else the nearest."""
    spans, forward = _spans(ed, last_search(ed)), command.name == "gn"
    grows = bool(ed.visual)
    if forward:
        index = bisect_right([max(end, start + 1) for start, end in spans], ed.cursor + grows) + command.count - 1
    else:
        index = bisect_right([start for start, _ in spans], ed.cursor - grows) - command.count
    start, end = spans[index % len(spans)]
    if command.operator:
        return Target(end, "exact", start)
    first, last = (start, max(start, tx.before(ed.text, end)))[:: 1 if forward else -1]
    ed.anchor, ed.visual = ed.anchor if ed.visual else first, "char"
    return Target(last)


def _spans(ed: Editor, search: Search) -> list[tuple[int, int]]:
    if spans := [patterns.span(found, ed.text) for found in patterns.matches(search.pattern, ed.text, 0, len(ed.text))]:
        return spans
    raise Failed(f"Pattern not found: {search.pattern}")


def _find(ed: Editor, search: Search, origin: int, count: int) -> Target:
    ed.column = None
    spans = _spans(ed, search)
    stops = [tx.before(ed.text, end) if search.to_end and start < end else start for start, end in spans]
    if search.forward:
        # A match at the line's end is where the cursor already is, if it is on the last character.
        ahead = tx.right(ed.text, origin)
        index = bisect_right(stops, ahead if tx.at(ed.text, ahead) == "\n" else origin) + count - 1
    else:
        index = bisect_left(stops, origin) - count
    stop = stops[index % len(stops)]
    return Target(stop if ed.visual else tx.on_character(ed.text, stop), "inclusive" if search.to_end else "exclusive")
