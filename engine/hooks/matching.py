"""Which hooks an event is for: their matchers, and their `if`."""

from __future__ import annotations

import os
import re

from ..config.load import Config
from ..data import Json
from ..permissions.path_rules import PathRule, spellings
from ..permissions.rulebook import CommandRules
from ..permissions.rules import Rule
from .declared import NAMES, Hook
from .occasions import OCCASIONS

KINDS = {
    **dict.fromkeys(("Read", "Glob", "Grep"), "read"),
    **dict.fromkeys(("Edit", "Write", "NotebookEdit"), "write"),
    **dict.fromkeys(("Bash", "Monitor"), "run"),
}
PATH_FIELDS = ("file_path", "notebook_path", "path")
FORMER_NAMES = {"Agent": "Task"}


def applies(hook: Hook, fields: Json, config: Config) -> bool:
    value = str(fields.get(OCCASIONS[hook.event].target) or "")
    if hook.event == "FileChanged":
        value = os.path.basename(value)
    if not _matches(hook.matcher, value):
        return False
    return not hook.condition or _covers(hook.condition, value, fields.get("tool_input") or {}, config)


def _matches(matcher: str, value: str) -> bool:
    if matcher and NAMES.fullmatch(matcher):
        names = [name.strip() for name in re.split("[|,]", matcher)]
        return value in names or FORMER_NAMES.get(value) in names
    return bool(re.search(matcher, value))


def _covers(rule: Rule, tool: str, arguments: Json, config: Config) -> bool:
    kind = KINDS.get(tool, "use")
    if not rule.governs(tool, kind):
        return False
    if not rule.pattern or kind == "use":
        return rule.matches_input(arguments)
    if kind == "run":
        return _may_run(rule, str(arguments.get("command", "")))
    cwd = config.project.cwd
    path = cwd / next((str(arguments[name]) for name in PATH_FIELDS if arguments.get(name)), "")
    # Read as an allow rule is, where `lib/**` is the top folder alone.
    pattern = PathRule(rule._replace(verdict="allow"), cwd, config.paths.home)
    return any(map(pattern.matches, spellings(str(path))))


def _may_run(rule: Rule, command: str) -> bool:
    """In doubt the hook runs, as it may be a guard."""
    from ..permissions.command_rules import evident_rule  # the shell's analysis is slow to load
    from ..permissions.shell.script import analyse

    script, rules = analyse(command, None, {}), CommandRules([rule])
    names_arguments = len((rule.pattern or "").removesuffix(":*").removesuffix(" *").split()) > 1
    if (
        script.doubts
        or script.is_cut_short
        or script.hides_commands
        or (names_arguments and re.search("[$`]", command))
    ):
        return True
    return any(evident_rule(rules, part) for part in script.parts)
