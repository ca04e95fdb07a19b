import asyncio
import json
import signal
import subprocess

from mcp import Client, StdioServerParameters
from PIL import Image

from tests.drivers import PITON
from tests.hook_writing import on, says


async def test_a_client_uses_pitons_tools_within_the_deny_rules_and_hooks(space, api):
    guard = {"matcher": "Glob", "hooks": [{"type": "command", "command": "echo No globs >&2; exit 2"}]}
    deferring = on(says(permissionDecision="defer"), matcher="Grep")
    settings = {"permissions": {"deny": ["Bash(rm *)"]}, "hooks": {"PreToolUse": [guard, *deferring]}}
    space.write(space.home / ".claude/settings.json", json.dumps(settings))
    Image.new("RGB", (2, 2)).save(picture := space.project / "a.png")
    env = space.env(api.url) | {"ANTHROPIC_API_KEY": ""}
    command = StdioServerParameters(command=PITON, args=["mcp", "serve"], env=env, cwd=space.project)
    async with asyncio.timeout(60), Client(command) as client:
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert names >= {"Read", "Edit", "Write", "NotebookEdit", "Glob", "Grep", "Bash"}
        assert names.isdisjoint({"Agent", "AskUserQuestion", "EnterPlanMode", "ExitPlanMode"})
        await client.call_tool("Write", {"file_path": str(space.project / "new"), "content": "hello"})
        assert "No globs" in (await client.call_tool("Glob", {"pattern": "*"})).content[0].text
        assert "deferred" in (await client.call_tool("Grep", {"pattern": "a"})).content[0].text
        refused = await client.call_tool("Bash", {"command": "rm new"})
        assert refused.is_error and (await client.call_tool("Agent", {})).is_error
        assert (await client.call_tool("Bash", {"command": "cat new"})).content[0].text == "hello"
        assert (await client.call_tool("Read", {"file_path": str(picture)})).content[0].mime_type == "image/png"
    assert api.requests == []


def test_a_signal_gives_its_own_exit_status(space, api):
    place = {"env": space.env(api.url), "cwd": space.project, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([PITON, "mcp", "serve"], bufsize=0, **place) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdout.readline()
        server.terminate()
        assert server.wait(20) == 128 + signal.SIGTERM
