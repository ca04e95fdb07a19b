"""What a program does with its arguments."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from .scope import Word

Kind = Literal["reads", "edits", "other"]
"""Read-only, a file command that acceptEdits covers, or anything else."""
How = Literal["list", "read", "write", "remove", "name"]
"""To list shows a name and a size but no content. A path that is only named may be used in any way, or not at all."""

HERE = Word(".")
FOUND = Word("{}", known=False)
"""Stands for the names that find or xargs adds to a command."""


class Sweep(NamedTuple):
    """Which files below a folder a program reaches."""

    follows_links: bool = False
    only: tuple[str, ...] = ()
    skipped_files: tuple[str, ...] = ()
    skipped_folders: tuple[str, ...] = ()
    lister: tuple[str, ...] = ()
    """A harmless command that prints them, ended by NUL, for a program with ignore rules of its own."""
    lists_from_top: bool = False
    """Whether the lister's names start at the top of the repository."""


class Use(NamedTuple):
    how: How
    word: Word
    sweep: Sweep | None = None
    apart: bool = False
    """Whether it needs approval of its own, as a redirect does, even if a rule allows the command."""


class Effects(NamedTuple):
    kind: Kind
    uses: Sequence[Use] = ()
    needs_exact_rule: bool = False
    git_folder: Word | None = None
    """Where git runs, which decides whose configuration it obeys."""
    finds: Sequence[Use] = ()
    """The files that it names, if it prints or hands on nothing else."""


def using(how: How, words: Iterable[Word], sweep: Sweep | None = None) -> list[Use]:
    return [Use(how, word, sweep) for word in words if word.text not in ("", "-")]


def naming(words: Iterable[Word]) -> list[Use]:
    """Whatever in the words could be a path: each whole, after an option's letter, and between punctuation."""
    names: list[str] = []
    for word in words:
        pieces = re.findall(r"""[^\s;&|<>()`=:,@'"]+""", word.text)
        names += [word.text, *pieces, *(piece[2:] for piece in pieces if re.match(r"-\w.", piece))]
    return using("name", (Word(name) for name in dict.fromkeys(names) if len(name) < 256 and "\n" not in name))
