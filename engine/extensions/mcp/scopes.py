"""Every server that is declared for a session, the strongest scope first."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from ...config.json_files import read_object
from ...config.load import Config
from ...config.lockdown import PLUGIN_ONLY, is_locked_out
from ...config.watching import file_state
from ...data import Json, PitonError
from ...plugins.active import active_plugins
from ...plugins.checks import noting
from .entries import Entry, Scope, read_entries, servers_in
from .flag import exclusive_file, flag_contents
from .store import SERVERS, own_file, project_part


class Declarations:
    """Its methods read files, so call them in a thread."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._last_good: dict[Path, Json] = {}
        self.problems: list[str] = []
        self.added: Json = {}
        """By an SDK host, as the session runs."""
        self.is_hosted = False

    def read(self, path: Path) -> Json:
        try:
            self._last_good[path] = read_object(path)
        except PitonError as error:
            self.problems.append(str(error))
        return self._last_good.get(path, {})

    def stamp(self) -> object:
        """Changes when the entries may have."""
        config = self._config
        files = [config.paths.claude_state, own_file(config), *self._project_files()]
        return (
            list(map(file_state, files)),
            config.settings.generation,
            active_plugins(config),
            self.added,
            self.is_hosted,
        )

    def entries(self) -> list[Entry]:
        self.problems = []
        found: dict[str, Entry] = {}
        for entry in self._all():
            if not entry.plugin or all(other.endpoint != entry.endpoint for other in found.values()):
                found.setdefault(entry.name, entry)
        return list(found.values())

    def _all(self) -> Iterator[Entry]:
        config, flags, exclusive = self._config, self._config.flags, exclusive_file()
        given: list[tuple[str, Json]] = [("The host", {SERVERS: self.added})]
        with noting(self.problems, "--mcp-config"):  # an editor's servers are not checked at launch
            given[:0] = flag_contents(config)
        yield from self._in(config.settings.managed("managedMcpServers"), "managed", "managed settings")
        if exclusive.exists():
            yield from self._in(self.read(exclusive).get(SERVERS), "managed", str(exclusive))
            return
        for origin, content in reversed(given):
            yield from self._in(servers_in(content), "flag", origin)
        if flags.strict_mcp or config.is_bare or config.is_safe_mode:
            return
        wanted = flags.sources
        states = {config.short_name(path): self.read(path) for path in (own_file(config), config.paths.claude_state)}
        for origin, state in states.items() if "local" in wanted else ():
            yield from self._in(project_part(state, config).get(SERVERS), "local", origin)
        project = [
            entry
            for path in (self._project_files() if "project" in wanted else ())
            for entry in self._in(servers_in(self.read(path)), "project", config.short_name(path))
        ]
        if config.trusted:
            yield from project
        for origin, state in states.items() if "user" in wanted else ():
            yield from self._in(state.get(SERVERS), "user", origin)
        for plugin in active_plugins(config):
            yield from read_entries(plugin.mcp_servers, "plugin", plugin.id, config, self.problems, plugin)
        if not config.trusted:  # last, so that they are listed but displace nothing
            yield from project

    def _in(self, servers: object, scope: Scope, origin: str) -> list[Entry]:
        is_hosted = self.is_hosted and scope == "flag"
        entries = read_entries(servers, scope, origin, self._config, self.problems, is_hosted=is_hosted)
        if entries and is_locked_out(self._config.settings, "mcp", scope):
            self.problems.append(f"The servers of {origin} are left out by {PLUGIN_ONLY} in the managed settings.")
            return []
        return entries

    def _project_files(self) -> list[Path]:
        return [folder / ".mcp.json" for folder in self._config.project.up_to_root]
