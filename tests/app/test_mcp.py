import json

import pytest

from piton.app.headless import mcp as command
from piton.engine.data import PitonError
from tests.drivers import using
from tests.peers.guarded_server import GuardedServer
from tests.peers.servers import given, small
from tests.rig.scripted_api import text, tool


def test_servers_are_added_listed_and_removed_without_touching_claude_codes_file(space, monkeypatch, capsys):
    def run(*words):
        assert command.run_mcp(["mcp", *words]) == 0
        return capsys.readouterr().out

    monkeypatch.setenv("HOME", str(space.home))
    monkeypatch.chdir(space.project)
    before, entry = (space.home / ".claude.json").read_bytes(), small("crash")
    run("add", "-e", "KEY=secret", "db", "--", entry["command"], *entry["args"])
    run("add-json", "-s", "project", "db", json.dumps(small()))
    with pytest.raises(PitonError, match="already a server db"):
        run("add", "db", "true")
    with pytest.raises(PitonError, match="more than one scope"):
        run("remove", "db")
    described = run("get", "db")
    assert "stderr: Error: DATABASE_URL is not set" in described and "secret" not in described
    run("remove", "db", "-s", "local")
    assert run("list").endswith("- connected.\n")
    run("reset-project-choices")
    assert "needs approval" in run("list")
    assert (space.home / ".claude.json").read_bytes() == before


async def test_a_project_server_is_approved_asks_for_input_and_shows_why_it_died(configure, space, api, quick_dialogs):
    space.write(space.project / ".mcp.json", json.dumps({"mcpServers": {"db": small()}}))
    api.scripts["a"] = [[tool("mcp__db__ask"), tool("mcp__db__die")], [text("Done.")]]
    async with using(configure(allowed_tools=("mcp__db",))) as user:
        await user.sees(r"(?s)has the MCP server db.*Never use it here.*sends")
        assert "Something else" not in user.screen()
        await user.press("enter")
        await user.send("/mcp")
        await user.sees(r"db +7 tools · connected")
        await user.press("escape")
        await user.send("case-a")
        await user.sees(r"(?s)Who are you\?.*next")
        await user.send("Ada")
        await user.send("36")
        await user.press("enter", "enter")
        await user.sees("Done.")
        answer = json.loads(api.requests[-1].tool_results()[0]["content"])
        assert answer["content"] == {"name": "Ada", "age": 36, "ok": True}
        await user.send("/doctor")
        await user.sees("▸ ✗ db is not connected")
        await user.press("escape", *"/mcp", "enter")
        await user.sees(r"(?s)ended with status 1.*stderr: out of memory")
        await user.press("enter", "down", "enter")
        await user.sees("Status: connected")


async def test_signing_in_from_the_panel(configure):
    with GuardedServer() as guarded:
        async with using(configure(mcp_configs=given(far=guarded.entry), env={"BROWSER": "curl -sL"})) as user:
            await user.send("/mcp")
            await user.sees("far +needs sign-in")
            await user.press("enter", "enter")
            await user.sees("far +1 tool · connected")
