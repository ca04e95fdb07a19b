"""The rule grammar, `Tool` or `Tool(specifier)`, and which calls a rule is about."""

from __future__ import annotations

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any, Literal, NamedTuple

from ..config.settings import Source
from .patterns import command_matches, domain_matches, wildcard_matches

Verdict = Literal["allow", "ask", "deny"]

# A rule that names the family governs every tool with that kind of access.
FAMILIES = {"read": "read", "write": "edit", "run": "bash"}
OLD_NAMES = {"multiedit": "edit", "task": "agent"}
AGENT_ALIASES = {"claude-code-guide": "piton-guide"}
# Tools whose paths belong in their family's rules.
MEMBERS = {"write": "Edit", "notebookedit": "Edit", "multiedit": "Edit", "glob": "Read", "grep": "Read"}
WITH_SPECIFIER = {*FAMILIES.values(), *MEMBERS, "powershell", "monitor", "webfetch", "agent", "skill", "cd"}
# Claude Code's other tools. The settings files are shared, so a rule may name one that Piton lacks.
WITHOUT_SPECIFIER = {
    *("websearch", "askuserquestion", "enterplanmode", "exitplanmode", "enterworktree", "exitworktree", "lsp", "ls"),
    *("todowrite", "todoread", "taskcreate", "taskget", "tasklist", "taskupdate", "taskoutput", "taskstop"),
    *("bashoutput", "killshell", "notebookread", "slashcommand", "toolsearch", "sendmessage", "workflow"),
    *("croncreate", "crondelete", "cronlist", "schedulewakeup", "listmcpresourcestool", "readmcpresourcetool"),
    *("structuredoutput", "waitformcpservers"),
}
SEVERAL_RULES = re.compile(r"[^(]*\)[\s,]*\w+\(")
MAIN_FIELDS = ("command", "file_path", "path", "notebook_path", "url")
# Commands, paths and skills have colons of their own, so for their tools only these names make a parameter.
PARAMETERS = {
    *MAIN_FIELDS,
    *("timeout", "description", "run_in_background", "dangerouslyDisableSandbox", "allowed_domains", "offset", "limit"),
    *("pages", "allow_large", "replace_all", "old_string", "new_string", "content", "new_source", "cell_id", "args"),
    *("cell_type", "edit_mode", "pattern", "glob", "type", "output_mode", "multiline", "head_limit", "context"),
    *("prompt", "model", "isolation", "subagent_type", "skill"),
}


