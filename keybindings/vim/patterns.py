"""Vim's regular expressions, translated for `re`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile

from .effort import Outline, branches_of, check_effort
from .model import Failed
from .words import KEYWORD_SETS

MAX_PATTERN = 1000
MARK = r"[\u0300-\u036f\ufe0f]"
TOKEN = re.compile(r"\\%\(|\\z[se]|\\.|.", re.DOTALL)
COLLECTION = re.compile(r"(\^?)(\]?(?:\[:\w+:\]|\\.|[^\]\\])*)\]")
BOUNDS = re.compile(r"(-?)(\d{0,6})(,?)(\d{0,6})\\?\}")
# Characters that are special without a backslash, by the switch in force. With one, the others are.
BARE = {"v": "^$.*[()|+?={<>@", "m": "^$.*[", "M": "^$", "V": ""}
SETS = {"s": r" \t", "d": "0-9", "w": "0-9A-Za-z_", "a": "A-Za-z", "l": "a-z", "u": "A-Z", "x": "0-9A-Fa-f"}
NAMED_SETS = {"alpha": "A-Za-z", "digit": "0-9", "alnum": "0-9A-Za-z", "lower": "a-z", "upper": "A-Z", "space": r" \t"}
ATOMS = {
    ".": f".{MARK}*+",
    "<": "(?:{})".format("|".join(f"(?<!{chars})(?<!{MARK})(?={chars})" for chars in KEYWORD_SETS)),
    ">": "(?:{}|(?<={})(?!\\w))".format("|".join(f"(?<={chars})(?!{chars})" for chars in KEYWORD_SETS), MARK),
    "n": r"\n",
    "t": r"\t",
    "k": r"\w",
    **{name: f"[{chars}]{MARK}*+" for name, chars in SETS.items()},
    **{name.upper(): rf"[^{chars}\n]{MARK}*+" for name, chars in SETS.items()},
    **{digit: f"\\{digit}" for digit in "123456789"},
}
REPEATS = {"*": "*", "+": "+", "?": "?", "=": "?"}


def literal(text: str) -> str:
    return re.sub(r"([\\/.*~\[^$])", r"\\\1", text)


def split_at(delimiter: str, line: str) -> tuple[str, str]:
    """What comes before and after the first delimiter that has no backslash."""
    end = next((token.start() for token in re.finditer(r"\\.|.", line) if token[0] == delimiter), len(line))
    return line[:end], line[end + 1 :]


def span(found: re.Match[str], text: str) -> tuple[int, int]:
    r"""Where a match lies, allowing for `\zs` and for the line break that Vim sees after the last line."""
    start = max(found.start(), found.start("zs") if "zs" in found.re.groupindex else 0)
    return min(start, len(text)), min(found.end(), len(text))


def _collection(negated: str, members: str) -> str:
    def member(found: re.Match[str]) -> str:
        return NAMED_SETS.get(found[1], "") if found[1] else found[0] if len(found[0]) == 2 else re.escape(found[0])

    members = re.sub(r"\[:(\w+):\]|\\[nt\\\]^-]|[^-]", member, members)
    return rf"[^{members}\n]{MARK}*+" if negated else f"[{members}]{MARK}*+"


def matches(pattern: str, text: str, start: int, end: int, ignore_case: bool = False) -> Iterator[re.Match[str]]:
    """Those that begin between two offsets, which are the edges of lines."""
    if len(pattern) > MAX_PATTERN:
        raise Failed(f"A pattern can have {MAX_PATTERN:,} characters at most")
    compiled, outline = _compile(pattern, ignore_case)
    spans_lines = r"\n" in pattern or "\n" in pattern
    check_effort(outline, [text[start:]] if spans_lines else text[start:end].split("\n"), compiled.flags)
    found = compiled.finditer(text + "\n", start) if spans_lines else compiled.finditer(text, start, end)
    return takewhile(lambda match: match.start() <= end, found)


def _overlap(branches: list[list[str]]) -> bool:
    """Whether alternatives might match at one place and end at different ones."""
    letters = {branch[0].lower() for branch in branches if branch and re.fullmatch(r"\\\W|\w", branch[0])}
    return len(branches) > max(1, len(letters)) and any(len(branch) != 1 for branch in branches)


@lru_cache(maxsize=32)
def _compile(pattern: str, ignore_case: bool) -> tuple[re.Pattern[str], Outline]:
    groups: list[list[str]] = [[]]
    outline = Outline(groups[0], {}, {})
    ambiguous: set[str] = set()  # atoms that repeat: repeating them again can take exponential time
    offset, magic, looks_ahead = 0, "m", False
    while token := TOKEN.match(pattern, offset):
        offset, name, atoms = token.end(), token[0].removeprefix("\\") or "\\", groups[-1]
        escaped = len(token[0]) > 1
        special = (name in BARE[magic]) != escaped if name in BARE["v"] else escaped
        at_start = not atoms or atoms[-1] in ("(", "(?:", "|", "^")
        at_end = magic == "v" or pattern[offset : offset + 2] in ("", r"\|", r"\)", r"\n")
        if not special:
            atoms.append(re.escape(name))
        elif name in BARE:
            magic = name
        elif name in ("c", "C"):
            ignore_case = name == "c"
        elif name in ("(", "%("):
            groups.append(["(" if name == "(" else "(?:"])
        elif name == ")" and len(groups) > 1:
            group = "".join(groups.pop()) + ")"
            outline.groups[group] = atoms[1:]
            if _overlap(branches_of(atoms[1:])) or ambiguous.intersection(atoms):
                ambiguous.add(group)
            groups[-1].append(group)
        elif (name in REPEATS or name == "{") and not at_start:
            repeat = REPEATS.get(name, "")
            if bounds := name == "{" and BOUNDS.match(pattern, offset):
                lazy, least, comma, most = bounds.groups()
                repeat, offset = f"{{{least or 0},{most if comma else least}}}{'?' * len(lazy)}", bounds.end()
            if not repeat or (atoms[-1] in ambiguous and repeat != "?"):
                raise Failed(f"A repeat is unfinished, or lies inside another: {pattern}")
            # Once one alternative of a repeated group has matched, trying the others could only waste time.
            atom, commits = atoms[-1], atoms[-1] in outline.groups and repeat != "?"
            atoms[-1] = f"(?{'>' if commits else ':'}{atom}){repeat}"
            outline.repeats[atoms[-1]] = atom, repeat
            ambiguous.add(atoms[-1])
        elif name == "[" and (collection := COLLECTION.match(pattern, offset)):
            atoms.append(_collection(*collection.groups()))
            offset = collection.end()
        elif name == "|" or (name == "^" and at_start) or (name == "$" and at_end):
            atoms.append(name)
        elif name in ("zs", "ze") and len(groups) == 1:
            atoms.append("(?P<zs>)" if name == "zs" else "(?=")
            looks_ahead |= name == "ze"
        elif name in ATOMS:
            atoms.append(ATOMS[name])
        elif name.isalnum() or name in "@%_&)":
            raise Failed(f"Not supported in a pattern: {token[0]}")
        else:
            atoms.append(re.escape(name))
    if groups[0][:1] == [ATOMS["<"]] and (letter := "".join(groups[0][1:2])).isalnum():
        groups[0].insert(0, f"(?={letter})")  # far cheaper to test at every offset than a word's start
    try:
        source = "".join(atom for group in groups for atom in group) + ")" * looks_ahead
        return re.compile(f"(?:{source})(?!{MARK})", re.MULTILINE | (re.IGNORECASE if ignore_case else 0)), outline
    except (re.error, RecursionError):
        raise Failed(f"Invalid pattern: {pattern}") from None
