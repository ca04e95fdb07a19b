"""How a settings key is declared."""

from __future__ import annotations

from typing import Any, NamedTuple


class Setting(NamedTuple):
    kind: type
    default: Any
    description: str
    choices: tuple[str, ...] = ()
    untrusted: bool = False
    """Whether a folder that is not trusted may supply it. True only for what restricts."""
    live: bool = False
    """Whether a change takes effect without a restart."""
    personal: bool = False
    """Whether a project's files may not set it."""
    strict: bool | None = None
    """The value of a switch that only restricts, which a folder may set before it is trusted."""
    entries: type = str
    whole: tuple[str, ...] = ()
    """The entries that `true` stands for, in a list that may be written as a switch."""
