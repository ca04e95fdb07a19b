"""A plugin as it was read from its folder."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from ..config.load import Config
from ..data import Json

PLACEHOLDER = re.compile(r"\$\{(CLAUDE_(?:PLUGIN_ROOT|PLUGIN_DATA|PROJECT_DIR)|user_config\.[^}]+)\}")


class Plugin(NamedTuple):
    id: str
    name: str
    """What its parts' names begin with."""
    root: Path
    data: Path
    skills: tuple[Path, ...] = ()
    """Each is a SKILL.md."""
    commands: tuple[tuple[str, Path | str], ...] = ()
    """Each one's name without the plugin's, and its file or its text."""
    agents: tuple[tuple[str, Path], ...] = ()
    """Each one's subfolders, as `a:b:` or empty, and its file."""
    hooks: tuple[Json, ...] = ()
    """Each maps events to groups."""
    mcp_servers: Json = {}  # noqa: RUF012
    bundle_urls: tuple[str, ...] = ()
    channels: tuple[str, ...] = ()
    """The servers that say they are."""
    options: Json = {}  # noqa: RUF012
    secret_options: tuple[str, ...] = ()
    option_kinds: Json = {}  # noqa: RUF012
    """The manifest's `userConfig`."""
    language_servers: Json = {}  # noqa: RUF012
    monitors: tuple[Json, ...] = ()
    styles: tuple[Path, ...] = ()
    themes: tuple[Path, ...] = ()
    programs: tuple[Path, ...] = ()
    """The files in its `bin`."""
    main_agent: str = ""
    row_command: str = ""
    """Its `subagentStatusLine`."""
    dependencies: tuple[str, ...] = ()
    """Each is a name or an id."""
    version: str = ""
    description: str = ""
    is_on_by_default: bool = True
    problems: tuple[str, ...] = ()
    """The parts that were refused, each with its file."""
    ignored: tuple[str, ...] = ()
    """The keys of parts that Piton has no use for."""

    def variables(self, config: Config) -> dict[str, str]:
        """For its programs."""
        own = {f"CLAUDE_PLUGIN_OPTION_{key.upper()}": as_text(value) for key, value in self.options.items()}
        places = {"PLUGIN_ROOT": self.root, "PLUGIN_DATA": self.data, "PROJECT_DIR": config.origin.cwd}
        return own | {f"CLAUDE_{name}": str(path) for name, path in places.items()}

    def expand(self, text: str, config: Config, *, secrets: bool = False) -> str:
        """Its path placeholders and `${user_config.key}`. Not for text that a shell will parse."""
        values = self.variables(config) | {
            f"user_config.{key}": as_text(value)
            for key, value in self.options.items()
            if secrets or key not in self.secret_options
        }
        return PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)

    def spread(self, argument: str) -> list[str]:
        """An argument that is only an option with several values becomes one argument for each."""
        values = self.options.get(argument.removeprefix("${user_config.").removesuffix("}"))
        return (
            list(map(as_text, values)) if isinstance(values, list) and PLACEHOLDER.fullmatch(argument) else [argument]
        )


def as_text(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(as_text, value))
    return value if isinstance(value, str) else json.dumps(value)
