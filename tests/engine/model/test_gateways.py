import json
import logging
import ssl

import httpx2
import pytest
import trustme

from piton.engine.data import PitonError
from piton.engine.model.network import proxy_for
from piton.engine.model.provider import ModelError
from piton.engine.models import Models
from tests.engine.model.servers import failure, serving, sse
from tests.rig.workspace import API_KEY

NO_KEY = {"ANTHROPIC_API_KEY": ""}
COUNTING_HELPER = {"apiKeyHelper": "echo >> runs; echo secret-key-$(($(wc -l < runs)))"}


@pytest.fixture
def secure(tmp_path):
    """A server whose certificate a throw-away authority has signed."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.configure_trust(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("a@example.com").private_key_and_cert_chain_pem.write_to_path(tmp_path / "client.pem")
    with serving(context) as server:
        server.context = context
        server.env = {"ANTHROPIC_BASE_URL": server.url, "NODE_EXTRA_CA_CERTS": str(tmp_path / "ca.pem")}
        yield server


async def test_an_unknown_authority_is_said_at_once(connect, secure):
    asker = connect({"ANTHROPIC_BASE_URL": secure.url})
    with pytest.raises(ModelError, match=r"not trusted.*NODE_EXTRA_CA_CERTS") as raised:
        await asker.ask()
    assert not raised.value.retryable


async def test_a_proxy_an_extra_authority_and_a_client_certificate(connect, secure, server, tmp_path):
    secure.context.verify_mode = ssl.CERT_REQUIRED
    env = secure.env | {"HTTPS_PROXY": server.url, "CLAUDE_CODE_MAX_RETRIES": "0"}
    with pytest.raises(ModelError):
        await connect(env).ask()
    await connect(env | {"CLAUDE_CODE_CLIENT_CERT": str(tmp_path / "client.pem")}).ask()
    assert (len(secure.asked), set(server.tunnels)) == (1, {secure.url.removeprefix("https://")})


@pytest.mark.parametrize(
    ("host", "is_direct"), [("a.corp.test", True), ("notcorp.test", False), ("10.1.2.3", True), ("b.test:81", True)]
)
def test_no_proxy(host, is_direct):
    env = {"https_proxy": "proxy:3128", "NO_PROXY": ".corp.test, 10.0.0.0/8 b.test:81"}
    assert proxy_for(httpx2.URL(f"https://{host}"), env) == (None if is_direct else "http://proxy:3128")


async def test_headers_betas_and_extra_body_are_sent_and_no_secret_is_logged(connect, server, caplog):
    caplog.set_level(logging.DEBUG, "piton")
    env = {"ANTHROPIC_CUSTOM_HEADERS": "X-Team: t:secret\r\n\nAnthropic-Beta: a", "ANTHROPIC_BETAS": "c, b"}
    asker = connect(env | {"CLAUDE_CODE_EXTRA_BODY": '{"route": 1}'}, betas=("b",))
    assert (await asker.ask()).reply.request_id == "req_7"
    _, headers, body = server.asked[0]
    assert (headers["x-team"], headers["anthropic-beta"], body["route"]) == ("t:secret", "a,b,c", 1)
    assert "req_7" in caplog.text
    assert all(secret not in f"{caplog.text} {asker.config.env}" for secret in ("t:secret", API_KEY))


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("ANTHROPIC_CUSTOM_HEADERS", "no colon"),
        ("NODE_EXTRA_CA_CERTS", "/no/such.pem"),
        ("CLAUDE_CODE_CLIENT_CERT", __file__),
        ("HTTP_PROXY", "ftp://127.0.0.1"),
        ("CLAUDE_CODE_EXTRA_BODY", "[1]"),
    ],
)
async def test_a_bad_variable_is_named(connect, variable, value):
    with pytest.raises(PitonError, match=variable):
        await connect({variable: value}).ask()


@pytest.mark.parametrize(("lifetime", "runs"), [("60000", [1, 1, 2]), ("0", [2, 3, 4])])
async def test_the_key_helper_runs_again_when_its_key_is_old_or_refused(connect, server, lifetime, runs):
    server.replies = [sse(), failure(401, "expired")]
    asker = connect(NO_KEY | {"CLAUDE_CODE_API_KEY_HELPER_TTL_MS": lifetime}, COUNTING_HELPER)
    await asker.ask()
    await asker.ask()
    assert [seen.headers["x-api-key"] for seen in server.asked] == [f"secret-key-{run}" for run in runs]


@pytest.mark.parametrize("helper", ["echo secret-key-1", "echo secret-key-1 >&2; exit 3", "echo a secret-key-1"])
async def test_no_error_shows_the_helpers_key(connect, server, helper):
    server.replies = [failure(401, "bad key secret-key-1")] * 2
    with pytest.raises(ModelError, match="apiKeyHelper") as raised:
        await connect(NO_KEY, {"apiKeyHelper": helper}).ask()
    assert "secret-key" not in str(raised.value)


def test_a_folder_that_is_not_trusted_supplies_no_helper(configure, space):
    (space.home / ".claude.json").unlink()
    space.write(space.project / ".claude/settings.json", json.dumps(COUNTING_HELPER))
    with pytest.raises(PitonError, match="no API key"):
        Models(configure(env=NO_KEY), print, None, None, bool)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ((200, "text/html", b"<p>Sign in"), "answered with a web page"),
        (failure(400, "Your credit balance is too low"), "Waiting will not help"),
    ],
)
async def test_what_waiting_cannot_cure_is_tried_once(connect, server, reply, words):
    server.replies = [reply]
    with pytest.raises(ModelError, match=words):
        await connect().ask()


async def test_the_check_spends_no_tokens(connect, server):
    server.pages["/v1/models"] = {"data": [{"id": "other"}]}
    assert (await connect(model="qwen").models.check())[-1] == (False, "It does not list the model qwen. It has other.")
    server.pages["/v1/messages/count_tokens"] = {"input_tokens": 1}
    assert [ok for ok, _ in await connect(model="opus").models.check()] == [True] * 3
    assert [ok for ok, _ in await connect(NO_KEY, {"apiKeyHelper": "false"}).models.check()] == [False]
    assert server.asked == []
