"""The `apiKeyHelper` setting: a command that prints the key."""

from __future__ import annotations

import asyncio
import time

from ..config.credentials import is_key
from ..config.load import Config
from ..data import PitonError
from ..environment import number
from ..scripts import fetch_secret
from .provider import ModelError

LIFETIME_MS = 300_000
PATIENCE_SECONDS = 120  # it may wait for a sign-in in a browser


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
            printed = await fetch_secret(self._command, env, folder, PATIENCE_SECONDS)
        except PitonError as error:
            raise ModelError(f"apiKeyHelper {error}", "Run it in a shell to see why.") from None
        if not is_key(key := printed.decode(errors="replace").strip()):
            raise ModelError("apiKeyHelper printed no key", "It must print one word of plain ASCII characters.")
        return key
