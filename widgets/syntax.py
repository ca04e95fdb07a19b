"""Syntax highlighting, in theme tokens."""

from __future__ import annotations

from functools import cache
from pathlib import PurePath
from typing import TYPE_CHECKING

from .lines import TAB_SIZE, Line, split_lines
from .safe_text import visible

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# Minified text is slow to lex and no easier to read in colour.
LONGEST_LEXED_LINE = 1000
STYLES = {
    "Comment": "italic codeComment",
    "Comment.Preproc": "codeKeyword",
    "Keyword": "codeKeyword",
    "Keyword.Constant": "codeNumber",
    "Keyword.Type": "codeType",
    "Operator.Word": "codeKeyword",
    "Literal.String": "codeString",
    "Literal.Number": "codeNumber",
    "Name.Constant": "codeNumber",
    "Name.Function": "codeFunction",
    "Name.Decorator": "codeFunction",
    "Name.Tag": "codeFunction",
    "Name.Attribute": "codeType",
    "Name.Builtin": "codeType",
    "Name.Class": "codeType",
    "Name.Exception": "codeType",
    "Generic.Inserted": "success",
    "Generic.Deleted": "error",
    "Generic.Heading": "bold",
    "Generic.Subheading": "claude",
    "Generic.Prompt": "inactive",
}


def highlight(code: str, language: str) -> list[Line]:
    """One line for each of the code's. `language` is a name or a file's path."""
    lines = [visible(line.expandtabs(TAB_SIZE)) for line in code.split("\n")]
    lexer = _lexer(_alias_for(language)) if max(map(len, lines)) <= LONGEST_LEXED_LINE else None
    if lexer:
        coloured = split_lines((text, _style(kind)) for kind, text in lexer.get_tokens("\n".join(lines) + "\n"))
        # Some lexers drop or add text, and what is shown must be the code itself.
        if ["".join(text for text, _ in line) for line in coloured[: len(lines)]] == lines:
            return coloured[: len(lines)]
    return [[(line, "")] for line in lines]


@cache
def _style(kind: tuple[str, ...]) -> str:
    return next(filter(None, (STYLES.get(".".join(kind[:depth])) for depth in range(len(kind), 0, -1))), "")


def _alias_for(language: str) -> str | None:
    if not language:
        return None
    name = PurePath(language).name.lower()
    extension = name.rpartition(".")[2]
    aliases = _aliases()
    return aliases.get(name) or aliases.get(extension) or aliases.get(f"*.{extension}")


@cache
def _aliases() -> dict[str, str]:
    # Pygments' own look-ups scan every installed distribution for plug-ins, which takes a visible moment.
    from pygments.lexers import get_all_lexers

    known: dict[str, str] = {}
    for _, names, patterns, _ in get_all_lexers(plugins=False):
        for key in (*names, *patterns) if names else ():
            known.setdefault(key.lower(), names[0])
    return known


@cache
def _lexer(alias: str | None) -> Lexer | None:
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(alias, stripnl=False) if alias else None
