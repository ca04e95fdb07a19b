import asyncio
import os
import re
from pathlib import Path

import psutil
import pytest

from piton.engine.tools.base import ToolError


async def until(condition):
    async with asyncio.timeout(5):
        while not condition():
            await asyncio.sleep(0.01)


def running_in(folder):
    return [each.pid for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == str(folder)]


async def test_the_shell_behaves_as_it_does_outside(make, space):
    space.write(space.home / ".bashrc", "greet() { echo hello; }")
    box = make(env={"LANG": "C", "LD_BIND_NOW": "1"})
    await box("mkdir sub; cd sub")
    assert await box.sandbox.problem() is None
    command = "pwd; greet; yes | head -1; echo $LD_BIND_NOW $LC_CTYPE > /dev/stderr; ls /proc/self/fd; exit 3"
    inside, outside = await box.call(command), await box.call(command, confined=False)
    assert inside.content == outside.content == f"Exit code 3\n{space.project}/sub\nhello\ny\n1\n0\n1\n2\n3"


async def test_pitons_process_and_denied_variables_are_out_of_sight(make):
    box = make(credentials={"envVars": [{"name": "TOKEN", "mode": "deny"}]}, env={"TOKEN": "hush", "OTHER": "plain"})
    seen = await box("cat /proc/[0-9]*/environ | tr '\\0' ' '; grep CapEff /proc/self/status")
    assert "OTHER=plain" in seen
    assert "hush" not in seen
    assert "sk-ant" not in seen
    assert seen.endswith("0000000000000000")
    assert await box.succeeding(f"test -e /proc/{os.getpid()}", f"kill -0 {os.getpid()}") == []


async def test_the_weaker_sandbox_shows_processes_but_not_their_variables(make):
    look = f"test -e /proc/{os.getpid()}"
    assert await make(enableWeakerNestedSandbox=True).succeeding(look, f"cat /proc/{os.getpid()}/environ") == [look]


async def test_a_timeout_lets_the_command_tidy_up_and_ends_all_of_it(make, space):
    result = await make().call("setsid sleep 60 & trap 'touch tidied; exit' TERM; sleep 60 & wait", timeout=300)
    assert "timed out" in result.content
    assert running_in(space.project) == []
    await until(lambda: sorted(os.listdir(space.project)) == [".git", "README.md", "tidied"])


@pytest.mark.parametrize("delay", [0, 0.01, 0.02, 0.2])
async def test_an_interrupt_at_any_point_leaves_nothing_behind(make, space, delay):
    box = make()
    await box("true")
    call = asyncio.create_task(box("sleep 60"))
    await asyncio.sleep(delay)
    call.cancel()
    await asyncio.wait([call])
    await until(lambda: not running_in(space.project) and sorted(os.listdir(space.project)) == [".git", "README.md"])


async def test_what_a_command_leaves_running_stays_confined_until_the_session_ends(make, space):
    box, warnings = make(), []
    box.sandbox.warn = warnings.append
    await box("(until [ -e go ]; do sleep 0.01; done; echo > .mcp.json; echo > HEAD; sleep 60) >/dev/null 2>&1 &")
    assert box.shell.has_background_work
    (space.project / "go").touch()
    await until(lambda: list(space.project.glob("HEAD.blocked-*")))
    assert "rename it back" in warnings[0]
    await box.close()
    assert running_in(space.project) == []
    assert not (space.project / ".mcp.json").exists()


async def test_a_background_command_can_be_read_and_stopped_from_the_sandbox(make, space):
    box = make()
    text = (await box.call("echo up; sleep 60", run_in_background=True)).content
    log = Path(re.search(r"Read (\S+)", text)[1])
    await until(lambda: "up" in log.read_text())
    assert await box(f"cat {log}; " + re.search("run: (.*)", text)[1]) == "up"
    await until(lambda: "[exit code 143]" in log.read_text() and not running_in(space.project))


async def test_only_a_failure_that_looks_like_the_sandbox_mentions_it(make):
    box, closed = make(), make(allowUnsandboxedCommands=False)
    assert "dangerouslyDisableSandbox" in (await box.call("touch ~/a")).content
    assert (await box.call("exit 2")).content == "Exit code 2"
    text = (await closed.call("touch ~/a")).content
    assert "ran in the sandbox" in text
    assert "dangerouslyDisableSandbox" not in text


@pytest.mark.parametrize("background", [False, True])
async def test_a_command_never_runs_when_the_sandbox_fails(make, space, background):
    space.write(
        broken := space.home / "bwrap", "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1"
    )
    broken.chmod(0o755)
    box = make(managed={"sandbox": {"bwrapPath": str(broken)}})
    with pytest.raises(ToolError, match=r"was not run.*No permissions"):
        await box("touch ran", run_in_background=background)
    assert "No permissions to create new namespace. Let bubblewrap" in await box.sandbox.problem()
    assert sorted(os.listdir(space.project)) == [".git", "README.md"]


async def test_a_missing_bubblewrap_is_named_and_the_projects_own_is_never_used(make, space, monkeypatch):
    monkeypatch.setattr(os, "defpath", str(space.home))
    space.write(planted := space.project / "bin/bwrap", "#!/bin/sh\n")
    planted.chmod(0o755)
    box = make(env={"PATH": str(planted.parent)}, bwrapPath=str(planted))
    assert "apt install bubblewrap" in await box.sandbox.problem()
