"""A skill's body: its text, the commands in it, and how arguments go into each."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ...data import PitonError

INJECTION = re.compile(r"(?<!\S)!`([^`\n]+)`|^[ \t]*```![ \t]*\n(.*?)^[ \t]*```", re.DOTALL | re.MULTILINE)
QUOTING = re.compile(r"""\\.|'[^']*'?|"(?:\\.|[^"\\])*"?""", re.DOTALL)
# In these the shell reads quotes by other rules, or reads the text twice.
NESTED = re.compile(r"\$[({'\[]|[`#]|<<|\(\(|\[\[|\b(?:eval|ssh|trap|watch|xargs)\s|\s-\w{0,3}[ce]\s|\|\s*\w*sh\b")
PLAIN = re.compile(r"[\w@%+=:,./ -]*")


class Part(NamedTuple):
    text: str
    is_command: bool = False


def parts_of(body: str) -> Iterator[Part]:
    """Cut before any argument is put in, so that no argument can become a command."""
    end = 0
    for found in INJECTION.finditer(body):
        yield Part(body[end : found.start()])
        yield Part((found[1] or found[2]).strip(), is_command=True)
        end = found.end()
    yield Part(body[end:])


class Arguments:
    def __init__(self, typed: str, names: Sequence[str]) -> None:
        self.typed, self._names = typed, names
        self.is_used = False
        named = "".join(f"|{re.escape(name)}" for name in sorted(names, key=len, reverse=True))
        self._token = re.compile(rf"(\\{{0,2}})\$(?:ARGUMENTS\[(\d{{1,9}})\]|(\d{{1,9}})(?!\w)|(ARGUMENTS{named})\b)")

    def into_text(self, text: str) -> str:
        return self._token.sub(lambda token: self._replacement(token, None), text)

    def into_command(self, command: str) -> str:
        """Quoted to suit the place of each, so that it stays data."""
        return self._token.sub(lambda token: self._replacement(token, command), command)

    @cached_property
    def _words(self) -> list[str]:
        try:
            return shlex.split(self.typed)
        except ValueError:  # an apostrophe
            return self.typed.split()

    def _replacement(self, token: re.Match[str], command: str | None) -> str:
        slashes, index, name = token[1], token[2] or token[3], token[4]
        if slashes == "\\":
            return token[0][1:]
        if index and int(index) >= len(self._words):
            return token[0]
        self.is_used = True
        if name == "ARGUMENTS":
            value, words = self.typed, self._words if command else []
        else:
            at = int(index) if index else self._names.index(name)
            words = self._words[at : at + 1]
            value = "".join(words)
        return slashes + (value if command is None else _quoted(value, words, command, token.end() - 1))


def _quoted(value: str, words: list[str], command: str, place: int) -> str:
    if NESTED.search(command) and not PLAIN.fullmatch(value):
        raise PitonError(f"its command `{command}` can only take letters, digits and @%+=:,./- as arguments")
    match next((found[0][0] for found in QUOTING.finditer(command) if found.start() <= place < found.end()), ""):
        case "'":
            return value.replace("'", r"'\''")
        case '"':
            return re.sub(r'[$`"\\]', r"\\\g<0>", value)
        case _:
            return shlex.join(words)
