"""What stops a run that has no screen to warn on."""

from __future__ import annotations

from ...engine.config.load import Config
from ...engine.config.offers import guarding_hooks
from ...engine.data import PitonError


def refuse_unguarded(config: Config) -> None:
    """Nobody could be warned that a protection is missing."""
    if config.settings.broken:
        raise PitonError(" ".join(config.settings.broken) + " Its deny rules are unknown, so nothing was run.")
    if not config.trusted and (guards := guarding_hooks(config.paths, config.project, config.flags.setting_sources)):
        raise PitonError(
            f"This folder is not trusted, and skipping its {', '.join(guards)} hooks could remove a guard, so nothing "
            "was run. Add --trust to accept its settings, or --setting-sources user to leave them out."
        )
