"""Finding a plugin's parts: in their usual places, and where its manifest and marketplace entry point."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..config.json_files import parse_object
from ..config.load import Config
from ..data import Json, PitonError
from .checks import checked_entry, checked_size, inside, listed, noting, object_in, read_manifest

LANGUAGE_SERVER = {
    **dict.fromkeys(("command", "transport", "workspaceFolder"), str),
    **dict.fromkeys(("extensionToLanguage", "env"), dict),
    **dict.fromkeys(("initializationOptions", "settings"), object),
    **dict.fromkeys(("startupTimeout", "shutdownTimeout", "maxRestarts"), int),
    **dict.fromkeys(("restartOnCrash", "diagnostics"), bool),
    "args": list,
}
MONITOR: dict[str, type] = dict.fromkeys(("name", "command", "description", "when"), str)
CHANNEL = {"server": str, "displayName": str, "userConfig": dict}


class Parts:
    def __init__(self, config: Config, root: Path, definitions: list[Json], origin: object) -> None:
        self._config, self._root, self._definitions, self._origin = config, root, definitions, origin
        self.problems: list[str] = []
        self.options: Json = {}
        """Those that its bundles and channels ask for, once they are read."""

    def declared(self, key: str) -> list[Any]:
        holders = (holder for each in self._definitions for holder in (each, object_in(each, "experimental")))
        return [value for holder in holders for value in listed(holder.get(key))]

    def skills(self, *, only_declared: bool) -> tuple[Path, ...]:
        written = self.declared("skills")
        folders = self._paths(written if only_declared else self._usual("skills") + written or ["."])
        found = []
        for folder in folders:
            is_one = os.path.isfile(own := folder.parent / "SKILL.md" if folder.is_file() else folder / "SKILL.md")
            found += [own] if is_one else sorted(folder.glob("*/SKILL.md")) if written or folder != self._root else []
        return tuple(self._paths(found))

    def commands(self) -> tuple[tuple[str, Path | str], ...]:
        written = self._instead_of("commands", "commands")
        files = self._files([each for each in written if not isinstance(each, dict)], ".md")
        found: dict[str, Path | str] = {folders + file.stem: file for folders, file in files}
        for name, command in (item for each in written if isinstance(each, dict) for item in each.items()):
            with noting(self.problems, self._origin):
                found[name] = self._command(name, command)
        return tuple(found.items())

    def files(self, key: str, usual: str, suffix: str) -> tuple[tuple[str, Path], ...]:
        """Each with its subfolders."""
        return tuple(self._files(self._instead_of(key, usual), suffix))

    def programs(self) -> tuple[Path, ...]:
        return tuple(file for folder in self._paths(self._usual("bin")) for file in sorted(folder.glob("*")))

    def hooks(self) -> tuple[Json, ...]:
        return tuple(hooks for _, hooks in self._objects("hooks", "hooks/hooks.json") if hooks)

    def mcp_servers(self) -> Json:
        return {name: each for _, servers in self._objects("mcpServers", ".mcp.json") for name, each in servers.items()}

    def bundle_urls(self) -> tuple[str, ...]:
        return tuple(each for each in self.declared("mcpServers") if _is_bundle(each) and "://" in each)

    def channels(self) -> tuple[str, ...]:
        found = []
        for entry in self.declared("channels"):
            with noting(self.problems, self._origin):
                found.append(checked_entry(entry, "A channel", CHANNEL, "server")["server"])
                self.options |= entry.get("userConfig", {})
        return tuple(found)

    def language_servers(self) -> Json:
        found = {}
        for origin, servers in self._objects("lspServers", ".lsp.json"):
            for name, server in servers.items():
                with noting(self.problems, origin):
                    what = f"The language server {name}"
                    found[name] = checked_entry(server, what, LANGUAGE_SERVER, "command", "extensionToLanguage")
        return found

    def monitors(self) -> tuple[Json, ...]:
        written = self._instead_of("monitors", "monitors/monitors.json")
        entries = [(self._origin, each) for each in written if not isinstance(each, str)]
        for file in self._paths([each for each in written if isinstance(each, str)]):
            with noting(self.problems, file):
                text = checked_size(file).read_text(encoding="utf-8-sig", errors="replace").strip() or "[]"
                entries += [(file, each) for each in listed(parse_object(f'{{"all": {text}\n}}', str(file))["all"])]
        found = {}
        for origin, entry in entries:
            with noting(self.problems, origin):
                name = checked_entry(entry, "A monitor", MONITOR, "name", "command", "description")["name"]
                if "${user_config." in entry["command"]:
                    raise PitonError(f"The monitor {name} may not use ${{user_config}}, since a shell reads it.")
                if (when := entry.get("when", "always")) != "always" and not when.startswith("on-skill-invoke:"):
                    raise PitonError(f"The monitor {name}: when must be always or on-skill-invoke:SKILL.")
                found[name] = entry
        return tuple(found.values())

    def settings(self) -> Json:
        return {key: value for _, each in self._objects("settings", "settings.json") for key, value in each.items()}

    def _usual(self, place: str) -> list[Any]:
        return [place] * os.path.exists(self._root / place)

    def _instead_of(self, key: str, usual: str) -> list[Any]:
        is_declared = any(key in each or key in object_in(each, "experimental") for each in self._definitions)
        return self.declared(key) if is_declared else self._usual(usual)

    def _paths(self, written: list[Any]) -> list[Path]:
        paths = []
        for each in written:
            with noting(self.problems, self._origin):
                paths.append(inside(self._root, each))
        return list(dict.fromkeys(paths))

    def _files(self, written: list[Any], suffix: str) -> Iterator[tuple[str, Path]]:
        for top in self._paths(written):
            if top.is_file():
                yield "", top
            for file in self._paths([file for file in sorted(top.rglob("*")) if file.suffix.lower() == suffix]):
                yield "".join(f"{folder}:" for folder in file.relative_to(top).parts[:-1]), file

    def _objects(self, key: str, usual: str) -> list[tuple[object, Json]]:
        """Each with where it is written, and without the wrapper that it may have."""
        found: dict[object, tuple[object, Json]] = {}
        for number, each in enumerate(self._usual(usual) + self.declared(key)):
            with noting(self.problems, self._origin):
                if isinstance(each, dict):
                    found[number] = self._origin, each
                elif key == "mcpServers" and _is_bundle(each):
                    found[each] = each, self._bundled(each)
                else:
                    file = inside(self._root, each)
                    found[file] = file, read_manifest(file)
        return [(origin, each[key] if isinstance(each.get(key), dict) else each) for origin, each in found.values()]

    def _bundled(self, written: str) -> Json:
        from .bundles import kept_copy, read_bundle  # few launches need the archive libraries

        if not (file := kept_copy(self._config, written) if "://" in written else inside(self._root, written)).exists():
            raise PitonError(f"The bundle {written} is not fetched. Run /plugin update on this plugin.")
        bundle = read_bundle(self._config, file)
        self.options |= bundle.options
        return {bundle.name: bundle.server}

    def _command(self, name: str, command: Any) -> Path | str:
        if isinstance(command, dict) and "source" in command:
            return inside(self._root, command["source"])
        if not isinstance(command, dict) or not isinstance(content := command.get("content"), str):
            raise PitonError(f"The command {name} needs a source or a content.")
        if "description" in command and not content.startswith("---"):
            return f"---\ndescription: {json.dumps(command['description'], ensure_ascii=False)}\n---\n{content}"
        return content


def _is_bundle(written: Any) -> bool:
    return isinstance(written, str) and written.partition("?")[0].lower().endswith((".mcpb", ".dxt"))
