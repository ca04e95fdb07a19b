"""Proxies, certificates and headers. The HTTP library would read only the process's variables, not the settings'."""

from __future__ import annotations

import re
import ssl
import sys
import urllib.request
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from ipaddress import ip_address, ip_network
from pathlib import Path

import httpx2

from .provider import ModelError

AUTHORITY_FILES = ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS")
TLS_VARIABLES = (*AUTHORITY_FILES, "SSL_CERT_DIR", "CLAUDE_CODE_CLIENT_CERT")
HEADER = re.compile(r"\s*([\w!#$%&'*+.^`|~-]+)\s*:\s*([ -~]*?)\s*", re.ASCII)


class Transport(httpx2.AsyncBaseTransport):
    """Sends each request directly or through the proxy for its address."""

    def __init__(self, env: Mapping[str, str], address: str | None = None) -> None:
        """The system's authorities are slow to read, so a plain `address` does without. The user's are checked now."""
        self._env = env
        is_plain = (address or "").startswith("http:") and not any(map(env.get, TLS_VARIABLES))
        self._tls = None if is_plain else tls_context(env)
        self._routes: dict[tuple[str | None, bool], httpx2.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        proxy = proxy_for(request.url, self._env)
        way = proxy, request.url.scheme == "https" or (proxy or "").startswith("https:")
        if way not in self._routes:
            self._routes[way] = self._route(*way)
        return await self._routes[way].handle_async_request(request)

    async def aclose(self) -> None:
        for route in self._routes.values():
            await route.aclose()

    def _route(self, proxy: str | None, is_secure: bool) -> httpx2.AsyncHTTPTransport:
        if is_secure and not self._tls:
            self._tls = tls_context(self._env)
        verify = self._tls or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        try:
            tls = self._tls if proxy and proxy.startswith("https:") else None
            return httpx2.AsyncHTTPTransport(
                verify=verify, proxy=httpx2.Proxy(proxy, ssl_context=tls) if proxy else None
            )
        except (ValueError, ImportError, httpx2.InvalidURL):
            advice = "Give HTTPS_PROXY or HTTP_PROXY an address such as http://proxy:3128."
            raise ModelError("The proxy cannot be used", advice) from None


def proxy_for(url: httpx2.URL, env: Mapping[str, str]) -> str | None:
    def setting(kind: str) -> str:
        own = env.get(f"{kind}_proxy", env.get(f"{kind.upper()}_PROXY"))
        return (_system_proxies().get(kind, "") if own is None else own).strip()  # macOS has its own

    proxy = setting(url.scheme) or setting("all")
    if not proxy or any(_exempts(entry, url) for entry in setting("no").lower().replace(",", " ").split()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


@cache
def _system_proxies() -> dict[str, str]:
    return urllib.request.getproxies() if sys.platform == "darwin" else {}


def _exempts(entry: str, url: httpx2.URL) -> bool:
    with suppress(ValueError):
        return ip_address(url.host) in ip_network(entry, strict=False)
    return entry == "*" or any(
        f".{name}".endswith(f".{entry.lstrip('*.')}") for name in (url.host, url.netloc.decode())
    )


def custom_headers(env: Mapping[str, str]) -> dict[str, str]:
    headers = {}
    for number, line in enumerate(env.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines(), 1):
        if header := HEADER.fullmatch(line):
            headers[header[1]] = header[2]
        elif line.strip():
            raise ModelError(f"Line {number} of ANTHROPIC_CUSTOM_HEADERS is no header", "Write `Name: value` in ASCII.")
    return headers


def tls_context(env: Mapping[str, str]) -> ssl.SSLContext:
    def load(variable: str, read: Callable[[Path], None], advice: str = "It must be a PEM file.") -> None:
        if name := env.get(variable, "").strip():
            try:
                read(Path(name).expanduser())
            except OSError as error:
                why = "it is not what was expected" if isinstance(error, ssl.SSLError) else error.strerror
                raise ModelError(f"{variable} names {name}, which cannot be loaded: {why}", advice) from error

    # As in OpenSSL, these two take the place of the system's authorities.
    has_own = env.get("SSL_CERT_FILE") or env.get("SSL_CERT_DIR")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if has_own else httpx2.create_ssl_context(trust_env=False)
    load("SSL_CERT_DIR", lambda folder: context.load_verify_locations(capath=folder))
    for variable in AUTHORITY_FILES:
        load(variable, context.load_verify_locations)
    key = env.get("CLAUDE_CODE_CLIENT_KEY")
    # Without a passphrase, even an empty one, OpenSSL would ask for it on the terminal.
    passphrase = env.get("CLAUDE_CODE_CLIENT_KEY_PASSPHRASE", "")
    load(
        "CLAUDE_CODE_CLIENT_CERT",
        lambda file: context.load_cert_chain(file, Path(key).expanduser() if key else None, passphrase),
        "Check it, CLAUDE_CODE_CLIENT_KEY and CLAUDE_CODE_CLIENT_KEY_PASSPHRASE.",
    )
    return context
