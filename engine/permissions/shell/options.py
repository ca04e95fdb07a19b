"""Split a program's arguments into options and operands, as getopt does."""

from __future__ import annotations

from collections.abc import Sequence

from .scope import Word


class Options:
    def __init__(self, arguments: Sequence[Word], valued: str = "", *, in_front: bool = False) -> None:
        """`valued` names the options that take a value. With `in_front` the first operand ends the options."""
        self._valued = valued.split()
        self.given: list[tuple[str, Word | None]] = []
        self.operands: list[Word] = []
        rest = iter(arguments)
        for word in rest:
            text = word.text
            if text == "--":
                self.operands += rest
            elif text.startswith("--"):
                name, equals, value = text.partition("=")
                following = next(rest, None) if name in self._valued and not equals else None
                self.given.append((name, Word(value, known=word.known) if equals else following))
            elif text.startswith("-") and text != "-":
                for at, letter in enumerate(text[1:], 2):
                    if f"-{letter}" in self._valued:
                        value = Word(text[at:], known=word.known) if text[at:] else next(rest, None)
                        self.given.append((f"-{letter}", value))
                        break
                    self.given.append((f"-{letter}", None))
            else:
                self.operands += [word, *rest] if in_front else [word]

    def has(self, names: str) -> bool:
        """A long option may be abbreviated."""
        wanted = names.split()
        return any(name in wanted or self._abbreviates(name, wanted) for name, _ in self.given)

    def has_only(self, names: str) -> bool:
        return {name for name, _ in self.given} <= {*names.split(), *self._valued}

    def values(self, names: str) -> list[Word]:
        wanted = names.split()
        return [value for name, value in self.given if name in wanted and value]

    @property
    def is_unclear(self) -> bool:
        """Whether an abbreviation may have taken the next word as its value."""
        return any(self._abbreviates(name, self._valued) for name, _ in self.given)

    def _abbreviates(self, name: str, names: list[str]) -> bool:
        return name.startswith("--") and name not in self._valued and any(full.startswith(name) for full in names)
