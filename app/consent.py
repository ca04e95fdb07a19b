"""What the first-run questions store, for any front end that asks them."""

from __future__ import annotations

from contextlib import suppress

from ..engine.config.json_files import save_setting
from ..engine.config.load import Config, Flags, load_config
from ..engine.config.trust import save_trust
from ..engine.data import PitonError
from ..engine.permissions.modes import BYPASS, starting_mode, why_unavailable

SKIP_WARNING = "skipDangerousModePermissionPrompt"


def remember_trust(config: Config) -> str:
    """Returns a warning if it could not be saved."""
    try:
        save_trust(config.paths, config.project)
    except PitonError as error:
        return f"{error} The folder is trusted for this run only."
    return ""


def reloaded(config: Config, flags: Flags) -> Config:
    fresh = load_config(config.project.cwd, config.launch_env, flags)
    starting_mode(fresh)  # its settings may forbid the mode that a flag asks for
    return fresh


def needs_bypass_warning(config: Config) -> bool:
    return not (why_unavailable(BYPASS, config) or config.settings.get(SKIP_WARNING))


def remember_bypass(config: Config) -> None:
    with suppress(PitonError):  # then it is asked again next time
        save_setting(config.paths, SKIP_WARNING, True)
