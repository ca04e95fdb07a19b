"""`piton plugin`."""

from __future__ import annotations

import asyncio
import os
import sys

from ...engine.config.load import Flags, load_config
from ..commands.plugin_words import carry_out, parser_for
from ..launch import current_folder, say
from .process import warn

__all__ = ["parser_for", "run_plugin"]


def run_plugin(argv: list[str]) -> int:
    config = load_config(current_folder(), os.environ, Flags(), offline=True)
    warn(*config.settings.broken)
    say(asyncio.run(carry_out(config, argv[1:], "piton plugin")), sys.stdout)
    return 0
