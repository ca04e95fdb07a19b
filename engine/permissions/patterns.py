"""What the wildcards in rules for commands, names and hosts match."""

from __future__ import annotations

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
    wanted, labels = pattern.removeprefix("*.").split("."), host.split(".")
    has_depth = any(labels[: -len(wanted)]) if pattern.startswith("*.") else len(labels) == len(wanted)
    return pattern == "*" or (has_depth and all(map(wildcard_matches, wanted, labels[-len(wanted) :])))
