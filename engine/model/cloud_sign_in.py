"""The settings that name a command for a cloud's sign-in: one that renews it, and one that prints AWS keys."""

from __future__ import annotations

import asyncio
import json
import time
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from ..config.clouds import BEDROCK
from ..config.credentials import Endpoint
from ..config.load import Config
from ..data import PitonError
from ..events import Emit, Notice
from ..scripts import fetch_secret
from .provider import ModelError

PATIENCE_SECONDS = 180  # it may wait for a sign-in in a browser
LIFETIME_SECONDS, MARGIN_SECONDS = 3600, 300
EXPORT = "awsCredentialExport"


class AwsKeys(NamedTuple):
    access: str
    secret: str
    token: str | None


class CloudSignIn:
    def __init__(self, endpoint: Endpoint, config: Config, emit: Emit) -> None:
        self._config, self._emit = config, emit
        cloud = None if endpoint.key or endpoint.helper else endpoint.cloud
        self._refresh = cloud.refresh_setting if cloud else ""
        self._exports = cloud is BEDROCK and bool(config.settings.get(EXPORT).strip())
        self._keys: AwsKeys | None = None
        self._expires = self._renewed = 0.0
        self._lock = asyncio.Lock()

    async def exported_keys(self) -> AwsKeys | None:
        async with self._lock:
            if self._exports and time.time() >= self._expires:
                self._keys, self._expires = _keys_in(await self._run(EXPORT))
            return self._keys

    async def renew(self, asked_at: float) -> bool:
        """Whether a request that was refused is worth sending again. Those refused together share one sign-in."""
        refreshes = bool(self._refresh and self._config.settings.get(self._refresh).strip())
        async with self._lock:
            if self._renewed < asked_at:
                if refreshes:
                    self._emit(Notice(f"Signing in again with {self._refresh}."))
                    await self._run(self._refresh, self._show)
                self._expires, self._renewed = 0.0, time.monotonic()
        return refreshes or self._exports

    def _show(self, printed: bytes) -> None:
        """It may be a code to type into the browser."""
        if text := printed.decode(errors="replace").strip():
            self._emit(Notice(text))

    async def _run(self, setting: str, watch: Callable[[bytes], None] = lambda printed: None) -> bytes:
        config = self._config
        command, folder = config.settings.get(setting), config.project.cwd
        try:
            return await fetch_secret(command, config.env, folder, PATIENCE_SECONDS, watch)
        except PitonError as error:
            raise ModelError(f"{setting} {error}", "Run it in a shell to see why.") from None


def _keys_in(printed: bytes) -> tuple[AwsKeys, float]:
    """And when to ask again. `aws sts` nests them, and `aws configure export-credentials` does not."""
    try:
        found = json.loads(printed)
        found = found.get("Credentials", found)
        keys = AwsKeys(found["AccessKeyId"].strip(), found["SecretAccessKey"].strip(), found.get("SessionToken"))
        if expiry := found.get("Expiration"):
            return keys, datetime.fromisoformat(expiry).timestamp() - MARGIN_SECONDS
        return keys, time.time() + LIFETIME_SECONDS
    except (ValueError, LookupError, AttributeError, TypeError):
        advice = "It must print JSON with AccessKeyId and SecretAccessKey, as `aws sts assume-role` does."
        raise ModelError(f"{EXPORT} printed no keys that can be read", advice) from None
