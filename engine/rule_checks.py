"""What is wrong with a rule. The grammar knows no tool, so a slip in a tool's name is found here."""

from __future__ import annotations

import re
from pathlib import Path

from .config.settings import Source
from .permissions.policy import Policy
from .permissions.rules import WITH_SPECIFIER, WITHOUT_SPECIFIER, Rule, Verdict

NO_TOOL = "names no known tool"


def is_tool(name: str) -> bool:
    """Claude Code's names come first, since Piton's own tools are slow to load."""
    if name.lower() in WITH_SPECIFIER | WITHOUT_SPECIFIER:
        return True
    from .tools.registry import TOOLS

    return name.lower() in map(str.lower, TOOLS)


def policy_problems(policy: Policy) -> list[str]:
    """An allow rule for an unknown tool does no harm, so it loads quietly."""
    slips = (rule for rule in policy.rules if rule.verdict != "allow" and not rule.flaw and _names_no_tool(rule))
    return [*policy.problems, *(rule._replace(flaw=NO_TOOL).problem for rule in slips)]


def check_rule(verdict: Verdict, text: str) -> str | None:
    """Why a rule that the user types is malformed or can never match."""
    rule = Rule.parse(verdict, text, Source("", Path()))
    flaw = rule.flaw or (NO_TOOL if _names_no_tool(rule) else None)
    return flaw and f"{rule.text or 'An empty rule'} {flaw.partition(', so ')[0]}."


def _names_no_tool(rule: Rule) -> bool:
    return not re.search(r"[_*]", rule.tool) and not is_tool(rule.tool)
