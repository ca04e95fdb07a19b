import os
import signal
import tempfile
from pathlib import Path

import pytest
import pytest_textual_snapshot
from hypothesis import settings

from piton.app.controllers import approvals
from piton.app.launch import importing
from piton.engine.config import layers
from piton.engine.config.load import Flags, load_config
from piton.engine.history.store import latest_log
from piton.engine.model import caller
from piton.engine.model.link import trim_sdk
from piton.engine.session import Session
from tests.drivers import PITON, SessionDriver, Worker
from tests.effort import EFFORT
from tests.rig.scripted_api import ScriptedApi
from tests.rig.terminal import Terminal
from tests.rig.workspace import API_KEY, Workspace

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60 * EFFORT)
settings.load_profile("seeded")

KEPT_VARIABLES = ("PATH", "TMPDIR", "PYTEST_", "PYTHONDONTWRITEBYTECODE", "TEXTUAL_SNAPSHOT_TEMPDIR")


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory):
    """No test sees the real home folder, a real key, a real endpoint or the machine's managed settings."""
    for name in list(os.environ):
        if not name.startswith(KEPT_VARIABLES):
            monkeypatch.delenv(name)
    # Not `mktemp`, which lists all the folders of earlier tests to number the next.
    managed, home = (tempfile.mkdtemp(dir=tmp_path_factory.getbasetemp()) for _ in range(2))
    monkeypatch.setattr(layers, "MANAGED_FOLDER", Path(managed))
    monkeypatch.setenv("HOME", home)
    monkeypatch.setenv("ANTHROPIC_API_KEY", API_KEY)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:9")
    monkeypatch.setenv("SHELL", "/bin/bash")
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.setenv("COLORTERM", "truecolor")
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture
def space():
    with Workspace() as workspace:
        yield workspace


@pytest.fixture
def api():
    """Add scripts to `api.scripts`. A test fails if the API refused a request that the test did not expect it to."""
    with ScriptedApi({}) as server:
        yield server
    assert server.refused == []


@pytest.fixture
def configure(space, api):
    def load(env=None, cwd=None, **flags):
        variables = {name: value for name, value in (space.env(api.url) | (env or {})).items() if value is not None}
        return load_config(cwd or space.project, variables, Flags(**flags))

    return load


@pytest.fixture
async def start(configure, monkeypatch):
    """Start a session on the scripted API. Retries wait a hundredth of their usual time."""
    monkeypatch.setattr(caller, "FIRST_DELAY_SECONDS", 0.005)
    drivers = []

    def begin(*, resume=False, attended=True, **options):
        config = configure(**options)
        drivers.append(SessionDriver(Session(config, latest_log(config) if resume else None, attended=attended)))
        return drivers[-1]

    yield begin
    for driver in drivers:
        await driver.session.close()


@pytest.fixture
def work(start, api):
    """Start a session that may run any command and make any edit."""
    return lambda **options: Worker(start(**{"allowed_tools": ("Bash", "Edit")} | options).session, api)


@pytest.fixture
def quick_dialogs(monkeypatch):
    monkeypatch.setattr(approvals, "STILL_SECONDS", 0.01)


@pytest.fixture
def launch(space, api):
    """Start the installed command in a real pseudo-terminal."""

    def run(*arguments, command=(PITON,), without=(), **variables):
        env = {name: value for name, value in space.env(api.url).items() if name not in without}
        return Terminal([*command, *arguments], env | variables, space.project, 100, 30)

    return run


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    trim_sdk()  # as in the product, whichever test is the first to name the SDK
    with importing():
        return (yield)


def pytest_configure():
    # Under nohup or `&`, the programs that tests signal would inherit ignoring it. They inherit no handler.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    # Snapshots live in one folder, as files that a browser opens.
    extension = pytest_textual_snapshot.SVGImageExtension
    extension.file_extension = "svg"
    folder = Path(__file__).parent.parent / "snapshots"
    extension.dirname = classmethod(lambda cls, *, test_location: str(folder / test_location.basename))
    # The plugin's failure report would hold every environment variable.
    diff = pytest_textual_snapshot.SvgSnapshotDiff
    pytest_textual_snapshot.SvgSnapshotDiff = lambda **fields: diff(**fields | {"environment": {}})
