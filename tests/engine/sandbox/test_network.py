import asyncio
import sys
from ipaddress import ip_address

import pytest

from piton.engine.config.settings import Source
from piton.engine.sandbox import hosts
from piton.engine.sandbox.hosts import Entry, canonical, is_local

CURL = "curl -sS -m 5"


@pytest.fixture(autouse=True)
def looked_up(monkeypatch):
    """Every name leads to loopback, and no look-up leaves the test."""
    names = []

    async def resolve(host):
        names.append(host)
        return ["127.0.0.1"]

    monkeypatch.setattr(hosts, "resolve", resolve)
    return names


@pytest.fixture
async def server():
    async def answer(reader, writer):
        server.requests.append((await reader.readuntil(b"\r\n\r\n")).decode())
        body = await reader.readexactly(4) if server.requests[-1].startswith("POST") else b"page"
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\nConnection: close\r\n\r\n" + body)
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        server.port, server.requests = server.sockets[0].getsockname()[1], []
        yield server


async def test_a_listed_host_is_reached_through_the_proxy_and_no_other_way(make, server):
    box, url = make(network={"allowedDomains": ["localhost"]}), f"http://localhost:{server.port}/a?b"
    ways = ["", "--proxytunnel", '-x "socks5h${ALL_PROXY#http}"', "-d sent -H 'Host: other.test'"]
    assert await box("; ".join(f"{CURL} {way} '{url}'" for way in ways)) == "pagepagepagesent"
    assert server.requests[-1].startswith(f"POST /a?b HTTP/1.1\r\nHost: localhost:{server.port}\r\n")
    assert "other.test" not in server.requests[-1]
    assert (await box.call(f"{CURL} --noproxy '*' '{url}'")).is_error
    assert (len(server.requests), box.asked) == (4, [])


async def test_entries_and_rules_decide_and_the_result_names_what_was_refused(make, server, looked_up):
    port = server.port
    box = make(
        network={
            "allowedDomains": ["*.a.test", f"127.0.0.1:{port}", "port.test:1"],
            "deniedDomains": ["no.a.test"],
            "strictAllowlist": True,
        },
        permissions={"allow": ["WebFetch(domain:b.test)"], "deny": ["WebFetch(domain:rule.a.*)"]},
    )
    names = ["x.y.a.test", "B.test.", "a.test", "NO.a.test.", "rule.a.test", "port.test"]
    result = await box.call("; ".join(f"{CURL} -fo /dev/null http://{name}:{port}" for name in names))
    assert looked_up == ["x.y.a.test", "b.test"]
    assert (len(server.requests), box.asked) == (2, [])
    assert f"refused no.a.test:{port}: ~/.claude/settings.json denies no.a.test." in result.content
    assert f"refused port.test:{port}: it is not among the allowed hosts." in result.content
    assert "dangerouslyDisableSandbox" in result.content


async def test_a_name_that_leads_to_this_machine_is_refused(make, server):
    text = await make(network={"allowedDomains": ["*"]})(f"{CURL} http://a.test:{server.port}")
    assert "leads only to this machine" in text
    assert server.requests == []


async def test_one_question_serves_all_who_wait_and_only_a_yes_is_remembered(make, server):
    box, fetch = make(), f"{CURL} -f --noproxy '' http://localhost:{server.port}"
    assert "was not approved" in (await box.call(f"{fetch}; {fetch}")).content
    assert box.asked == [("localhost", server.port)]
    box.answer = lambda: asyncio.sleep(0.15, True)
    assert await box(f"{fetch} & {fetch} & wait") == "pagepage"
    assert await box(fetch) == "page"
    assert len(box.asked) == 2
    assert dict(box.sandbox.describe())["Allowed hosts"] == "localhost"


async def test_a_question_is_withdrawn_when_the_client_gives_up(make, space, server):
    async def never():
        try:
            await asyncio.Future()
        finally:
            (space.project / "withdrawn").touch()

    box = make()
    box.answer = never
    command = f"curl -sm 0.2 http://a.test:{server.port}; until [ -e withdrawn ]; do sleep 0.01; done"
    assert not (await box.call(command, timeout=5000)).is_error


async def test_managed_settings_can_keep_the_list_to_themselves(make, server):
    managed = {"sandbox": {"network": {"allowManagedDomainsOnly": True, "allowedDomains": ["127.0.0.1", "a.test"]}}}
    box = make(network={"allowedDomains": ["b.test"], "httpProxyPort": server.port}, managed=managed)
    fetches = [f"{CURL} -f http://{name}:{server.port}" for name in ("a.test", "b.test")]
    assert (await box.succeeding(*fetches), box.asked) == (fetches[:1], [])


async def test_the_users_own_proxy_gets_requests_as_they_are(make, server):
    assert await make(network={"httpProxyPort": server.port})(f"{CURL} http://a.test/b") == "page"
    assert server.requests[0].startswith("GET http://a.test/b HTTP/1.1")


async def test_a_request_that_makes_no_sense_gets_an_error(make):
    send = "exec 3<>/dev/tcp/127.0.0.1/${HTTP_PROXY##*:}; printf '%s\\r\\n\\r\\n' \"$line\" >&3; head -1 <&3"
    lines = "nonsense 'GET / HTTP/1.1' 'CONNECT a.test:99999 HTTP/1.1' 'CONNECT a%b:1 HTTP/1.1'"
    assert (await make()(f"for line in {lines}; do {send}; done")).count("502 Bad Gateway") == 4


@pytest.mark.parametrize("allowed", [False, True])
async def test_unix_sockets_are_closed_unless_allowed(make, space, allowed):
    python = f"{sys.executable} -Sc 'from socket import *; %s'"
    pair, datagrams = python % "socketpair()", python % "socketpair(AF_UNIX, SOCK_DGRAM)"
    connect = python % 'socket(AF_UNIX).connect("../socket")'
    async with await asyncio.start_unix_server(lambda _, writer: writer.close(), space.home.parent / "socket"):
        working = await make(network={"allowAllUnixSockets": allowed}).succeeding(pair, datagrams, connect)
    assert working == ([pair, datagrams, connect] if allowed else [pair])


@pytest.mark.parametrize(
    ("address", "local"),
    [
        *((each, True) for each in ("127.8.0.1", "::1", "0.0.0.0", "::", "169.254.1.1", "fe80::1", "192.0.2.7")),
        *((each, True) for each in ("::ffff:127.0.0.1", "0x7f000001", "2130706433", "127.1")),
        *((each, False) for each in ("192.0.2.8", "10.0.0.1", "2001:db8::1")),
    ],
)
def test_local_addresses_are_known_in_every_spelling(address, local):
    assert is_local(ip_address(canonical(address)), {ip_address("192.0.2.7")}) is local


@pytest.mark.parametrize(
    ("entry", "host", "matches"),
    [
        (" A.Test. ", "a.test", True),
        ("a.test", "aa.test", False),
        ("*.a.test", "ba.test", False),
        ("a.*", "a.b.test", False),
        ("a.test:80", "a.test", False),
        ("[2001:DB8:0::1]:443", "2001:db8::1", True),
        ("2001:db8::1", "2001:db8::1", True),
        ("bücher.test", "xn--bcher-kva.test", True),
    ],
)
def test_entries_match_whole_hosts(tmp_path, entry, host, matches):
    assert Entry.parse(entry, Source("a file", tmp_path)).matches(host, 443) is matches
