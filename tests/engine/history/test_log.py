import json
import stat
from datetime import date
from pathlib import Path

import pytest

from piton.engine import events
from piton.engine.context import system_prompt
from piton.engine.data import PitonError
from piton.engine.history.jsonl import decode_lines
from piton.engine.history.store import find_log, latest_log, slug
from tests.drivers import YES, without_cache_markers
from tests.rig.scripted_api import redacted_thinking, text, thinking, tool


@pytest.fixture
async def worked(start, api, space):
    space.write(space.project / "CLAUDE.md", "Old rule.")
    edit = tool("Edit", file_path="README.md", old_string="sample", new_string="naïve 🙂")
    api.scripts |= {
        "a": [[thinking("Hm"), redacted_thinking(), edit], [thinking(""), text("Done.")]],
        "b": [[text("B")]],
    }
    driver = start()
    await driver.turn("case-a", YES)
    return driver


async def test_a_resumed_request_is_the_one_that_the_live_session_would_have_sent(worked, start, api):
    saved = worked.session.log.path.read_bytes()
    await worked.turn("case-b")
    worked.session.log.path.write_bytes(saved)
    await start(resume=True).turn("case-b")
    assert api.requests[-1].raw == api.requests[-2].raw


async def test_a_resume_repeats_the_earlier_request_and_puts_news_at_the_end(worked, start, api, space, monkeypatch):
    class Tomorrow(date):
        @classmethod
        def today(cls):
            return date(2040, 1, 2)

    monkeypatch.setattr(system_prompt, "date", Tomorrow)
    space.write(space.project / "CLAUDE.md", "New rule.")
    driver = start(resume=True, settings='{"language": "French"}')
    await driver.turn("case-b")
    before, after = (json.dumps(without_cache_markers(request.body)) for request in api.requests[-2:])
    assert after.startswith(before.removesuffix("]}"))
    assert "2040-01-02" in str(api.requests[-1].body["messages"][-1])
    await driver.turn("case-b")
    assert api.requests[-1].raw.count(b"New rule.") == 1


async def test_a_resume_restores_the_transcript_the_model_and_the_cost(worked, start):
    worked.session.set_model("sonnet")
    await worked.turn("case-b")
    resumed = start(resume=True).session
    assert resumed.status() == worked.session.status()
    finished = [event for event in resumed.past_events() if isinstance(event, events.ToolFinished)]
    assert finished == worked.seen(events.ToolFinished)
    assert start(resume=True, model="haiku").session.model.name == "Haiku 5.5"


async def test_a_session_cut_off_anywhere_can_go_on(worked, start):
    path = worked.session.log.path
    whole = path.read_bytes()
    line_ends = [at + 1 for at, byte in enumerate(whole) if byte == 10]
    for end in [*line_ends, *(end - 20 for end in line_ends)]:
        path.write_bytes(whole[:end])
        driver = start(resume=True)
        assert len(driver.session.warnings()) == (end not in line_ends)
        assert (await driver.turn("case-b")).text == "B"
        assert start(resume=True).session.log.rows == driver.session.log.rows


async def test_half_a_surrogate_pair_is_never_sent(start, api):
    api.scripts["a"] = [[text("cut \ud83d")]]
    driver = start()
    await driver.turn("case-a \udcff")
    path = driver.session.log.path
    path.write_bytes(path.read_bytes().replace("cut \ufffd".encode(), rb"cut \ud83d"))
    assert (await start(resume=True).turn("case-a")).reason == "completed"


async def test_rows_are_private_and_shaped_for_the_tools_that_read_transcripts(worked, space):
    log = worked.session.log
    assert log.path == space.home / ".piton/projects" / slug(space.project) / f"{log.session_id}.jsonl"
    assert [stat.S_IMODE(path.stat().st_mode) for path in (log.path, space.home / ".piton")] == [0o600, 0o700]
    rows = [json.loads(line) for line in log.path.read_bytes().splitlines()]
    assert [row["parentUuid"] for row in rows] == [None, *(row["uuid"] for row in rows[:-1])]
    assert [row["type"] for row in rows] == ["user", "system", "assistant", "user", "assistant"]
    assert rows[3]["toolUseResult"]["structuredPatch"][0]["oldStart"] == 1
    assert log.path.read_bytes().count(b'"usage":{') == 2


async def test_a_log_that_cannot_be_written_is_reported_once_and_caught_up_later(start, api, space):
    api.scripts["a"] = [[text("Hi")]]
    space.write(space.home / ".piton/projects", "a file in the way")
    driver = start()
    assert (await driver.turn("case-a")).text == "Hi"
    assert ["not being saved" in notice.text for notice in driver.seen(events.Notice)] == [True]
    (space.home / ".piton/projects").unlink()
    await driver.turn("case-a")
    assert start(resume=True).session.log.rows == driver.session.log.rows


async def test_continue_keeps_to_its_folder_and_resume_finds_any(start, api, space, configure):
    api.scripts["a"] = [[text("Hi")]]
    ids = {}
    for name in ("a-b", "a_b"):
        (space.project / name).mkdir()
        driver = start(cwd=space.project / name)
        await driver.turn("case-a")
        ids[name] = driver.session.log.session_id
    assert latest_log(configure(cwd=space.project / "a-b")).session_id == ids["a-b"]
    assert find_log(configure(), ids["a_b"].upper()).session_id == ids["a_b"]
    with pytest.raises(PitonError, match="no session to continue"):
        latest_log(configure())
    with pytest.raises(PitonError, match="not a session id"):
        find_log(configure(), "../*")


async def test_a_log_from_a_newer_piton_is_refused_untouched(worked, configure):
    path = worked.session.log.path
    path.write_text(path.read_text().replace('"formatVersion":1', '"formatVersion":99'))
    with pytest.raises(PitonError, match="newer Piton"):
        latest_log(configure())


def test_a_long_slug_ends_in_the_hash_of_its_path():
    assert slug(Path("/w/my app")) == "-w-my-app"
    assert slug(Path("/" + "a" * 250)) == "-" + "a" * 199 + "-feo44x"


@pytest.mark.parametrize(
    "value", ["NaN", "-Infinity", "1e999", "0.1", str(10**40), '"\\ud83d\\ude00"', '"\\udc80"', "[" * 300 + "]" * 300]
)
def test_whatever_python_writes_is_read_back(value):
    line = f'{{"value":{value}}}'
    assert repr(decode_lines(line.encode(), keep_surrogates=True)) == repr(([json.loads(line)], 0))
