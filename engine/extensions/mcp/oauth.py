"""Signing in to a remote server. The SDK runs the flow and keeps the tokens, by address."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
from mcp.client import oauth
from pydantic import ValidationError

from ...config.load import Config
from ...data import PitonError
from ...environment import number
from ...files import make_private_folder, write_private
from ...model.network import Transport
from .entries import Entry


class SignIn(oauth.OAuthSteps):
    """The SDK's steps, changed where an entry's `oauth` fields say so."""

    def __init__(self, entry: Entry, config: Config) -> None:
        self._url, self._fields, self._config = entry.spec.url, entry.spec.oauth, config
        self._pending: oauth.PendingAuthorization | None = None
        make_private_folder(folder := config.paths.piton_home / "mcp-auth")
        self._secret: Path = folder / f"client-{hashlib.sha256(entry.spec.url.encode()).hexdigest()[:32]}"
        port = self._fields.callbackPort or number(config.env, "MCP_OAUTH_CALLBACK_PORT")
        settings = oauth.ServerSettings(
            scopes=self._fields.scopes.split() or None,
            redirect_uri=f"http://localhost:{port}/callback",
            allow_fixed_redirect_uri=True,
            assume_pkce_support=True,
        )
        app = oauth.OAuthApp(
            "Piton",
            store=oauth.FileOAuthStore(folder, encryption_key=None),
            server_settings={entry.spec.url: settings},
            steps=self,
            http_client_factory=self._http,
        )
        self.auth = app.auth(entry.spec.url, user_id="local")

    async def run(self, challenge: oauth.Challenge | None, show: Callable[[str], None]) -> None:
        """`show` gets the address at which the user signs in."""

        async def open_url(_: str) -> None:
            assert self._pending
            show(self._pending.url)

        try:
            await oauth.authorize_in_browser(self.auth, challenge, open_url=open_url)
        except oauth.OAuthError as error:
            raise PitonError(f"Signing in failed: {error}.") from None

    async def paste(self, address: str) -> None:
        """Where the browser was sent, if it runs on another machine and could not get there."""
        query = urlsplit(address.strip()).query
        if not self._pending or self._pending.state not in query:
            raise PitonError("That is not the address that this sign-in ended at. Copy all of it from the browser.")
        async with httpx2.AsyncClient(trust_env=False) as http:
            try:
                await http.get(f"{self._pending.redirect_uri}?{query}")
            except (httpx2.HTTPError, httpx2.InvalidURL):
                raise PitonError("This sign-in is over. Start it again.") from None

    def save_secret(self, secret: str) -> None:
        write_private(self._secret, secret.encode())

    async def forget(self, *, secret_too: bool = False) -> None:
        if secret_too:
            self._secret.unlink(missing_ok=True)
        try:
            await self.auth.delete_tokens()
        except oauth.OAuthError as error:
            raise PitonError(f"Signing out failed: {error}.") from None

    async def discover(self, ctx: oauth.StepContext, /) -> oauth.Discovery:
        if not (address := self._fields.authServerMetadataUrl):
            return await super().discover(ctx)
        try:
            async with self._http() as http:
                document = (await http.get(address)).raise_for_status().content
            found = oauth.AuthorizationServerMetadata.model_validate_json(document)
        except (httpx2.HTTPError, ValidationError):
            raise oauth.OAuthError(f"{address} gave no authorization server's metadata") from None
        return oauth.Discovery(authorization_server=found, resource=ctx.server_url, scopes=found.scopes_supported)

    async def select_scopes(self, ctx: oauth.StepContext, discovery: oauth.Discovery, /) -> list[str]:
        scopes = await super().select_scopes(ctx, discovery)
        lasts = self._fields.scopes and "offline_access" in discovery.authorization_server.scopes_supported
        return list(dict.fromkeys([*scopes, "offline_access"])) if lasts else scopes

    async def get_client(
        self, ctx: oauth.StepContext, discovery: oauth.Discovery, scopes: Sequence[str], /
    ) -> oauth.RegisteredClient:
        if not self._fields.clientId:
            return await super().get_client(ctx, discovery, scopes)
        secret = self._secret.read_text() if self._secret.exists() else None
        issuer = discovery.authorization_server.issuer
        return oauth.RegisteredClient(issuer=issuer, client_id=self._fields.clientId, client_secret=secret)

    async def start_authorization(
        self,
        ctx: oauth.StepContext,
        discovery: oauth.Discovery,
        client: oauth.RegisteredClient,
        scopes: Sequence[str],
        /,
        **params: str | None,
    ) -> oauth.PendingAuthorization:
        self._pending = await super().start_authorization(ctx, discovery, client, scopes, **params)
        return self._pending

    def _http(self) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(transport=Transport(self._config.env, self._url), timeout=30)
