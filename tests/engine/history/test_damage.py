import json
import resource
from contextlib import contextmanager

import pytest
from hypothesis import example, given, settings

from piton.app.status_input import status_input
from piton.engine import events
from piton.engine.history.fold import is_prefix, pasted_images, pasted_texts
from piton.engine.history.listing import excerpts, summary_of
from piton.engine.history.log import SessionLog
from piton.engine.history.sent import conversation_of
from piton.engine.history.spending import total_usage
from piton.engine.keeping import keeper
from piton.engine.session import Session
from tests.effort import EFFORT
from tests.mutations import mutations_of, replaced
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


async def test_rows_of_a_wrong_shape_never_crash_a_resume_or_a_list(worked):
    worked.session.compact()
    await worked.until(events.TurnEnded)
    await worked.restores(worked.prompts[1])
    await worked.redoes()
    config, path = worked.session.config, worked.session.log.path
    unread = ("toolUseResult", "formatVersion", "version", "isSidechain", "sessionId")
    short = {"system": [{"type": "text", "text": "Short."}], "tools": [{"name": "Bash"}]}
    rows = [row | short if is_prefix(row) else row for row in map(json.loads, lines_of(worked))]
    rows = [{name: value for name, value in row.items() if name not in unread} for row in rows]

    @settings(max_examples=150 * EFFORT)
    @given(mutations_of(rows))
    @example(replaced(rows, (2, "costUSD"), 10**400))
    @example(replaced(rows, (9, "message", "usage", "input_tokens"), 10**400))
    def read(damaged):
        path.write_text("\n".join(json.dumps(row, separators=(",", ":")) for row in damaged))
        session = Session(config, log := SessionLog.open(path, config.project))
        assert len(log.all_rows) >= len(rows) - 1
        assert all(event.agent == "main" for event in session.past_events())
        assert status_input(session, (0, 0), None, None, None)["session_id"] == path.stem
        assert not any(map(is_prefix, log.rows)) or conversation_of(log.rows).system is not None
        assert [*pasted_images(log.rows), *pasted_texts(log.rows), session.keeper.stale_tokens()] == [0]
        assert session.rewinder.targets()
        assert summary_of(path).title and excerpts(path, ["case"], 3)
        assert total_usage(config.paths.projects).by_day

    read()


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
