"""Paths where a write can make a program run later, so that no allow rule covers it."""

from __future__ import annotations

import os
import re

from ..config.load import Config
from .path_rules import is_within

FOLDERS = {".git", ".claude", ".piton", ".vscode", ".idea", ".husky", ".cargo", ".devcontainer", ".yarn", ".mvn"}
FILES = {
    *(".gitconfig", ".gitmodules", ".mcp.json", ".claude.json"),
    *(".bashrc", ".bash_profile", ".bash_login", ".bash_aliases", ".bash_logout", ".profile", ".envrc"),
    *(".zshrc", ".zprofile", ".zshenv", ".zlogin", ".zlogout"),
    *(".npmrc", ".yarnrc", ".yarnrc.yml", ".pnp.cjs", ".pnp.loader.mjs", ".pnpmfile.cjs"),
    *("bunfig.toml", ".bunfig.toml", ".bazelrc", ".bazelversion", ".bazeliskrc"),
    *("gradle-wrapper.properties", "maven-wrapper.properties", ".pre-commit-config.yaml"),
    *("lefthook.yml", "lefthook.yaml", ".lefthook.yml", ".lefthook.yaml"),
    *(".devcontainer.json", ".ripgreprc", "pyrightconfig.json"),
}


# Below a `.claude` folder: notes that the model keeps, and the files that hold the rules themselves.
MEMORY = re.compile(r"(projects/[^/]+/memory|agent-memory(-local)?)/.*\.md")
SETTINGS = re.compile(r"settings[^/]*\.json|\.credentials\.json")


class ProtectedPaths:
    def __init__(self, config: Config) -> None:
        paths, project = config.paths, config.project
        claude = [project.cwd / ".claude", project.main_root / ".claude", paths.claude_dir]
        self._claude_folders = list(dict.fromkeys([*map(str, claude), *map(os.path.realpath, claude)]))
        roots = (paths.piton_home, project.git_dir, *(project.cwd / name for name in config.flags.plugin_folders))
        self._roots = [os.path.realpath(root) for root in roots if root]

    def covers(self, path: str) -> bool:
        folder, below = self._split(path)
        if folder and (MEMORY.fullmatch(below) or below.startswith("worktrees/")):
            return has_protected_name(below)
        return bool(folder) or has_protected_name(path) or any(is_within(path, root) for root in self._roots)

    def grantable_folder(self, path: str) -> str | None:
        """The `.claude` folder that the user can open for a session, if that is all that protects the path."""
        folder, below = self._split(path)
        is_guarded = SETTINGS.fullmatch(below.lower()) or has_protected_name(below)
        return None if is_guarded or any(is_within(path, root) for root in self._roots) else folder

    def _split(self, path: str) -> tuple[str | None, str]:
        folder = max((folder for folder in self._claude_folders if is_within(path, folder)), key=len, default=None)
        return folder, path[len(folder or "") + 1 :]


def has_protected_name(path: str) -> bool:
    # Checkouts under .claude/worktrees are ordinary projects.
    lower = path.lower().replace("/.claude/worktrees/", "/")
    names = lower.split("/")
    return not FOLDERS.isdisjoint(names) or names[-1] in FILES or "/.config/git/" in f"{lower}/"
