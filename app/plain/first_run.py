"""What may stand between `piton` and the prompt: a missing key, trust, a broken file, a risky mode."""

from __future__ import annotations

from dataclasses import replace

from ...engine.config.credentials import save_key, save_server, server_address
from ...engine.config.load import Config
from ...engine.config.offers import folder_offers
from ...engine.data import PitonError
from ...engine.model.link import endpoint_now, models_at
from ..consent import needs_bypass_warning, reloaded, remember_bypass, remember_trust
from .dialogue import Dialogue

NO_KEY = "There is no Anthropic API key yet, nor a server that speaks the Messages API. piton --demo needs neither."
TRUST = "Piton will read its files and obey its .claude settings, which can let commands run unasked."
BYPASS_WARNING = "In bypass permissions mode the agent runs any command and changes any file without asking. Allow it?"


async def settled(dialogue: Dialogue, config: Config, *, needs_key: bool) -> Config | None:
    """None if the user would rather quit."""
    if not config.trusted:  # first, since the folder may be what supplies the key
        if not await trusts(dialogue, config):
            return None
        config = reloaded(config, config.flags._replace(trust=True))
    while needs_key and not endpoint_now(config):
        try:
            dialogue.tell(NO_KEY)
            await log_in(dialogue, config)
        except PitonError as error:
            dialogue.say("Error", str(error))
        config = replace(config, endpoint=endpoint_now(config))
    if config.settings.broken:
        dialogue.say("Warning", "\n".join(config.settings.broken))
        question = "Its deny rules are unknown, so every call will ask. Go on?"
        if not await dialogue.choose(question, {"Yes": True, "No, quit": False}):
            return None
    if needs_bypass_warning(config):
        if not await dialogue.choose(BYPASS_WARNING, {"No, quit": False, "Yes, and do not warn me again": True}):
            return None
        remember_bypass(config)
    return config


async def trusts(dialogue: Dialogue, config: Config) -> bool:
    dialogue.tell(f"The folder {config.paths.abbreviate(config.project.main_root)} is not trusted yet. {TRUST}")
    for kind, what in folder_offers(config.paths, config.project, config.flags.setting_sources):
        dialogue.say("It would run or grant", f"{kind}: {what}")
    if is_trusted := await dialogue.choose("Do you trust this folder?", {"Yes": True, "No": False}):
        dialogue.say("Warning", remember_trust(config))
    return is_trusted


async def log_in(dialogue: Dialogue, config: Config) -> None:
    if await dialogue.choose("Which do you have?", {"An API key": True, "A local server": False}):
        save_key(config.paths, await dialogue.ask("API key, which is not shown", secret=True))
        return
    address = server_address(await dialogue.ask("Its address, such as localhost:8080"))
    if served := await models_at(config, address):
        model = await dialogue.choose("Which model should it run?", {name: name for name in served})
    else:
        model = await dialogue.ask("It lists no models. The name of one")
    save_server(config.paths, address, model)
