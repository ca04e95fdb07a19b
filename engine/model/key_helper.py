"""The `apiKeyHelper` setting: a command that prints the key."""

from __future__ import annotations

import asyncio
import time

from ..config.credentials import check_key
from ..config.load import Config
from ..data import PitonError
from ..environment import number
from ..scripts import in_shell, run_script
from .provider import ModelError

LIFETIME_MS = 300_000
PATIENCE_SECONDS = 120  # it may wait for a sign-in in a browser
LONGEST_KEY = 100_000


class KeyHelper:
    def __init__(self, command: str, config: Config) -> None:
        self._command, self._config = command, config
        self._key, self._expires = "", 0.0
        self._lock = asyncio.Lock()

    async def key(self) -> str:
        async with self._lock:
            if time.monotonic() >= self._expires:
                self._key = await self._run()
                lifetime = number(self._config.env, "CLAUDE_CODE_API_KEY_HELPER_TTL_MS", LIFETIME_MS)
                self._expires = time.monotonic() + lifetime / 1000
            return self._key

    def expire(self) -> None:
        self._expires = 0.0

    async def _run(self) -> str:
        env, folder = self._config.env, self._config.project.cwd
        try:
            printed = await run_script(
                in_shell(self._command), env, cwd=folder, seconds=PATIENCE_SECONDS, most_bytes=LONGEST_KEY
            )
            return check_key(printed.decode(errors="replace").strip(), "printed no key, which")
        except PitonError as error:
            # Without the command's own last words, which may hold the key.
            what = str(error).partition(" (")[0].partition(". ")[0]
            raise ModelError(f"apiKeyHelper {what}", "Run it in a shell to see why.") from None
