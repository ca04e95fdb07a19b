"""What the wildcards in rules for commands, names and hosts match."""

from __future__ import annotations

import re
from urllib.parse import urlsplit


def wildcard_matches(pattern: str, text: str) -> bool:
    """`*` is any text, and nothing else is special."""
    first, *pieces = pattern.split("*")
    if not pieces or not text.startswith(first):
        return text == pattern
    at = len(first)
    for piece in pieces[:-1]:
        if (found := text.find(piece, at)) < 0:
            return False
        at = found + len(piece)
    return text[at:].endswith(pieces[-1])


def spaced(pattern: str) -> str:
    """A final `:*` is the old spelling of ` *`."""
    return pattern[:-2] + " *" if pattern.endswith(":*") else pattern


def command_matches(pattern: str, command: str) -> bool:
    pattern = spaced(pattern)
    return wildcard_matches(pattern, command) or (pattern == f"{command} *" and "*" not in command)


def could_match(pattern: str, start: str) -> bool:
    """Whether the pattern matches some command that starts so."""
    head, star, _ = spaced(pattern).partition("*")
    return f"{head} ".startswith(start) or (bool(star) and start.startswith(head))


def domain_matches(pattern: str, url: str) -> bool:
    try:
        host = (urlsplit(url.replace("\\", "/")).hostname or "").rstrip(".")
    except ValueError:
        return False
    pattern = pattern.strip().lower().rstrip(".")
    labels = "[^.]*".join(map(re.escape, pattern.removeprefix("*.").split("*")))
    return pattern == "*" or re.fullmatch(r".+\." * pattern.startswith("*.") + labels, host) is not None
