"""The instruction files as they are gathered: whether each may be read, and what it imports."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from ..config import layers
from ..config.frontmatter import Document
from ..config.import_answers import import_answer
from ..config.load import Config
from ..data import PitonError, without_surrogates
from ..history.memory_folder import INDEX
from ..permissions.policy import Policy
from .markdown_files import imports_of, matches, read_text

Scope = Literal["managed", "user", "project", "local", "auto"]
MOST_HOPS = 4
INDEX_LINES, INDEX_BYTES = 200, 25_000


class MemoryFile(NamedTuple):
    path: Path
    scope: Scope
    text: str
    importer: Path | None = None
    touched: Path | None = None
    """The file whose first use brought it in."""

    @property
    def name(self) -> str:
        """As it reads back from the log."""
        return without_surrogates(str(self.path))


class WaitingRule(NamedTuple):
    path: Path
    scope: Scope
    base: Path
    globs: list[str]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def sections(files: Iterable[MemoryFile]) -> str:
    return "\n\n".join(f'<file path="{file.path}">\n{file.text}\n</file>' for file in files)


class Memory:
    def __init__(self, config: Config, policy: Policy) -> None:
        self._config, self._policy = config, policy
        self.files: list[MemoryFile] = []
        self.waiting_rules: list[WaitingRule] = []
        self.problems: list[str] = []
        self.missing: dict[Path, Path] = {}
        """Imports that name no file, each with its importer. People import files that only some of a team have."""
        self.outside: dict[Path, bool | None] = {}
        """Imports that need approval, by their real paths, each with the user's answer."""
        self.touching: Path | None = None
        self.folder: Path | None = None
        """Where the agent keeps its own notes."""
        self._seen: set[Path] = set()
        home, root = config.paths.home, config.project.root
        # A repository of dotfiles does not make all of the home folder part of the project.
        self._inside = config.working_folders + [root] * (not home.is_relative_to(root))
        excludes = (glob for glob, _ in config.settings.pooled("claudeMdExcludes"))
        self._excludes = [f"{home}/{glob[2:]}" if glob.startswith("~/") else glob for glob in excludes]

    @property
    def instructions(self) -> list[MemoryFile]:
        """Those that people wrote."""
        return [file for file in self.files if file.scope != "auto"]

    @property
    def unanswered(self) -> list[Path]:
        return [path for path, answer in self.outside.items() if answer is None]

    def add_managed_setting(self) -> None:
        if text := (self._config.settings.managed("claudeMd") or "").strip():
            self.files.append(MemoryFile(layers.MANAGED_FOLDER / "managed-settings.json", "managed", text))

    def keep_notes_in(self, folder: Path | None) -> None:
        self.folder, self.files = folder, self.instructions
        if folder:
            self.add(folder / INDEX, "auto")

    def add(self, path: Path, scope: Scope, *, globs_from: Path | None = None) -> None:
        """With `globs_from` it is a rule, which waits if it has `paths`."""
        if not (text := self._read(path, scope, None, is_vouched=scope not in ("project", "local"))):
            return
        if scope == "auto":
            self.files.append(MemoryFile(path, scope, _start_of_index(text)))
            return
        document = Document(text)
        if globs_from and (globs := document.entries("paths")):
            self.waiting_rules.append(WaitingRule(path, scope, globs_from, globs))
            return
        is_rule = globs_from or any(rule.path == path for rule in self.waiting_rules)
        file = MemoryFile(path, scope, document.body if is_rule else text, None, self.touching)
        self._keep(file, 0, is_vouched=scope in ("managed", "user"))

    def _keep(self, file: MemoryFile, hops: int, *, is_vouched: bool) -> None:
        """`is_vouched` says that the file is not a stranger's, so that it may import from anywhere."""
        real = Path(os.path.realpath(file.path))
        self._seen.add(real)
        self.files += [file] * bool(file.text)
        is_vouched = is_vouched or self.outside.get(real) is True
        for path in imports_of(file.text, file.path, self._config.paths.home):
            if not os.path.isfile(path):
                self.missing.setdefault(path, file.path)
            elif hops == MOST_HOPS:
                if Path(os.path.realpath(path)) not in self._seen:
                    self._refuse(path, f"imports are followed for {MOST_HOPS} hops")
            elif text := self._read(path, file.scope, file.path, is_vouched=is_vouched):
                self._keep(file._replace(path=path, text=text, importer=file.path), hops + 1, is_vouched=is_vouched)

    def _read(self, path: Path, scope: Scope, importer: Path | None, *, is_vouched: bool) -> str | None:
        if not os.path.isfile(path) or (real := Path(os.path.realpath(path))) in self._seen:
            return None
        if scope not in ("managed", "auto") and self._is_excluded(path, real):
            return None
        is_in_its_place = real == path and not (importer or self.touching or scope == "auto")
        if scope != "managed" and not is_in_its_place and self._policy.hides(path):
            return self._refuse(path, "a rule restricts reading it, or it holds Piton's key")
        if not (is_vouched or self._is_inside(real) or self._may_leave(path, real, importer)):
            return None
        try:
            return read_text(path)
        except PitonError as error:
            return self._refuse(path, str(error))

    def _may_leave(self, path: Path, real: Path, importer: Path | None) -> bool | None:
        """For a project's file that lies outside the project."""
        if not importer and real == path:  # in a folder above it
            return True
        if not importer and self._is_inside(path):
            return self._config.trusted or self._refuse(path, "it links out of a folder that is not trusted")
        if self._policy.readability(path) == "hidden":
            return self._refuse(path, "permissions.blockReadsOutsideWorkingDirectories is set")
        return self.outside.setdefault(real, import_answer(self._config, real))

    def _is_inside(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._inside))

    def _is_excluded(self, *paths: Path) -> bool:
        root = self._config.project.root
        relative = [path.relative_to(root) for path in paths if path.is_relative_to(root)]
        return any(matches(path, self._excludes) for path in {*paths, *relative})

    def _refuse(self, path: Path, why: str) -> None:
        if (problem := f"{path} is not loaded: {why}.") not in self.problems:
            self.problems.append(problem)


def _start_of_index(text: str) -> str:
    start = "\n".join(text.split("\n")[:INDEX_LINES]).encode()[:INDEX_BYTES].decode(errors="ignore")
    return text if start == text else f"{start}\n(The rest is cut off. Shorten this file: move detail to other files.)"
