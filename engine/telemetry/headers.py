"""The `otelHeadersHelper` setting: a command that prints headers for the collector, run again now and then."""

from __future__ import annotations

import asyncio
import json
import threading
from collections.abc import Callable, Mapping

from ..config.load import Config
from ..data import PitonError
from ..environment import number
from ..scripts import fetch_secret

REFRESH_MS, LEAST_REFRESH_MS, RETRY_MS = 1_740_000, 1000, 60_000
PATIENCE_SECONDS = 30


class HelperHeaders:
    def __init__(self, config: Config, warn: Callable[[str], None]) -> None:
        self._config, self._warn = config, warn
        self._headers: Mapping[str, str] = {}
        self._has_run = threading.Event()

    def current(self) -> Mapping[str, str]:
        """For the exporters' threads. It waits for the first run."""
        self._has_run.wait(PATIENCE_SECONDS)
        return self._headers

    async def keep_fresh(self) -> None:
        usual = number(self._config.env, "CLAUDE_CODE_OTEL_HEADERS_HELPER_DEBOUNCE_MS", REFRESH_MS)
        while command := self._config.settings.get("otelHeadersHelper").strip():
            try:
                self._headers, wait = await self._run(command), usual
            except PitonError as error:
                self._warn(f"otelHeadersHelper {error}. Run it in a shell to see why.")
                wait = min(usual, RETRY_MS)
            self._has_run.set()
            await asyncio.sleep(max(wait, LEAST_REFRESH_MS) / 1000)
        self._has_run.set()

    async def _run(self, command: str) -> dict[str, str]:
        printed = await fetch_secret(command, self._config.env, self._config.origin.cwd, PATIENCE_SECONDS)
        try:
            headers = json.loads(printed)
        except ValueError:
            headers = None
        if not isinstance(headers, dict) or not all(map(_is_plain, [*headers, *headers.values()])):
            raise PitonError("did not print a JSON object of header names and values")
        return headers


def _is_plain(text: object) -> bool:
    return isinstance(text, str) and text.isascii() and text.isprintable()
