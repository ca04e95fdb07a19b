import json
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="the file is elsewhere")
def test_a_terminal_picks_among_claude_desktops_servers(launch, space):
    servers = {name: {"command": name} for name in ("notes", "tickets", "mail")}
    space.write(space.home / ".config/Claude/claude_desktop_config.json", json.dumps({"mcpServers": servers}))
    with launch("mcp", "add-from-claude-desktop", "-s", "user") as terminal:
        terminal.wait_screen("(?s)2  tickets.*Copy which")
        terminal.send("2, notes 9\r")
        terminal.wait_screen("has no server 9")
    assert list(json.loads((space.home / ".piton/mcp.json").read_text())["mcpServers"]) == ["tickets", "notes"]
