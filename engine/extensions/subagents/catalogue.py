"""Every kind of agent that the session has, from all scopes."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from ...config import layers
from ...config.frontmatter import Document
from ...config.json_files import parse_object
from ...config.load import Config
from ...config.lockdown import PLUGIN_ONLY, is_locked_out
from ...context.markdown_files import markdown_below
from ...data import PitonError
from ...permissions.policy import Policy
from ...permissions.rules import AGENT_ALIASES
from ...plugins.active import Plugin, active_plugins
from ..documents import document_at
from .kinds import BUILT_IN_KINDS, Kind
from .reading import Reading, document_of, read_kind


class Catalogue:
    """Making one reads files. Of two kinds with one name, the later counts."""

    def __init__(self, config: Config, policy: Policy) -> None:
        self._config, self._policy = config, policy
        self.kinds: dict[str, Kind] = dict(BUILT_IN_KINDS)
        self.problems: list[str] = []
        self.passed_over: dict[Path, str] = {}
        """Files that are no agent or that another outranks, each with the reason. /agents alone tells of them."""
        for plugin in active_plugins(config):
            for folders, file in plugin.agents:
                self._add_file(file, "plugin", plugin, folders)
        for folder, scope in self._folders():
            self._add_folder(folder, scope)
        for name, entry in parse_object(config.flags.agents or "", "--agents").items():
            try:
                self._add(read_kind(document_of(entry), "flag", config, name), f"--agents, {name}")
            except PitonError as error:
                raise PitonError(f"--agents cannot define {name}: {error}.") from error
        self._add_folder(layers.MANAGED_FOLDER / ".claude", "managed")

    def find(self, name: str) -> Kind:
        """In any letter case, and a plugin's also by its own name alone."""
        tests: tuple[Callable[[str], bool], ...] = (
            name.__eq__,
            lambda known: known.lower() == name.lower(),
            lambda known: known.endswith(f":{name}"),
            lambda known: known == AGENT_ALIASES.get(name),
        )
        if not (found := next((known for test in tests for known in self.kinds if test(known)), None)):
            raise PitonError(f"There is no agent named {name}. The agents are: {', '.join(self.kinds)}.")
        return self.kinds[found]

    def _folders(self) -> Iterator[tuple[Path, str]]:
        config = self._config
        if "user" in config.custom_sources:
            yield config.paths.claude_dir, "user"
        if "project" in config.custom_sources:
            folders = [*config.working_folders[1:], *reversed(config.project.up_to_root)]
            holders = dict.fromkeys(folder / ".claude" for folder in folders)
            yield from ((holder, "project") for holder in holders if holder != config.paths.claude_dir)

    def _add_folder(self, holder: Path, scope: str) -> None:
        for file in markdown_below(holder / "agents", self.problems.append):
            self._add_file(file, scope)

    def _add_file(self, file: Path, scope: str, plugin: Plugin | None = None, folders: str = "") -> None:
        config = self._config
        try:
            document = self._open(file, scope)
        except PitonError as error:
            self.problems.append(f"{config.short_name(file)} is not loaded: {error}.")
            return
        name = f"{plugin.name}:{folders}{document.text('name') or file.stem}" if plugin else ""
        try:
            kind, problems = read_kind(document, scope, config, name)
        except PitonError as error:
            self.passed_over[file] = str(error)
            return
        kind = kind._replace(path=file, prompt=plugin.expand(kind.prompt, config) if plugin else kind.prompt)
        self._add(Reading(kind, problems), config.short_name(file))

    def _open(self, file: Path, scope: str) -> Document:
        config, real = self._config, Path(os.path.realpath(file))
        if real != file and self._policy.hides(file):
            raise PitonError("it links to a file that may not be read")
        is_outside = not any(map(real.is_relative_to, (config.project.root, *config.working_folders)))
        if scope == "project" and not config.trusted and is_outside:
            raise PitonError("it links out of a folder that is not trusted")
        if not os.path.isfile(file):
            raise PitonError("it is not a file")
        return document_at(file)

    def _add(self, reading: Reading, source: str) -> None:
        kind, problems = reading
        if is_locked_out(self._config.settings, "agents", kind.scope):
            self.problems.append(f"{source} is left out by {PLUGIN_ONLY} in the managed settings.")
            return
        if (old := self.kinds.get(kind.name)) and old.path:
            self.passed_over[old.path] = f"{source} has the same name"
        self.kinds[kind.name] = kind.as_set_up(self._config)
        self.problems += (f"{source}: {problem}." for problem in problems)
