"""Read the words, assignments and redirects of one simple command, where bash and zsh agree on them."""

from __future__ import annotations

import glob
import re
from collections.abc import Callable
from itertools import product
from math import prod
from typing import NamedTuple

from .allowance import Allowance
from .scope import UNKNOWN, Word

MOST_BRACE_WORDS = 200
BLANKS = re.compile(r"(?:[ \t]+(?:\\\n)?)*")  # a line continuation joins no words if a blank comes before it
REDIRECT = re.compile(r"(\d*)(<<<|<<-?|&>>?|>>|>\||[<>]&|<>|[<>](?!\())[ \t]*")
ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\+?)=", re.ASCII)
BARE = re.compile(r"""[^ \t\n;&|<>()$`\\'"{]+""")
SINGLE_QUOTED = re.compile(r"'([^']*)'")
ANSI_QUOTED = re.compile(r"\$'((?:[^'\\]|\\.)*)'", re.DOTALL)
QUOTED_TEXT = re.compile(r'[^"$`\\]+|\\[^\n]|"')
BRACE_LIST = re.compile(r"\{([\w./@%:+-]*(?:,[\w./@%:+-]*)+)\}")
BRACE_RANGE = re.compile(r"\{(0|[1-9]\d{0,3})\.\.(0|[1-9]\d{0,3})\}")
BRACE_LITERAL = re.compile(r"(?<=[@^%])\{[\w-]+\}|\{\}|\{\{[\w.]+\}\}")
VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*|[\d?$!@*-]|#(?![\w{]))|\{([A-Za-z_]\w*|\d)\})", re.ASCII)
# Defaults, lengths and trimming with literal operands. Other forms assign, or evaluate their text.
INDEX = r"\[(?:\d+|[@*])\]"
DERIVED = re.compile(rf"\$\{{(?:#(\w+)(?:{INDEX})?|(\w+)(?:{INDEX}|(?::?[-+?]|[%#/])[\w./*?:@%#+, -]*))\}}", re.ASCII)
LITERAL_ARRAY = re.compile(r"""\((?:\s|[\w./@%:+,-]|'[^']*'|"[^"$`\\]*")*\)(?=$|[\s;&|])""")
SUM = re.compile(r"\$\(\([\d +*/%-]+\)\)")
LONE_DOLLAR = re.compile(r"""\$(?=$|[\s|)/\\.,:;\]])""")


class Redirect(NamedTuple):
    operator: str
    target: Word


class Simple(NamedTuple):
    assignments: list[tuple[str, Word]]
    words: list[Word]
    redirects: list[Redirect]


