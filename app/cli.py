"""The `piton` command. It imports only the front end that is asked for, since imports are most of start-up."""

from __future__ import annotations

import gc
import importlib
import io
import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from argparse import Namespace

# With the words that may follow. Any others make the line a prompt.
SUBCOMMANDS = {
    "auth": ("auth:run_auth", ("login", "logout", "status")),
    "auto-mode": ("subcommands:run_subcommand", None),
    "doctor": ("doctor:run_doctor", ()),
    "mcp": (
        "mcp:run_mcp",
        (
            "add",
            "add-json",
            "add-from-claude-desktop",
            "list",
            "get",
            "remove",
            "login",
            "logout",
            "reset-project-choices",
            "serve",
        ),
    ),
    "plugin": (
        "plugin:run_plugin",
        (
            "install",
            "uninstall",
            "remove",
            "enable",
            "disable",
            "update",
            "list",
            "details",
            "validate",
            "init",
            "prune",
            "tag",
            "marketplace",
        ),
    ),
    "permissions": ("subcommands:run_subcommand", ("check",)),
    "project": ("purge:run_project", ("purge",)),
}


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
        if subcommand := _subcommand(argv):
            module, function = subcommand.split(":")
            return getattr(importlib.import_module(f".headless.{module}", __package__), function)(argv)
        parser = build_parser()
        arguments = parser.parse_args(argv)
        headless = arguments.print or not (os.isatty(0) and os.isatty(1))
        if arguments.output_format and not headless:
            parser.error("--output-format needs -p")
        if arguments.no_session_persistence and not headless:
            parser.error("--no-session-persistence needs -p")
        return _start(arguments, headless)
    except PitonError as error:
        say(f"piton: {error}", sys.stderr)
        return 1


def _subcommand(argv: list[str]) -> str | None:
    first, second, *_ = [*argv, "--help", "--help"]
    runner, words = SUBCOMMANDS.get(first, (None, ()))
    return runner if words is None or second in words or second.startswith("-") else None


def _start(arguments: Namespace, headless: bool) -> int:
    from ..engine.config.load import load_config
    from ..engine.extensions.mcp.flag import flag_contents
    from ..engine.permissions.modes import starting_mode
    from .arguments import flags_of
    from .debug_log import start_debug_log
    from .first_launch import first_launch
    from .launch import Launch, current_folder, start_error_log
    from .relaunch import RESTART_VARIABLE, restarted

    left_off = os.environ.pop(RESTART_VARIABLE, "")
    config = load_config(current_folder(), os.environ, flags_of(arguments))
    starting_mode(config)  # a mode that cannot be had is refused before the screen opens
    flag_contents(config)  # and so is an --mcp-config
    start_error_log(config)
    start_debug_log(config, arguments.debug, arguments.debug_file)

    def front_end(launch: Launch) -> int | None:
        if headless:
            from .headless.print_mode import run_print

            return run_print(launch, arguments.output_format or "text")
        from .full_screen import run_full_screen

        return run_full_screen(launch)

    if not arguments.demo:
        launch = restarted(config, left_off) if left_off else first_launch(config, arguments, headless)
        if (status := front_end(launch)) is not None:
            return status
    from .demo.project import demo_launch

    with demo_launch(config) as launch:
        return front_end(launch._replace(prompt=arguments.prompt or "")) or 0
