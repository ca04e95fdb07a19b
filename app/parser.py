"""An argument parser that says what was probably meant, and why it has nothing like some of Claude Code's words."""

from __future__ import annotations

import argparse
import difflib
import re
from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

from ..engine.config import differences

BAD_CHOICE = re.compile(r"invalid choice: '(.*)' \(choose from (.*)\)")


class Parser(argparse.ArgumentParser):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **{"allow_abbrev": False} | options)
        self.suggest_on_error = False  # Python 3.15 would, in other words

    def error(self, message: str) -> NoReturn:
        if choice := BAD_CHOICE.search(message):
            message += suggestion(choice[1], choice[2].replace("'", "").split(", "))
        elif flag := re.match(r"unrecognized arguments:.*? (--?[\w-]+)", message):
            known = (name for action in actions_of(self) for name in action.option_strings)
            message = why_lacking(flag[1]) or message + suggestion(flag[1], known)
        self.refuse(f"{message}{'' if message.endswith(('?', '.')) else '.'} See {self.prog} --help.")

    def refuse(self, fault: str) -> NoReturn:
        self.exit(2, f"piton: {fault}\n")


def why_lacking(word: str) -> str | None:
    why = differences.why_lacking("arguments", word)
    return why and f"Piton has no {word}: {why}."


def suggestion(word: str, known: Iterable[str], cutoff: float = 0.7) -> str:
    near = difflib.get_close_matches(word, list(known), 1, cutoff)
    return f". Did you mean {near[0]}?" if near else ""


def actions_of(parser: argparse.ArgumentParser) -> Iterator[argparse.Action]:
    """Those of its subcommands too."""
    for action in parser._actions:
        yield action
        for inner in action.choices.values() if isinstance(action, argparse._SubParsersAction) else ():
            yield from actions_of(inner)