class Reader:
    def __init__(
        self,
        text: str,
        span: tuple[int, int],
        lookup: Callable[[str], Word],
        substitute: Callable[[int], tuple[Word, int] | None],
        doubt: Callable[[str], None],
        allowance: Allowance,
    ) -> None:
        """`substitute` gives the output and the end of the substitution that starts at an offset."""
        self._text, (self._at, self._end) = text, span
        self._lookup, self._substitute, self._doubt = lookup, substitute, doubt
        self._allowance = allowance

    def simple(self) -> Simple:
        found = Simple([], [], [])
        while self._take(BLANKS) and self._at < self._end:
            start = self._at
            if redirect := self._take(REDIRECT):
                targets = self._word()
                # zsh reads `>!` as one operator, `<1-9>` as a glob and `10>` as a word.
                if len(targets) != 1 or len(redirect[1]) > 1 or re.match(r"!|\d*-\d*>", self._text[redirect.end() :]):
                    self._doubt("a redirect that shells read differently")
                found.redirects.extend(Redirect(redirect[2], target) for target in targets)
            elif not found.words and (name := self._take(ASSIGNMENT)):
                value, *others = [UNKNOWN] if self._take(LITERAL_ARRAY) else self._word() or [Word("")]
                known = value.known and not (name[2] or others or ":~" in value.source)
                found.assignments.append((name[1], value._replace(source=self._text[start : self._at], known=known)))
            elif words := self._word():
                found.words.extend(words)
            else:
                self._skip()
        return found

    def document(self) -> Word:
        """The body of a here-document in which the shell expands."""
        return _join(self._quoted(closes=False), "")

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._text, self._at, self._end):
            self._at = found.end()
        return found

    def _next(self, count: int = 1) -> str:
        return self._text[self._at : min(self._at + count, self._end)]

    def _skip(self) -> Word:
        is_continuation = self._next(2) == "\\\n"
        self._doubt("a line continuation" if is_continuation else f"the syntax at `{self._next(12).strip()}`")
        self._at += 1 + is_continuation
        return Word("") if is_continuation else UNKNOWN

    def _word(self) -> list[Word]:
        """Several, if it has braces."""
        start, choices = self._at, []
        if self._next(2) in ("<(", ">("):
            choices.append([self._substitution()])
        elif self._next(2) == "\\\n":
            return []
        while self._at < self._end and self._next() not in " \t\n;&|<>()":
            choices.append(self._piece(is_first=self._at == start))
        source = self._text[start : self._at]
        if prod(map(len, choices)) > MOST_BRACE_WORDS:
            self._doubt("braces that give too many words")
            return [UNKNOWN]
        words = [_join(list(pieces), source) for pieces in product(*choices)] if choices else []
        if source == "}" or re.match(r"#|=[^=~]", source) or (len(words) > 1 and not all(word.text for word in words)):
            self._doubt(f"the word `{source}`, which shells read differently")
        return words if len(words) == 1 else [word._replace(source="") for word in words]

    def _piece(self, is_first: bool) -> list[Word]:
        self._allowance.spend()
        if bare := self._take(BARE):
            return [self._bare(bare[0], is_first)]
        if quoted := self._take(SINGLE_QUOTED):
            return [Word(quoted[1])]
        if quoted := self._take(ANSI_QUOTED):
            text = quoted[1].replace("\\t", "\t").replace("\\n", "\n")
            return [Word(text, known="\\" not in text)]
        if braces := self._take(BRACE_LIST):
            return [Word(choice) for choice in braces[1].split(",")]
        if braces := self._take(BRACE_RANGE):
            first, last = int(braces[1]), int(braces[2])
            step = 1 if first <= last else -1
            return [Word(str(number)) for number in range(first, last + step, step)[: MOST_BRACE_WORDS + 1]]
        if braces := self._take(BRACE_LITERAL):
            return [Word(braces[0])]
        ahead = self._next(2)
        if ahead[0] == '"':
            self._at += 1
            return [_join(self._quoted(closes=True), "")]
        if ahead[0] == "\\" and ahead[1:] not in ("", "\n"):
            self._at += 2
            return [Word(ahead[1])]
        if ahead[0] not in "$`":
            return [self._skip()]
        value = self._expansion()
        # bash splits an unquoted value and expands its globs, and zsh does not.
        stays_whole = re.fullmatch(r"[^\s*?\[(\\]+", value.text) and self._next() != "{"
        return [value if stays_whole else value._replace(known=False)]

    def _bare(self, text: str, is_first: bool) -> Word:
        if not text.isprintable():
            self._doubt("an invisible character")
        home = Word("")
        if is_first and text.startswith("~"):
            is_home = text.startswith("~/") or (text == "~" and self._next() in " \t\n;&|<>)")
            home, text = self._lookup("HOME") if is_home else UNKNOWN, text[1:]
        pattern = glob.escape(home.text) + text if re.search(r"[*?\[\]]", text) else None
        return Word(home.text + text, known=home.known, glob=pattern)

    def _quoted(self, closes: bool) -> list[Word]:
        pieces: list[Word] = []
        while self._at < self._end:
            if closes and self._next(2) == '$"':
                self._at += 1
                pieces.append(Word("$"))
            elif not (found := self._take(QUOTED_TEXT)):
                pieces.append(self._skip() if self._next() == "\\" else self._expansion())
            elif closes and found[0] == '"':
                return pieces
            else:
                pieces.append(Word(found[0][1] if found[0] in ('\\"', "\\$", "\\`", "\\\\") else found[0]))
        if closes:
            self._doubt("a quote that is not closed")
        return pieces

    def _expansion(self) -> Word:
        if variable := self._take(VARIABLE):
            value = self._lookup(variable[1] or variable[2])
            self._allowance.spend(expanded=len(value.text))
            if variable[1] and self._next() == "[":
                self._doubt("a subscript, which zsh evaluates")
            has_modifier = variable[1] and re.fullmatch(r":[A-Za-z&]", self._next(2))  # zsh's $file:h
            return value._replace(known=False) if has_modifier else value
        if derived := self._take(DERIVED):
            return self._lookup(derived[1] or derived[2])._replace(text=derived[0], known=False)
        if self._take(SUM):
            return UNKNOWN
        if self._take(LONE_DOLLAR):
            return Word("$")
        return self._skip() if self._next(3) == "$((" else self._substitution()

    def _substitution(self) -> Word:
        if not (found := self._substitute(self._at)):
            return self._skip()
        output, self._at = found
        return output


def _join(pieces: list[Word], source: str) -> Word:
    pattern = "".join(piece.glob or glob.escape(piece.text) for piece in pieces)
    bare = "".join(piece.glob or "" for piece in pieces)
    is_glob = "*" in bare or "?" in bare or "]" in bare.partition("[")[2]
    return Word(
        "".join(piece.text for piece in pieces),
        source,
        all(piece.known for piece in pieces),
        pattern if is_glob else None,
        any(piece.private for piece in pieces),
    )
