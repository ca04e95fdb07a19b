"""What `piton doctor` and /doctor find. Files are only read, and no program on PATH is run to check it."""

from __future__ import annotations

import asyncio
import os
import platform
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from ..engine import VERSION
from ..engine.config.differences import GAPS, Kind, why_lacking
from ..engine.config.json_files import read_object
from ..engine.config.layers import folder_settings_files, managed_settings_files, user_settings_files
from ..engine.config.load import Config, load_config
from ..engine.config.settings import unknown_keys
from ..engine.context.memory import load_memory
from ..engine.context.styles import chosen_style
from ..engine.data import Json, PitonError, counted
from ..engine.hooks.sources import configured
from ..engine.models import Models
from ..engine.permissions.policy import Policy
from ..engine.plugins.active import active_plugins, plugin_problems
from ..engine.rule_checks import policy_problems
from ..engine.sandbox.sandbox import Sandbox
from ..keybindings.keymap import Keymap
from ..keybindings.user_file import apply_file
from ..themes.palettes import BUILT_IN, from_file
from .commands.foreign import Bindable

Verdict = Literal["sound", "remark", "fault"]
MARKS: dict[Verdict, str] = {"sound": "✓", "remark": "!", "fault": "✗"}
CONNECTION_SECONDS = 20
LONG_FILE_LINES = 200
PROGRAMS: dict[str, tuple[Verdict, str]] = {
    "bash": ("fault", "commands cannot run"),
    "git": ("remark", "there are no merges in /rewind and no git state"),
    "gh": ("remark", "pull requests are neither shown nor opened"),
}


class Finding(NamedTuple):
    verdict: Verdict
    text: str


Report = dict[str, list[Finding]]


def check_files(running: Config) -> Report:
    """As they are now, whatever they were when `running` was loaded."""
    config = load_config(running.origin.cwd, running.launch_env, running.flags, offline=True)
    report = {"Programs": list(_programs(config)), "Settings": list(_settings(config))}
    try:
        policy = Policy(config)
    except PitonError as error:
        report["Settings"] += _faults([str(error)])
    else:
        report["Settings"] += _faults(policy_problems(policy))
        report["Instructions"] = list(_instructions(config, policy))
        report["Extensions"] = list(_extensions(config, policy))
    report["Keys and themes"] = list(_other_files(config))
    return {heading: findings for heading, findings in report.items() if findings}


async def check_connection(config: Config) -> list[Finding]:
    try:
        config = await asyncio.to_thread(load_config, config.origin.cwd, config.launch_env, config.flags)
        models = Models(config, lambda event: None, None, None, lambda: False)
        try:
            async with asyncio.timeout(CONNECTION_SECONDS):
                return [Finding("sound" if works else "fault", text) for works, text in await models.check()]
        finally:
            await models.close()
    except PitonError as error:
        return _faults([str(error)])
    except TimeoutError:
        return _faults([f"The server gave no answer in {CONNECTION_SECONDS} seconds."])


async def check_sandbox(sandbox: Sandbox) -> Report:
    if not sandbox.enabled:
        return {}
    problem = await sandbox.problem()
    return {"Sandbox": [Finding("fault", f"It cannot start. {problem}") if problem else Finding("sound", "It starts.")]}


def summary(report: Report) -> str:
    faults = sum(finding.verdict == "fault" for findings in report.values() for finding in findings)
    return f"{counted(faults, 'fault')} found." if faults else "No faults found."


def _programs(config: Config) -> Iterator[Finding]:
    from ..engine.tools.base import ToolError
    from ..engine.tools.ripgrep import find_ripgrep

    yield Finding("sound", f"Piton {VERSION}, Python {platform.python_version()}")
    try:
        yield Finding("sound", find_ripgrep(config.env))
    except ToolError:
        yield Finding("fault", "rg is not on PATH, so Grep and Glob cannot search. Install ripgrep.")
    for name, (verdict, loss) in PROGRAMS.items():
        found = shutil.which(name, path=config.env.get("PATH"))
        yield Finding("sound", found) if found else Finding(verdict, f"{name} is not on PATH, so {loss}.")


