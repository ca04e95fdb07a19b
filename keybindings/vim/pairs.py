"""Brackets, quotes and tags."""

from __future__ import annotations

import re

from . import text as tx
from .editor import Editor
from .model import Command, Failed, Target

PAIRS = ("()", "[]", "{}")
BRACKET = re.compile(r"[()\[\]{}]")
TAG = re.compile(r"<(/?)([^\s<>/!]+)[^<>]*>")
CHARACTER_LITERAL = r"'\\.'|'[^\n]'"


def _escaped(text: str, offset: int) -> bool:
    start = offset
    while start and text[start - 1] == "\\":
        start -= 1
    return (offset - start) % 2 == 1


def _partner(text: str, offset: int, pair: str, wanted: str, *, forward: bool, strings: bool, escaped: bool) -> int:
    """The nearest unmatched `wanted` beyond the offset, or -1. With `strings`, quoted brackets do not count."""
    tokens, depth, quoted = re.compile(rf'{CHARACTER_LITERAL}|["{re.escape(pair)}]'), 0, False
    if not strings:
        tokens = re.compile(f"[{re.escape(pair)}]")
    start, end = tx.line_start(text, offset), tx.line_end(text, offset)
    while True:
        low, high = (max(start, offset + 1), end) if forward else (start, min(end, offset))
        found = [token for token in tokens.finditer(text, low, high) if len(token[0]) == 1]
        # Quotes mean nothing in a line that has an odd number of them.
        paired = bool(found) and len(re.findall(r"""(?<!\\)(?:(?<!')"|"(?!'))""", text[start:end])) % 2 == 0
        for token in found if forward else reversed(found):
            if token[0] == '"':
                quoted ^= paired and not _escaped(text, token.start())
            elif not quoted and _escaped(text, token.start()) == escaped:
                depth += -1 if token[0] == wanted else 1
                if depth < 0:
                    return token.start()
        if end == len(text) if forward else not start:
            return -1
        inside = end + 1 if forward else start - 1
        start, end, quoted = tx.line_start(text, inside), tx.line_end(text, inside), False


def matching_bracket(text: str, offset: int) -> int:
    found = BRACKET.search(text, tx.on_character(text, offset), tx.line_end(text, offset))
    if not found:
        raise Failed
    pair = next(pair for pair in PAIRS if found[0] in pair)
    forward, escaped = found[0] == pair[0], _escaped(text, found.start())
    partner = _partner(text, found.start(), pair, pair[forward], forward=forward, strings=True, escaped=escaped)
    if partner < 0:
        raise Failed
    return partner


def bracket_object(ed: Editor, command: Command, pair: str) -> Target:
    text, around = ed.text, command.name == "a"
    low, high = sorted((ed.anchor, ed.cursor)) if ed.visual else (ed.cursor, ed.cursor)

    def opening(offset: int, forward: bool = False) -> int:
        return _partner(text, offset, pair, pair[0], forward=forward, strings=False, escaped=False)

    start = low
    if low == high:
        start = max(start, tx.indent_end(text, start)) if pair == "{}" else start
        start += tx.at(text, start) == pair[0]
    outside = opening(start) < 0
    for _ in range(command.count):
        if (start := opening(start, outside)) < 0:
            raise Failed
    while True:
        end = _partner(text, start, pair, pair[1], forward=True, strings=True, escaped=False) if start >= 0 else -1
        if end < 0:
            raise Failed
        if around:
            return Target(end, "inclusive", start)
        first, own_line = tx.step_forward(text, start), tx.indent_end(text, end) == end
        last = tx.step_back(text, tx.line_start(text, end) if own_line else end)
        if not ed.visual:
            if own_line:
                return Target(tx.step_forward(text, last), "exclusive", first)
            return Target(last, "inclusive", first) if first <= last else Target(first, "exact", first)
        if first < low or high < last or first == last:
            return Target(tx.right(text, last) if own_line else last, "inclusive", first)
        start = opening(tx.step_back(text, low) if start >= tx.step_back(text, low) else start)


def quote_object(ed: Editor, command: Command, quote: str) -> Target:
    text, base = ed.text, tx.line_start(ed.text, ed.cursor)
    end_of_line, selected = tx.line_end(text, base), ed.visual and ed.anchor != ed.cursor
    if ed.visual and not base <= ed.anchor <= end_of_line:
        raise Failed
    string = re.compile(rf"{quote}(?:\\.|[^\\{quote}\n])*{quote}")
    if selected or tx.at(text, ed.cursor) == quote:
        found = next((each for each in string.finditer(text, base, end_of_line) if each.end() > ed.cursor), None)
        if found and not selected and found.start() > ed.cursor:
            raise Failed
    else:
        start = text.rfind(quote, base, ed.cursor)
        while start >= 0 and _escaped(text, start):
            start = text.rfind(quote, base, start)
        found = string.search(text, max(base, start), end_of_line)
    if not found:
        raise Failed
    start, end = found.span()
    if command.name == "a":
        if (trailing := tx.skip(tx.BLANKS, text, end)) > end:
            end = trailing
        else:
            start = base + len(text[base:start].rstrip(" \t"))
    elif command.count < 2 and not (selected and (ed.anchor, ed.cursor) == (start + 1, tx.before(text, end - 1))):
        start, end = start + 1, end - 1
    return Target(tx.before(text, end), "inclusive", start) if ed.visual else Target(end, "exact", start)


def tag_object(ed: Editor, command: Command) -> Target:
    text, opened, around = ed.text, dict[str, list[re.Match[str]]](), command.name == "a"
    low, high = sorted((ed.anchor, ed.cursor)) if ed.visual else (ed.cursor, ed.cursor)
    here = max(low, tx.indent_end(text, low)) if low == high else low - 1
    elements = []
    for tag in TAG.finditer(text):
        same = opened.setdefault(tag[2].lower(), [])
        if not tag[1] and not tag[0].endswith("/>"):
            same.append(tag)
        elif tag[1] and same and (first := same.pop()).start() <= here < tag.end():
            elements.append((first.span(), tag.span()))
    if len(elements) < command.count:
        raise Failed
    (outer_start, start), (end, outer_end) = sorted(elements, reverse=True)[command.count - 1]
    if around or (ed.visual and (low, high) == (start, tx.before(text, end))):
        start, end = outer_start, outer_end
    if ed.visual:
        return Target(tx.before(text, end), "inclusive", start)
    if start < end and tx.starts_line(text, end):
        return Target(end, "exclusive", start)
    return Target(end, "exact", start)
