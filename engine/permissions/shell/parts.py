"""What the analysis of a command gives: its parts, and the paths that they touch."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .effects import How, Kind, Sweep, Use, naming
from .scope import Word
from .words import Redirect

STREAMS = re.compile(r"/dev/(null|stdin|stdout|stderr|fd/\d+)")
# These lead somewhere else for the command than they do for Piton.
PER_PROCESS = re.compile(r"/proc/.*\b(cwd|root|fd)\b|/dev/fd/")


class Touch(NamedTuple):
    how: How
    path: str | None
    """Absolute, or None if it is only known once the command runs."""
    word: Word
    sweep: Sweep | None = None
    apart: bool = False


@dataclass
class Part:
    """One simple command."""

    layers: list[Sequence[Word]]
    """Its words as written, then those inside each wrapper that it can stand in for."""
    cwd: str | None
    assignments: Sequence[Word] = ()
    sets_unsafe_variable: bool = False
    expanded: Sequence[Word] = ()
    """The innermost words, with globs expanded."""
    kind: Kind = "other"
    touches: list[Touch] = field(default_factory=list)
    needs_exact_rule: bool = False
    git_folder: Touch | None = None
    finds: Sequence[Use] = ()
    carried: bool = False
    """Whether another part runs it, as `sudo` does. That one needs the approval; this can only be restricted."""

    @property
    def program(self) -> str:
        return os.path.basename(self.expanded[0].text) if self.expanded else ""

    @property
    def written(self) -> str:
        return as_written([*self.assignments, *self.layers[0]])

    def __str__(self) -> str:
        line, _, more = self.written.partition("\n")
        return f"`{line[:60]}{'…' * bool(more or line[60:])}`" if line else "the redirect"


@dataclass
class Script:
    parts: list[Part] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """What it holds that is not understood, each as a noun phrase."""
    hides_commands: bool = False
    """Whether a shell in it is given commands that cannot be seen."""
    is_cut_short: bool = False
    substitutes: bool = False


def as_written(words: Iterable[Word]) -> str:
    return " ".join(word.source or (shlex.quote(word.text) if word.known else word.text) for word in words)


def locate(uses: Iterable[Use], cwd: str | None, home: str) -> Iterator[Touch]:
    for how, word, sweep, apart in uses:
        if word.known and STREAMS.fullmatch(word.text) and how != "remove":
            continue
        text = home + word.text[1:] if how == "name" and word.text.startswith("~/") else word.text
        path = os.path.join(cwd or "", text.replace("\0", ""))
        is_known = word.known and os.path.isabs(path) and not PER_PROCESS.search(os.path.normpath(path))
        if is_known or how != "name":
            yield Touch(how, path if is_known else None, word, sweep, apart)
        if not is_known and how not in ("list", "name"):
            yield from locate(naming([word]), cwd, home)
        elif not is_known and how == "name" and cwd is None:
            yield Touch(how, os.path.join("/", path), word)  # its last names can still be protected ones


def redirected(redirects: Iterable[Redirect]) -> Iterator[Use]:
    for operator, target in redirects:
        is_descriptor = operator.endswith("&") and target.known and re.fullmatch(r"\d+|-", target.text)
        if not (operator.startswith("<<") or is_descriptor):
            word = target._replace(known=False) if target.glob else target
            yield Use("read" if operator in ("<", "<&") else "write", word, apart=True)
