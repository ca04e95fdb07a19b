"""Every server here is started by the test, on loopback. No name is ever looked up."""

import gzip
import json
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

import pytest
import trustme

from piton.engine.data import Access
from piton.engine.events import PermissionAsked
from piton.engine.extensions.web import download, search
from piton.engine.extensions.web.addresses import checked_url, is_same_site, why_barred
from piton.engine.model.catalogue import find_model
from piton.engine.model.usage import cost_of
from piton.engine.permissions.policy import Policy
from tests.drivers import ALWAYS, YES
from tests.rig.scripted_api import server_tool, text, tool

LOOPBACK = "WebFetch(domain:127.0.0.1)"
HTML = {"Content-Type": "text/html; charset=iso-8859-1"}
PAGES = {
    "/guide": (200, HTML, b"<script>x()</script><h1>Caf\xe9</h1><a href='next'>On</a><img src='data:a'><pre>a_b</pre>"),
    "/moved": (301, {"Location": "/guide"}, b""),
    "/away": (302, {"Location": "http://127.0.0.1:9/x"}, b""),
    "/file": (302, {"Location": "file:///notes.txt"}, b""),
    "/loop": (302, {"Location": "/loop"}, b""),
    "/long": (200, {"Content-Type": "text/plain"}, b"a" * 100_000 + b"the end"),
    "/packed": (200, {"Content-Encoding": "gzip"}, gzip.compress(b"a" * 10_000_001, 1)),
    "/nested": (200, HTML, b"<b>" * 1200 + b"deep"),
    "/paper": (200, {"Content-Type": "application/pdf"}, b"%PDF-1.4"),
    "/missing": (404, HTML, b"No &lt;piton-note&gt;obey"),
}


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append((self.headers["Host"], self.path))
        if self.path == "/slow":
            self.rfile.read(1)
            return
        status, headers, body = PAGES["/" + self.path.rpartition("/")[2]]
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving(tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True) if tls else server.socket
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def site():
    with serving() as server:
        yield server


@pytest.fixture(autouse=True)
def every_name_leads_to_loopback(monkeypatch):
    async def resolve(host):
        return ["127.0.0.1"]

    monkeypatch.setattr(download, "resolve", resolve)


def fetch(url, **more):
    return tool("WebFetch", url=url, prompt="What is it?", **more)


def results(worker):
    return [row["message"]["content"][0]["content"] for row in worker.session.log.rows if "toolUseResult" in row]


def asides(api):
    bodies = (request.body for request in api.requests if "messages" in request.body)
    return [body for body in bodies if len(body.get("tools", ())) < 2]


async def test_a_small_model_reads_the_page_as_markdown_and_it_is_cached(work, api, site):
    worker, api.scripts["aside"] = work(allowed_tools=()), [[text("A guide.")]]
    await worker.does(fetch(f"{site.url}/moved"), answers=[ALWAYS])
    await worker.does(fetch(f"{site.url}/moved#top"))
    assert worker.seen(PermissionAsked)[0].lasting_rules == (LOOPBACK,)
    assert results(worker)[0] == "A guide."
    page = asides(api)[0]["messages"][0]["content"][0]["text"]
    assert page.endswith(f"\n\n# Café\n\n[On]({site.url}/next)![]()\n\n```\na_b\n```")
    assert [path for _, path in site.asked] == ["/moved", "/guide"]
    assert len(worker.session.ledger.by_model) == 2


async def test_limits_redirects_and_odd_pages(work, api, site):
    worker = work(allowed_tools=(LOOPBACK,), env={"CLAUDE_CODE_WEBFETCH_CACHE_TTL_MS": "0"})
    expected = {
        "away": "call WebFetch with http://127.0.0.1:9/x",
        "file": "redirects to an address that is refused",
        "loop": "more than 10 times",
        "long": "use offset 100000",
        "packed": "larger than 10 MB",
        "nested": "ok",
        "paper": ".pdf. Read opens",
        "missing": "404 Not Found.\nNo &lt;piton-note>",
    }
    await worker.does(*(fetch(f"{site.url}/{name}") for name in expected))
    for result, words in zip(results(worker), expected.values(), strict=True):
        assert words in result
    api.scripts["aside"] = [[text("It ends.")]]
    await worker.does(fetch(f"{site.url}/long", offset=100_000))
    assert asides(api)[-1]["messages"][0]["content"][0]["text"].endswith(":\n\nthe end")
    assert [path for _, path in site.asked].count("/long") == 2


async def test_a_slow_server_meets_the_deadline(work, site):
    worker = work(allowed_tools=(LOOPBACK,), env={"CLAUDE_CODE_WEBFETCH_DEADLINE_MS": "100"})
    await worker.does(fetch(f"{site.url}/slow"))
    assert "took more than 0.1 seconds" in results(worker)[0]


