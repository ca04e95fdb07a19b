"""The skills that a session has now, and who may use each."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ...agent import Agent
from ...config.frontmatter import Document
from ...config.json_files import read_object, update_object
from ...context.markdown_files import matches
from ...data import Json, PitonError
from ...events import Notice
from .discovery import Discovery
from .listing import VISIBILITIES, overrides, visibility
from .skill import Skill


class Catalogue:
    def __init__(self, main: Agent) -> None:
        self._main, self._uses_file = main, main.config.paths.piton_home / "skill-uses.json"
        self.skills: list[Skill] = []
        self.problems: list[str] = []
        self.uses: dict[str, int] = {}
        """As at the start, so that the model's list holds still."""
        self._nested: set[Path] = set()
        self._held_back: dict[Path, Document] = {}
        """The edits that a ConfigChange hook has refused."""

    async def load(self) -> None:
        with suppress(PitonError):
            stored = await asyncio.to_thread(read_object, self._uses_file)
            self.uses = {name: count for name, count in stored.items() if isinstance(count, int)}
        await self.refresh(is_first=True)

    def reach(self, used: Iterable[Path]) -> bool:
        """Take in the skills of these files' folders at the next refresh. Returns whether any such folder is new."""
        cwd, known = self._main.config.project.cwd, len(self._nested)
        folders = {folder for file in used for folder in Path(os.path.normpath(file)).parents}
        below = (folder for folder in folders if cwd in folder.parents and _is_own(folder.relative_to(cwd)))
        self._nested |= {folder for folder in below if os.path.isdir(folder / ".claude/skills")}
        return len(self._nested) > known

    async def refresh(self, *, is_first: bool = False) -> None:
        config = self._main.config
        found = await asyncio.to_thread(Discovery, config, self._main.policy, frozenset(self._nested))
        found.problems += (
            f"skillOverrides.{name} must be one of {', '.join(VISIBILITIES)}, so it is ignored."
            for name, value in overrides(config).items()
            if value not in VISIBILITIES
        )
        for problem in found.problems:
            if problem not in self.problems:
                self._main.emit(Notice(problem, "warning"))
        self.problems = found.problems
        is_vetted = not is_first and self._main.hooks.has("ConfigChange")
        self.skills = await self._vetted(found.skills) if is_vetted else found.skills

    def for_user(self) -> list[Skill]:
        return [skill for skill in self._but("off") if skill.is_for_user]

    def for_model(self) -> list[Skill]:
        skills = [skill for skill in self._but("off", "user-invocable-only") if skill.is_for_model]
        only = self._main.config.flags.skills
        return skills if only is None else [skill for skill in skills if not set(only).isdisjoint(skill.names)]

    def to_list(self, used: Sequence[Path] = ()) -> list[Skill]:
        """One with `paths` waits until a file that matches has been used."""
        project = self._main.config.project
        files = [Path(os.path.relpath(file, top)) for file in used for top in {project.cwd, project.root}]
        return [s for s in self.for_model() if not s.paths or any(matches(file, s.paths) for file in files)]

    async def count_use(self, skill: Skill) -> None:
        def add(stored: Json) -> None:
            stored[skill.name] = (count if isinstance(count := stored.get(skill.name), int) else 0) + 1

        with suppress(PitonError):  # the count only orders a list
            await asyncio.to_thread(update_object, self._uses_file, add, self._main.config.paths)

    async def _vetted(self, skills: list[Skill]) -> list[Skill]:
        """One whose edit a hook refuses stays as it was, and a new one stays out."""
        before, kept = {skill.file: skill for skill in self.skills}, []
        for skill in skills:
            old = before.get(skill.file)
            is_same = old and old.document is skill.document
            kept.append(skill if is_same or await self._is_accepted(skill) else old)
        return list(filter(None, kept))

    async def _is_accepted(self, skill: Skill) -> bool:
        main, file = self._main, skill.file
        if not file or skill.scope in ("bundled", "managed", "plugin"):
            return True
        if self._held_back.get(file) is skill.document:
            return False
        if why := (await main.hooks.fire("ConfigChange", source="skills", file_path=str(file))).blocked:
            self._held_back[file] = skill.document
            said = f"A ConfigChange hook held the change to {main.config.short_name(file)} back: {why}"
            main.emit(Notice(said, "warning"))
        return not why

    def _but(self, *hidden: str) -> list[Skill]:
        chosen = overrides(self._main.config)
        return [skill for skill in self.skills if visibility(skill, chosen) not in hidden]


def named(skills: Iterable[Skill], name: str) -> Skill | None:
    wanted = name.strip().removeprefix("/").lower()
    return next((skill for skill in skills if wanted in map(str.lower, skill.names)), None)


def _is_own(folder: Path) -> bool:
    """A dependency's skills, or a worktree's copies, are not the project's."""
    return {"node_modules", "site-packages", ".claude"}.isdisjoint(folder.parts)
