import asyncio

import httpx2
import pytest

from tests.engine.extensions.mcp.test_servers import ready, results
from tests.peers.guarded_server import GuardedServer
from tests.peers.servers import given
from tests.rig.scripted_api import tool


@pytest.fixture
def guarded():
    with GuardedServer() as server:
        yield server


async def test_a_pasted_sign_in_is_refreshed_kept_private_and_forgotten(work, guarded, space):
    worker = work(mcp_configs=given(far=guarded.entry), allowed_tools=("Read", "Grep", "Bash"))
    mcp = await ready(worker)
    server = mcp.servers.all["far"]
    assert server.status == "needs-auth"
    sign_in, addresses = await server.sign_in(), asyncio.Queue()
    signing = asyncio.create_task(sign_in.run(server.challenge, addresses.put_nowait))
    async with httpx2.AsyncClient() as browser:
        await sign_in.paste((await browser.get(await addresses.get())).headers["Location"])
    await signing
    assert guarded.asked["redirect_uri"].startswith("http://localhost:") and guarded.asked["code_challenge"]
    await server.restart()
    await server.settled()
    guarded.token = "token-1"
    assert await mcp.call("far", "whoami", {}, waits=True) == "a friend"
    assert guarded.grants == ["authorization_code", "refresh_token"]
    [store] = (space.home / ".piton/mcp-auth").iterdir()
    assert b"token-1" in store.read_bytes() and store.stat().st_mode & 0o077 == 0
    reads = tool("Read", file_path=str(store)), f"cat {store}", "grep -ra token- ~/.piton"
    assert all(said.startswith("Refused") for said in await results(worker, *reads))
    await sign_in.forget()
    await server.restart()
    await server.settled()
    assert server.status == "needs-auth"


async def test_a_helper_is_asked_again_after_a_refusal_and_a_wrong_header_is_a_plain_failure(work, guarded, space):
    space.write(space.project / "token", "token-0")
    helper = """printf '{"Authorization": "Bearer %s"}' $(cat token)"""
    wrong = guarded.entry | {"headers": {"Authorization": "Bearer ${ANTHROPIC_API_KEY}x"}}
    mcp = await ready(work(mcp_configs=given(helped=wrong | {"headersHelper": helper}, wrong=wrong)))
    assert mcp.servers.all["wrong"].entry.spec.headers == {"Authorization": "Bearer x"}
    assert mcp.servers.all["wrong"].problem == "It answered with HTTP status 401. Check its headers."
    guarded.token = "token-1"
    space.write(space.project / "token", "token-1")
    assert await mcp.call("helped", "whoami", {}, waits=True) == "a friend"
