"""Plugins and marketplaces as their authors lay them out."""

import json
import subprocess

from tests.rig.workspace import Workspace

MANIFEST, CATALOG = ".claude-plugin/plugin.json", ".claude-plugin/marketplace.json"


def lay_out(folder, files):
    """What is not text is written as JSON."""
    for name, content in files.items():
        Workspace.write(folder / name, content if isinstance(content, str | bytes) else json.dumps(content))
    return folder


def catalog(*entries, name="team", **more):
    return {CATALOG: {"name": name, "owner": {"name": "Team"}, "plugins": entries, **more}}


def hook(command, event="UserPromptSubmit"):
    return {event: [{"hooks": [{"type": "command", "command": command}]}]}


def publish(folder, files):
    """Commit the files to a repository in that folder, and return the commit."""
    git = "git -c user.name=Test -c user.email=test@example.com"
    script = f"git init -qb main && git add -A && {git} commit -qm Publish && git rev-parse HEAD"
    return subprocess.check_output(script, shell=True, cwd=lay_out(folder, files), text=True).strip()
