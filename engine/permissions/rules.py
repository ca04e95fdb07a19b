"""The rule grammar, `Tool` or `Tool(specifier)`, and what one rule matches."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from ..config.settings import Source

Verdict = Literal["allow", "ask", "deny"]

# A rule that names the family governs every tool with that kind of access.
FAMILIES = {"read": "read", "write": "edit", "run": "bash"}
OLD_NAMES = {"multiedit": "edit"}
SEVERAL_RULES = re.compile(r"[^(]*\)[\s,]*\w+\(")
PARAMETER = re.compile(
    r"(timeout|description|run_in_background|dangerouslyDisableSandbox|allowed_domains|offset|limit|pages|allow_large"
    r"|replace_all|old_string|new_string|content|new_source|cell_id|cell_type|edit_mode|pattern|glob|type|output_mode"
    r"|multiline|head_limit|context)\s*:(?!\*$)"
)


class Rule(NamedTuple):
    verdict: Verdict
    text: str
    source: Source
    tool: str
    specifier: str | None
    malformed: bool = False

    @classmethod
    def parse(cls, verdict: Verdict, text: str, source: Source) -> Rule:
        text = text.strip()
        match = re.fullmatch(r"([\w*.-]+)\s*(?:\((.*)\))?", text, re.DOTALL)
        is_empty = match and match[2] is not None and not match[2].strip()
        if not match or (is_empty and verdict == "allow") or SEVERAL_RULES.match(match[2] or ""):
            return cls(verdict, text, source, re.split(r"[^\w*]", text)[0].lower() or "*", text, malformed=True)
        tool, specifier = match[1].lower(), (match[2] or "").strip()
        return cls(verdict, text, source, OLD_NAMES.get(tool, tool), None if specifier in ("", "*") else specifier)

    @property
    def evaluable(self) -> bool:
        """A deny or ask rule that is not makes its tool ask. An allow rule that is not grants nothing."""
        return not self.malformed and not PARAMETER.match(self.specifier or "")

    def governs(self, tool: str, kind: str) -> bool:
        names = (tool.lower(), FAMILIES[kind])
        if self.verdict == "allow":
            return self.tool == FAMILIES[kind] if self.specifier else self.tool in names
        return any(fnmatchcase(name, self.tool) for name in names)

    def matches_command(self, command: str) -> bool:
        return self.specifier is None or _command_matches(self.specifier, command)

    def matches_path(self, path: Path, cwd: Path, home: Path) -> bool:
        if self.specifier is None:
            return True
        matchers = _path_matchers(self.specifier, self.verdict != "allow", self.source.anchor, cwd, home)
        return any(matches(str(path)) for matches in matchers)

    def __str__(self) -> str:
        return f"the {self.verdict} rule {self.text} from {self.source.name}"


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


def _command_matches(pattern: str, command: str) -> bool:
    if pattern.endswith(":*"):
        pattern = pattern[:-2] + " *"
    if pattern.endswith(" *") and pattern.count("*") == 1 and command == pattern[:-2]:
        return True
    return fnmatchcase(command, re.sub(r"[?\[]", r"[\g<0>]", pattern))


@cache
def _path_matchers(
    specifier: str, restricts: bool, source_anchor: Path, cwd: Path, home: Path
) -> list[Callable[[str], bool]]:
    """An anchor and a gitignore pattern. A rule that restricts also covers where its links lead."""
    if specifier.startswith("!"):
        return []  # an exception to earlier rules is not applied, which errs on the strict side
    for prefix, folder in (("//", Path("/")), ("~/", home), ("/", source_anchor)):
        if specifier.startswith(prefix):
            anchor, pattern = folder, "/" + specifier.removeprefix(prefix)
            break
    else:
        anchor, pattern = cwd, specifier.removeprefix("./")
        if specifier.startswith("../") or (specifier.startswith("./") and not restricts):
            pattern = "/" + pattern
        elif restricts and re.fullmatch(r"[^/]+/\*\*", pattern):
            pattern = "**/" + pattern
    while pattern.startswith("/../"):
        anchor, pattern = anchor.parent, pattern[3:]
    matchers = [_matcher(anchor, pattern, restricts)]
    if restricts and (literal := re.match(r"/?((?:[^*?\[\\/\0]+(?:/|$))*)(.*)", pattern, re.DOTALL)):
        real = Path(os.path.realpath(anchor / literal[1]))
        if real != anchor / literal[1]:
            matchers.append(
                _matcher(real, "/" + literal[2], True) if literal[2] else lambda path: Path(path).is_relative_to(real)
            )
    return matchers


def _matcher(anchor: Path, pattern: str, restricts: bool) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    # Where the file system ignores case, .ENV opens .env.
    fold = str.lower if restricts else str
    start, pattern = fold(str(anchor).rstrip("/") + "/"), fold("**" if pattern in ("/", ".", "") else pattern)
    try:
        spec = GitIgnoreSpec.from_lines([re.sub("^#", r"\\#", pattern)])
    except (ValueError, re.error):
        return lambda path: restricts and fold(path) == start + pattern.lstrip("/")

    def matches(path: str) -> bool:
        relative = fold(path).removeprefix(start)
        # `folder/**` is also meant to cover a search of the folder itself.
        is_folder = pattern.endswith(("/**", "/")) and os.path.isdir(path)
        if is_folder and fold(path) + "/" == start:
            return spec.match_file("x")
        return fold(path).startswith(start) and spec.match_file(relative + "/x" * is_folder)

    return matches
