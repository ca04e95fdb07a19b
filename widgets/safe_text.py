"""Text from a user, a model, a file or a command, made harmless to a terminal."""

from __future__ import annotations

import re

# Controls, and the marks that reorder or hide text, which could make a command look like another.
UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ufeff\ud800-\udfff]")


def visible(text: str) -> str:
    """For drawing. One character for one, so that offsets stay valid."""
    return UNSAFE.sub(_picture, text)


def printable(text: str) -> str:
    """For printing, where tabs and line ends do no harm."""
    return "\t".join(map(visible, text.replace("\r\n", "\n").split("\t")))


def _picture(match: re.Match[str]) -> str:
    return "⇥" if match[0] == "\t" else chr(0x2400 + ord(match[0])) if match[0] < " " else "\ufffd"
