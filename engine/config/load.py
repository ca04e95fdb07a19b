"""Everything that is decided before a session starts, from flags, the environment and files."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..data import Json
from ..environment import is_on
from .credentials import Endpoint, find_endpoint, secret_variables
from .layers import SETTING_SOURCES, add_files, add_flag, add_managed, add_switches, check_flag
from .lockdown import check_sideloading
from .paths import Paths
from .project import Project, Worktree
from .settings import Settings, Source
from .settings_table import SETTINGS
from .trust import is_trusted, read_claude_state

# Claude Code's own pickers saved these in ~/.claude.json.
KEPT_IN_CLAUDE_STATE = (
    *("theme", "editorMode", "verbose", "preferredNotifChannel"),
    *("respectGitignore", "copyOnSelect", "externalEditorContext"),
)
SAFE_MODE, BARE = "CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_SIMPLE"
SAFE_SETTINGS = {"statusLine": {"command": ""}, "fileSuggestion": {"command": ""}, "outputStyle": "Default"}


class Flags(NamedTuple):
    model: str | None = None
    effort: str | None = None
    mode: str | None = None
    allowed_tools: tuple[str, ...] = ()
    disallowed_tools: tuple[str, ...] = ()
    settings: str | None = None
    trust: bool = False
    verbose: bool = False
    allows_bypass: bool = False
    tools: tuple[str, ...] | None = None
    """The only built-in tools to offer, or None for all."""
    added_folders: tuple[str, ...] = ()
    setting_sources: tuple[str, ...] | None = None
    fallback_models: tuple[str, ...] = ()
    betas: tuple[str, ...] = ()
    autocompact: str | None = None
    name: str | None = None
    session_id: str | None = None
    persists: bool = True
    bare: bool = False
    safe_mode: bool = False
    agent: str | None = None
    agents: str | None = None
    mcp_configs: tuple[str, ...] = ()
    strict_mcp: bool = False
    plugin_folders: tuple[str, ...] = ()
    worktree: str | None = None
    """Empty for one without a name."""
    no_skills: bool = False
    setup: str | None = None
    """The Setup hooks' trigger."""
    plugin_urls: tuple[str, ...] = ()
    advisor: str | None = None
    channels: tuple[str, ...] = ()
    """Each `server:NAME` or `plugin:NAME@MARKETPLACE`."""
    subagent_prompt_end: str = ""
    system_prompt: str | None = None
    """In place of Piton's. It may be empty."""
    prompt_end: str = ""
    is_prompt_static: bool = False
    """Whether what is particular to this machine and folder goes in the first message."""
    keeps_stored_prompt: bool = False
    output_schema: Json | None = None
    skills: tuple[str, ...] | None = None
    """The only ones that the model may use."""
    max_turns: int | None = None
    max_budget: float | None = None
    thinks: bool | None = None
    thinking_tokens: int | None = None
    thinking_display: str | None = None
    task_budget: int | None = None
    relays_stream: bool = False
    """Whether the API's own events are among the session's."""

    @property
    def sources(self) -> tuple[str, ...]:
        return SETTING_SOURCES if self.setting_sources is None else self.setting_sources