class Rule(NamedTuple):
    verdict: Verdict
    text: str
    source: Source
    tool: str
    specifier: str | None = None
    parameter: tuple[str, str] | None = None
    malformed: bool = False
    """A deny or ask rule that is makes its tool ask."""
    flaw: str | None = None
    """What is wrong with it and what follows, as a clause after the rule's text."""
    ignored: bool = False

    @classmethod
    def parse(cls, verdict: Verdict, text: str, source: Source) -> Rule:
        text = text.strip()
        match = re.fullmatch(r"([\w*.-]+)\s*(?:\((.*)\))?", text, re.DOTALL)
        is_empty = match and match[2] is not None and not match[2].strip()
        if not match or (is_empty and verdict == "allow") or SEVERAL_RULES.match(match[2] or ""):
            flaw = "is not of the form Tool or Tool(pattern)"
            rule = cls(verdict, text, source, re.split(r"[^\w*]", text)[0].lower() or "*", text, malformed=True)
            return rule._ignore(flaw) if verdict == "allow" else rule._replace(flaw=f"{flaw}, so that tool always asks")
        name, specifier = match[1].lower(), (match[2] or "").strip()
        rule = cls(verdict, text, source, OLD_NAMES.get(name, name), None if specifier in ("", "*") else specifier)
        return rule._replace(parameter=rule._find_parameter())._checked(name)

    @property
    def is_bare(self) -> bool:
        return self.specifier is None

    @property
    def pattern(self) -> str | None:
        """The specifier, if it is about what the call is aimed at: a command, a path or a name."""
        return None if self.malformed or self.parameter else self.specifier

    @property
    def problem(self) -> str:
        return f"{self.source.name}: the {self.verdict} rule {self.text} {self.flaw}."

    def governs(self, tool: str, kind: str) -> bool:
        name = tool.lower()
        if self.tool in (name, FAMILIES.get(kind)):
            return True
        if "*" in self.tool:
            return fnmatchcase(name, self.tool) or fnmatchcase(FAMILIES.get(kind, name), self.tool)
        is_server = self.tool.startswith("mcp__") and (self.verdict != "allow" or self.tool.count("__") == 1)
        return is_server and name.startswith(f"{self.tool}__")

    def matches_input(self, arguments: Mapping[str, Any]) -> bool:
        """Whether it covers a call of its tool, going by the input alone. Commands and paths need more than that."""
        if self.parameter:
            value = arguments.get(self.parameter[0])
            sent = str(value).lower() if isinstance(value, bool) else str(value)
            return isinstance(value, str | int | float) and wildcard_matches(self.parameter[1], sent)
        if self.pattern is None:
            return self.is_bare
        if self.tool == "webfetch":
            return domain_matches(self.pattern.partition(":")[2], str(arguments.get("url", "")))
        if self.tool == "agent":
            names = (self.pattern, str(arguments.get("subagent_type", "")))
            return wildcard_matches(*names) or wildcard_matches(*(AGENT_ALIASES.get(name, name) for name in names))
        if self.tool == "skill":
            name = str(arguments.get("skill", "")).removeprefix("/")
            names = [name] if self.verdict == "allow" else [name, name.rpartition(":")[2]]
            calls = (call for name in names for call in (name, f"{name} {arguments.get('args') or ''}".strip()))
            return any(command_matches(self.pattern.removeprefix("/"), call) for call in calls)
        return False

    def __str__(self) -> str:
        return f"the {self.verdict} rule {self.text} from {self.source.name}"

    def _find_parameter(self) -> tuple[str, str] | None:
        found = re.fullmatch(r"(\w+)\s*:\s*(.*)", self.specifier or "", re.DOTALL)
        if not found or (self.tool in WITH_SPECIFIER and found[1] not in PARAMETERS):
            return None
        is_prefix = self.tool == "bash" and found[2] == "*" and found[1] not in ("run_in_background", "description")
        return None if is_prefix and found[1] != "dangerouslyDisableSandbox" else (found[1], found[2])

    def _ignore(self, why: str) -> Rule:
        return self._replace(flaw=f"{why}, so it is ignored", ignored=True)

    def _checked(self, name: str) -> Rule:
        allows, pattern = self.verdict == "allow", self.pattern
        if allows and "*" in name and not re.match(r"mcp__[^*]+__", name):
            return self._ignore("has a * in the tool's name, which an allow rule may only have after mcp__server__")
        if name.startswith("mcp__") and not self.is_bare and self.source.name != "--disallowedTools":
            return self._ignore("has parentheses, which a rule for an MCP tool may only have in --disallowedTools")
        if self.parameter and allows:
            return self._ignore("names a parameter, which only deny and ask rules can")
        if self.parameter and self.parameter[0] in MAIN_FIELDS:
            return self._ignore(f"names the field {self.parameter[0]}, whose value belongs in the parentheses alone")
        return self._checked_pattern(name, pattern) if pattern else self

    def _checked_pattern(self, name: str, pattern: str) -> Rule:
        if name in MEMBERS:
            advice = f"should be written {MEMBERS[name]}({pattern})"
            if self.verdict == "allow":
                return self._ignore(advice)
            return self._replace(flaw=f"{advice}, or other tools can still reach that path")
        if self.tool in WITHOUT_SPECIFIER:
            return self._ignore("has a pattern, which that tool does not take")
        if self.tool == "webfetch" and not pattern.lower().startswith("domain:"):
            return self._ignore("should be written WebFetch(domain:host)")
        if self.tool in ("read", "edit") and self.verdict == "allow" and pattern.startswith("!"):
            return self._ignore("is an exception, which only deny and ask rules can have")
        if self.tool in ("read", "edit") and pattern.endswith(":*"):
            return self._replace(flaw="ends in :*, which only has a meaning for commands")
        if self.tool == "bash" and "\xa0" in pattern:  # as a rule copied from a web page may have
            return self._replace(flaw="has a no-break space, which does not match a plain one")
        if self.tool == "bash" and ":* " in pattern:
            return self._replace(flaw="has :* before its end, where it only matches a real colon")
        return self


def split_rules(text: str) -> list[str]:
    """The rules in a flag's value: commas and spaces separate them, except inside parentheses."""
    rules, depth = [""], 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if depth <= 0 and (character == "," or character.isspace()):
            rules.append("")
        else:
            rules[-1] += character
    return [rule for rule in rules if rule]
