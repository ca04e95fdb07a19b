"""How much work the analysis of one command may take. What needs more is put to the user."""

from __future__ import annotations

import time

LONGEST_PARSED = 100_000
LONGEST_PATH = 4096
MOST_STATEMENTS = 1000
MOST_EXPANDED = 10 * LONGEST_PARSED
# A long script takes a tenth of this. Wrappers, loops and tree-sitter's recovery from errors can multiply that.
MOST_CPU_SECONDS = 1


class TooLong(Exception):
    pass


class Allowance:
    def __init__(self) -> None:
        self._statements = self._expanded = 0
        self._deadline = time.thread_time() + MOST_CPU_SECONDS

    @property
    def is_spent(self) -> bool:
        is_large = self._statements > MOST_STATEMENTS or self._expanded > MOST_EXPANDED
        return is_large or time.thread_time() > self._deadline

    def spend(self, statements: int = 0, expanded: int = 0) -> None:
        """`expanded` counts the characters that variables stand for."""
        self._statements += statements
        self._expanded += expanded
        if self.is_spent:
            raise TooLong
