"""Where skills and command files are looked for, and which of two with one name counts."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from ...config import layers
from ...config.frontmatter import Document
from ...config.load import Config
from ...config.lockdown import PLUGIN_ONLY, is_locked_out
from ...context.markdown_files import markdown_below
from ...data import PitonError
from ...permissions.policy import Policy
from ...plugins.active import Plugin, active_plugins
from ..documents import document_at
from .skill import NAME, Scope, Skill

BUNDLED = Path(__file__).parent / "bundled"
DOCS = Path(__file__).parents[3] / "docs"
BUNDLED_ALIASES = {"code-review": ("review",)}
RESERVED = ("synced", "anthropic-skills")
LOCKED_OUT = f"Your own skills and commands are left out by {PLUGIN_ONLY} in the managed settings."
SKILL_FILE = "*/[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]"


class Discovery:
    """One look at the disk. It blocks, but reads only the files that have changed."""

    def __init__(self, config: Config, policy: Policy, nested: Collection[Path]) -> None:
        """`nested` has the folders below the working directory whose files have been used."""
        self._config, self._policy = config, policy
        self.skills: list[Skill] = []
        self.problems: list[str] = []
        self._taken: set[str] = set()
        self._seen: set[str] = set()
        if config.flags.no_skills:
            return
        places = list(self._places())
        for folder, scope in places:
            self._add_skills(folder, scope)
        for folder, scope in places:
            self._add_commands(folder, scope)
        for folder in sorted(nested) if "project" in config.custom_sources else ():
            self._add_skills(folder / ".claude", "project", config.short_name(folder))
        for file in () if config.settings.get("disableBundledSkills") else sorted(BUNDLED.glob("*.md")):
            if file.stem not in self._taken and (skill := self._read(file, "bundled", DOCS)):
                self._add(skill, file.stem, *BUNDLED_ALIASES.get(file.stem, ()))
        for plugin in active_plugins(config):
            self._add_plugin(plugin)

    def _places(self) -> Iterator[tuple[Path, Scope]]:
        """The strongest first."""
        config = self._config
        yield layers.MANAGED_FOLDER / ".claude", "managed"
        if "user" in config.custom_sources:
            yield config.paths.claude_dir, "personal"
        for folder in config.project.up_to_root if "project" in config.custom_sources else ():
            yield folder / ".claude", "project"
        added = config.settings.pooled("permissions.additionalDirectories")
        for folder, (_, source) in zip(config.working_folders[1:], added, strict=False):
            if source.name.endswith("add-dir") and not config.is_safe_mode:
                yield folder / ".claude", "project"

    def _add_skills(self, place: Path, scope: Scope, qualifier: str = "") -> None:
        top = place / "skills"
        for file in sorted(top.glob(SKILL_FILE)) if os.path.isdir(top) else ():
            folder = file.parent
            if folder.name in RESERVED or os.path.exists(folder / ".claude-plugin/plugin.json"):
                continue
            if skill := self._read(file, scope, folder):
                names = _names_of(skill, folder)
                self._add(skill, *names, *[f"{qualifier}:{names[-1]}"] * bool(qualifier))

    def _add_commands(self, folder: Path, scope: Scope) -> None:
        for file in markdown_below(top := folder / "commands", self.problems.append):
            if skill := self._read(file, scope):
                self._add(skill, _typeable(":".join(file.relative_to(top).with_suffix("").parts)))

    def _add_plugin(self, plugin: Plugin) -> None:
        for file in plugin.skills:
            if skill := self._read(file, "plugin", file.parent):
                names = _names_of(skill, file.parent)
                whole = (name if name.startswith(f"{plugin.name}:") else f"{plugin.name}:{name}" for name in names)
                self._add(replace(skill, plugin=plugin), *whole, names[0])
        for name, given in plugin.commands:
            skill = self._read(given, "plugin") if isinstance(given, Path) else Skill((), Document(given), "plugin")
            if skill:
                self._add(replace(skill, plugin=plugin), f"{plugin.name}:{_typeable(name)}")

    def _read(self, file: Path, scope: Scope, folder: Path | None = None) -> Skill | None:
        """None for one that cannot be read, or that was found before by another path."""
        real, is_trusted = os.path.realpath(file), scope != "project" or self._config.trusted
        if not os.path.isfile(real) or (real in self._seen and scope != "plugin"):
            return None
        self._seen.add(real)
        if is_locked_out(self._config.settings, "skills", scope):
            self.problems += [LOCKED_OUT] * (LOCKED_OUT not in self.problems)
            return None
        try:
            if real != str(file) and scope != "bundled":
                readability = self._policy.readability(file)
                if self._policy.hides(file) or (readability != "open" and not is_trusted):
                    raise PitonError("it links to a file that may not be read")
            document = document_at(file)
        except (PitonError, OSError) as error:
            self.problems.append(f"{self._config.short_name(file)} is not loaded: {error}.")
            return None
        return Skill((), document, scope, file, folder, is_trusted)

    def _add(self, skill: Skill, *names: str) -> None:
        """Under those of its names that are still free."""
        if free := tuple(name for name in dict.fromkeys(names) if name.lower() not in self._taken):
            self._taken.update(map(str.lower, free))
            self.skills.append(replace(skill, names=free))


def _names_of(skill: Skill, folder: Path) -> list[str]:
    written = skill.document.text("name")
    return [*[written] * bool(NAME.fullmatch(written)), _typeable(folder.name)]


def _typeable(name: str) -> str:
    return re.sub(r"[^\w:.-]+", "-", name).strip("-.") or "unnamed"
