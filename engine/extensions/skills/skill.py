"""One skill or command file, and what its header says."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ...config.frontmatter import Document
from ...config.load import Config
from ...config.settings_table import EFFORT_LEVELS
from ...context.markdown_files import read_text
from ...permissions.rules import split_rules
from ...plugins.active import Plugin
from ...rule_checks import check_rule
from .template import INJECTION

Scope = Literal["managed", "personal", "project", "plugin", "bundled"]
NAME = re.compile(r"\w[\w:.-]*")
KEYS = {
    *("name", "description", "when_to_use", "argument-hint", "arguments", "disable-model-invocation"),
    *("user-invocable", "allowed-tools", "disallowed-tools", "model", "effort", "context", "agent", "background"),
    *("hooks", "paths", "shell"),
}


@dataclass(frozen=True)
class Skill:
    names: tuple[str, ...]
    """The first is its own, and the others are aliases."""
    document: Document
    scope: Scope
    file: Path | None = None
    folder: Path | None = None
    """Where the files are that it refers to. A command file has none."""
    is_trusted: bool = True
    plugin: Plugin | None = None

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def source(self) -> str:
        return f"plugin {self.plugin.name}" if self.plugin else self.scope

    @property
    def description(self) -> str:
        written = self.document.text("description") or self.document.body.partition("\n")[0].lstrip("# ")
        return " ".join(written.split())

    @property
    def argument_names(self) -> list[str]:
        return " ".join(self.document.entries("arguments")).split()

    @property
    def hint(self) -> str:
        names = (f"[{name}]" for name in self.argument_names)
        return " ".join(self.document.text("argument-hint").split() or names)

    @property
    def is_for_user(self) -> bool:
        return self.document.switch("user-invocable", True)

    @property
    def is_for_model(self) -> bool:
        return not self.document.switch("disable-model-invocation")

    @property
    def forks(self) -> bool:
        return self.document.text("context").lower() == "fork"

    @property
    def has_commands(self) -> bool:
        return bool(INJECTION.search(self.document.body))

    @property
    def paths(self) -> list[str]:
        return self.document.entries("paths") if self.folder else []

    @property
    def allowed(self) -> list[str]:
        return self._rules("allowed-tools") if self.is_trusted else []

    @property
    def disallowed(self) -> list[str]:
        return self._rules("disallowed-tools")

    @property
    def hooks(self) -> Any:
        return self.document.value("hooks") if self.is_trusted else None

    @property
    def model(self) -> str | None:
        name = self.document.text("model")
        return name if self.is_trusted and name.lower() not in ("", "inherit") else None

    @property
    def effort(self) -> str | None:
        level = self.document.text("effort").lower()
        return level if self.is_trusted and level in EFFORT_LEVELS else None

    @property
    def withheld(self) -> list[str]:
        """What waits for trust."""
        keys = [key for key in ("allowed-tools", "hooks", "model", "effort") if self.document.value(key)]
        return [] if self.is_trusted else keys + ["commands"] * self.has_commands

    def faults(self) -> list[str]:
        """Each entry that has no effect, and why."""
        faults = [fault.rstrip(".") for rule in self.allowed if (fault := check_rule("allow", rule))]
        if not self.effort and self.is_trusted and self.document.text("effort").lower() not in ("", "inherit"):
            faults.append(f"effort must be one of {', '.join(EFFORT_LEVELS)}")
        if not isinstance(self.hooks, dict | None):
            faults.append("hooks must be valid YAML that maps events to lists")
        return faults

    def _rules(self, key: str) -> list[str]:
        return [rule for entry in self.document.entries(key) for rule in split_rules(entry)]


def check_file(path: Path, config: Config) -> tuple[list[str], list[str], list[str]]:
    """The header's keys that are applied, those that are ignored, and the faults. Raises PitonError."""
    document = Document(read_text(path))
    ignored = [key for key in document.keys if key not in KEYS]
    faults = Skill((path.stem,), document, "personal", path).faults()
    return [key for key in document.keys if key in KEYS], ignored, faults
