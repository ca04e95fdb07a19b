"""The command line."""

from __future__ import annotations

import argparse
import os
from typing import Any

from ..engine import VERSION
from ..engine.config.compaction import parse_window
from ..engine.config.layers import SETTING_SOURCES
from ..engine.config.load import Flags
from ..engine.config.settings_table import EFFORT_LEVELS
from ..engine.data import PitonError
from ..engine.permissions.modes import BYPASS, MODES, find_mode
from ..engine.permissions.rules import OLD_NAMES, split_rules
from .detached.flags import add_background_flags
from .parser import Parser
from .script_flags import TASK_BUDGET_BETA, add_script_flags, script_fields


def build_parser(epilog: str | None = None) -> Parser:
    usage = "piton [FLAG ...] [PROMPT]\n       piton COMMAND ..."
    parser = Parser("piton", usage, "A full-screen terminal coding agent.", epilog)
    parser.add_argument("prompt", nargs="?", help="the first message")
    add_flags(parser)
    return parser


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    resuming = parser.add_mutually_exclusive_group().add_argument
    resuming("-c", "--continue", dest="latest", action="store_true", help="continue this folder's latest session")
    resuming("-r", "--resume", metavar="SESSION", nargs="?", const="", help="continue one by id or name, or pick one")
    resuming("--from-pr", metavar="NUMBER", nargs="?", const="", help="pick among a pull request's sessions")
    resuming("--demo", action="store_true", help="try Piton on a throw-away project with a scripted model")
    add("--fork-session", action="store_true", help="continue a copy, and leave the session as it is")
    add("--session-id", metavar="UUID", help="the id for a new or forked session")
    add("-n", "--name", help="a name for the session")
    add_model_flags(parser)
    add("--fallback-model", metavar="NAMES", help="models to try in turn when that one is unavailable")
    add("--betas", metavar="NAME", action="extend", nargs="+", help="more beta headers for the API")
    add("--autocompact", type=_window, metavar="TOKENS", help="when to compact, such as 500k, or auto")
    add_policy_flags(parser)
    add("--agent", metavar="NAME", help="run the session as that kind of subagent")
    add("--agents", metavar="JSON", help="more kinds of subagent")
    add("--mcp-config", metavar="FILE_OR_JSON", action="extend", nargs="+", help="more MCP servers")
    add("--strict-mcp-config", action="store_true", help="use only those")
    add("--plugin-dir", metavar="PATH", type=_plugin, action="append", help="a folder or .zip, for this session")
    add("--plugin-url", metavar="URL", action="append", help="a zipped plugin for this session")
    channels = ("--channels", "--dangerously-load-development-channels")
    add(*channels, metavar="SERVER", action="extend", nargs="+", help="let these MCP servers push events")
    add("--advisor", metavar="MODEL", help="a model that the agent may consult")
    add("--ax-screen-reader", action="store_true", help="plain lines of text in place of the screen")
    add("-w", "--worktree", metavar="NAME", nargs="?", const="", help="work in a git worktree")
    add_background_flags(parser)
    add("--disable-slash-commands", action="store_true", help="load no skills or command files")
    add("--init", dest="setup", action="store_const", const="init", help="run the Setup hooks first")
    add("--maintenance", dest="setup", action="store_const", const="maintenance", help="the same, for that trigger")
    add("--init-only", action="store_true", help="run the Setup and SessionStart hooks, and exit")
    add("--bare", action="store_true", help="read no instructions or memory, and offer only the basic tools")
    add("--safe-mode", action="store_true", help="start without your customisations")
    add("-d", "--debug", metavar="FILTER", nargs="?", const="", help="write a debug log")
    add("--debug-file", metavar="FILE", help="write it there")
    add("--verbose", action="store_true", help="show calls and thinking unfolded")
    add("--no-chrome", action="store_true", help="use no browser, as Piton never does")
    add("-v", "--version", action="version", version=f"{VERSION} (Piton)")
    add_script_flags(parser)


def add_model_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", metavar="NAME", help="a model id, or an alias such as opus, sonnet or haiku")
    parser.add_argument("--effort", type=_effort, choices=EFFORT_LEVELS, help="how hard the model works")


