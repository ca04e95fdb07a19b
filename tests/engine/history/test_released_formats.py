"""tests/stored holds what each released format wrote. Those files never change: a new format gets a new folder."""

import json
import shutil
from pathlib import Path

import pytest

from piton.engine import events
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
