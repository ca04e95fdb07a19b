"""/plugin and /reload-plugins"""

from __future__ import annotations

import shlex

from ....engine.data import PitonError
from ....engine.extensions.plugin_host import PluginHost
from ....engine.session import Session
from ..plugin_words import carry_out

ONLY_READING = ("list", "details", "validate", "--help", "-h")


async def as_text(session: Session, argument: str) -> str:
    try:
        words = shlex.split(argument) or ["list"]
    except ValueError as error:
        raise PitonError("A quotation mark is not closed.") from error
    host = session.agent.extension(PluginHost)
    if words[0] == "reload":
        return await host.reload()
    said = await carry_out(session.config, words, "/plugin")
    if not set(words[:2]).intersection(ONLY_READING):
        await host.reload()
    return said
