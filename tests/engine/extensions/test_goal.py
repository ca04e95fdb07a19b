import json

import pytest

from piton.app.commands.table import dispatch
from piton.engine.events import Notice, RequestStarted, TurnEnded
from piton.engine.extensions.goal import extension
from tests.drivers import last_sent
from tests.rig.scripted_api import text, tool

LOOK = [tool("Glob", pattern="*.md")]


def verdict(ok, reason, **more):
    return [text(json.dumps({"ok": ok, "reason": reason, **more}))]


async def send(driver, command, until=TurnEnded):
    await driver.session.warm_up()
    dispatch(driver.session, command)
    return await driver.until(until)


def said(driver):
    return [notice.text for notice in driver.seen(Notice)]


def goals(driver):
    return [task.description for task in driver.session.agent.tasks.running]


async def test_a_turn_goes_on_until_the_goal_is_met_and_each_check_is_paid_for(start, api):
    api.scripts["a"] = [LOOK, [text("Nearly.")]]
    api.scripts["aside"] = [verdict(False, "One test fails."), verdict(True, "All pass.")]
    driver = start()
    ended = await send(driver, "/goal case-a passes")

    assert (ended.reason, ended.requests, goals(driver)) == ("completed", 4, [])
    assert said(driver)[0] == "Goal, round 2: One test fails."
    assert said(driver)[1].startswith("The goal is met (2 checks, 0 minutes, $")
    asked = json.loads(api.requests[2].body["messages"][0]["content"][0]["text"])
    assert (asked["goal"], asked["turns"]) == ("case-a passes", 1)
    assert "README.md" in asked["conversation"]
    assert "> One test fails." in api.requests[3].body["messages"][-1]["content"][-1]["text"]
    assert driver.session.ledger.by_model["claude-haiku-5-5"].usage.output_tokens == 200


@pytest.mark.parametrize(
    ("script", "verdicts", "words", "stays"),
    [
        ([[text("No.")]], [verdict(False, "No such file.", impossible=True)], "cannot be met", False),
        ([[text("No.")]], [[text("Hard to say.")]], "could not be checked", True),
        ([[text("No.")]], [verdict(False, "Not yet.")] * 3, "after 3 rounds of talk", True),
        ([LOOK, [text("No.")]], [verdict(False, "Not yet.")] * 4, "after 4 rounds.", True),
    ],
)
async def test_a_goal_out_of_reach_fails_the_turn(start, api, monkeypatch, script, verdicts, words, stays):
    monkeypatch.setattr(extension, "MOST_ROUNDS", 4)
    api.scripts |= {"a": script, "aside": list(verdicts)}
    driver = start()
    ended = await send(driver, "/goal case-a")

    assert (ended.reason, api.scripts["aside"], bool(goals(driver))) == ("model_error", [], stays)
    assert words in ended.text
    assert not driver.session.busy


async def test_a_goal_outlasts_esc_and_a_resume_and_only_the_user_clears_it(start, api):
    api.scripts["a"] = [[text("Working. " * 100, pause=0.05)]]
    first = start()
    await send(first, "/goal case-a is done", RequestStarted)
    first.session.interrupt()
    assert (await first.until(TurnEnded)).reason == "aborted_streaming"
    await first.session.close()

    driver = start(resume=True)
    assert (await send(driver, "/goal")).requests == 0
    assert said(driver)[-1] == "Goal (0 checks, 0 minutes, $0.00): case-a is done"
    api.scripts |= {"a": [[tool("TaskStop", task_id="goal")], [text("No.")]], "aside": [[text("?")]]}
    await send(driver, "/goal resume")
    assert "Only the user can clear" in api.requests[-2].tool_results()[-1]["content"]
    await send(driver, "/goal OFF")
    assert (await driver.turn("case-a")).reason == "completed"
    assert "at most 4,000" in (await send(driver, "/goal " + "x" * 4001)).text
    assert goals(driver) == []


async def test_the_check_waits_for_background_work(start, api, space):
    watch = tool("Monitor", command="until [ -e go ]; do sleep 0.01; done", description="the build")
    api.scripts |= {"a": [[watch], [text("Waiting.")], [text("Built.")]], "aside": [verdict(True, "Built.")]}
    driver = start(allowed_tools=("Bash",))
    assert (await send(driver, "/goal case-a")).reason == "completed"
    assert len(api.requests) == 2
    (space.project / "go").touch()
    await driver.until(TurnEnded)
    assert "Built." in last_sent(api)[0]
    assert goals(driver) == []
