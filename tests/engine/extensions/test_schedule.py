import asyncio
import json
import time
from datetime import datetime

import pytest

from piton.engine.events import Notice, RequestStarted, TurnEnded
from piton.engine.extensions.schedule import timetable
from piton.engine.extensions.schedule.jobs import Job, cron_problem
from piton.engine.extensions.schedule.loop_prompts import split_interval
from piton.engine.keeping.purging import purge_plan
from tests.drivers import YES, last_sent, using
from tests.engine.extensions.test_goal import said, send, verdict
from tests.hook_writing import hooked, on, records
from tests.rig.scripted_api import text, tool

DAY = 86_400


@pytest.fixture
def sleep(monkeypatch):
    """Moves the wall clock and no timer, as when a laptop is shut."""
    real, slept = time.time, []
    monkeypatch.setattr(time, "time", lambda: real() + sum(slept))
    monkeypatch.setattr(timetable, "LONGEST_WAIT_SECONDS", 0.01)
    return slept.append


def waiting(driver):
    return driver.session.agent.tasks.running


def outputs(driver):
    return [row["toolUseResult"] for row in driver.session.log.rows if "toolUseResult" in row]


def test_an_interval_is_read_from_either_end():
    typed = ("5m check", "every 2 Hours check", "check every 1.5h", "10s check", "1d", "check every PR", "5 more tests")
    assert list(map(split_interval, typed)) == [
        *[(300, "check"), (7200, "check"), (5400, "check"), (60, "check"), (DAY, "")],
        *[(0, "check every PR"), (0, "5 more tests")],
    ]


def test_cron_times_are_local_and_shifted_by_the_id(monkeypatch):
    start = datetime(2026, 12, 26, 8, 1).timestamp()  # a Saturday
    monkeypatch.setattr(time, "time", lambda: start)

    def minutes(cron, **fields):
        return [(Job(id=str(n), prompt="", cron=cron, **fields).moved_on().due - start) / 60 for n in range(50)]

    for cron, first, last in (("*/10 * * * *", 9, 14), ("0 9 * * 7", 1499, 1529), ("0 9 26 * 1", 59, 89)):
        assert first <= min(minutes(cron)) < max(minutes(cron)) <= last
    assert 57.5 <= min(minutes("0 9 * * *", recurring=False)) < 59
    assert set(minutes("7 9 * * *", recurring=False)) == {66}
    assert all(map(cron_problem, ("", "* * * * * *", "61 * * * *", "*/0 * * * *", "0 0 30 2 *", "² * * * *")))


async def test_a_loop_runs_between_turns_once_for_all_missed_times_and_survives_a_resume(start, api, space, sleep):
    api.scripts |= {"a": [[text("Green.")]], "b": [[tool("Glob", pattern="*")], [text("Found.")]]}
    command, heard = records(space)
    first = start(settings=hooked(Stop=on(command)))
    assert (await send(first, "/loop 7m case-a")).requests == 1
    (task,) = waiting(first)
    assert task.is_awaited
    assert heard()[0]["background_tasks"] == []
    assert heard()[0]["session_crons"] == [
        {"id": task.id, "schedule": "@every 7m", "recurring": True, "prompt": "case-a"}
    ]

    await send(first, "case-b", RequestStarted)
    sleep(DAY)
    assert [(await first.until(TurnEnded)).text for _ in range(2)] == ["Found.", "Green."]
    assert "".join(last_sent(api)).count("case-a") == 1
    await first.session.close()

    driver = start(resume=True)
    await driver.session.warm_up()
    assert [(each.id, each.is_awaited) for each in waiting(driver)] == [(task.id, False)]
    sleep(421)
    await driver.until(TurnEnded)
    sleep(30 * DAY)
    assert "has reached its 30 days" in (await driver.until(Notice)).text
    assert ([request.case for request in api.requests], waiting(driver)) == (["a", "b", "b", "a", "a"], [])


async def test_a_paced_loop_rereads_its_default_prompt_and_ends_with_a_failed_turn(start, api, space, sleep):
    space.write(space.project / ".claude/loop.md", b"\xef\xbb\xbfcase-a\r\n")
    wakeup = [tool("ScheduleWakeup", delaySeconds=5, reason="CI runs")]
    api.scripts |= {"a": [wakeup, [text("Later.")]], "b": [wakeup, {"status": 403}], "c": [[text("Done.")]]}
    driver = start()
    await send(driver, "/loop")
    assert outputs(driver)[0] | {"scheduledFor": 0} == {
        "scheduledFor": 0,
        "clampedDelaySeconds": 60,
        "wasClamped": True,
    }
    assert [task.is_awaited for task in waiting(driver)] == [True]

    space.write(space.project / ".claude/loop.md", "case-b")
    sleep(60)
    assert (await driver.until(TurnEnded)).reason == "api_error"
    assert (waiting(driver), said(driver)[-1]) == ([], "The loop has ended.")
    await send(driver, "/loop case-c")
    assert said(driver).count("The loop has ended.") == 2
    assert "cannot be scheduled" in (await send(driver, "/loop 5m /clear")).text


