import random
import shutil
from datetime import date, timedelta
from itertools import pairwise

from piton.engine.context import system_prompt
from piton.engine.history.cache_misses import cache_misses
from tests.drivers import without_cache_markers
from tests.effort import EFFORT
from tests.engine.test_compaction import compacts, summaries, talk
from tests.rig.scripted_api import text, thinking, tool


async def test_each_request_extends_the_last_through_a_long_mixed_session(work, api, space, monkeypatch):
    dice, worker, today = random.Random(6), work(), [date.today()]
    monkeypatch.setattr(system_prompt, "date", type("Date", (), {"today": lambda: today[0]}))
    calls = [tool("Read", file_path="sub/a.py"), tool("Bash", command="ls"), tool("Grep", pattern="a")]
    space.write(space.project / "sub/a.py", "a = 1\n")
    turns = 21 * EFFORT
    for turn in range(turns):
        match turn % 7:
            case 0:
                worker.session.set_mode(dice.choice(["default", "acceptEdits", "plan", "dontAsk"]))
            case 1:
                today[0] += timedelta(1)
            case 2:
                space.write(
                    space.project / dice.choice(["CLAUDE.md", "sub/CLAUDE.md", ".claude/rules/a.md"]), f"R{turn}"
                )
            case 3:  # as after an upgrade
                await worker.session.close()
                monkeypatch.setattr(system_prompt, "prompt_part", lambda name, turn=turn: f"Instructions {turn}")
                worker = work(resume=True, disallowed_tools=("NotebookEdit",))
            case 4:
                worker.session.tell("News.")
            case 5:
                (folder := space.home / f"more{turn}").mkdir()
                worker.session.add_folder(folder)
        api.scripts[f"t{turn}"] = [[thinking("Hm."), *dice.sample(calls, dice.randint(1, 3))], [text("Done.")]]
        assert (await worker.turn(f"case-t{turn}")).reason == "completed"
    bodies = [without_cache_markers(request.body) for request in api.requests]
    assert len(bodies) == 2 * turns
    for last, body in pairwise(bodies):
        assert body | {"messages": body["messages"][: len(last["messages"])]} == last
    assert worker.session.reports.session_usage().misses == []


async def test_usage_names_the_cause_of_each_cache_miss(start, api):
    driver = start()
    session = driver.session
    await talk(driver, api, "a", "b", words=200)
    session.set_effort("low")
    await talk(driver, api, "c")
    session.choose(session.choices._replace(fast=True))
    await talk(driver, api, "d")
    session.set_model("sonnet")
    await talk(driver, api, "e")
    summaries(api)
    await compacts(driver)
    await talk(driver, api, "f")
    api.cache.clock = lambda: 10**9
    await talk(driver, api, "g")
    assert [miss.cause for miss in session.reports.session_usage().misses] == [
        *("the effort changed", "fast mode was switched", "the model changed", "the conversation was compacted"),
        "nothing had changed, so the server dropped it",
    ]
    rows = [
        row | {"timestamp": f"2026-01-01T{at // 6:02}:{at % 6}0:00Z"} for at, row in enumerate(session.log.all_rows)
    ]
    assert list(cache_misses(rows))[-1].cause == "20 minutes had passed, and the cache lasts 5"


async def test_usage_over_time_counts_each_request_once(start, api):
    driver = start()
    await talk(driver, api, "a", "b")
    summaries(api)
    await compacts(driver)
    path = driver.session.log.path
    with open(shutil.copy(path, path.with_stem("copy")), "a") as copy:
        copy.write('{"usage":{\n{"type":"assistant","message":{"usage":{"input_tokens":"x"}}}\n')
    total = await driver.session.reports.total_usage()
    assert total.by_model == driver.session.reports.session_usage().by_model
    assert list(total.by_day.values()) == list(total.by_model.values())
    assert total.by_day[date.today()].output == sum(request.usage["output_tokens"] for request in api.requests)


async def test_context_adds_up_to_the_servers_count_and_names_the_largest_parts(work, api, space):
    space.write(space.project / "CLAUDE.md", "A rule.\n" * 500)
    space.write(space.project / "big", "some words\n" * 1000)
    worker = work()
    await worker.does(tool("Read", file_path="big"), "true")
    report = await worker.session.reports.context()
    shares = {share.name: share for share in report.shares}
    assert abs(sum(share.tokens for share in report.shares) - worker.session.status().context_tokens) < 10
    assert shares["Calls and results"].parts[0][0] == "Read big"
    assert 800 < shares["Instructions"].tokens < 1300
