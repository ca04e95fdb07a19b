import json
import shutil
import subprocess
import sys
import time

import psutil
import pytest

from piton.app import cli
from piton.app.detached.board import BoardApp
from piton.app.detached.job import JOB_VARIABLE, Job, Report, own_job
from piton.app.detached.listing import find, standings
from piton.app.detached.subcommands import send_off
from piton.app.relaunch import Handover
from piton.engine.config.paths import Paths
from tests.drivers import PATIENCE_SECONDS, User, using
from tests.rig.scripted_api import text, tool
from tests.rig.workspace import API_KEY

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
# Longer than a socket's path may be, and full of tmux's own syntax.
HOME_NAME = f"#{{pid}} #(touch x) {'x' * 110};"


@pytest.fixture
def env(space, api, monkeypatch):
    """This process stands in for the user's shell."""
    variables = space.env(api.url) | {"PITON_HOME": str(space.home / HOME_NAME)}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(space.project)
    monkeypatch.setattr(sys, "argv", ["piton"])
    yield variables
    if (folder := Paths.from_env(variables).background).exists():
        for standing in standings(Paths.from_env(variables)):
            cli.run(["stop", standing.job.id])
        tmux(folder, "kill-server")


@pytest.fixture
def paths(env):
    return Paths.from_env(env)


@pytest.fixture
def piton(env, capsys):
    def run(*arguments, status=0):
        capsys.readouterr()
        sys.argv[1:] = arguments
        assert cli.run(list(arguments)) == status
        printed = capsys.readouterr()
        return (printed.err if status else printed.out).strip()

    return run


def tmux(folder, *words):
    return subprocess.run(["tmux", "-S", "socket", *words], cwd=folder, capture_output=True, text=True).stdout


def reaches(paths, job, state):
    end = time.monotonic() + 3 * PATIENCE_SECONDS
    while (standing := find(paths, job)).state != state:
        assert time.monotonic() < end, standing
        time.sleep(0.1)
    return standing


def test_each_job_has_its_starters_variables_and_tmux_has_none(piton, paths, space, monkeypatch):
    space.write(space.home / ".tmux.conf", "set-environment -g FROM_THE_USERS_FILE 1")
    monkeypatch.setenv("WHO", "first")
    waiting = piton("--bg", "--exec", "sleep 60")
    monkeypatch.setenv("WHO", "second")
    command = "echo $WHO ${#ANTHROPIC_API_KEY} '#{pid}' $TMUX $PWD; exit 3;"
    failing = piton("--background", "-n", "#{pid};", "--exec", command)
    reaches(paths, failing, "failed")
    assert piton("logs", "#{pid};") == f"second {len(API_KEY)} #{{pid}} {space.project}"

    held = tmux(paths.background, "show-environment", "-g", ";", "list-buffers")
    assert "PATH=" in held and not any(word in held for word in ("WHO", "ANTHROPIC", "USERS_FILE", "bytes"))
    server = psutil.Process(int(tmux(paths.background, "display", "-p", "#{pid}")))
    family = (server, *server.children(recursive=True))
    assert API_KEY not in str([process.as_dict(["cmdline"]) for process in family])
    assert not any(API_KEY in file.read_text() for file in paths.piton_home.rglob("*") if file.is_file())
    assert paths.background.stat().st_mode & 0o077 == 0

    def listed(*flags):
        return [(each["id"], each["state"], each["exitCode"]) for each in json.loads(piton("agents", "--json", *flags))]

    assert listed() == [(waiting, "working", None)]
    assert listed("--all") == [(failing, "failed", 3), (waiting, "working", None)]
    assert listed("--all", "--cwd", str(space.home)) == []
    piton("kill", waiting[:7])
    assert find(paths, waiting).state == "stopped"
    monkeypatch.setenv("WHO", "third")
    piton("respawn", failing)
    reaches(paths, failing, "failed")
    assert piton("logs", failing).startswith("third")
    assert f"the background session {waiting}" in piton("project", "purge", "--yes")
    assert standings(paths) == []
    piton("rm", piton("--bg", "--exec", "sleep 60"))
    assert piton("agents") == "There are no background sessions."


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["--bg", "-p", "hi"], "--bg and --print conflict"),
        (["--exec", "ls"], "--exec needs --bg"),
        (["--bg", "--exec", "make", "test"], "Quote the whole command"),
        (["--tmux=classic", "hi"], "--tmux needs --worktree"),
        (["-w", "a", "--tmux", "hi"], "needs a terminal"),
        (["--bg", "-c"], "no session to continue"),
        (["--bg", "--settings", '{"disableAgentView": true}'], "turned off"),
        (["attach", "../.."], "There is no background session"),
    ],
)
def test_what_cannot_start_is_refused_here(piton, paths, arguments, error):
    assert error in piton(*arguments, status=1)
    assert standings(paths) == []


