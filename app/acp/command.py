"""`piton acp`: its flags, and the process around the server."""

from __future__ import annotations

import asyncio
import os
from typing import BinaryIO

from ...engine.config.load import Flags, load_config
from ...engine.data import PitonError
from ..arguments import add_model_flags, add_policy_flags, flags_of
from ..debug_log import start_debug_log
from ..headless.auth import run_auth
from ..headless.process import stop_on_signals
from ..launch import current_folder, importing, start_error_log
from ..parser import Parser
from ..pipes import take_input, take_output


def parser_for(name: str) -> Parser:
    about = "Serve an editor over the Agent Client Protocol, on standard input and output."
    parser = Parser(f"piton {name}", description=about)
    add = parser.add_argument
    add_model_flags(parser)
    add_policy_flags(parser)
    add("--debug-file", metavar="FILE", help="write a debug log there")
    add("--login", action="store_true", help="store an API key and quit; editors run this in a terminal")
    return parser


def run_acp(argv: list[str]) -> int:
    arguments = parser_for(argv[0]).parse_args(argv[1:])
    if arguments.login:
        return run_auth(["auth", "login"])
    if os.isatty(0):
        raise PitonError("`piton acp` is for an editor to start. In a terminal, run `piton`.")
    config = load_config(current_folder(), os.environ, flags := flags_of(arguments), offline=True)
    start_error_log(config)
    start_debug_log(config, None, arguments.debug_file)
    return asyncio.run(_serve(flags, take_input(), take_output()))


async def _serve(flags: Flags, incoming: BinaryIO, outgoing: BinaryIO) -> int:
    with importing():
        from .lines import Lines
        from .server import Server

    lines = Lines(incoming, outgoing)
    signal_status = stop_on_signals(lines.hang_up)
    await Server(flags, os.environ).serve(lines)
    return signal_status()