def add_policy_flags(parser: argparse.ArgumentParser) -> None:
    add, mode = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    mode("--permission-mode", type=_mode, metavar="MODE", help=", ".join(MODES))
    skipping: dict[str, Any] = {"dest": "permission_mode", "action": "store_const", "const": BYPASS}
    mode("--dangerously-skip-permissions", help=f"the same as --permission-mode {BYPASS}", **skipping)
    add("--allow-dangerously-skip-permissions", action="store_true", help="let Shift+Tab reach that mode")
    several: dict[str, Any] = {"action": "extend", "nargs": "+"}
    for name, purpose in (("allowed", "run unasked, such as Edit 'Bash(git diff *)'"), ("disallowed", "are refused")):
        add(f"--{name}Tools", f"--{name}-tools", dest=name, metavar="RULE", help=f"calls that {purpose}", **several)
    add("--tools", metavar="NAME", help="the only tools to offer; '' for none, default for all", **several)
    add("--add-dir", type=_folder, metavar="FOLDER", help="more working directories", **several)
    add("--settings", metavar="FILE_OR_JSON", help="settings that outrank the files")
    add("--setting-sources", type=_sources, metavar="LIST", help="which of user,project,local settings to read")
    add("--trust", action="store_true", help="obey this folder's own settings, for this run")


def flags_of(arguments: argparse.Namespace) -> Flags:
    def listed(values: list[str] | None) -> tuple[str, ...]:
        return tuple(entry for value in values or () for entry in split_rules(value))

    given, tools = vars(arguments), tuple(OLD_NAMES.get(name.lower(), name) for name in listed(arguments.tools))
    return Flags(
        model=given.get("model"),
        effort=given.get("effort"),
        mode=arguments.permission_mode,
        allowed_tools=listed(arguments.allowed),
        disallowed_tools=listed(arguments.disallowed),
        settings=arguments.settings,
        trust=arguments.trust,
        verbose=given.get("verbose", False),
        allows_bypass=arguments.allow_dangerously_skip_permissions,
        tools=None if arguments.tools is None or "default" in tools else tools,
        added_folders=tuple(arguments.add_dir or ()),
        setting_sources=arguments.setting_sources,
        fallback_models=tuple(split_rules(given.get("fallback_model") or "")),
        betas=listed(given.get("betas")) + (TASK_BUDGET_BETA,) * bool(given.get("task_budget")),
        autocompact=given.get("autocompact"),
        name=given.get("name"),
        session_id=given.get("session_id"),
        agent=given.get("agent"),
        agents=given.get("agents"),
        mcp_configs=tuple(given.get("mcp_config") or ()),
        strict_mcp=given.get("strict_mcp_config", False),
        plugin_folders=tuple(given.get("plugin_dir") or ()),
        worktree=given.get("worktree"),
        no_skills=given.get("disable_slash_commands", False),
        setup=given.get("setup") or ("init" if given.get("init_only") else None),
        plugin_urls=tuple(given.get("plugin_url") or ()),
        advisor=given.get("advisor"),
        channels=listed(given.get("channels")),
        bare=given.get("bare", False),
        safe_mode=given.get("safe_mode", False),
        **(script_fields(arguments) if "print" in given else {}),
    )


def _mode(name: str) -> str:
    if not (mode := find_mode(name)):
        raise argparse.ArgumentTypeError(f"Piton has no mode {name!r}; choose one of {', '.join(MODES)}")
    return mode


def _effort(level: str) -> str:
    if level.lower() == "ultracode":
        raise argparse.ArgumentTypeError("ultracode runs workflows, which Piton lacks. The highest effort is max")
    return level.lower()


def _window(text: str) -> str:
    try:
        parse_window(text)
    except PitonError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return text


def _folder(name: str) -> str:
    if not os.path.isdir(path := os.path.expanduser(name)):
        raise argparse.ArgumentTypeError(f"{name} is not a folder (put a prompt before this flag)")
    return os.path.abspath(path)


def _plugin(name: str) -> str:
    return os.path.abspath(path) if os.path.isfile(path := os.path.expanduser(name)) else _folder(name)


def _sources(names: str) -> tuple[str, ...]:
    sources = tuple(split_rules(names.lower()))
    if unknown := set(sources) - set(SETTING_SOURCES):
        raise argparse.ArgumentTypeError(f"{min(unknown)!r} is not one of {', '.join(SETTING_SOURCES)}")
    return sources