async def test_the_cron_tools_and_a_durable_job_that_two_sessions_run_once(start, api, sleep):
    once = tool("CronCreate", cron="* * * * *", prompt="case-b", recurring=False)
    daily = tool("CronCreate", cron="0 9 * * *", prompt="case-b", durable=True)
    api.scripts["a"] = [[once, daily, tool("CronCreate", cron="soon", prompt="x"), tool("CronList")], [text("Set.")]]
    api.scripts["b"] = [[text("Ran.")]]
    first = start()
    await first.turn("case-a", YES)
    made, durable, refusal, listed = outputs(first)
    assert (len(made["id"]), durable["humanSchedule"], durable["durable"]) == (8, "At 09:00 every day", True)
    assert "five fields" in refusal
    assert listed["jobs"][1] == durable | {"cron": "0 9 * * *", "prompt": "case-b"}
    assert not any(task.is_awaited for task in waiting(first))
    first.session.clear()

    second = start()
    await second.session.warm_up()
    assert [task.id for driver in (first, second) for task in waiting(driver)] == [durable["id"]] * 2
    sleep(3 * DAY)
    turns = [asyncio.create_task(driver.until(TurnEnded)) for driver in (first, second)]
    _, (idle,) = await asyncio.wait(turns, return_when=asyncio.FIRST_COMPLETED)
    idle.cancel()
    assert [request.case for request in api.requests].count("b") == 1
    assert not (first.session.busy or second.session.busy)

    third = start()
    api.scripts["c"] = [[tool("CronDelete", id=durable["id"])], [text("Gone.")]]
    await third.turn("case-c")
    (stored,) = third.session.log.path.parent.glob("scheduled-*.json")
    assert (waiting(third), json.loads(stored.read_text())["jobs"]) == ([], [])
    config = third.session.config
    assert any(str(stored) in item.what for item in purge_plan(config.paths, config.project.cwd))


async def test_the_switch_takes_away_the_tools_and_the_command(start, api):
    driver = start(env={"CLAUDE_CODE_DISABLE_CRON": "1"})
    assert "CLAUDE_CODE_DISABLE_CRON" in (await send(driver, "/loop 5m look")).text
    assert "CronCreate" not in json.dumps(await driver.session.agent.prefix())


async def test_the_screen_shows_a_goal_and_a_loop_and_tasks_cancels_them(configure, api):
    api.scripts["aside"] = [verdict(False, "Lint fails.")] * 3
    async with using(configure(settings='{"promptSuggestionEnabled": false}')) as user:
        await user.send("/loop 5m watch CI")
        await user.sees(r"↻ Every 5m · watch CI · next ")
        await user.waits_for_the_turn()
        await user.send("/goal all is green")
        await user.sees("rounds of talk")
        await user.sees("◎ goal · all is green · Lint fails.")
        await user.send("/tasks")
        await user.sees("2 running")
        await user.press("x", "down", "x")
        await user.sees("0 running")
        await user.press("escape")
        await user.sees(r"(?s)Cancelled: watch CI.*The goal is cleared")
        assert "↻" not in user.screen()


async def test_a_paced_loop_survives_a_resume_and_a_limit_ends_loops_and_holds_the_rest(start, api, sleep):
    cron = tool("CronCreate", cron="* * * * *", prompt="case-b")
    api.scripts["a"] = [[tool("ScheduleWakeup", delaySeconds=60), cron], [text("Later.")]]
    first = start()
    await send(first, "/loop case-a")
    await first.session.close()

    driver = start(resume=True, max_turns=1)
    await driver.session.warm_up()
    assert [task.name for task in waiting(driver)] == ["loop", "scheduled"]
    assert (await send(driver, "/loop 1m case-a")).reason == "max_turns"
    assert ({task.name for task in waiting(driver)}, said(driver)[-1]) == ({"scheduled"}, "The loop has ended.")
    rows = len(driver.session.log.rows)
    sleep(DAY)
    await asyncio.sleep(5 * timetable.LONGEST_WAIT_SECONDS)
    assert len(driver.session.log.rows) == rows
