"""The skills that a session has now, and who may use each."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ...agent import Agent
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

    async def load(self) -> None:
        with suppress(PitonError):
            stored = await asyncio.to_thread(read_object, self._uses_file)
            self.uses = {name: count for name, count in stored.items() if isinstance(count, int)}
        await self.refresh()

    def reach(self, used: Iterable[Path]) -> bool:
        """Take in the skills of these files' folders at the next refresh. Returns whether any such folder is new."""
        cwd, known = self._main.config.project.cwd, len(self._nested)
        folders = {folder for file in used for folder in Path(os.path.normpath(file)).parents}
        below = (folder for folder in folders if cwd in folder.parents and _is_own(folder.relative_to(cwd)))
        self._nested |= {folder for folder in below if os.path.isdir(folder / ".claude/skills")}
        return len(self._nested) > known

    async def refresh(self) -> None:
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
        self.skills, self.problems = found.skills, found.problems

    def for_user(self) -> list[Skill]:
        return [skill for skill in self._but("off") if skill.is_for_user]

    def for_model(self) -> list[Skill]:
        return [skill for skill in self._but("off", "user-invocable-only") if skill.is_for_model]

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

    def _but(self, *hidden: str) -> list[Skill]:
        chosen = overrides(self._main.config)
        return [skill for skill in self.skills if visibility(skill, chosen) not in hidden]


def named(skills: Iterable[Skill], name: str) -> Skill | None:
    wanted = name.strip().removeprefix("/").lower()
    return next((skill for skill in skills if wanted in map(str.lower, skill.names)), None)


def _is_own(folder: Path) -> bool:
    """A dependency's skills, or a worktree's copies, are not the project's."""
    return {"node_modules", "site-packages", ".claude"}.isdisjoint(folder.parts)
