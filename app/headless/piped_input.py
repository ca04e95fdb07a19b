"""The prompt of a `-p` run: its argument, standard input, or both."""

from __future__ import annotations

import os
import select

from ...engine.data import PitonError
from .process import warn

LARGEST_INPUT_BYTES = 10_000_000
SILENT_SECONDS = 3


def read_prompt(argument: str) -> str:
    return "\n\n".join(part for part in (argument, _piped(bool(argument))) if part.strip())


def _piped(has_argument: bool) -> str:
    if os.isatty(0):
        return ""
    try:
        # A slow producer must not lose its input, and a pipe that was left open must not look like a hang.
        if has_argument and not select.select([0], [], [], SILENT_SECONDS)[0]:
            warn("waiting for standard input. If there is none, add </dev/null.")
        with open(0, "rb", closefd=False) as stream:
            content = stream.read(LARGEST_INPUT_BYTES + 1)
    except OSError as error:
        warn(f"standard input cannot be read ({error.strerror}), so it is left out.")
        return ""
    if len(content) > LARGEST_INPUT_BYTES:
        raise PitonError("Standard input is over 10 MB. Save it to a file and name the file in the prompt.")
    return content.decode("utf-8-sig", errors="replace")
