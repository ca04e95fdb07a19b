import asyncio
import json

import pytest

from piton.app.headless.following import Follower, Prompt
from piton.app.headless.outputs import JsonOutput
from piton.engine.data import Submission
from tests.drivers import using
from tests.rig.scripted_api import slow, text, tool

WAIT = "until [ -e go ]; do sleep 0.01; done"


async def test_a_command_is_sent_back_watched_and_stopped_and_news_spares_the_page(configure, api, space):
    waiting = tool("Bash", command=f"{WAIT}; echo", description="Build", run_in_background=True)
    server = tool("Bash", command=f"echo port $((80)); {WAIT}; echo hit $((1)); sleep 60", description="Serve")
    api.scripts["a"] = [[waiting, server], [text("Started.")], [text("It is built.")]]
    async with using(configure(allowed_tools=("Bash",))) as user:
        await user.press(*"case-", "a", "ctrl+b", "ctrl+f", "enter")
        await user.sees("port 80")
        await user.press("ctrl+b")
        await user.sees(r"(?s)Started\..*2 tasks")
        await user.press(*"ac", "ctrl+b", "b")
        assert user.draft == "abc"
        await user.press("ctrl+x", "p")
        await user.send("/tasks")
        await user.sees("Tasks  2 running")
        await user.press("down")
        (space.project / "go").touch()
        await user.sees(r"(?s)✓ Build.*hit 1")
        await user.waits_for(lambda: len(api.requests) == 3 and not user.app.session.busy)
        await user.press("x")
        await user.sees("■ Serve")
        await user.press("escape")
        await user.sees(r"(?s)command ended: Build.*It is built.*stopped by the user: Serve")
        assert (user.draft, len(api.requests), "task" in user.screen().split("\n")[-1]) == ("abc", 3, False)


async def test_quitting_says_what_it_would_stop(configure, api):
    api.scripts["a"] = [[tool("Bash", command="sleep 60", description="Serve", run_in_background=True)], [text("Up.")]]
    async with using(configure(allowed_tools=("Bash",))) as user:
        await user.send("case-a")
        await user.sees("Up.")
        await user.waits_for_the_turn()
        await user.press("ctrl+c")
        await user.sees("again to quit and stop 1 background task")
        await user.send("/exit")
        await user.sees(r"(?s)/exit stops 1 background task.*Serve")
        await user.press("enter")
        assert user.app.return_code is None and user.app.session.agent.tasks.running
        await user.send("/exit")
        await user.press("down", "enter")
        await user.waits_for(lambda: user.app.return_code == 0)


async def test_the_task_list_shows_with_its_active_form_and_can_be_hidden(configure, api):
    steps = [tool("TaskCreate", subject=f"Step {n}", activeForm=f"Doing {n}") for n in range(1, 10)]
    updates = [tool("TaskUpdate", taskId="1", status="completed"), tool("TaskUpdate", taskId="9", status="in_progress")]
    api.scripts["a"] = [[*steps, *updates], [slow(text("Working. " * 500), 1, 0.05)]]
    async with using(configure()) as user:
        await user.send("case-a")
        await user.sees(r"(?s)Doing 9 · .*○ Step 2.*◐ Step 9\n +… 1 of 9 done")
        await user.press("ctrl+t")
        await user.waits_for(lambda: "◐" not in user.screen())
        await user.press("ctrl+t")
        await user.sees("◐ Step 9")
        await user.press("escape")
        await user.send("/clear")
        await user.waits_for(lambda: "Step" not in user.screen())


async def test_a_subagent_is_shown_sent_back_opened_and_killed(configure, api):
    api.scripts["a"] = [[tool("Agent", description="Dig", prompt="case-b", run_in_background=False)], [text("Sent.")]]
    api.scripts["b"] = [[text("Digging now."), tool("Bash", command="sleep 60")]]
    async with using(configure(allowed_tools=("Bash",))) as user:
        await user.send("case-a")
        await user.sees("◇ general-purpose · Dig · Bash sleep 60")
        await user.press("ctrl+b")
        await user.sees(r"(?s)Sent\..*1 task")
        await user.send("/tasks")
        await user.sees("Tasks  1 running")
        await user.press("enter")
        await user.sees("(?s)general-purpose  Dig.*Digging now")
        await user.press("escape", "escape", "ctrl+x", "ctrl+k")
        await user.sees("again to stop 1 subagent")
        await user.press("ctrl+x", "ctrl+k")
        await user.waits_for(lambda: "◇" not in user.screen() and not user.app.session.agent.tasks.running)
        assert not user.app.session.busy


async def follow(start, **env):
    session = start(attended=False, allowed_tools=("Bash",), env=env).session
    (follower := Follower(session, JsonOutput(session))).add(Prompt(Submission("case-a")))
    return session, asyncio.create_task(follower.follow())


@pytest.mark.parametrize(
    "call", [tool("Monitor", command=WAIT, description="CI"), tool("Bash", command=WAIT, run_in_background=True)]
)
async def test_without_a_user_the_run_waits_for_background_work(start, api, space, capsys, call):
    api.scripts["a"] = [[call, tool("Write", file_path="a", content="")], [text("Waiting.")], [text("CI is done.")]]
    session, following = await follow(start)
    while "Waiting." not in json.dumps(session.log.rows):
        await asyncio.sleep(0.01)
    (space.project / "go").touch()
    assert await asyncio.wait_for(following, 20) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["result"], [it["tool_name"] for it in result["permission_denials"]]) == ("CI is done.", ["Write"])


async def test_that_wait_has_a_ceiling(start, api, capsys):
    api.scripts["a"] = [[tool("Monitor", command="sleep 60", description="CI")], [text("Waiting.")]]
    _, following = await follow(start, CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS="50")
    await asyncio.wait_for(following, 20)
    out, err = capsys.readouterr()
    assert (json.loads(out)["result"], "still ran after 0.05s" in err) == ("Waiting.", True)
