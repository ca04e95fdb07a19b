"""The managed settings that say where skills, agents, hooks, servers and plugins may come from."""

from __future__ import annotations

from ..data import PitonError
from .settings import Settings

PLUGIN_ONLY = "strictPluginOnlyCustomization"
VETTED_SCOPES = ("managed", "plugin", "built-in", "bundled")


def is_locked_out(settings: Settings, part: str, scope: str = "user") -> bool:
    """Whether that part of a set-up may not come from that scope."""
    return scope not in VETTED_SCOPES and part in map(str.lower, settings.managed(PLUGIN_ONLY) or ())


def check_sideloading(settings: Settings, given: dict[str, object]) -> None:
    """`given` has each flag or variable with its value. Raises PitonError."""
    if settings.managed("disableSideloadFlags") and (names := [name for name, value in given.items() if value]):
        raise PitonError(f"{' and '.join(names)} cannot be used, since the managed settings have disableSideloadFlags.")
