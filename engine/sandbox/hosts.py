"""Which hosts a command may reach, and at which addresses."""

from __future__ import annotations

import asyncio
import re
import socket
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import NamedTuple

from ..config.settings import Source
from .options import Options

Address = IPv4Address | IPv6Address
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


class Refused(Exception):
    """The message says why."""


class Entry(NamedTuple):
    host: str
    """A name, an address, `*.name` or `*`. In a deny entry, `*` may also stand for part of a label."""
    port: int | None
    text: str
    source: Source

    @classmethod
    def parse(cls, text: str, source: Source) -> Entry | None:
        match = re.fullmatch(r"(?:\[(.+)\]|([^:]+))(?::(\d{1,5}))?|(.+)", text := text.strip())
        host = match and canonical(match[1] or match[2] or match[4], wildcards=True)
        return cls(host, int(match[3]) if match[3] else None, text, source) if match and host else None

    def matches(self, host: str, port: int) -> bool:
        deep = self.host.startswith("*.")
        pattern = ".+" * deep + re.escape(self.host[deep:]).replace(r"\*", "[^.]*")
        return self.port in (None, port) and (self.host == "*" or bool(re.fullmatch(pattern, host)))


def canonical(host: str, *, wildcards: bool = False) -> str | None:
    """One spelling for each host, so that no other gets past an entry. None for what is no host."""
    with suppress(ValueError):
        address = ip_address(host)
        if "%" not in host:
            return str(getattr(address, "ipv4_mapped", None) or address)
    try:
        name = host.encode("idna").decode().lower().removesuffix(".")
    except UnicodeError:
        return None
    if len(name) > 253 or not re.fullmatch(r"[\w.*-]+" if wildcards else r"[\w.-]+", name):
        return None
    with suppress(OSError):  # 127.1 and 0x7f000001 are addresses too
        return socket.inet_ntoa(socket.inet_aton(name))
    return name


def is_local(address: Address, own: Collection[Address]) -> bool:
    """Whether it leads back to this machine, or to a cloud's metadata service."""
    return address.is_loopback or address.is_link_local or address.is_unspecified or address in own


async def resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(each[4][0]) for each in found]


class Hosts:
    def __init__(self, options: Options, ask: Callable[[str, int], Awaitable[bool]]) -> None:
        self.approved: set[str] = set()
        self._options = options
        self._ask = ask
        self._questions: dict[str, asyncio.Future[bool]] = {}
        self._waiting: Counter[asyncio.Future[bool]] = Counter()

    @property
    def allowed(self) -> list[Entry]:
        entries = self._entries("network.allowedDomains", "allow")
        plain = (entry for entry in entries if entry.host == "*" or "*" not in entry.host.removeprefix("*."))
        return [entry for entry in plain if self._may_allow(entry.source)]

    @property
    def denied(self) -> list[Entry]:
        return self._entries("network.deniedDomains", "deny")

    @property
    def asks(self) -> bool:
        return not (self._options.get("network.strictAllowlist") or self._managed_only)

    def own_proxy(self, protocol: str) -> int | None:
        ports = [
            port for port, source in self._options.layers(f"network.{protocol}ProxyPort") if self._may_allow(source)
        ]
        return ports[-1] if ports else None

    def notices(self) -> Iterator[str]:
        for key in ("network.allowedDomains", "network.deniedDomains"):
            for text, source in self._options.entries(key):
                if not Entry.parse(text, source):
                    yield f"{source.name}: {text!r} in sandbox.{key} is not a host or host:port, so it is ignored."

    async def addresses(self, host: str, port: int, declined: set[str]) -> list[str]:
        """Where to connect for a canonical host. `declined` gathers the user's noes, so that a retry does not ask."""
        self._check_denied(host, port)
        listed = any(entry.matches(host, port) for entry in self.allowed)
        if not listed and not self.asks:
            raise Refused("it is not among the allowed hosts")
        if not listed and host not in self.approved and (host in declined or not await self._answer(host, port)):
            declined.add(host)
            raise Refused("it is not among the allowed hosts, and was not approved")
        # Only now, since a look-up carries the name out. And only once, since a second could answer otherwise.
        found = [address for each in await resolve(host) if (address := canonical(each))]
        own = await asyncio.to_thread(_own_addresses)
        named = {entry.host for entry in self.allowed if entry.port in (None, port)}
        usable = [
            address
            for address in found
            if not is_local(ip_address(address), own)
            or address in named
            or (host in LOOPBACK_NAMES and ip_address(address).is_loopback)
        ]
        if not usable:
            raise Refused("it leads only to this machine or a link-local address, which must be listed by number")
        for address in usable:
            self._check_denied(address, port)
        return usable

    def _check_denied(self, host: str, port: int) -> None:
        if entry := next((entry for entry in self.denied if entry.matches(host, port)), None):
            raise Refused(f"{entry.source.name} denies {entry.text}")

    async def _answer(self, host: str, port: int) -> bool:
        if host not in self._questions:
            self._questions[host] = asyncio.ensure_future(self._ask(host, port))
        question = self._questions[host]
        self._waiting[question] += 1
        try:
            if approved := await asyncio.shield(question):
                self.approved.add(host)
            return approved
        finally:
            self._waiting[question] -= 1
            if not self._waiting[question]:
                del self._waiting[question], self._questions[host]
                question.cancel()

    @property
    def _managed_only(self) -> bool:
        return bool(self._options.managed("network.allowManagedDomainsOnly"))

    def _may_allow(self, source: Source) -> bool:
        return source.scope == "managed" or not self._managed_only

    def _entries(self, key: str, verdict: str) -> list[Entry]:
        rules = ((text.partition(":"), source) for text, source in self._options.rules(verdict, "WebFetch"))
        domains = [(host, source) for (kind, _, host), source in rules if kind.strip().lower() == "domain"]
        return [entry for each in self._options.entries(key) + domains if (entry := Entry.parse(*each))]


def _own_addresses() -> set[Address]:
    import psutil

    found = (each for addresses in psutil.net_if_addrs().values() for each in addresses)
    families = (socket.AF_INET, socket.AF_INET6)
    return {ip_address(each.address.partition("%")[0]) for each in found if each.family in families}
