"""The sessions on this machine, Piton's and Claude Code's: listed by where they ran, and searched by what was said."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from ..config.load import Config
from ..data import PitonError
from ..history.listing import Stored, Summary, one_line, stored_in, summarise
from ..history.store import project_folders, slug

Scope = Literal["this project", "its worktrees", "all projects"]

SEARCH_SECONDS = 30
# Within a message's own strings. The system prompt and the keys would match in every session.
IN_MESSAGE = r'"role": ?"(?:user|assistant)".*"(?:text|content|command|file_path)": ?"(?:[^"\\]|\\.)*'


class Finder:
    """Every method blocks."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._roots = (config.paths.projects, config.paths.claude_dir / "projects")
        self._summaries: dict[Stored, Summary] = {}

    def listed(self, scope: Scope) -> Iterator[Summary]:
        """The newest first. Each is read when it is asked for."""
        places, own = self._places(scope), f"{self._roots[0]}/"
        for stored in stored_in(self._folders(places)):
            if stored not in self._summaries:
                self._summaries[stored] = summarise(stored)._replace(is_foreign=not stored.path.startswith(own))
            summary = self._summaries[stored]
            if summary.title and (not places or any(map(summary.is_in, places))):
                yield summary

    def named(self, name: str) -> list[Summary]:
        wanted = one_line(name).casefold()
        return [summary for summary in self.listed("its worktrees") if summary.name.casefold() == wanted]

    def search(self, scope: Scope, words: list[str], pull_request: str | None = None) -> list[Summary]:
        """Those with every word, in the title, the branch or a message. Matches in the title come first.

        `pull_request` is a number, or empty for any.
        """
        found, folders = list(self.listed(scope)), self._folders(self._places(scope))
        if pull_request is not None:
            linked = self._files_with(rf'"prNumber": ?{pull_request or "[0-9]+"}\b', folders)
            found = [summary for summary in found if str(summary.path) in linked]
        for word in words:
            spelt = "".join(rf"\x{{{ord(character):x}}}" for character in json.dumps(word, ensure_ascii=False)[1:-1])
            holding = self._files_with(IN_MESSAGE + spelt, folders) if found else ()
            found = [summary for summary in found if str(summary.path) in holding or word in _heading(summary)]
        return sorted(found, key=lambda summary: not all(word in _heading(summary) for word in words))

    def _places(self, scope: Scope) -> list[Path]:
        """None of them stands for anywhere."""
        if scope == "all projects":
            return []
        project = self._config.origin
        places = [*self._config.working_folders, project.cwd, project.root]
        if scope == "its worktrees":
            places.append(project.main_root)
            for pointer in project.main_root.glob(".git/worktrees/*/gitdir"):
                with suppress(OSError, ValueError):
                    places.append((pointer.parent / pointer.read_text(encoding="utf-8").strip()).resolve().parent)
        return list(dict.fromkeys(places))

    def _folders(self, places: list[Path]) -> list[Path]:
        if not places:
            return [folder for root in self._roots for folder in project_folders(root)]
        return list(dict.fromkeys(root / slug(place) for root in self._roots for place in places))

    def _files_with(self, pattern: str, folders: list[Path]) -> set[str]:
        from ..tools.base import ToolError
        from ..tools.ripgrep import find_ripgrep

        options = ["--no-config", "--no-ignore", "--text", "--ignore-case", "--files-with-matches", "--null"]
        try:
            argv = [find_ripgrep(self._config.env), *options, "--max-depth=1", "--glob=*.jsonl", "-e", pattern]
            done = subprocess.run(
                [*argv, *folders], stdin=subprocess.DEVNULL, capture_output=True, timeout=SEARCH_SECONDS
            )
        except (ToolError, OSError, subprocess.TimeoutExpired) as error:
            raise PitonError("ripgrep (rg) is missing or too slow, so the sessions cannot be searched.") from error
        return set(done.stdout.decode(errors="surrogateescape").split("\0"))


def _heading(summary: Summary) -> str:
    return f"{summary.title} {summary.branch}".lower()
