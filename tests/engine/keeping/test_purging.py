import io
import json
import os
import time

import pytest

from piton.app.cli import run
from piton.engine.config.trust import save_trust
from piton.engine.data import Paste
from piton.engine.history.prompts import own_prompts, save_prompt
from piton.engine.history.store import schedule_name, slug
from piton.engine.keeping.purging import purge_plan, sweep
from tests.claude_transcript import ClaudeTranscript
from tests.drivers import files_in


@pytest.fixture
async def logs(work, space, monkeypatch):
    """A closed session here, and a closed and a live one in another folder."""
    monkeypatch.setenv("HOME", str(space.home))
    (other := space.home / "other").mkdir()
    ClaudeTranscript(space).user("Theirs")
    made = []
    for folder, stays_open in ((space.project, False), (other, False), (other, True)):
        worker = work(cwd=folder)
        await worker.does("touch a")
        config, log = worker.session.config, worker.session.log
        save_trust(config.paths, config.project)
        save_prompt(config.paths, folder, log.session_id, folder.name, [Paste(1, log.session_id)])
        space.write(config.paths.plans / f"{log.session_id}.md", "A plan")
        made.append(log.path)
        if not stays_open:
            await worker.session.close()
    return made


def exist(logs):
    return [log.exists() for log in logs]


async def test_purge_asks_then_deletes_one_project_and_never_a_live_session(
    logs, space, configure, monkeypatch, capsys
):
    home, theirs = space.home / ".piton", files_in(space.home / ".claude")
    before = files_in(home)
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    purge = ["project", "purge", str(space.project)]
    assert [run([*purge, "--dry-run"]), run(purge), run(purge)] == [0, 1, 1]
    assert files_in(home) == before
    assert "Add --yes" in capsys.readouterr().err

    assert run([*purge, "-y"]) == 0
    left = json.dumps(list(files_in(home))) + (home / "trust.json").read_text()
    assert exist(logs) == [False, True, True]
    assert logs[0].stem not in left
    assert logs[0].parent.name not in left
    assert str(space.project) not in left
    assert len(list(home.glob("pastes/*"))) == 2

    monkeypatch.setattr("sys.stdin", io.StringIO("y\ny\nn\n"))
    assert run(["project", "purge", "--all", "-i"]) == 0
    assert exist(logs) == [False, False, True]
    assert [entry.row["sessionId"] for entry in own_prompts(configure().paths)] == [logs[2].stem]
    assert "other" in (home / "trust.json").read_text()
    assert run(["project", "purge", "--all", "-y"]) == 0
    assert list(home.glob(f"checkpoints/*/journals/{logs[2].stem}.jsonl"))
    assert files_in(space.home / ".claude") == theirs


async def test_purge_deletes_the_mailboxes_of_killed_sessions(logs, space, configure, start):
    await (unprompted := start().session).warm_up()
    paths = configure().paths
    for killed in (logs[0].stem, "unprompted"):
        (paths.mailboxes / killed).mkdir()
        os.mkfifo(paths.mailboxes / killed / "bell")
    for item in list(purge_plan(paths, None)):
        if item.delete:
            item.delete()
    assert set(os.listdir(paths.mailboxes)) == {logs[2].stem, unprompted.log.session_id}


def test_purge_leaves_the_scheduled_prompts_of_a_folder_with_the_same_slug(space, configure):
    paths, folders = configure().paths, [space.home / "项目", space.home / "文档"]
    files = [paths.projects / slug(folders[0]) / schedule_name(folder) for folder in folders]
    for file in files:
        space.write(file, "{}")
    for item in list(purge_plan(paths, folders[0])):
        item.delete()
    assert exist(files) == [False, True]


async def test_old_sessions_are_swept_only_by_the_users_own_setting(logs, space, configure):
    theirs = next(space.home.glob(".claude/projects/*/*.jsonl"))
    for path in (*logs, theirs):
        os.utime(path, (time.time() - 100 * 86400,) * 2)

    def sweeps_to(where, days):
        space.write(where / ".claude/settings.json", json.dumps({"cleanupPeriodDays": days}))
        sweep(configure())
        return exist([*logs, theirs])

    assert sweeps_to(space.project, 1) == [True] * 4
    assert sweeps_to(space.project, 400) == [True] * 4
    assert sweeps_to(space.home, 0) == [True] * 4
    assert sweeps_to(space.home, 101) == [True] * 4
    assert sweeps_to(space.home, 99) == [True, False, True, True]
