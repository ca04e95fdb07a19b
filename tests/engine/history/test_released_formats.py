"""tests/stored holds what each released format wrote. Those files never change: a new format gets a new folder."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from piton.app.detached.job import Ending, Report
from piton.app.detached.listing import standings
from piton.app.relaunch import restarted
from piton.engine import events
from piton.engine.extensions.schedule.store import durable_jobs
from piton.engine.history.store import slug

STORED = Path(__file__).parents[2] / "stored"


@pytest.fixture
def format_1(space):
    """The session edited README.md, wrote notes.txt, was rewound by a prompt, and wrote notes.txt anew."""
    stored, home, name = STORED / "format-1", space.home / ".piton", slug(space.project)
    session_id = json.loads((stored / "session.jsonl").read_text().partition("\n")[0])["sessionId"]
    for file, folder in (("session.jsonl", f"projects/{name}"), ("journal.jsonl", f"checkpoints/{name}/journals")):
        content = (stored / file).read_text().replace("/PROJECT", str(space.project))
        space.write(home / folder / f"{session_id}.jsonl", content)
    shutil.copytree(stored / "objects", home / "checkpoints" / name / "objects")
    for file, content in (("README.md", "A small project.\n"), ("notes.txt", "second\n")):
        space.write(space.project / file, content)
        (space.project / file).chmod(0o644)


async def test_a_session_in_format_1_opens_goes_on_and_rewinds(format_1, work, space):
    worker = work(resume=True)
    session = worker.session
    assert (session.warnings(), session.keeper.title, session.policy.mode) == ([], "Stored in format 1", "acceptEdits")
    assert sum(isinstance(event, events.ToolFinished) for event in session.past_events()) == 2
    assert "echo second" in await worker.next_request()
    await worker.restores(worker.rewinder.targets()[0])
    assert (space.project / "notes.txt").read_text() == "first\n"
    await worker.restores(worker.prompts[0])
    assert (space.project / "README.md").read_text() == "A sample project.\n"
    assert not (space.project / "notes.txt").exists()


async def test_scheduled_prompts_in_format_1_are_found_and_read(start, space):
    name = f"scheduled-{hashlib.sha256(bytes(space.project)).hexdigest()[:16]}.json"
    stored = (STORED / "format-1/scheduled.json").read_text()
    space.write(space.home / ".piton/projects" / slug(space.project) / name, stored)
    assert [(job.prompt, job.cron, job.recurring, job.due) for job in durable_jobs(start().session.agent)] == [
        ("Check the build", "0 9 * * *", True, 1798621200),
        ("Tag the release", "30 17 31 12 *", False, 1798738200),
    ]


def test_a_background_session_in_format_1_is_listed_and_can_go_on(format_1, configure, space):
    config = configure()
    (log,) = config.paths.projects.glob("*/*.jsonl")
    for file in STORED.glob("format-1/background/*/*.json"):
        content = file.read_text().replace("/PROJECT", str(space.project)).replace("/LOG", str(log))
        space.write(config.paths.background / file.parent.name / file.name, content)
    (found,) = standings(config.paths, space.project)
    assert (found.name, found.state, found.session_id) == ("Stored in format 1", "failed", log.stem)
    assert found.order.arguments == ["--model", "haiku", "Write the notes"]
    assert found.job.read(Ending).output == "The last output\n"
    assert restarted(config, found.job.read(Report).left_off).log.path == log