@dataclass
class Config:
    flags: Flags
    paths: Paths
    project: Project
    """Where the agent works now. It alone changes, by `move_to`."""
    trusted: bool
    settings: Settings
    env: Mapping[str, str] = field(repr=False)
    """The process's variables, with those of the settings on top and without the API key."""
    launch_env: Mapping[str, str] = field(repr=False)
    endpoint: Endpoint | None
    origin: Project
    """Where the session began. Its settings and its log belong there, whatever worktree it enters."""
    worktree: Worktree | None = None

    def move_to(self, worktree: Worktree | None) -> None:
        """To the same place in a worktree as the session began in, or back."""
        self.project, self.worktree = self.origin.within(worktree.path) if worktree else self.origin, worktree
        self.settings.generation += 1

    def bases(self, source: Source, restricts: bool) -> list[tuple[Source, Path]]:
        """Where a path rule's `/path` and `./path` start. One that restricts still holds where the session began."""
        cwd, began = self.project.cwd, self.origin.cwd
        moved = source._replace(anchor=cwd) if source.anchor == began and source.scope != "user" else source
        return [(moved, cwd), *[(source, began)] * (restricts and cwd != began)]

    def reload_settings(self) -> Settings:
        """Take up the live keys, unless a file has broken. Returns all that the files say now."""
        fresh = _layers(self.paths, self.origin, self.trusted, self.flags, read_claude_state(self.paths))
        add_switches(fresh, self.origin, self.env)
        if fresh.unread.keys() <= self.settings.unread.keys():
            self.settings.adopt(fresh, (key for key, setting in SETTINGS.items() if setting.live))
        return fresh

    def short_name(self, path: Path) -> str:
        cwd = self.project.cwd
        return str(path.relative_to(cwd)) if path.is_relative_to(cwd) else self.paths.abbreviate(path)

    @property
    def shown_folder(self) -> str:
        return "…" if is_on(self.env, "CLAUDE_CODE_HIDE_CWD") else self.paths.abbreviate(self.project.cwd)

    @property
    def is_safe_mode(self) -> bool:
        """Whether all that the user and the project have customised is left out. What is managed stays."""
        return self.flags.safe_mode

    @property
    def is_bare(self) -> bool:
        """Whether nothing is looked for that would add to the prompt or the tools."""
        return self.flags.bare

    @property
    def custom_sources(self) -> tuple[str, ...]:
        """Those whose skills and subagents are looked for."""
        return () if self.is_safe_mode or self.is_bare else self.flags.sources

    @property
    def theme(self) -> str:
        return self.settings.get("theme") or "dark"

    @property
    def editor_mode(self) -> str:
        return self.settings.get("editorMode") or "normal"

    @property
    def working_folders(self) -> list[Path]:
        added = (name for name, _ in self.settings.pooled("permissions.additionalDirectories") if "\0" not in name)
        return [self.project.cwd, *(self.paths.expand(name, self.origin.cwd).resolve() for name in added)]


def load_config(cwd: Path, env: Mapping[str, str], flags: Flags, *, offline: bool = False) -> Config:
    """`offline` leaves the endpoint out, so that a bad key or address cannot stop the rest from loading."""
    flags = flags._replace(safe_mode=flags.safe_mode or is_on(env, SAFE_MODE), bare=flags.bare or is_on(env, BARE))
    paths = Paths.from_env(env)
    project = Project.find(cwd.resolve())
    claude_state = read_claude_state(paths)
    host_asks = env.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk-") and "project" in (flags.setting_sources or ())
    trusted = flags.trust or host_asks or is_on(env, "PITON_TRUST") or is_trusted(paths, project, claude_state)
    if flags.settings:
        check_flag(project, flags.settings)
    settings = _layers(paths, project, trusted, flags, claude_state)
    check_sideloading(
        settings, {"--plugin-dir": flags.plugin_folders, "--plugin-url": flags.plugin_urls, "--agents": flags.agents}
    )
    whole = {**env, **dict(variable for variable, _ in settings.pooled("env"))}
    add_switches(settings, project, whole)
    flags = flags._replace(persists=flags.persists and not is_on(whole, "CLAUDE_CODE_SKIP_PROMPT_HISTORY"))
    hidden = () if settings.get("passApiKeyToCommands") else secret_variables(whole)
    shared = {name: value for name, value in whole.items() if name not in hidden} | {"CLAUDE_PID": str(os.getpid())}
    shared |= {name: "1" for name, is_set in ((SAFE_MODE, flags.safe_mode), (BARE, flags.bare)) if is_set}
    endpoint = None if offline else find_endpoint(whole, paths, settings.get("apiKeyHelper"))
    return Config(flags, paths, project, trusted, settings, shared, env, endpoint, project)


def _layers(paths: Paths, project: Project, trusted: bool, flags: Flags, claude_state: Json) -> Settings:
    settings = Settings()
    chosen_in_claude = {key: claude_state.get(key) for key in KEPT_IN_CLAUDE_STATE}
    settings.add(chosen_in_claude, Source(paths.abbreviate(paths.claude_state), paths.home))
    settings.problems.clear()  # that file is not ours to complain about
    add_files(settings, paths, project, trusted, flags.sources)
    if flags.settings:
        add_flag(settings, project, flags.settings)
    for flag, layer in (
        ("--allowedTools", {"permissions": {"allow": list(flags.allowed_tools)}}),
        ("--disallowedTools", {"permissions": {"deny": list(flags.disallowed_tools)}}),
        ("--add-dir", {"permissions": {"additionalDirectories": list(flags.added_folders)}}),
        ("--verbose", {"viewMode": "verbose" if flags.verbose else None}),
        ("--thinking", {"alwaysThinkingEnabled": flags.thinks}),
        ("--safe-mode", SAFE_SETTINGS if flags.safe_mode else {}),
    ):
        settings.add(layer, Source(flag, project.cwd, scope="flag"))
    add_managed(settings, project)
    return settings
