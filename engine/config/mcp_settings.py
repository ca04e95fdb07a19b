"""The keys of the settings table for MCP servers."""

from __future__ import annotations

from .setting import Setting

MCP_SETTINGS = {
    "enableAllProjectMcpServers": Setting(
        bool, False, "Use every [server of `.mcp.json`](mcp.md#approval) unasked.", live=True, strict=False
    ),
    "enabledMcpjsonServers": Setting(list, [], "Servers of `.mcp.json` to use unasked.", live=True),
    "disabledMcpjsonServers": Setting(list, [], "Servers of `.mcp.json` never to use.", untrusted=True, live=True),
    "allowedMcpServers": Setting(list, None, "The only [MCP servers](mcp.md#policy) to use.", live=True, entries=dict),
    "deniedMcpServers": Setting(list, [], "MCP servers never to use.", untrusted=True, live=True, entries=dict),
    "allowManagedMcpServersOnly": Setting(
        bool, False, "In managed settings, only their `allowedMcpServers` count.", personal=True
    ),
    "managedMcpServers": Setting(dict, None, "In managed settings, servers for everyone.", personal=True, entries=dict),
    "channelsEnabled": Setting(bool, False, "In managed settings, allows [channels](mcp.md#channels).", personal=True),
    "allowedChannelPlugins": Setting(
        list, None, "In managed settings, the only channels, as `{plugin, marketplace}`.", personal=True, entries=dict
    ),
}
