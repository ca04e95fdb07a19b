import json

import pytest

from piton.app.commands.table import dispatch
from piton.app.headless.text_views import view_text
from piton.engine.data import PitonError
from tests.peers.servers import small
from tests.rig.scripted_api import text


async def said(session, command):
    return await view_text(session, dispatch(session, command))


async def test_each_report_and_listing_has_a_text_form(work, space, api):
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}
    space.write(space.home / ".claude/settings.json", json.dumps({"hooks": hooks, "env": {"TOKEN": "hush"}}))
    space.write(space.home / ".claude/skills/tidy/SKILL.md", "---\ndescription: Tidies up\n---\nTidy.")
    space.write(space.project / "CLAUDE.md", "Be brief.")
    worker = work()
    await worker.does("echo hi > new.txt")
    expected = {
        "/help": "Tidies up",
        "/status": "Version              Piton",
        "/context all": "  Bash echo hi > new.txt: ",
        "/usage": f"This session, {worker.session.model.id}: cost $0.",
        "/doctor": "Instructions, ok: CLAUDE.md, 1 line",
        "/skills": "/tidy (on, personal): Tidies up",
        "/reload-skills": "skills loaded.",
        "/agents": "Explore (",
        "/tasks": "There is no background work.",
        "/hooks": "Stop: true (~/.claude/settings.json). Last run: ",
        "/permissions": "allow Bash (",
        "/plugin": "No plugins are installed.",
        "/reload-plugins": "Loaded 0 plugins.",
        "/model": ", in use, ",
        "/config": 'env: ["TOKEN"] (~/.claude/settings.json)',
        "/memory": "CLAUDE.md (project): loaded, 1 line",
        "/diff": "new.txt, new, 1 line added\n@@ -0,0 +1,1 @@\n+hi",
    }
    texts = {command: await said(worker.session, command) for command in expected}
    assert {command: texts[command] for command, part in expected.items() if part not in texts[command]} == {}
    api.scripts["aside"] = [[text("Forty-two.")]]
    assert await said(worker.session, "/btw case-aside") == "Forty-two."
    assert await said(worker.session, "/theme") is None


async def test_mcp_does_what_its_argument_asks(start, space):
    space.write(space.home / ".piton/mcp.json", json.dumps({"mcpServers": {"db": small()}}))
    session = start().session
    assert (await said(session, "/mcp disable db")).startswith("db: switched off.")
    assert (await said(session, "/mcp enable")).startswith("db: connected, ")
    with pytest.raises(PitonError, match="There is no MCP server x"):
        await said(session, "/mcp reconnect x")
