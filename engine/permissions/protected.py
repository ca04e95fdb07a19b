"""Paths where a write can make a program run later, so that it always asks."""

from __future__ import annotations

import os
from pathlib import Path

from ..config.load import Config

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


class ProtectedPaths:
    def __init__(self, config: Config) -> None:
        paths, project = config.paths, config.project
        roots = [paths.piton_home, paths.claude_dir, project.cwd / ".claude", project.main_root / ".claude"]
        roots += [project.git_dir] if project.git_dir else []
        self._roots = {Path(os.path.realpath(root)) for root in roots}

    def _holds_config(self, path: Path) -> bool:
        """Whether it belongs to git, Claude Code or Piton."""
        parts = _guarded_parts(path)
        in_root = any(
            path.is_relative_to(root) and not (root.name == ".claude" and path.is_relative_to(root / "worktrees"))
            for root in self._roots
        )
        return in_root or ".git" in parts or ".claude" in parts

    def covers(self, path: Path) -> bool:
        in_folder = not FOLDERS.isdisjoint(_guarded_parts(path)) or "/.config/git/" in str(path).lower()
        return in_folder or path.name.lower() in FILES or self._holds_config(path)


def _guarded_parts(path: Path) -> list[str]:
    # Checkouts under .claude/worktrees are ordinary projects.
    return str(path).lower().replace("/.claude/worktrees/", "/").split("/")
