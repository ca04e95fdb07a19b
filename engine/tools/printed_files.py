"""A command that prints one file counts as reading it."""

from __future__ import annotations

import re
import shlex
from contextlib import suppress
from pathlib import Path

from ..history.diffs import to_lf
from ..text_codec import decode
from .base import Seen, ToolContext, ToolError
from .disk import digest, load, resolved

PRINTING = re.compile(r"\s*(?:cat|nl|bat|batcat|head|tail|[ef]?grep|rg|sed -n) [^|<>;&`\n]+")
LARGEST_BYTES = 1_000_000


def note_printed_file(command: str, folder: Path, told: str, context: ToolContext) -> None:
    """Only if the model was `told` every line, since Write must lose nothing that it has not seen. This blocks."""
    if not PRINTING.fullmatch(command.rstrip()):
        return
    with suppress(ValueError, OSError, ToolError):
        path = folder / shlex.split(command)[-1]
        if path.stat().st_size <= LARGEST_BYTES and context.readability(path) != "hidden" and (content := load(path)):
            printed = iter(told.split("\n"))
            lines = filter(None, map(str.rstrip, to_lf(decode(content).body).split("\n")))
            if all(any(shown.rstrip().endswith(line) for shown in printed) for line in lines):
                context.seen[resolved(path)] = Seen(digest(content), whole=True)
