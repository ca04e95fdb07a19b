"""What the settings, the permission rules and Piton itself say about files, before the disk is looked at."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ..config import layers
from ..config.load import Config
from ..config.settings import Source
from .options import Options
from .patterns import Pattern

AGENT_FILES = (".claude", ".mcp.json")
EDITOR_FOLDERS = (".vscode", ".idea")
STARTUP_FILES = (
    *(".bashrc", ".bash_profile", ".bash_login", ".bash_aliases", ".bash_logout", ".profile"),
    *(".zshrc", ".zprofile", ".zshenv", ".zlogin", ".zlogout", ".gitconfig"),
)
# With `commondir`, git takes its config and hooks from another folder.
GIT_FILES = ("config", "config.worktree", "commondir", "hooks")


class FileRules(NamedTuple):
    working: list[Path]
    writable: list[Path]
    """More than the working directories. Like those, they show even inside a hidden folder."""
    editable: list[Path]
    """From allow rules, which never beat a deny rule."""
    readable: list[Pattern]
    hidden: list[Pattern]
    denied: list[Pattern]
    """Never writable, by the user's word. A placeholder takes the place of one that is missing."""
    frozen: list[Path]
    """The same by Piton's, but for the checkouts in `.claude/worktrees`."""
    watched: list[Path]
    """Never writable, but a placeholder would upset git or the shell. One that appears is set aside."""
    kept: list[Path]
    """Never writable where they exist, and harmless where they are new."""


def file_rules(config: Config, options: Options) -> FileRules:
    paths, project = config.paths, config.project
    if options.get("filesystem.disabled"):
        return FileRules(config.working_folders, [Path("/")], [], [], [], [], [], [], [])

    def listed(entries: list[tuple[str, Source]], restricts: bool = False) -> list[Pattern]:
        return [
            Pattern.of_setting(text, based.anchor if based.scope == "user" else cwd, paths.home)
            for text, source in entries
            for based, cwd in config.bases(source, restricts)
        ]

    working = config.working_folders
    shared_git = [project.main_root / ".git"] * (project.main_root != project.cwd)
    edits = (
        Pattern.of_rule(text, based.anchor, paths.home, cwd, floats=False)
        for text, source in options.rules("allow", "Edit")
        for based, cwd in config.bases(source, False)
    )
    managed_only = options.managed("filesystem.allowManagedReadPathsOnly")
    reads = [each for each in options.entries("filesystem.allowRead") if each[1].scope == "managed" or not managed_only]
    return FileRules(
        working,
        shared_git + [each.base for each in listed(options.entries("filesystem.allowWrite")) if not each.parts],
        [each.base for each in edits if not each.parts],
        listed(reads),
        [
            Pattern(paths.claude_dir / ".credentials.json"),
            *listed(options.entries("filesystem.denyRead") + options.credentials("credentials.files"), True),
            *_denied(config, options, "Read"),
        ],
        [*listed(options.entries("filesystem.denyWrite"), True), *_denied(config, options, "Edit")],
        *_never_writable(config, working),
    )


def _denied(config: Config, options: Options, tool: str) -> Iterator[Pattern]:
    """A rule that starts with `!` makes an exception to the relative rules before it in its file."""
    for source, rules in groupby(options.rules("deny", tool), lambda rule: rule[1]):
        exceptions: tuple[Pattern, ...] = ()
        for text, _ in reversed(list(rules)):
            for based, cwd in config.bases(source, True):
                pattern = Pattern.of_rule(text.removeprefix("!"), based.anchor, config.paths.home, cwd, floats=True)
                if text.startswith("!"):
                    exceptions += (pattern,)
                else:
                    yield pattern if text.startswith(("/", "~/")) else pattern._replace(exceptions=exceptions)


def _never_writable(config: Config, working: list[Path]) -> tuple[list[Path], list[Path], list[Path]]:
    """What would make a program run later, outside the sandbox: the frozen, the watched and the kept."""
    paths, project = config.paths, config.project
    upwards = dict.fromkeys([*working, project.main_root, *project.cwd.parents])
    frozen = [folder / name for folder in upwards for name in AGENT_FILES]
    frozen += [folder / name for folder in working for name in EDITOR_FOLDERS]
    frozen += [paths.claude_dir, layers.MANAGED_FOLDER]
    watched = [paths.claude_state, paths.home / ".config/git/config", *(paths.home / name for name in STARTUP_FILES)]
    watched += [Path(name) for variable in ("CLAUDE_ENV_FILE", "BASH_ENV") if (name := config.env.get(variable))]
    if (flag := config.flags.settings) and not flag.lstrip().startswith("{"):
        watched.append(Path(flag).expanduser())
    # The files that a link in a frozen folder leads to are not frozen with it.
    frozen += filter(os.path.islink, layers.user_settings_files(paths) + layers.folder_settings_files(paths, project))
    kept = [folder / name for folder in working for name in STARTUP_FILES]
    for folder in dict.fromkeys([*working, project.root, project.main_root]):
        git = folder / ".git"
        if os.path.isdir(git):
            frozen.append(git / "hooks")
            watched += [each / name for each in _git_folders(git) for name in GIT_FILES]
        else:
            watched.append(git)
        # With these three, git takes the folder itself for a repository and reads its `config`.
        if os.path.isfile(folder / "HEAD"):
            kept += [folder / name for name in ("objects", "refs", *GIT_FILES)]
        watched.append(folder / "HEAD")
    return frozen, [project.cwd / path for path in watched], kept


def _git_folders(git: Path) -> Iterator[Path]:
    """A repository's own folder, and those of its worktrees and submodules."""
    yield git
    for top in ("worktrees", "modules"):
        for folder, inner, files in os.walk(git / top):
            if "HEAD" in files:
                inner.clear()
                yield from _git_folders(Path(folder))