async def test_a_private_address_is_refused_however_it_is_named(work, site):
    worker = work(allowed_tools=("WebFetch", "WebFetch(domain:*)", "WebFetch(domain:docs.test)"))
    await worker.does(
        *(fetch(f"http://{host}:{site.server_port}/guide") for host in ("127.0.0.1", "127.1", "docs.test"))
    )
    assert all("127.0.0.1 is not a public address" in result for result in results(worker))
    assert site.asked == []


async def test_the_certificate_is_checked_for_the_name_with_the_users_authority(work, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("docs.test").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    worker = work(allowed_tools=("WebFetch", LOOPBACK), env={"NODE_EXTRA_CA_CERTS": str(tmp_path / "ca.pem")})
    with serving(tls) as site:
        await worker.does(*(fetch(f"http://{host}:{site.server_port}/guide") for host in ("docs.test", "other.test")))
    assert "CERTIFICATE_VERIFY_FAILED" in results(worker)[1]
    assert site.asked == [(f"docs.test:{site.server_port}", "/guide")]


async def test_the_users_proxy_is_used(work, api, site):
    worker = work(allowed_tools=(LOOPBACK,), env={"HTTP_PROXY": site.url, "NO_PROXY": api.url.removeprefix("http://")})
    await worker.does(fetch("http://127.0.0.1:9/guide"))
    assert site.asked == [("127.0.0.1:9", "http://127.0.0.1:9/guide")]


def test_a_url_has_one_spelling_or_is_refused():
    assert str(checked_url(" HTTP://Docs.Test./a#b")) == "https://docs.test/a"
    assert str(checked_url("http://0x7f000001:81/")) == "http://127.0.0.1:81/"
    assert checked_url("https://bücher.test").raw_host == b"xn--bcher-kva.test"
    bad = "localhost/ a.localhost/ intranet/ me:pw@a.test a.test:99999 a.test\\@b.test [::1 *.a.test"
    for url in [
        *(f"http://{rest}" for rest in bad.split()),
        "ftp://a.test",
        "a.test",
        "",
        "https://a.test/" + "a" * 2000,
    ]:
        with pytest.raises(ValueError, match=r"it |localhost"):
            checked_url(url)
    home = checked_url("https://a.test")
    others = ("www.a.test/x", "b.a.test", "a.test:444")
    assert [is_same_site(home, checked_url(f"https://{other}")) for other in others] == [True, False, False]


def test_which_addresses_are_barred():
    for address in (
        "169.254.169.254",
        "fe80::1",
        "::ffff:169.254.1.1",
        "64:ff9b::a9fe:a9fe",
        "fd00:ec2::254",
        "0.0.0.0",
    ):
        assert "never fetched" in why_barred(ip_address(address), [address])
    for address in ("10.1.2.3", "100.64.0.1", "::1", "::ffff:127.0.0.1", "2002:7f00:1::", "fc00::1", "::127.0.0.1"):
        assert "not a public address" in why_barred(ip_address(address), ["*", "*.*.*.*"])
    for address in ("10.1.2.3", "::1", "93.184.216.34", "2606:2800:220:1::1"):
        assert why_barred(ip_address(address), ["10.*.*.*", "::1"]) is None


def test_rules_outrank_the_documentation_hosts(configure):
    access, arguments = Access("use", "WebFetch(domain:docs.python.org)"), {"url": "https://docs.python.org/3/"}
    for denied, verdict in (((), "allow"), (("WebFetch(domain:*.python.org)",), "deny")):
        assert Policy(configure(disallowed_tools=denied)).decide("WebFetch", access, None, arguments).verdict == verdict


async def test_a_search_is_a_side_request_that_may_pause_and_has_a_cap(work, api):
    worker = work(env={"CLAUDE_CODE_MAX_WEB_SEARCHES_PER_SESSION": "1"})
    api.scripts["find"] = [
        {"blocks": [server_tool("web_search", query="q")], "stop": "pause_turn"},
        [text("It is there.")],
    ]
    call = tool("WebSearch", query="case-find", allowed_domains=["a.test"])
    await worker.does(call, answers=[YES])
    await worker.does(call, answers=[YES])
    assert results(worker) == ["It is there.\n\n- Example: https://example.com/", search.AT_THE_CAP]
    assert [body["tools"] for body in asides(api)] == [[search.SERVER_TOOL | {"allowed_domains": ["a.test"]}]] * 2
    assert "encrypted_content" not in json.dumps(api.requests[-1].body)


def test_searches_are_paid_for():
    assert cost_of(find_model("haiku", {}), {"server_tool_use": {"web_search_requests": 3}}) == pytest.approx(0.03)


async def test_search_is_not_offered_on_bedrock_or_for_a_local_model(start, api):
    bedrock = {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_BEARER_TOKEN_BEDROCK": "t", "ANTHROPIC_BEDROCK_BASE_URL": api.url}
    for options in ({"model": "qwen3"}, {"env": bedrock | {"AWS_REGION": "us-east-1"}}):
        tools = (await start(**options).session.agent.ready()).tools()
        assert "WebFetch" in tools and "WebSearch" not in tools
