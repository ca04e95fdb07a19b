"""Which addresses may be fetched. Nothing here touches the network."""

from __future__ import annotations

from collections.abc import Iterable
from ipaddress import ip_address, ip_network

from httpx2 import URL, InvalidURL

from ...permissions.patterns import domain_matches
from ...permissions.rules import Rule
from ...sandbox.hosts import Address, canonical

LONGEST_URL = 2000
# Where clouds hand out credentials, apart from the link-local addresses.
METADATA = tuple(map(ip_address, ("100.100.100.200", "168.63.129.16", "192.0.0.192", "fd00:ec2::254", "fd20:ce::254")))
NAT64 = ip_network("64:ff9b::/96")


def checked_url(text: str) -> URL:
    """In the one spelling that the rules and the request both see. Raises ValueError."""
    if len(text) > LONGEST_URL:
        raise ValueError(f"it is longer than {LONGEST_URL:,} characters")
    try:
        url = URL(text.strip())
    except InvalidURL as error:
        raise ValueError(f"it is not a URL ({error})") from None
    host = canonical(url.raw_host.decode())
    if url.scheme not in ("http", "https") or not host or not 0 < (url.port or 1) < 2**16:
        raise ValueError("it must be a whole http or https URL")
    if url.userinfo:
        raise ValueError("it must not hold a user name or a password")
    address = address_of(host)
    if not address and ("." not in host or host.endswith(".localhost")):
        raise ValueError("localhost and names without a dot are not fetched")
    stays_plain = address and not address.is_global  # a server on the user's own network seldom has a certificate
    return url.copy_with(scheme=url.scheme if stays_plain else "https", host=host, fragment=None)


def address_of(host: str) -> Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


def allowed_hosts(rules: Iterable[Rule]) -> list[str]:
    allowing = (rule for rule in rules if rule.tool == "webfetch" and rule.verdict == "allow")
    return [rule.pattern.partition(":")[2].strip() for rule in allowing if rule.pattern]


def why_barred(address: Address, allowed: Iterable[str]) -> str | None:
    """`allowed` are the hosts of the allow rules. Only a number opens a private address: a name can lead anywhere."""
    if address in NAT64:
        address = ip_address(int(address) % 2**32)
    address = getattr(address, "ipv4_mapped", None) or getattr(address, "sixtofour", None) or address
    if address.is_link_local or address.is_multicast or address.is_unspecified or address in METADATA:
        return f"{address} is a link-local, multicast or metadata address, which is never fetched"
    url = str(URL(scheme="https", host=str(address)))
    numbers = (host for host in allowed if host[:1].isdigit() or ":" in host)
    if (address.is_global and not address.is_reserved) or any(domain_matches(host, url) for host in numbers):
        return None
    return f"{address} is not a public address. The user can open it with the allow rule WebFetch(domain:{address})"


def is_same_site(old: URL, new: URL) -> bool:
    """Whether the approval of one covers a redirect to the other."""
    first, second = ((url.scheme, url.host.removeprefix("www."), url.port) for url in (old, new))
    return first == second
