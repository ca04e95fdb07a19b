"""Which instruction files apply, from the broadest to the most particular."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..config import layers
from ..config.load import Config
from ..environment import is_on
from ..history.memory_folder import memory_folder
from ..permissions.policy import Policy
from .markdown_files import markdown_below, matches
from .memory_files import Memory, Scope

LOCAL_FILE = "CLAUDE.local.md"


def load_memory(config: Config, policy: Policy, touched: Sequence[Path] = ()) -> Memory:
    """What every session gets, and then what applies to the files that the agent has touched."""
    memory = Memory(config, policy)
    if not (config.is_bare or is_on(config.env, "CLAUDE_CODE_DISABLE_CLAUDE_MDS")):
        _Search(config, memory).run(touched)
    memory.keep_notes_in(policy.own_memory or memory_folder(config))
    return memory


def project_file(folder: Path) -> Path:
    """The first of the folder's own files, or the one to create."""
    return next(filter(os.path.isfile, _shared_files(folder)), folder / "CLAUDE.md")


def _shared_files(folder: Path) -> list[Path]:
    files = [folder / "CLAUDE.md", folder / ".claude/CLAUDE.md"]
    return files if any(map(os.path.isfile, files)) else [folder / "AGENTS.md"]


class _Search:
    def __init__(self, config: Config, memory: Memory) -> None:
        self._config, self._memory = config, memory
        self._wanted = () if config.is_safe_mode else config.flags.sources
        with_added = is_on(config.env, "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD")
        self._working = config.working_folders[: None if with_added else 1]
        self._searched: set[Path] = set()

    def run(self, touched: Sequence[Path]) -> None:
        config, memory = self._config, self._memory
        memory.add_managed_setting()
        memory.add(layers.MANAGED_FOLDER / "CLAUDE.md", "managed")
        self._add_rules(layers.MANAGED_FOLDER / ".claude", "managed", config.project.root)
        if "user" in self._wanted:
            memory.add(config.paths.claude_dir / "CLAUDE.md", "user")
            self._add_rules(config.paths.claude_dir, "user", config.project.root)
        for folder in (*reversed(config.project.cwd.parents), *self._working):
            self._add_folder(folder)
        for file in touched:
            memory.touching = file
            for path in dict.fromkeys([Path(os.path.normpath(file)), Path(os.path.realpath(file))]):
                for folder in self._folders_down_to(path):
                    self._add_folder(folder)
                for rule in list(memory.waiting_rules):
                    if path.is_relative_to(rule.base) and matches(path.relative_to(rule.base), rule.globs):
                        memory.add(rule.path, rule.scope)
        memory.touching = None

    def _folders_down_to(self, file: Path) -> Iterator[Path]:
        return (folder for folder in reversed(file.parents) if any(map(folder.is_relative_to, self._working)))

    def _add_folder(self, folder: Path) -> None:
        if folder in self._searched:
            return
        self._searched.add(folder)
        project, claude_dir = self._config.project, self._config.paths.claude_dir
        # A worktree inside its main checkout has its own copy of what is checked in there.
        is_other_copy = folder.is_relative_to(project.main_root) and folder in project.root.parents
        if "project" in self._wanted and not is_other_copy:
            for file in _shared_files(folder):
                if file.parent != claude_dir:
                    self._memory.add(file, "project")
            if folder / ".claude" != claude_dir:
                self._add_rules(folder / ".claude", "project", folder)
        if "local" in self._wanted:
            self._memory.add(folder / LOCAL_FILE, "local")

    def _add_rules(self, holder: Path, scope: Scope, base: Path) -> None:
        for file in markdown_below(holder / "rules", self._memory.problems.append):
            self._memory.add(file, scope, globs_from=base)
