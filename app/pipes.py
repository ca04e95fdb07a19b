"""Standard input and output as the pipes of a protocol."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import BinaryIO


def take_input() -> BinaryIO:
    """No library or child process can then read from it."""
    private = os.fdopen(os.dup(0), "rb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return private


def take_output() -> BinaryIO:
    """Whatever else prints then goes to standard error."""
    private = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return private


def lines_of(stream: BinaryIO, most_bytes: int) -> Iterator[bytes | None]:
    """None stands for one that is too long."""
    while line := stream.readline(most_bytes + 1):
        if len(line) <= most_bytes:
            yield line
            continue
        yield None
        while line and not line.endswith(b"\n"):
            line = stream.readline(most_bytes)