def _settings(config: Config) -> Iterator[Finding]:
    paths, settings = config.paths, config.settings
    files = [*user_settings_files(paths), *folder_settings_files(paths, config.project), *managed_settings_files()]
    if (flag := config.flags.settings) and not flag.lstrip().startswith("{"):
        files.append(config.project.cwd / os.path.expanduser(flag))

    def ignored_keys(content: Json) -> tuple[list[str], list[str]]:
        return [], list(unknown_keys(content))

    found = [finding for file in files for finding in _json_file(config, file, ignored_keys)]
    yield from dict.fromkeys([*found, *_faults([*settings.broken, *settings.problems])])
    lacking = (name for gap in GAPS for name in gap.names("variables"))
    yield from _ignored("The environment", "variables", filter(config.env.get, lacking))
    hooks = configured(config, active_plugins(config))
    yield from (*_faults(hooks.problems), *(Finding("remark", text) for text in hooks.unsupported))
    for file in (paths.trust, paths.import_answers):
        yield from (finding for finding in _json_file(config, file, lambda _: ([], [])) if finding.verdict == "fault")
    if withheld := ", ".join(dict.fromkeys(settings.withheld)):
        yield Finding("remark", f"This folder is not trusted, so its settings for {withheld} are ignored.")


def _instructions(config: Config, policy: Policy) -> Iterator[Finding]:
    memory, name = load_memory(config, policy), config.short_name
    chosen_style(config, policy, memory.problems.append)
    for file in memory.files:
        lines = file.text.count("\n") + 1
        advice = ". Long files are followed less well." * (lines > LONG_FILE_LINES)
        yield Finding("remark" if advice else "sound", f"{name(file.path)}, {counted(lines, 'line')}{advice}")
    yield from (Finding("sound", f"{name(rule.path)}, for {', '.join(rule.globs)}") for rule in memory.waiting_rules)
    for path, importer in memory.missing.items():
        yield Finding("remark", f"{name(importer)} imports {name(path)}, which does not exist.")
    for path in (path for path, is_allowed in memory.outside.items() if not is_allowed):
        yield Finding("remark", f"{name(path)} is imported from outside, and is left out until /memory allows it.")
    yield from _faults(memory.problems)


def _other_files(config: Config) -> Iterator[Finding]:
    folders = (config.paths.claude_dir, config.paths.piton_home)
    themes = [file for folder in folders for file in sorted(folder.glob("themes/*.json"))]
    for folder in folders:
        yield from _json_file(config, folder / "keybindings.json", _keybindings)
    for file in themes:
        yield from _json_file(config, file, _theme)
    chosen = config.theme.strip()
    if chosen.lower() not in ("auto", *BUILT_IN) and chosen not in (f"custom:{file.stem}" for file in themes):
        yield Finding("fault", f"There is no theme {chosen}. /theme lists them.")


def _extensions(config: Config, policy: Policy) -> Iterator[Finding]:
    from ..engine.extensions.mcp.scopes import Declarations
    from ..engine.extensions.skills.discovery import Discovery
    from ..engine.extensions.subagents.catalogue import Catalogue

    skills, agents, servers = Discovery(config, policy, ()), Catalogue(config, policy), Declarations(config)
    found = {
        "skill": skills.skills,
        "agent": agents.kinds,
        "MCP server": servers.entries(),
        "plugin": active_plugins(config),
    }
    yield Finding("sound", ", ".join(counted(len(items), noun) for noun, items in found.items()))
    yield from _faults([*skills.problems, *agents.problems, *servers.problems, *plugin_problems(config)])
    yield from (Finding("remark", f"{config.short_name(file)}: {why}.") for file, why in agents.passed_over.items())


def _json_file(config: Config, file: Path, check: Callable[[Json], tuple[list[str], list[str]]]) -> list[Finding]:
    """`check` gives what is wrong, and what is right but unused."""
    if not os.path.exists(file):
        return []
    try:
        wrong, unused = check(read_object(file))
    except PitonError as error:
        return _faults([str(error)])
    name = config.short_name(file)
    return [*_faults(f"{name}: {why}." for why in wrong), *_ignored(name, "settings", unused)] or [
        Finding("sound", name)
    ]


def _ignored(place: str, kind: Kind, names: Iterable[str]) -> Iterator[Finding]:
    by_reason: dict[str | None, list[str]] = {}
    for name in dict.fromkeys(names):
        by_reason.setdefault(why_lacking(kind, name), []).append(name)
    for why, group in by_reason.items():
        yield Finding("remark", f"{place}: Piton ignores {', '.join(group)}{f': {why}' if why else ''}.")


def _keybindings(content: Json) -> tuple[list[str], list[str]]:
    entries = apply_file(Keymap.default(), content, Bindable())
    wrong = [f"{entry.text}: {entry.why}" for entry in entries if entry.outcome == "refused"]
    return wrong, [entry.text for entry in entries if entry.outcome == "ignored"]


def _theme(content: Json) -> tuple[list[str], list[str]]:
    palette = from_file("", content)
    return list(palette.refused), list(palette.ignored)


def _faults(texts: Iterable[str]) -> list[Finding]:
    return [Finding("fault", text) for text in texts]
