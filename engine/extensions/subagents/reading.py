"""A kind of agent from a file, or from an entry of `--agents`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, NamedTuple

from ...config.frontmatter import Document
from ...config.load import Config
from ...config.settings_table import EFFORT_LEVELS
from ...context.markdown_files import read_text
from ...data import Json, PitonError
from ...permissions.modes import BYPASS, MODES, why_unavailable
from .kinds import Kind

LONGEST_NAME = 256
KEYS = (
    *("name", "description", "tools", "disallowedTools", "model", "permissionMode", "maxTurns", "skills"),
    *("mcpServers", "hooks", "memory", "background", "isolation", "omitClaudeMd", "effort", "experimental"),
    *("initialPrompt", "color"),
)
COLOURS = ("red", "blue", "green", "yellow", "purple", "orange", "pink", "cyan")
NOT_FOR_PLUGINS = ("permissionMode", "mcpServers", "hooks", "initialPrompt")
NEED_TRUST = (*NOT_FOR_PLUGINS, "memory")


class Reading(NamedTuple):
    kind: Kind
    problems: list[str]
    """Each is a clause about one key, which is left out."""


def read_kind(document: Document, scope: str, config: Config, name: str = "") -> Reading:
    """`name` stands in for the document's. Raises PitonError with a clause."""
    keys = _Keys(document)
    description = document.text("description")
    if scope == "plugin":
        keys.bar(NOT_FOR_PLUGINS, "a plugin's agent cannot have it")
    else:
        _check(name := name or document.text("name"), description)
    if scope == "project" and not config.trusted:
        keys.bar(NEED_TRUST, "this folder is not trusted")
    # As in the settings, only the user's own files can choose auto mode.
    modes = [mode for mode in MODES if mode != BYPASS and not (mode == "auto" and scope == "project")]
    experimental, turns = keys.value("experimental", dict) or {}, keys.value("maxTurns", int)
    kind = Kind(
        name,
        description,
        document.body,
        scope,
        tools=tuple(document.entries("tools")) if document.text("tools") else None,
        disallowed_tools=tuple(document.entries("disallowedTools")),
        model=document.text("model"),
        effort=keys.choice("effort", *EFFORT_LEVELS),
        mode=keys.choice("permissionMode", *(mode for mode in modes if not why_unavailable(mode, config))),
        max_turns=turns if turns and turns > 0 else None,
        skills=tuple(document.entries("skills")),
        servers=_servers(keys.value("mcpServers", list, dict, str)),
        hooks=keys.value("hooks", dict),
        memory=keys.choice("memory", "user", "project", "local"),
        in_background=document.switch("background"),
        isolation=keys.choice("isolation", "worktree"),
        omits_instructions=document.switch("omitClaudeMd"),
        cache_lifetime=str(experimental.get("cacheTtl", "")),
        initial_prompt=keys.value("initialPrompt", str) or "",
        # Files name many other colours, which is not worth a warning.
        colour=next((colour for colour in COLOURS if colour == document.text("color").lower()), ""),
    )
    return Reading(kind, keys.problems)


def document_of(entry: object) -> Document:
    """An entry of `--agents` as the file that would say the same, since JSON is YAML too."""
    if not isinstance(entry, dict):
        raise PitonError("it is not an object")
    header = "".join(f"{key}: {json.dumps(entry[key], ensure_ascii=False)}\n" for key in KEYS if key in entry)
    return Document(f"---\n{header}---\n{entry.get('prompt') or ''}")


def check_file(path: Path, config: Config) -> tuple[list[str], list[str], list[str]]:
    """The keys that are applied and ignored, and what is refused."""
    try:
        document = Document(read_text(path))
        problems = read_kind(document, "user", config).problems
    except PitonError as error:
        return [], [], [str(error)]
    refused = {problem.split()[0] for problem in problems}
    applied = [key for key in KEYS if document.value(key) is not None and key not in refused]
    return applied, [key for key in document.keys if key not in map(str.lower, KEYS)], problems


class _Keys:
    def __init__(self, document: Document) -> None:
        self._document, self._barred = document, set[str]()
        self.problems: list[str] = []

    def bar(self, keys: tuple[str, ...], why: str) -> None:
        self._barred.update(keys)
        self.problems += (f"{key} is ignored, as {why}" for key in keys if self._document.value(key))

    def value(self, key: str, *types: type) -> Any:
        if key in self._barred or (value := self._document.value(key)) is None:
            return None
        if isinstance(value, types):
            return value
        self.problems.append(f"{key} is ignored, as its value is of the wrong kind")
        return None

    def choice(self, key: str, *choices: str) -> str:
        written = "" if key in self._barred else self._document.text(key).lower()
        chosen = next((choice for choice in choices if choice.lower() == written), "")
        if written and not chosen:
            self.problems.append(f"{key} is ignored, as it can only be {', '.join(choices)}")
        return chosen


def _check(name: str, description: str) -> None:
    if not name or not description:
        raise PitonError(f"it has no {'description' if name else 'name'}")
    if ":" in name or name.startswith("-") or len(name) > LONGEST_NAME or not name.isprintable():
        raise PitonError(f"a name is one line of at most {LONGEST_NAME} characters, with no colon or leading dash")


def _servers(written: list[Any] | Json | str | None) -> Json:
    entries = written.split(",") if isinstance(written, str) else [written] if isinstance(written, dict) else written
    maps = (entry if isinstance(entry, dict) else {str(entry).strip(): None} for entry in entries or ())
    return {str(name): server for named in maps for name, server in named.items()}
