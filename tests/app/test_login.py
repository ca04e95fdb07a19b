import io
import json

import pytest

from piton.app.cli import run
from tests.drivers import using
from tests.engine.model.servers import serving

NO_KEY = {"ANTHROPIC_API_KEY": None, "ANTHROPIC_BASE_URL": None}


@pytest.fixture
def local():
    with serving() as server:
        server.pages["/v1/models"] = {"data": [{"id": "qwen2.5"}, {"id": "gemma"}]}
        yield server


async def test_login_and_logout_take_effect_at_once(configure, local):
    async with using(configure(env={"ANTHROPIC_BASE_URL": local.url}, model="opus")) as user:
        await user.press(*"/login", "enter", "enter")
        await user.paste("sk-ant-pasted\n")
        await user.sees("API key")
        assert "pasted" not in user.screen()
        await user.press("enter", *"hi", "enter")
        await user.sees(r"(?s)ANTHROPIC_API_KEY\s+outranks.*Hello")
        await user.press(*"/logout", "enter", *"again", "enter")
        await user.waits_for(lambda: len(local.asked) == 2)
    assert [seen.headers["x-api-key"][:11] for seen in local.asked] == ["sk-ant-past", "sk-ant-test"]


async def test_a_local_server_lists_its_models_wherever_one_is_chosen(configure, local):
    async with using(configure(env=NO_KEY)) as user:
        await user.press("down", "enter", *local.url, "enter")
        await user.sees("▸ qwen2.5")
        await user.press("enter", *"/logout", "enter", *"hi", "enter")
        await user.sees("There is no API key. Give one with /login")
        await user.waits_for_the_turn()
        await user.press(*"/login", "enter", "down", "enter", *local.url, "enter")
        await user.sees("▸ qwen2.5")
        await user.press("enter", *"/model qwen2.5 64k", "enter", *"hi", "enter")
        await user.sees("Hello")
        await user.press("alt+p")
        await user.sees(r"▸ qwen2.5 +6\d\S*k context.*\n.*gemma")
        assert "Opus" not in user.screen().partition("Model")[2].partition("gemma")[0]
        await user.press("down", "enter")
    later = configure(env=NO_KEY)
    assert (later.endpoint.model, later.settings.get("contextWindows")) == ("gemma", {"qwen2.5": "65536"})
    assert "authorization" not in local.asked[0].headers


def test_piton_auth(space, local, monkeypatch, capsys):
    def auth(*words):
        return run(["auth", *words]), capsys.readouterr().out

    monkeypatch.chdir(space.project)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"\xef\xbb\xbfsk-ant-piped\r\n")))
    for name in NO_KEY:
        monkeypatch.delenv(name)
    assert (auth("login")[0], auth("login", "--sso")[0]) == (0, 1)
    status, printed = auth("status")
    assert (status, json.loads(printed)["apiKeySource"], "piped" in printed) == (0, "~/.piton/credentials.json", False)
    assert "Using qwen2.5" in auth("login", "--server", local.url)[1]
    assert local.url in auth("status", "--text")[1]
    assert (auth("logout")[0], auth("status")[0]) == (0, 1)


async def test_a_login_goes_along_to_another_session_and_a_logout_does_not_end_this_one(configure, local, api):
    async with using(configure()) as user:
        await user.press(*"/login", "enter", "down", "enter", *local.url, "enter")
        await user.sees("▸ qwen2.5")
        await user.press("enter", *"hi", "enter", *"/branch", "enter")
        await user.sees("This is a copy")
        await user.send("again")
        await user.waits_for(lambda: len(local.asked) == 2)
    async with using(configure(env=NO_KEY)) as user:
        await user.press(*"/logout", "enter", *"/restart", "enter")
        await user.sees("needs a key")
