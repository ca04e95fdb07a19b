"""The `piton` command. It imports only the front end that is asked for, since imports are most of start-up."""

from __future__ import annotations

import gc
import io
import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from argparse import Namespace


def main() -> NoReturn:
    gc.disable()  # until the front end has loaded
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

    try:
        # Any other words after "permissions" are a prompt.
        if argv[:1] == ["auto-mode"] or argv[:2] in (["permissions", "check"], ["permissions", "--help"]):
            from .headless.subcommands import run_subcommand

            return run_subcommand(argv)
        parser = build_parser()
        arguments = parser.parse_args(argv)
        headless = arguments.print or not (os.isatty(0) and os.isatty(1))
        if arguments.output_format and not headless:
            parser.error("--output-format needs -p")
        return _start(arguments, headless)
    except PitonError as error:
        say(f"piton: {error}", sys.stderr)
        return 1


def _start(arguments: Namespace, headless: bool) -> int:
    from ..engine.config.load import load_config
    from ..engine.history.store import find_log, latest_log
    from ..engine.permissions.modes import starting_mode
    from .arguments import flags_of
    from .launch import Launch, current_folder, start_error_log

    config = load_config(current_folder(), os.environ, flags_of(arguments))
    starting_mode(config)  # a mode that cannot be had is refused before the screen opens
    start_error_log(config)

    def front_end(launch: Launch) -> int | None:
        if headless:
            from .headless.print_mode import run_print

            return run_print(launch, arguments.output_format or "text")
        from .full_screen import run_full_screen

        return run_full_screen(launch)

    if not arguments.demo:
        log = latest_log(config) if arguments.latest else None
        log = find_log(config, arguments.resume) if arguments.resume is not None else log
        if (status := front_end(Launch(config, log, arguments.prompt or ""))) is not None:
            return status
    from .demo.project import demo_launch

    with demo_launch(config) as launch:
        return front_end(launch._replace(prompt=arguments.prompt or "")) or 0
