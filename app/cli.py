"""The `piton` command. It imports only the front end that is asked for, since imports are most of start-up."""

from __future__ import annotations

import gc
import io
import os
import sys
from contextlib import suppress
from itertools import dropwhile
from typing import TYPE_CHECKING, NoReturn

from .fewer_imports import trim_imports

if TYPE_CHECKING:
    from argparse import Namespace

SKIPS = ("--dangerously-skip-permissions", "--allow-dangerously-skip-permissions")


def main() -> NoReturn:
    gc.disable()  # until the front end has loaded
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # it was closed, so the next file to be opened would take its place
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    trim_imports()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        status = 141
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # Everything is closed by now. A normal exit would spend a noticeable time tearing down the SDK's modules.
    os._exit(status)


def run(argv: list[str]) -> int:
    from ..engine.data import PitonError
    from .arguments import build_parser
    from .launch import say
    from .script_flags import why_unusable
    from .subcommands import SUBCOMMANDS, run_subcommand, summary, why_no_prompt

    try:
        words = list(dropwhile(SKIPS.__contains__, argv))  # people put these in an alias
        if words and words[0] in SUBCOMMANDS:
            return run_subcommand(words)
        parser = build_parser(summary())
        if words and (fault := why_no_prompt(words)):
            parser.error(fault)
        arguments = parser.parse_args(argv)
        has_terminal = arguments.background or (os.isatty(0) and os.isatty(1))
        headless = arguments.print or arguments.init_only or not has_terminal
        if fault := why_unusable(arguments, headless):
            parser.error(fault)
        return _start(arguments, headless)
    except PitonError as error:
        say(f"piton: {error}", sys.stderr)
        return 1


def _start(arguments: Namespace, headless: bool) -> int:
    from ..engine.config.load import load_config
    from ..engine.extensions.mcp.flag import flag_contents
    from ..engine.permissions.modes import starting_mode
    from .arguments import flags_of
    from .debug_log import start_debug_log
    from .detached.flags import start_elsewhere
    from .first_launch import first_launch
    from .launch import RESTART_VARIABLE, Launch, current_folder, start_error_log
    from .plain.wanted import wants_plain

    left_off = os.environ.pop(RESTART_VARIABLE, "")
    config = load_config(current_folder(), os.environ, flags_of(arguments))
    starting_mode(config)  # a mode that cannot be had is refused before the screen opens
    flag_contents(config)  # and so is an --mcp-config
    if (status := start_elsewhere(config, arguments)) is not None:
        return status
    start_error_log(config)
    start_debug_log(config, arguments.debug, arguments.debug_file)

    def front_end(launch: Launch) -> int | None:
        if headless:
            from .headless.print_mode import run_print

            return run_print(launch, arguments)
        if wants_plain(launch.config, arguments.ax_screen_reader):
            from .plain.run import run_plain

            return run_plain(launch)
        from .full_screen import run_full_screen

        return run_full_screen(launch)

    if not arguments.demo:
        launch = first_launch(config, arguments, headless, left_off)
        if (status := front_end(launch)) is not None:
            return status
    from .demo.project import demo_launch

    with demo_launch(config) as launch:
        return front_end(launch._replace(prompt=arguments.prompt or "")) or 0
