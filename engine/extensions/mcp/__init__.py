"""MCP servers: where they are declared, the connection to each, and what they offer the model and the user.

The `mcp` package is slow to import, so only connection, the transports and oauth name it, and they are loaded in a
thread once a server is to start. The rest works on the protocol's JSON.
"""
