import json
import resource
from contextlib import contextmanager

import pytest

from piton.app.status_input import status_input
from piton.engine import events
from piton.engine.history.fold import is_prefix, pasted_images, pasted_texts
from piton.engine.history.log import SessionLog
from piton.engine.history.sent import conversation_of
from piton.engine.keeping import keeper
from piton.engine.session import Session
from tests.rig.scripted_api import text, tool


@pytest.fixture
async def worked(work, api):
    api.scripts["b"] = [[text("B")]]
    worker = work()
    await worker.does(tool("Edit", file_path="README.md", old_string="sample", new_string="small"), "echo hi")
    await worker.does("true")
    return worker


def lines_of(worker):
    return worker.session.log.path.read_bytes().splitlines(keepends=True)


async def test_any_lost_row_costs_only_itself_and_the_next_request_is_valid(worked, start):
    lines = lines_of(worked)
    for lost in range(len(lines) - 1):
        worked.session.log.path.write_bytes(b"".join(lines[:lost] + lines[lost + 1 :]))
        driver = start(resume=True)
        assert len(driver.session.log.all_rows) == len(lines) - 1
        assert ["is missing" in warning.text for warning in driver.session.warnings()] == [True]
        assert (await driver.turn("case-b")).text == "B"


@pytest.mark.parametrize(
    ("damage", "lost"),
    [
        (lambda line: line[:50] + b"\0" * 30 + line[80:], 1),
        (lambda line: line[:50] + b"\0" * 4096, 1),  # its line break is gone too
        (lambda line: b"\0" * 512 + line, 0),
    ],
)
async def test_nul_bytes_cost_only_the_row_that_they_are_in(worked, start, damage, lost):
    lines = lines_of(worked)
    worked.session.log.path.write_bytes(b"".join([*lines[:3], damage(lines[3]), *lines[4:]]))
    driver = start(resume=True)
    assert len(driver.session.log.all_rows) == len(lines) - lost
    assert ["1 damaged line" in warning.text for warning in driver.session.warnings()] == [True]
    assert (await driver.turn("case-b")).text == "B"


def misshapen(value):
    """Each way to drop one part of it, or to give one part another type."""
    parts = value.items() if isinstance(value, dict) else enumerate(value[:1]) if isinstance(value, list) else ()
    for key, part in parts:
        inner = () if key in ("input_schema", "toolUseResult", "input") else misshapen(part)
        for other in (None, 7 if isinstance(part, str) else "x", [[]], *inner):
            yield value | {key: other} if isinstance(value, dict) else [other, *value[1:]]
        if isinstance(value, dict):
            yield {name: kept for name, kept in value.items() if name != key}


async def test_rows_of_a_wrong_shape_never_crash_a_resume(worked):
    await worked.restores(worked.prompts[1])
    config, path = worked.session.config, worked.session.log.path
    rows = [json.loads(line) for line in lines_of(worked)]
    rows[1] |= {"system": [{"type": "text", "text": "Short."}], "tools": [{"name": "Bash"}]}
    rows = [*rows[:5], rows[-1] | {"parentUuid": rows[4]["uuid"]}]
    for at in (0, 1, 2, 3, 5):
        for row in misshapen(rows[at]):
            path.write_text("\n".join(map(json.dumps, [*rows[:at], row, *rows[at + 1 :]])))
            session = Session(config, log := SessionLog.open(path, config.project))
            assert len(log.all_rows) >= len(rows) - 1
            assert session.past_events() or row["parentUuid"] is None  # a rewind to the very start
            assert status_input(session, (0, 0), None, None, None)["session_id"] == path.stem
            assert not any(map(is_prefix, log.rows)) or conversation_of(log.rows).messages
            assert [*pasted_images(log.rows), *pasted_texts(log.rows), session.keeper.stale_tokens()] == [0]
            assert session.rewinder.targets()


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


async def test_a_full_disk_is_reported_and_all_is_saved_once_there_is_room(worked, start, monkeypatch):
    monkeypatch.setattr(keeper, "RETRY_SECONDS", 0.05)
    log = worked.session.log
    with files_limited_to(log.path.stat().st_size + 600):  # room for a row and a half
        for _ in range(2):
            assert (await worked.turn("case-b")).text == "B"
    assert ["not being saved" in notice.text for notice in worked.seen(events.Notice)] == [True]
    assert "saved again" in (await worked.until(events.Notice)).text
    resumed = start(resume=True).session
    assert (resumed.log.all_rows, resumed.warnings()) == (log.all_rows, [])


async def test_a_session_resumes_on_a_full_disk(worked, start):
    with files_limited_to(1):
        driver = start(resume=True, mode="acceptEdits")
        assert ["not being saved" in warning.text for warning in driver.session.warnings()] == [True]
        assert (await driver.turn("case-b")).text == "B"
