"""Making and removing a worktree, by git or by the user's hooks."""

from __future__ import annotations

import asyncio
import re
from contextlib import suppress

from ...agent import Agent
from ...config.project import Worktree
from ...data import PitonError
from ...events import Notice
from .furnishing import furnish
from .git import Repository
from .work import Work

LONGEST_NAME = 64
NAME_PART = re.compile(r"(?!\.git$|.*\.\.|.*\.$|.*\.lock$)[A-Za-z0-9._-]+", re.IGNORECASE)


class Maker:
    def __init__(self, main: Agent) -> None:
        self._main, self._config = main, main.config
        self.repository = Repository(main.config)
        self._lock = asyncio.Lock()  # git's own locks make the second of two commands fail

    @property
    def obstacle(self) -> str:
        """Why there can be no worktree here, if so."""
        config = self._config
        where = config.paths.abbreviate(config.origin.cwd)
        if not config.trusted:
            return f"A worktree needs git to run, and {where} is not trusted. See --trust."
        if not (config.origin.git_dir or self._main.hooks.has("WorktreeCreate")):
            return f"A worktree needs a git repository or a WorktreeCreate hook, and {where} has neither."
        return ""

    async def create(self, name: str, pull_request: str = "") -> Worktree:
        """Or find the one that has this name."""
        if self.obstacle:
            raise PitonError(self.obstacle)
        if len(name) > LONGEST_NAME or not all(map(NAME_PART.fullmatch, name.split("/"))):
            raise PitonError(
                f"{name[:100]!r} cannot name a worktree. Use at most {LONGEST_NAME} letters, digits and ._-/ "
                "that could also name a branch."
            )
        if self._main.hooks.has("WorktreeCreate"):
            return await self._create_by_hook(name)
        # An interrupt must not leave half a checkout behind.
        return await asyncio.shield(self._create_by_git(name, pull_request))

    def may_remove(self, worktree: Worktree) -> bool:
        return not worktree.branch or self.repository.owns(worktree)

    async def remove(self, worktree: Worktree, work: Work) -> None:
        """With its branch, and with all of that work."""
        repository, path = self.repository, worktree.path
        verdict = await self._main.hooks.fire("WorktreeRemove", worktree_path=str(path))
        async with self._lock:
            if path.exists():
                if verdict.blocked is not None or not repository.find(path):
                    raise PitonError(f"{path} is kept: {verdict.blocked or 'no WorktreeRemove hook removed it.'}")
                for name in work.links:
                    with suppress(OSError):  # git then names what is in its way
                        (path / name).unlink()
                await repository.remove(worktree, discard=bool(str(work)))
            if worktree.branch:
                with suppress(PitonError):  # it was renamed, or is checked out elsewhere
                    await repository.git(repository.root, "branch", "-D", worktree.branch)

    async def _create_by_git(self, name: str, pull_request: str) -> Worktree:
        repository = self.repository
        worktree = repository.place_for(name)
        async with self._lock:
            if existing := repository.find(worktree.path):
                return existing
            try:
                await repository.add(worktree, pull_request)
            except OSError as error:
                raise PitonError(f"The worktree cannot be made: {error.filename}: {error.strerror}.") from error
        linked = [folder for folder, _ in self._config.settings.pooled("worktree.symlinkDirectories")]
        for problem in await furnish(repository, worktree.path, linked):
            self._main.emit(Notice(problem, "warning"))
        return worktree

    async def _create_by_hook(self, name: str) -> Worktree:
        origin, verdict = self._config.origin, await self._main.hooks.fire("WorktreeCreate", name=name)
        if verdict.blocked is not None:
            raise PitonError(f"The WorktreeCreate hook failed: {verdict.blocked}")
        printed = str(verdict.specific.get("worktreePath") or "")
        if not (origin.cwd / printed).is_dir() or origin.cwd.is_relative_to((origin.cwd / printed).resolve()):
            raise PitonError(f"The WorktreeCreate hook must print the path of a separate folder, not {printed!r}.")
        return Worktree((origin.cwd / printed).resolve(), "")
