import json
import os

import pytest

from piton.engine import events
from piton.engine.config import layers
from piton.engine.history.listing import summary_of
from piton.engine.keeping.copies import fork, relocate
from piton.engine.keeping.finding import Finder
from piton.engine.session import Session
from tests.drivers import Worker
from tests.rig.scripted_api import text

TRAFFIC = "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"


async def test_the_first_turn_earns_one_title_from_the_small_model(start, api):
    api.scripts |= {"a": [[text("Hi")]], "aside": [[text('"Greeting the agent."\nI hope that helps')]]}
    driver = start(env={TRAFFIC: None})
    await driver.turn("case-a")
    while not driver.session.keeper.title:
        await driver.until(events.StatusChanged)
    await driver.turn("case-a")
    assert ["haiku" in request.body["model"] for request in api.requests] == [False, True, False]
    assert start(resume=True).session.keeper.title == "Greeting the agent"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"env": {TRAFFIC: None}, "attended": False},
        {"env": {TRAFFIC: None, "CLAUDE_CODE_DISABLE_TERMINAL_TITLE": "1"}},
    ],
)
async def test_no_title_is_asked_for_where_it_is_not_wanted(start, api, options):
    api.scripts |= {"a": [[text("Hi")]], "aside": [[text("A title")]]}
    driver = start(**options)
    for _ in range(2):
        await driver.turn("case-a")
    assert len(api.requests) == 2


async def test_a_name_outlasts_a_rewind_and_any_amount_of_talk(work):
    worker = work()
    await worker.does("true")
    worker.session.keeper.rename("  The\nname ")
    await worker.restores(worker.prompts[0])
    for _ in range(3):
        await worker.turn("long " * 9000)
    assert summary_of(worker.session.log.path).name == "The name"


@pytest.mark.parametrize(
    ("left_in", "flag", "resumed_in"),
    [
        ("acceptEdits", None, "acceptEdits"),
        ("plan", None, "default"),
        ("bypassPermissions", None, "default"),
        ("acceptEdits", "default", "default"),
    ],
)
async def test_a_resume_restores_the_mode_unless_it_is_risky_or_overruled(start, left_in, flag, resumed_in):
    options = {"allows_bypass": True, "env": {"IS_SANDBOX": "1"}}
    driver = start(**options)
    await driver.turn("hello")
    driver.session.set_mode(left_in)
    assert start(resume=True, mode=flag, **options).session.policy.mode == resumed_in


async def test_a_managed_mode_outranks_the_stored_one(start):
    await start(mode="acceptEdits").turn("hello")
    (layers.MANAGED_FOLDER / "managed-settings.json").write_text(
        json.dumps({"permissions": {"defaultMode": "dontAsk"}})
    )
    assert start(resume=True).session.policy.mode == "dontAsk"


async def test_a_pull_request_that_gh_created_finds_its_session(work, space):
    space.write(gh := space.home / "bin/gh", "#!/bin/sh\necho https://example.com/o/r/pull/123\n")
    gh.chmod(0o755)
    worker = work(env={"PATH": f"{gh.parent}:{os.environ['PATH']}"})
    await worker.does(f"{gh} pr create --fill", "echo https://example.com/o/r/pull/12")
    finder = Finder(worker.session.config)
    assert [len(finder.search("this project", [], number)) for number in ("123", "12", "")] == [1, 0, 1]


async def test_rewind_and_redo_work_in_a_copy_and_leave_the_original_alone(work, api, space):
    worker = work()
    await worker.does("echo one > a")
    await worker.does("echo two > a")
    await worker.restores(worker.prompts[1])
    await worker.session.close()
    config, original = worker.session.config, worker.session.log
    stored = original.path.read_bytes()
    copy = Worker(Session(config, fork(config, original)), api)
    await copy.redoes()
    assert (space.project / "a").read_text() == "two\n"
    await copy.restores(copy.prompts[0])
    await copy.session.close()
    assert not (space.project / "a").exists()
    assert copy.session.ledger.cost == worker.session.ledger.cost
    assert original.path.read_bytes() == stored


async def test_a_moved_session_is_found_from_its_new_folder_and_still_rewinds(work, api, space, configure):
    worker = work()
    await worker.does("echo changed > README.md")
    await worker.session.close()
    (elsewhere := space.home / "elsewhere").mkdir()
    await Session(config := configure(cwd=elsewhere), relocate(config, worker.session.log)).close()
    moved = work(cwd=elsewhere, resume=True)
    await moved.does("touch here")
    assert (elsewhere / "here").exists()
    await moved.restores(moved.prompts[0])
    assert (space.project / "README.md").read_text() == "A sample project.\n"
    assert list(Finder(configure()).listed("this project")) == []
