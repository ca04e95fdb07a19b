"""Entries for the MCP servers that the tests start."""

import json
import shutil
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
PACKAGES = HERE / "node_modules/@modelcontextprotocol"
needs_node = pytest.mark.skipif(not (shutil.which("node") and PACKAGES.exists()), reason="needs `make peers`")


def small(mode="", **more):
    return {"command": sys.executable, "args": ["-S", str(HERE / "small_server.py"), mode]} | more


def from_npm(name, *arguments):
    return {"command": "node", "args": [str(PACKAGES / name / "dist/index.js"), *arguments]}


def given(**servers):
    """For --mcp-config."""
    return (json.dumps({"mcpServers": servers}),)
