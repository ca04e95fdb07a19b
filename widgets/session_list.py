"""How a stored session looks in a list, and in the preview beside it."""

from __future__ import annotations

import re

from .lines import Line, indent, joined, wrap
from .viewport import Block, Drawn

MESSAGE_ROWS = 4
LEAD_CHARACTERS, EXCERPT_CHARACTERS = 40, 1000
# Run together on one line, a reply reads better without these.
MARKDOWN_MARKS = re.compile(r"(?m)^```.*|^\|[-:| ]+$|\*\*([^*\n]+)\*\*")
UNITS = (("y", 365 * 86_400), ("d", 86_400), ("h", 3600), ("m", 60))


def session_entry(title: str, age: float, folder: str, is_foreign: bool) -> tuple[Line, Line]:
    ago = next((f"{int(age // seconds)}{unit}" for unit, seconds in UNITS if age >= seconds), "now")
    return [(title, "")], joined([("Claude Code" * is_foreign, "claude"), (folder, "inactive"), (ago, "inactive")])


def facts_block(title: str, facts: list[str], is_foreign: bool) -> Block:
    lines: list[Line] = [[(title, "bold")], joined([(fact, "inactive") for fact in facts])]
    if is_foreign:
        lines.append([("From Claude Code. Piton goes on in a copy.", "claude")])
    return Drawn(lambda width: [row for line in lines for row in wrap(line, width)[:2]])


def message_block(role: str, text: str, words: list[str]) -> Block:
    """Its beginning or, during a search, the part around the first match."""
    pattern = re.compile(f"({'|'.join(map(re.escape, words)) or '(?!)'})", re.IGNORECASE)
    start = max(0, found.start() - LEAD_CHARACTERS) if (found := pattern.search(text)) else 0
    excerpt = text[start : start + EXCERPT_CHARACTERS]
    excerpt = excerpt if role == "user" or found else MARKDOWN_MARKS.sub(r"\1", excerpt)
    parts = pattern.split("…" * bool(start) + " ".join(excerpt.split()))
    style, mark = ("", "› ") if role == "user" else ("inactive", "  ")
    line = [(part, "bold warning" if at % 2 else style) for at, part in enumerate(parts) if part]
    return Drawn(lambda width: indent(wrap(line, width - 2)[:MESSAGE_ROWS], [(mark, "bold claude")]), gap=True)
