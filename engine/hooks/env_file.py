"""CLAUDE_ENV_FILE: shell code that hooks leave for the agent's commands to begin with."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from ..config.load import Config
from ..files import write_private
from .declared import Hook

VARIABLE = "CLAUDE_ENV_FILE"
LARGEST_BYTES = 1_000_000


class EnvFile:
    def __init__(self, config: Config) -> None:
        self._name, self._lent_from = f"env-{uuid4().hex}.sh", config.paths.piton_home / "session-env"
        self._users_own = config.env.get(VARIABLE)
        self._parts: dict[tuple[str, ...], bytes] = {}
        self._copies: set[Path] = set()

    def variables(self, folder: Path) -> dict[str, str]:
        """For a shell that can read that folder even in the sandbox. It passes over a file that does not exist yet."""
        self._copies.add(folder / self._name)
        try:
            if self._users_own or self._parts:
                self._save()
        except OSError:
            return {}
        return {VARIABLE: str(folder / self._name)}

    @contextmanager
    def lent_to(self, hook: Hook) -> Iterator[dict[str, str]]:
        """Each run gets a file of its own, so that hooks cannot overwrite each other."""
        part = self._lent_from / uuid4().hex
        write_private(part, b"")
        try:
            yield {VARIABLE: str(part)}
            with suppress(FileNotFoundError), part.open("rb") as file:
                self._keep(hook, file.read(LARGEST_BYTES))
        finally:
            part.unlink(missing_ok=True)

    def close(self) -> None:
        for path in self._copies:
            with suppress(OSError):
                path.unlink()

    def forget(self, event: str) -> None:
        if any(key[0] == event for key in self._parts):
            self._parts = {key: code for key, code in self._parts.items() if key[0] != event}
            with suppress(OSError):
                self._save()

    def _keep(self, hook: Hook, code: bytes) -> None:
        if code:
            self._parts.pop(hook.key, None)  # the newest comes last
            self._parts[hook.key] = code
            self._save()

    def _save(self) -> None:
        first = [f". {shlex.quote(self._users_own)}".encode(errors="surrogateescape")] if self._users_own else []
        for path in self._copies:
            write_private(path, b"\n".join([*first, *self._parts.values(), b""]))
