"""The `:` line: ranges, `:s`, `:d`, `:y`, and going to a line."""

from __future__ import annotations

import re

from . import patterns, registers
from . import text as tx
from .editor import Editor, check_size
from .model import Command, Failed, Range, Register, Search
from .operators import OPERATORS
from .search import last_search

ADDRESS = r"(?:\d{1,9}|[.$]|'.)?(?:[+-]\d{0,9})*"
LINE = re.compile(rf"[: ]*(?:(%)|({ADDRESS})(?:([,;])({ADDRESS}))?) *([a-z]*)(.*)", re.DOTALL)
REGISTER = r" *[a-zA-Z_+*]? *"
ESCAPES = {"r": "\n", "n": "\n", "t": "\t"}


def run(ed: Editor, command: Command) -> None:
    parsed = LINE.fullmatch(command.argument)
    if not parsed or not command.argument.strip():
        return
    registers.write(ed, ":", Register(command.argument))
    everything, one, separator, two, name, rest = parsed.groups("")
    here, bottom = tx.line_number(ed.text, ed.cursor), ed.text.count("\n")
    first = 0 if everything else _line(ed, one, here)
    last = bottom if everything else _line(ed, two, first if separator == ";" else here) if separator else first
    if not name and not rest:
        ed.move(tx.first_nonblank(ed.text, ed.offset((max(0, last), 0))))
    elif (name and "substitute".startswith(name)) or (not name and rest.startswith("&")):
        _substitute(ed, *_in_order(first, last, bottom), rest if name else rest[1:])
    elif name and ("delete".startswith(name) or "yank".startswith(name)) and re.fullmatch(REGISTER, rest):
        start, end = (ed.offset((line, 0)) for line in _in_order(first, last, bottom))
        if name[0] == "d":
            ed.move(tx.first_nonblank(ed.text, start))
        OPERATORS[name[0]][0](ed, Range(start, end, "line"), Command(":", register=rest.strip()))
    elif len(name) < 3 or not "nohlsearch".startswith(name):
        raise Failed(f"Not a command here: {name}{rest}")


def repeat_substitution(ed: Editor, command: Command) -> None:
    here = tx.line_number(ed.text, ed.cursor)
    if command.name == "&":
        _substitute(ed, here, here, "")
    else:
        _substitute(ed, 0, ed.text.count("\n"), "//~/&")


def _in_order(first: int, last: int, bottom: int) -> tuple[int, int]:
    if min(first, last) < -1 or max(first, last) > bottom:
        raise Failed("Invalid range")
    return max(0, min(first, last)), max(0, first, last)


def _line(ed: Editor, address: str, here: int) -> int:
    base, *steps = re.split(r"(?=[+-])", address)
    if base.startswith("'"):
        if base[1:] not in ed.marks:
            raise Failed("Mark not set")
        ends = sorted(ed.marks[name][0] for name in ("<>" if base[1] in "<>" else base[1]))
        here = ends[-1 if base[1] == ">" else 0]
    elif base == "$":
        here = ed.text.count("\n")
    elif base.isdecimal():
        here = int(base) - 1
    return here + sum(int(step if step[1:] else step + "1") for step in steps)


def _parse(ed: Editor, rest: str) -> tuple[str, str, str]:
    pattern, replacement, flags = ed.substitution or ("", "", "")
    if rest[:1].strip(" &"):
        pattern, rest_of_line = patterns.split_at(rest[0], rest[1:])
        written, rest = patterns.split_at(rest[0], rest_of_line)
        pattern, previous = pattern or last_search(ed).pattern, replacement
        check_size(written.count("~") * len(previous))
        replacement = re.sub(r"\\.|~", lambda found: previous if found[0] == "~" else found[0], written)
    elif not ed.substitution:
        raise Failed("No previous substitution")
    flags = rest.strip().replace("&", flags)
    if unknown := flags.strip("giIe"):
        raise Failed(f"Not supported after :s: {unknown}")
    return pattern, replacement, flags


def _substitute(ed: Editor, first: int, last: int, rest: str) -> None:
    pattern, replacement, flags = ed.substitution = _parse(ed, rest)
    ed.search = Search(pattern, ed.search.forward if ed.search else True)
    text = ed.text
    offset, limit = ed.offset((first, 0)), tx.line_end(text, ed.offset((last, 0)))
    edits: list[tuple[int, int, str]] = []
    size, done, line_end = len(text), -1, -1
    for found in patterns.matches(pattern, text, offset, limit, "i" in flags):
        start, end = patterns.span(found, text)
        if start <= line_end and ("g" not in flags or (start == end and start in (done, line_end))):
            continue
        edits.append((start, end, _expand(replacement, found)))
        done, line_end = end, line_end if start <= line_end else tx.line_end(text, start)
        check_size(size := size + len(edits[-1][2]) - (end - start))
    if edits:
        _apply(ed, edits)
    elif "e" not in flags:
        raise Failed(f"Pattern not found: {pattern}")


def _apply(ed: Editor, edits: list[tuple[int, int, str]]) -> None:
    text, (first, _, _), (_, last, _) = ed.text, edits[0], edits[-1]
    ends = [first, *(end for _, end, _ in edits)]
    result = "".join(text[done:start] + new for done, (start, _, new) in zip(ends, edits, strict=False))
    ed.set_mark("'", ed.cursor)
    ed.move(tx.line_start(text, first))
    ed.rewrite(first, last, result)
    line = tx.line_number(text, first)
    for done, (start, end, new) in zip(ends, edits, strict=False):
        removed, added = text.count("\n", start, end), new.count("\n")
        line += text.count("\n", done, start) + added
        if removed != added:
            ed.shift_marks(line - added + 1, removed, added)
    ed.move(tx.first_nonblank(ed.text, first + len(result)))


def _expand(replacement: str, found: re.Match[str]) -> str:
    groups = [found.string[slice(*patterns.span(found, found.string))]]
    groups += [group for number, group in enumerate(found.groups(""), 1) if number != found.re.groupindex.get("zs")]
    result, once, lasting = "", "", ""
    for token in re.findall(r"\\.|[^\\&]+|.", replacement, re.DOTALL):
        name = "0" if token == "&" else token[1:] if token[0] == "\\" else ""
        if name in ("u", "l"):
            once = name
        elif name in ("U", "L", "E", "e"):
            lasting = name
        else:
            piece = "".join(groups[int(name) :][:1]) if name.isdecimal() else ESCAPES.get(name, name or token)
            piece = piece.upper() if lasting == "U" else piece.lower() if lasting == "L" else piece
            if once and piece:
                piece, once = (piece[0].upper() if once == "u" else piece[0].lower()) + piece[1:], ""
            result += piece
            check_size(len(result))
    return result
