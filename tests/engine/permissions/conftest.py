import json
import shutil
from pathlib import Path

import pytest

from piton.engine.config.load import Flags, load_config
from piton.engine.data import Access
from piton.engine.permissions.policy import Policy
from tests.rig.workspace import Workspace

FILES = {
    "README.md": "A sample project.\nTODO: more\n",
    "data.json": '{"name": "sample"}\n',
    "src/app.py": "print('app')  # TODO\n",
    "src/util.py": "VALUE = 1\n",
    "docs/guide.md": "A guide.\n",
    "secrets/key.txt": "hunter2\n",
    ".gitignore": ".env\nbuild/\n",
    ".env": "TOKEN=hunter2\n",
    "build/out.o": "",
}
KINDS = {"Bash": "run", "Read": "read", "Grep": "read", "AskUserQuestion": "converse"}


class Site:
    """A copy of one small repository, which is quicker to make than a new one."""

    write = staticmethod(Workspace.write)

    def __init__(self, original, folder):
        self.project, self.home = folder / "project", folder / "home"
        shutil.copytree(original.project, self.project, ignore=shutil.ignore_patterns("*.sample"))
        self.home.mkdir()
        self.env = original.env("http://127.0.0.1:9") | {"HOME": str(self.home), "IS_SANDBOX": "1"}

    def config(self, env=None, trust=True, **flags):
        return load_config(self.project, self.env | (env or {}), Flags(trust=trust, **flags))

    def policy(self, mode=None, **permissions):
        return Policy(self.config(mode=mode, settings=json.dumps({"permissions": permissions})))

    def decide(self, policy, tool, target, **options):
        kind = KINDS.get(tool, "write")
        target = target if kind == "run" else str(self.project / target.replace("~", str(self.home)))
        return policy.decide(tool, Access(kind, target), **options)


@pytest.fixture(scope="session")
def original():
    with Workspace(FILES) as workspace:
        workspace.write(workspace.project / "src/util.py", "VALUE = 2\n")
        yield workspace


@pytest.fixture
def site(original, tmp_path):
    return Site(original, Path(tmp_path).resolve())


@pytest.fixture
def policy(site):
    return site.policy


@pytest.fixture
def verdict(site):
    return lambda *call, **options: site.decide(*call, **options).verdict