def test_without_tmux_it_says_so(piton, space, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(space.home))
        assert "need tmux" in piton("--bg", "hi", status=1)


def test_a_command_of_a_background_session_is_not_that_session():
    parent = psutil.Process().parent()
    assert own_job({JOB_VARIABLE: f"{parent.pid}:/a:b/c"}).id == "c"
    assert own_job({JOB_VARIABLE: f"{parent.ppid()}:/a:b/c"}) is None


async def test_a_turn_moves_between_two_steps_and_can_be_attached(env, paths, configure, api, space, launch):
    first = tool("Bash", command="until [ -e go ]; do sleep 0.05; done; echo one >> steps")
    second, asking = tool("Bash", command="echo two >> steps"), tool("Write", file_path="new", content="x")
    api.scripts["a"] = [[first], [second], [asking]]
    async with using(configure(env)) as user:
        user.app.session.policy.remember("allow", ["Bash"])
        await user.send("/goal case-a")
        await user.sees("Running Bash")
        await user.press(*"/bg", "enter", *"my draft")
        await user.sees("queued  /background")
        space.write(space.project / "go", "")
        await user.waits_for(lambda: user.app.return_value)
    job = Job(paths.background / user.app.return_value)
    send_off(job)
    assert reaches(paths, job.id, "waiting").session_id == user.app.session.log.session_id
    requests, dollars = Handover(*json.loads(job.read(Report).left_off)).used
    assert requests == 3 and dollars > user.app.session.ledger.cost
    assert (space.project / "steps").read_text() == "one\ntwo\n"
    assert [b"moved this session" in request.raw for request in api.requests] == [False, True, True]

    with launch("attach", job.id, PITON_HOME=env["PITON_HOME"], TMUX="/nowhere,1,0") as terminal:
        terminal.wait_screen(r"my draft(?s:.*)ctrl\+z detaches")
        terminal.send("\x1b[27;2;13~second line")
        terminal.wait_screen(r"my draft\n +second line")
        assert b"\x1b[?1006h" in terminal.output and b"\x1b[38;2;" in terminal.output  # the mouse, and true colour
        terminal.send("\x1a")
        assert terminal.wait_exit() == 0
    assert find(paths, job.id).state == "waiting"


async def test_a_fork_goes_on_beside_the_original_and_shows_in_the_list(env, paths, configure, api, piton):
    api.scripts["b"] = [[text("From the copy.")]]
    async with using(configure(env)) as user:
        await user.send("/stop")
        await user.sees("no background session")
        await user.press(*"/loop 5m hello", "enter", *"/fork case-b", "enter")
        await user.sees("A copy runs in the background")
    (copy,) = standings(paths)
    assert reaches(paths, copy.job.id, "done").session_id != user.app.session.log.session_id
    assert b"hello" in api.requests[-1].raw and "case-b" not in user.app.session.log.path.read_text()

    async with BoardApp(configure(env)).run_test() as pilot:
        user = User(pilot)
        await user.sees(r"1 done(?s:.*)✓ done +case-b(?s:.*)From the copy\.(?s:.*)x stop")
        await user.press("d")
        await user.sees("still running")
        await user.press("n")
        await user.sees("Type the task\n +enter start · esc close")
        await user.press("escape", "x")
        await user.sees(r"■ stopped(?s:.*)--resume")
        await user.press("d")
        await user.sees("Start the first")
    assert len(list(paths.projects.glob("*/*.jsonl"))) == 2
