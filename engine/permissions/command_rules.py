"""Which rules for commands match a part. An allow rule reads it narrowly, and a deny or ask rule widely."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from .patterns import command_matches, could_match, spaced
from .rulebook import CommandRules
from .rules import Rule
from .shell.git import subcommand
from .shell.parts import Part, as_written
from .shell.programs import INTERPRETERS, PROGRAMS
from .shell.scope import Word
from .shell.wrappers import WRAPPERS

MOST_GUESSED_WORDS = 40
RUNS_ANYTHING = re.compile(
    rf"({INTERPRETERS.pattern}|{'|'.join(WRAPPERS)}|eval|ssh|su|npx|bunx|uvx|tsx|[gm]?awk|osascript|pwsh)( -\S*)*"
    r"|(npm|pnpm|yarn|bun|deno|uv|pipx|poetry|pdm|bundle|cargo|go|docker)( (run|run-script|exec|dlx|x|tool run))?"
    rf"( ({INTERPRETERS.pattern}))?( -\S*)*"
)


def allows(pattern: str, part: Part, text: str) -> bool:
    """`text` is one of the part's `allowable_texts`."""
    if "*" in pattern and (part.needs_exact_rule or (re.match(r"\w+=", text) and not re.match(r"\w+=", pattern))):
        return False
    return command_matches(pattern, text)


def allowable_texts(part: Part) -> list[str]:
    texts = [part.written]
    for words in () if part.sets_unsafe_variable else part.layers:
        values = (word._replace(source="") if word.known and not word.glob else word for word in words)
        texts += [as_written(words), as_written(values)]
    return list(dict.fromkeys(filter(None, texts)))


def is_broad(rule: Rule) -> bool:
    """Whether an allow rule amounts to running any code."""
    head, star, _ = spaced(rule.pattern or "*").partition("*")
    program, space, rest = head.strip().partition(" ")
    # Even without a wildcard, an interpreter that is given no script runs its input.
    return (bool(star) and not program) or bool(RUNS_ANYTHING.fullmatch(os.path.basename(program) + space + rest))


def evident_rule(rules: CommandRules, part: Part) -> Rule | None:
    texts = [part.written]
    for words in _forms(part):
        texts += [as_written(words), " ".join(word.text for word in words), _plain(words)]
    return _first(rules, texts)


def possible_rule(rules: CommandRules, part: Part) -> Rule | None:
    """One that would match for some value of the part's variables, or if its program runs its arguments."""
    for words in _forms(part):
        known = list(takewhile(lambda word: word.known, words))
        if known and len(known) < len(words):
            start = _plain(known) + " "
            if rule := next((rule for pattern, rule in rules.about(start) if could_match(pattern, start)), None):
                return rule
    if part.kind != "other" or part.program in PROGRAMS:
        return None
    words = part.expanded
    rests = [words[at : at + MOST_GUESSED_WORDS] for at in range(1, len(words))]
    texts = [_plain(rest) for rest in rests]
    if rests and words[1].text.startswith(("-", "+")):  # options in front of a subcommand
        texts += [_plain([words[0], *rest]) for rest in rests[:MOST_GUESSED_WORDS]]
    # Code for an interpreter may quote a command.
    code = words[1:] if INTERPRETERS.fullmatch(part.program) or part.program in ("ssh", "awk") else []
    return _first(rules, texts + [piece.strip() for word in code for piece in re.split(r"""['"`;&|\n]""", word.text)])


def _forms(part: Part) -> Iterator[Sequence[Word]]:
    yield from filter(None, [*part.layers, part.expanded])
    if part.program == "git":
        yield [part.expanded[0], *subcommand(part.expanded[1:])]


def _plain(words: Sequence[Word]) -> str:
    """Without quotes, and with the program's name for its path."""
    program = words[0].text if " " in words[0].text else os.path.basename(words[0].text)
    return " ".join([program, *(word.text for word in words[1:])])


def _first(rules: CommandRules, texts: Sequence[str]) -> Rule | None:
    pairs = ((text, entry) for text in dict.fromkeys(texts) if text for entry in rules.about(text))
    return next((rule for text, (pattern, rule) in pairs if command_matches(pattern, text)), None)
