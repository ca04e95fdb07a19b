"""The repository that worktrees are added to and removed from."""

from __future__ import annotations

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from ...config.load import Config
from ...config.project import Project, Worktree
from ...data import PitonError
from ...scripts import env_for_git, run_script

FOLDER = ".claude/worktrees"
CHECKOUT_SECONDS, REFRESH_SECONDS, PULL_REQUEST_SECONDS = 300, 3, 30
DEFAULT_BRANCHES = ("HEAD", "main", "master")


class Repository:
    def __init__(self, config: Config) -> None:
        self._config, self.root = config, config.origin.main_root
        self.folder = (self.root / FOLDER).resolve()
        self._is_refreshed = False

    async def git(self, folder: Path, *arguments: str | Path, seconds: float = CHECKOUT_SECONDS) -> str:
        env = env_for_git(self._config.env) | {"GCM_INTERACTIVE": "never", "SSH_ASKPASS_REQUIRE": "never"}
        try:
            printed = await run_script(["git", *map(str, arguments)], env, cwd=folder, seconds=seconds)
        except PitonError as error:
            raise PitonError(f"git {arguments[0]} {error}.") from error
        return os.fsdecode(printed).removesuffix("\n")

    def find(self, path: Path) -> Worktree | None:
        """Only one that the repository knows, and that is still a checkout of its own. This runs no git."""
        found, origin = Project.find(path), self._config.origin
        if not (path.is_dir() and found.git_dir and origin.git_dir) or found.root != path:
            return None
        is_linked = found.common_dir == origin.common_dir and found.is_linked
        return Worktree(path, found.branch()) if is_linked else None

    def place_for(self, name: str) -> Worktree:
        flat = name.replace("/", "+")  # or `a/b` would lie in the worktree `a`
        return Worktree(self.folder / flat, f"worktree-{flat}")

    def owns(self, worktree: Worktree) -> bool:
        return worktree == self.place_for(worktree.path.name)

    async def add(self, worktree: Worktree, pull_request: str) -> None:
        """A branch that is left from before is taken up as it stands."""
        path, branch = worktree
        if os.path.lexists(path):
            raise PitonError(f"{path} is there already, and is no worktree of this repository. Choose another name.")
        is_new = not await self.commit_of(f"refs/heads/{branch}")
        start = ["--no-track", "-b", branch, path, await self._base(pull_request)] if is_new else [path, branch]
        await asyncio.to_thread(self._exclude_folder)
        with suppress(PitonError):  # git remembers one whose folder was deleted by hand
            await self.git(self.root, "worktree", "remove", path)
        sparse = [name for name, _ in self._config.settings.pooled("worktree.sparsePaths")]
        await self.git(self.root, "worktree", "add", "--quiet", *["--no-checkout"] * bool(sparse), *start)
        if sparse:
            try:
                await self.git(path, "sparse-checkout", "set", "--cone", "--", *sparse)
                await self.git(path, "checkout", "--quiet")
            except PitonError as error:
                await self.git(self.root, "worktree", "remove", "--force", path)
                raise PitonError(f"worktree.sparsePaths cannot be used: {error}") from error

    async def remove(self, worktree: Worktree, *, discard: bool) -> None:
        await self.git(self.root, "worktree", "remove", *["--force"] * discard, worktree.path)

    async def commit_of(self, name: str) -> str:
        with suppress(PitonError):
            return await self.git(self._config.origin.cwd, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")
        return ""

    async def _base(self, pull_request: str) -> str:
        if pull_request:
            return await self._fetch_pull_request(pull_request)
        if self._config.settings.get("worktree.baseRef") == "fresh" and (default := await self._default_branch()):
            return default
        with suppress(PitonError):
            return await self.git(self._config.project.cwd, "rev-parse", "--verify", "HEAD")
        raise PitonError("A worktree needs a commit to start from, and this repository has none yet.")

    async def _default_branch(self) -> str | None:
        for ref in (f"refs/remotes/origin/{name}" for name in DEFAULT_BRANCHES):
            if await self.commit_of(ref):
                if not self._is_refreshed:
                    self._is_refreshed = True
                    with suppress(PitonError):  # without a network, what was last fetched will do
                        name = await self.git(self.root, "rev-parse", "--abbrev-ref", ref)
                        await self._fetch(f"refs/heads/{name.partition('origin/')[2]}", REFRESH_SECONDS)
                return ref
        return None

    async def _fetch_pull_request(self, number: str) -> str:
        ref = f"refs/remotes/origin/pull/{number}"
        is_gitlab = "gitlab" in await self.git(self.root, "remote", "get-url", "origin")
        try:
            await self._fetch(f"+refs/{'merge-requests' if is_gitlab else 'pull'}/{number}/head:{ref}")
        except PitonError as error:
            raise PitonError(f"The pull request #{number} could not be fetched from origin: {error}") from error
        return ref

    async def _fetch(self, refspec: str, seconds: float = PULL_REQUEST_SECONDS) -> None:
        await self.git(self.root, "fetch", "--quiet", "--no-tags", "origin", refspec, seconds=seconds)

    def _exclude_folder(self) -> None:
        """In git's own list, so that no file of the project changes."""
        assert self._config.origin.common_dir
        file, line = self._config.origin.common_dir / "info/exclude", f"/{FOLDER}/".encode()
        file.parent.mkdir(exist_ok=True)
        with file.open("ab+") as opened:
            opened.seek(0)
            if line not in opened.read().splitlines():
                opened.write(b"\n" + line + b"\n")
