import json
import subprocess
import tempfile
from functools import cache

import pytest

from piton.engine.config import layers
from piton.engine.config.load import Flags, load_config
from piton.engine.sandbox.sandbox import Sandbox
from piton.engine.tools import shell_job
from piton.engine.tools.base import ToolContext
from piton.engine.tools.bash import Bash, BashInput
from piton.engine.tools.shell import Shell


@cache
def why_bubblewrap_fails():
    command = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "true"]
    try:
        return subprocess.run(command, capture_output=True, text=True).stderr
    except OSError as error:
        return str(error)


class Box:
    """The Bash tool in a sandbox. `answer` stands for the user."""

    def __init__(self, config):
        self.config = config
        self.asked = []
        self.sandbox = Sandbox(config, self.ask)
        self.sandbox.scratch = config.paths.projects / "session"
        self.shell = Shell(config.project.cwd, config.env)

    async def answer(self):
        return False

    async def ask(self, host, port):
        self.asked.append((host, port))
        return await self.answer()

    async def call(self, command, *, confined=True, **fields):
        if why := why_bubblewrap_fails():
            pytest.skip(f"bubblewrap cannot start here: {why}")
        config, sandbox = self.config, self.sandbox if confined else None
        context = ToolContext(config.project.cwd, config.env, self.sandbox.scratch, self.shell, sandbox=sandbox)
        return await Bash().run(BashInput(command=command, **fields), context)

    async def __call__(self, command, **fields):
        return (await self.call(command, **fields)).output["stdout"]

    async def succeeding(self, *commands):
        """Those of the commands that work."""
        script = "\n".join(f"( {command} ) >/dev/null 2>&1 && echo {at}" for at, command in enumerate(commands))
        return [commands[int(at)] for at in (await self(f"{script}\ntrue")).split()]

    async def close(self):
        await self.shell.close()
        await self.sandbox.close()


@pytest.fixture
async def make(space, monkeypatch):
    """Keywords are the user's `sandbox` settings. `folder`, `flag` and `managed` are whole layers."""
    monkeypatch.setattr(shell_job, "GRACE_SECONDS", 0.2)
    (temporary := space.home.parent / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    boxes = []

    def build(*, permissions=None, folder=None, flag=None, managed=None, trusted=True, cwd=None, env=None, **sandbox):
        user = {"sandbox": {"enabled": True} | sandbox, "permissions": permissions or {}}
        space.write(space.home / ".claude/settings.json", json.dumps(user))
        space.write(layers.MANAGED_FOLDER / "managed-settings.json", json.dumps(managed or {}))
        if folder:
            space.write(space.project / ".claude/settings.json", json.dumps(folder))
        if not trusted:
            space.write(space.home / ".claude.json", "{}")
        variables = space.env("http://127.0.0.1:9") | (env or {})
        boxes.append(Box(load_config(cwd or space.project, variables, Flags(settings=flag and json.dumps(flag)))))
        return boxes[-1]

    yield build
    for box in boxes:
        await box.close()
