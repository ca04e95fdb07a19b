"""The command line."""

from __future__ import annotations

import argparse

from ..engine import VERSION
from ..engine.config.load import Flags
from ..engine.config.settings_table import EFFORT_LEVELS
from ..engine.permissions.modes import MODES, find_mode
from ..engine.permissions.rules import split_rules


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("piton", description="A full-screen terminal coding agent.", allow_abbrev=False)
    add = parser.add_argument
    add("prompt", nargs="?", help="the first message")
    add("-p", "--print", action="store_true", help="run one turn without the screen, and print the answer")
    add("--output-format", choices=("text", "json"), help="with -p: the answer (default), or one result object")
    resuming = parser.add_mutually_exclusive_group().add_argument
    resuming("-c", "--continue", dest="latest", action="store_true", help="continue this folder's latest session")
    resuming("-r", "--resume", metavar="ID", help="continue the session with this id")
    resuming("--demo", action="store_true", help="try Piton on a throw-away project with a scripted model")
    add("--model", metavar="NAME", help="a model id, or an alias such as opus, sonnet or haiku")
    add("--effort", type=str.lower, choices=EFFORT_LEVELS, help="how hard the model works")
    add("--permission-mode", type=_mode, metavar="MODE", help=" or ".join(MODES))
    for name, purpose in (("allowed", "run unasked, such as Edit 'Bash(git diff *)'"), ("disallowed", "are refused")):
        flags = (f"--{name}Tools", f"--{name}-tools")
        add(*flags, dest=name, action="extend", nargs="+", default=[], metavar="RULE", help=f"calls that {purpose}")
    add("--settings", metavar="FILE_OR_JSON", help="settings that outrank the files")
    add("--trust", action="store_true", help="obey this folder's own settings, for this run")
    add("--verbose", action="store_true", help="show calls and thinking unfolded")
    add("-v", "--version", action="version", version=f"{VERSION} (Piton)")
    return parser


def flags_of(arguments: argparse.Namespace) -> Flags:
    return Flags(
        model=arguments.model,
        effort=arguments.effort,
        mode=arguments.permission_mode,
        allowed_tools=tuple(rule for value in arguments.allowed for rule in split_rules(value)),
        disallowed_tools=tuple(rule for value in arguments.disallowed for rule in split_rules(value)),
        settings=arguments.settings,
        trust=arguments.trust,
        verbose=arguments.verbose,
    )


def _mode(name: str) -> str:
    if not (mode := find_mode(name)):
        raise argparse.ArgumentTypeError(f"Piton has no mode {name!r}; choose {' or '.join(MODES)}")
    return mode
