import asyncio
import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from piton.engine import events
from piton.engine.changes import archive, coverage, recorder, scan, scribe, tree, versions
from piton.engine.data import PitonError
from piton.engine.rewind import Choice
from tests.drivers import PITON, YES, files_in
from tests.rig.scripted_api import tool


@pytest.fixture(params=["walked", "watched"])
def any_scan(request, monkeypatch):
    monkeypatch.setattr(tree, "WATCHED_FROM_PATHS", 0 if request.param == "watched" else 10**9)


@pytest.fixture
def project(space):
    files = {
        "a.txt": "one\ntwo\n",
        "src/b.py": "b\n",
        "src/deep/c.bin": b"\0\xff",
        ".gitignore": ".env\nbuild/\n*.log\n",
    }
    for name, content in files.items():
        space.write(space.project / name, content)
    space.git("add", "-A")
    space.git("commit", "-qm", "More")
    for name in ("a.txt", "untracked", ".env", "build/out"):
        space.write(space.project / name, f"mine in {name}\n")
    (space.project / "link").symlink_to("a.txt")
    (space.project / "empty").mkdir(0o750)
    return space.project


async def names(worker, target):
    return [os.path.basename(file.change.path) for file in (await worker.rewinder.preview(target)).files]


COMMANDS = [
    "sed -i.bak s/mine/yours/ a.txt .env",
    "rm -r src untracked empty link",
    "mv src lib; mv a.txt lib/z",
    "chmod 755 a.txt; chmod 700 src",
    "git checkout -- a.txt",
    "cat > new.txt <<EOF\nheredoc\nEOF",
    "mkdir -p x/y/z; touch x/y/f; printf '\\0\\1' > src/deep/c.bin",
    "ln -sf src link; ln -s nowhere dangling",
    "rm a.txt; mkdir a.txt; touch a.txt/f; rm -r src; echo file > src",
    "mv src moved; ln -s moved src",
    "ln -f untracked a.txt",
    "ln src/b.py twin; echo through > twin",
    "rm src/b.py; chmod a-w src a.txt",
    "touch -- '-a b' $'new\\nline' 'é*?'; echo x >> a.txt",
    "rm -r src; mkdir -p src/deep; echo again > src/deep/c.bin",
]


async def test_whatever_a_command_does_is_rewound_and_redone_exactly(work, project, any_scan):
    before, worker = files_in(project), work()
    for command in COMMANDS:
        target = await worker.does(command)
        after = files_in(project)
        assert after != before, command
        await worker.restores(target)
        assert files_in(project) == before, command
        await worker.redoes()
        assert files_in(project) == after, command
        await worker.restores(target)
        assert files_in(project) == before, command


@pytest.mark.skipif(os.uname().sysname == "Darwin", reason="its file systems take only UTF-8 names")
async def test_the_removal_of_very_deep_folders_is_rewound(work, project):
    deepest = project / ("d/" * 400)
    subprocess.run(["mkdir", "-p", deepest], check=True)
    worker = work()
    await worker.restores(await worker.does("rm -r d"))
    assert deepest.is_dir()


async def test_a_name_that_is_not_utf8_survives_a_resume(work, project):
    before = files_in(project)
    await work().does("touch $'caf\\xe9'")
    resumed = work(resume=True)
    await resumed.restores(resumed.prompts[0])
    assert files_in(project) == before


async def test_it_works_without_git_and_never_writes_to_it(work, project, space):
    git_files = files_in(project / ".git")
    worker = work()
    target = await worker.does("rm a.txt")
    for source in range(3):
        await worker.changed(source)
    await worker.restores(target)
    assert files_in(project / ".git") == git_files
    shutil.rmtree(project / ".git")
    before, worker = files_in(project), work()
    await worker.restores(await worker.does("rm -r src"))
    assert files_in(project) == before


async def test_a_file_tool_is_covered_in_ignored_folders_outside_and_through_links(work, project, space, any_scan):
    space.write(space.home / "outside", "old\n")
    os.link(project / "a.txt", project / "twin")
    before, worker = files_in(project), work()
    target = await worker.does(
        tool("Edit", file_path="build/out", old_string="mine", new_string="x"),
        tool("Write", file_path="build/new/f", content="x"),
        "echo more >> build/out",
        tool("Edit", file_path="link", old_string="mine", new_string="x"),
        tool("Read", file_path="~/outside"),
        tool("Write", file_path="~/outside", content="new\n"),
    )
    await worker.restores(target)
    assert (files_in(project), (space.home / "outside").read_text()) == (before, "old\n")
    assert (project / "twin").samefile(project / "a.txt")


@pytest.mark.parametrize("command", ["echo > .gitignore; echo 1 > new", "echo src/ >> .gitignore; echo 1 > src/b.py"])
async def test_a_change_to_gitignore_makes_no_file_look_new_or_gone(work, project, any_scan, command):
    before, worker = files_in(project), work()
    target = await worker.does(command, "true")
    assert len(await names(worker, target)) == 2
    await worker.restores(target)
    assert files_in(project) == before


async def test_an_unchanged_file_is_never_read_again(work, project, monkeypatch):
    await asyncio.sleep(0.05)  # a file as new as the look at it must be read again
    worker = work()
    await worker.does("true")
    await worker.session.close()
    read = []
    monkeypatch.setattr(
        scan, "read_version", lambda path, *rest: read.append(path) or versions.read_version(path, *rest)
    )
    await work().does("true", "touch src/b.py")
    assert read == [str(project / "src/b.py")]


async def test_changes_between_steps_and_during_a_dialog_are_the_users(work, project, api, any_scan):
    worker = work(allowed_tools=())
    api.scripts["a"] = [[tool("Read", file_path="x.txt"), tool("Bash", command="touch made")]]
    await worker.session.take_first_snapshot()
    worker.session.submit("case-a")
    question = await worker.until(events.PermissionAsked)
    (project / "x.txt").write_text("made while the dialog waited")
    worker.session.answer(question.question_id, YES)
    await worker.until(events.TurnEnded)
    (project / "a.txt").write_text("edited between turns")
    await worker.does("touch later", answers=[YES])
    assert await names(worker, worker.prompts[0]) == ["later", "made"]


async def test_what_changes_beside_a_background_command_is_marked_and_can_be_left_out(work, project, any_scan):
    worker = work()
    target = await worker.does(tool("Bash", command="sleep 60", run_in_background=True), "touch sure")
    (project / "a.txt").write_text("whose?")
    preview = await worker.rewinder.preview(target)
    assert [file.change.uncertain for file in preview.files] == [True, False]
    await worker.restores(target, left_out={str(project / "a.txt")})
    assert ((project / "a.txt").read_text(), (project / "sure").exists()) == ("whose?", False)
    assert "a.txt" in await worker.next_request()
    (project / "untracked").write_text("the command was stopped, so this is mine")
    assert await names(worker, worker.prompts[0]) == []


async def test_a_change_before_a_prompt_never_counts_towards_it(work, project):
    worker = work()
    await worker.does("sleep 60 &")
    (project / "a.txt").write_text("before the second prompt")
    assert await names(worker, await worker.does("touch new")) == ["new"]


async def test_another_sessions_changes_stay_unless_they_overlap_a_step(work, project, api):
    first, second = work(), work(cwd=project / "src")
    target = await first.does("touch firsts")
    await second.does("touch seconds")
    assert await names(first, target) == ["firsts"]
    os.mkfifo(project.parent / "gate")
    api.scripts["wait"] = [[tool("Bash", command="read x < ../gate")]]
    first.session.submit("case-wait")
    await first.until(events.ToolStarted)
    await second.does("touch overlapping")
    await asyncio.to_thread((project.parent / "gate").write_text, "go\n")
    await first.until(events.TurnEnded)
    assert [file.change.uncertain for file in (await first.rewinder.preview(target)).files] == [False, True]


async def test_a_long_step_and_a_file_moved_in_from_elsewhere_are_marked(work, project, monkeypatch):
    os.utime(project / "build/out", (0, 0))
    worker = work()
    target = await worker.does("mv build/out only-copy; touch plain")
    monkeypatch.setattr(scribe, "LONG_STEP_SECONDS", 0)
    await worker.does("touch slow")
    assert [file.change.uncertain for file in (await worker.rewinder.preview(target)).files] == [True, False, True]


async def test_what_is_past_a_limit_is_named_and_left_alone(work, project, monkeypatch, space):
    monkeypatch.setattr(coverage, "MOST_PATHS", 40)
    for number in range(50):
        space.write(project / f"data/{number}", "")
    space.write(project / "big", bytes(coverage.LARGEST_FILE + 1))
    space.write(project / "long.log", bytes(coverage.LARGEST_IGNORED_FILE + 1))
    worker = work()
    target = await worker.does("echo small > big; touch data/new build/new covered")
    preview = await worker.rewinder.preview(target)
    notes = " ".join(preview.notes)
    assert all(
        part in notes for part in ("not covered: big (over 10 MB)", "data/", "build/ (ignored)", "long.log", "pushes")
    )
    await worker.restores(target)
    assert [(project / name).exists() for name in ("big", "data/new", "build/new", "covered")] == [
        True,
        True,
        True,
        False,
    ]


async def test_in_a_home_folder_only_the_top_is_looked_at(work, space):
    space.write(space.home / "Pictures/a.jpg", "")
    worker = work(cwd=space.home, trust=True)
    preview = await worker.rewinder.preview(await worker.does("touch top Pictures/b"))
    assert [file.change.path for file in preview.files] == [str(space.home / "top")]
    assert "Pictures/ (in the home folder)" in " ".join(preview.notes)


async def test_in_a_tree_past_the_limit_the_top_and_what_is_new_are_covered(
    work, project, monkeypatch, space, any_scan
):
    monkeypatch.setattr(coverage, "MOST_PATHS", 40)
    for number in range(60):
        space.write(project / f"data/{number // 3}/{number}", "")
    before, worker = files_in(project), work()
    await worker.restores(await worker.does("echo changed > a.txt; mkdir new; touch made new/too"))
    assert files_in(project) == before


async def test_a_step_says_why_it_waits_for_a_slow_first_snapshot(work, project, monkeypatch):
    monkeypatch.setattr(recorder, "SILENT_WAIT_SECONDS", 0)
    notices = []
    slow = recorder.Recorder(work().session.config, "project", "journal", notices.append, 0)
    async with slow.step("first", None):
        assert "first snapshot" in notices[0].text
    await slow.close()


def test_a_long_listing_reads_back_and_so_does_one_on_a_single_line():
    rows = [[f"odd,\n{number}", [number]] for number in range(1200)]
    for content in (archive.dump_in_pieces(rows), json.dumps(rows).encode()):
        assert list(archive.load_in_pieces(content)) == json.loads(content) == rows


async def test_a_full_store_is_said_to_be_so(work, project, monkeypatch):
    monkeypatch.setattr(archive, "LARGEST_STORE", 200)
    worker = work()
    preview = await worker.rewinder.preview(await worker.does("seq 500 > a.txt"))
    assert "a.txt (the checkpoint store is full)" in " ".join(preview.notes)


@pytest.mark.parametrize("lost", ["", "*/objects", "*/journals"])
async def test_a_missing_snapshot_is_an_error_and_touches_nothing(work, project, space, lost):
    worker = work()
    await worker.does("echo new > a.txt; touch made")
    await worker.session.close()
    checkpoints = space.home / ".piton/checkpoints"
    shutil.rmtree(next(checkpoints.glob(lost)) if lost else checkpoints)
    before, resumed = files_in(project), work(resume=True)
    assert "missing" in (await resumed.rewinder.preview(resumed.prompts[0])).errors[0]
    with pytest.raises(PitonError, match="Nothing was changed"):
        await resumed.restores(resumed.prompts[0])
    assert files_in(project) == before
    await resumed.restores(resumed.prompts[0], code=False)


async def test_a_damaged_snapshot_is_never_written_back(work, project, space):
    worker = work()
    target = await worker.does("echo new > a.txt; touch made")
    objects = (space.home / ".piton/checkpoints").glob("*/objects/*/*")
    next(path for path in objects if path.read_bytes() == b"mine in a.txt\n").write_text("rot")
    before = files_in(project)
    with pytest.raises(PitonError, match="damaged"):
        await worker.restores(target)
    assert files_in(project) == before


@pytest.mark.parametrize(
    "options",
    [{"settings": '{"fileCheckpointingEnabled": false}'}, {"env": {"CLAUDE_CODE_DISABLE_FILE_CHECKPOINTING": "1"}}],
)
async def test_snapshots_can_be_turned_off(work, project, space, options):
    worker = work(**options)
    target = await worker.does("touch made")
    assert "turned off" in (await worker.rewinder.preview(target)).errors[0]
    assert "made" in await worker.changed(1)
    assert not (space.home / ".piton/checkpoints").exists()
    assert "1 step ran without snapshots" in (await work(resume=True).rewinder.preview(target)).notes[0]


async def test_a_store_that_cannot_be_written_is_reported_once_and_stops_no_step(work, project, space):
    space.write(space.home / ".piton/checkpoints", "a file in the way")
    worker = work()
    await worker.does("touch a", "touch b")
    assert ["cannot be rewound" in notice.text for notice in worker.seen(events.Notice)] == [True]
    assert (project / "b").exists()


@pytest.mark.parametrize(
    ("command", "moved", "note"),
    [
        ("git switch -qc other", "from main to other", ""),
        ("git pull -q ../clone main", "by pull", ""),
        ("git -c user.name=a -c user.email=a@example.com commit -qam x", "", "1 commit made since"),
        ("git pack-refs --all", "", ""),
    ],
)
async def test_the_preview_says_how_head_has_moved(work, project, space, command, moved, note):
    space.git("clone", "-q", ".", "../clone")
    space.git("-C", "../clone", "commit", "-qm", "Theirs", "--allow-empty")
    worker = work()
    target = await worker.does("touch made")
    subprocess.run(command, shell=True, cwd=project, env=space.env(""), check=True)
    preview = await worker.rewinder.preview(target)
    assert moved in preview.head_moved and bool(moved) == bool(preview.head_moved)
    assert note in " ".join(preview.notes)


async def test_cleaning_drops_old_checkpoints_but_none_that_a_live_session_uses(work, project, space):
    old = work()
    await old.does("echo first > a.txt")
    live = work()
    target = await live.does("echo second > a.txt")
    await old.session.close()
    checkpoints = space.home / ".piton/checkpoints"

    def clean_as_if_next_year(*sessions):
        for pattern in ("*/cleaned", *(f"*/journals/{worker.session.log.session_id}.jsonl" for worker in sessions)):
            for path in checkpoints.glob(pattern):
                os.utime(path, (0, time.time() - 365 * 86_400))
        archive.clean_archives(checkpoints)
        return {path.read_bytes() for path in checkpoints.glob("*/objects/*/*")}

    assert b"mine in a.txt\n" in clean_as_if_next_year(old, live)
    await live.restores(target)
    await live.session.close()
    kept = clean_as_if_next_year(old)
    assert (b"mine in a.txt\n" in kept, b"second\n" in kept) == (False, True)
    await work(resume=True).redoes()
    assert (project / "a.txt").read_text() == "second\n"


async def test_a_step_that_a_kill_cut_short_can_still_be_rewound(work, project, space, api):
    before = files_in(project)
    api.scripts["a"] = [
        [tool("Bash", command="touch first")],
        [tool("Bash", command="rm -r src; touch new; kill -9 $PPID")],
    ]
    arguments = [PITON, "-p", "case-a", "--allowedTools", "Bash"]
    env = space.env(api.url) | {"TMPDIR": str(space.home)}
    process = await asyncio.create_subprocess_exec(*arguments, env=env, cwd=project, stdin=subprocess.DEVNULL)
    assert await process.wait() == -9
    resumed = work(resume=True)
    (prompt,) = await resumed.rewinder.tallied_targets()
    assert [step.tally.files for step in prompt.steps] == [1, 3]
    await resumed.restores(prompt)
    assert files_in(project) == before


@pytest.mark.parametrize("finish", [True, False])
async def test_an_interrupted_restore_can_be_finished_or_undone(work, project, monkeypatch, finish):
    before, worker = files_in(project), work()
    target = await worker.does("echo 1 | tee a.txt src/b.py untracked made")
    after, put = files_in(project), versions._put

    def die_on_the_second(change, *rest):
        if not change.path.endswith("a.txt"):
            raise SystemError("killed")
        put(change, *rest)

    with monkeypatch.context() as patch, pytest.raises(SystemError):
        patch.setattr(versions, "_put", die_on_the_second)
        await worker.rewinder.restore(target, Choice())
    assert files_in(project) not in (before, after)
    resumed = work(resume=True)
    assert await resumed.rewinder.unfinished() == 4
    await resumed.rewinder.settle_unfinished(finish)
    assert (files_in(project), len(resumed.prompts)) == ((before, 0) if finish else (after, 1))
    assert await resumed.rewinder.unfinished() == 0
    await (resumed.redoes() if finish else resumed.restores(target))
    assert files_in(project) == (after if finish else before)


@pytest.mark.parametrize(("rules", "cwd"), [("src/**\n!src/b.py\n", "."), ("work/\n", "work/app")])
async def test_what_git_would_not_ignore_and_an_ignored_working_directory_are_covered(work, project, space, rules, cwd):
    space.write(project / ".gitignore", rules)
    space.write(project / cwd / "src/b.py", "b\n")
    worker = work(cwd=project / cwd)
    assert await names(worker, await worker.does("rm src/b.py")) == ["b.py"]


async def test_a_project_within_an_added_home_folder_stays_covered(work, space):
    space.write(space.home / "app/src/f", "x")
    worker = work(cwd=space.home / "app", trust=True, settings='{"permissions": {"additionalDirectories": ["~"]}}')
    assert await names(worker, await worker.does("rm src/f")) == ["f"]


@pytest.mark.parametrize(("command", "named"), [("rm -rf lib", "lib/.git"), (": > .gitignore; rm build/out", "build/")])
async def test_a_loss_that_was_not_covered_is_named(work, project, space, command, named):
    space.git("init", "-q", "lib")
    worker = work()
    assert f"Changed, but not covered: {named}" in " ".join(
        (await worker.rewinder.preview(await worker.does(command))).notes
    )


async def test_a_restore_leaves_later_steps_no_more_to_look_at(work, project, monkeypatch):
    monkeypatch.setattr(tree, "WATCHED_FROM_PATHS", 0)
    worker, looked = work(), []
    await worker.restores(await worker.does("rm -r src"))
    await worker.does("true")
    monkeypatch.setattr(scan, "status_of", lambda path: looked.append(path) or versions.status_of(path))
    await worker.does("touch new")
    assert looked
    assert not any("/src" in path for path in looked)


async def test_each_project_is_cleaned_by_its_own_period(work, project, space):
    worker = work(settings='{"cleanupPeriodDays": 400}')
    await worker.does("touch made")
    await worker.session.close()
    checkpoints = space.home / ".piton/checkpoints"
    for path in (*checkpoints.glob("*/cleaned"), *checkpoints.glob("*/journals/*")):
        os.utime(path, (0, time.time() - 365 * 86_400))
    archive.clean_archives(checkpoints)
    assert len(list(checkpoints.glob("*/journals/*"))) == 1


async def test_a_journal_that_cannot_be_written_stops_a_restore_before_it_begins(work, project, space):
    worker = work()
    target = await worker.does("touch made")
    journal = next(space.home.glob(".piton/checkpoints/*/journals/*"))
    journal.unlink()
    journal.mkdir()
    with pytest.raises(PitonError, match="Is a directory"):
        await worker.restores(target)
    assert (project / "made").exists()


@pytest.mark.parametrize("background", [False, True])
async def test_a_scan_in_the_middle_of_a_file_tools_step_does_not_take_its_change(work, project, background):
    worker = work()
    if background:
        await worker.does("sleep 60 &")
    own = worker.session.agent.recorder
    async with own.step("id", project / "a.txt") as step:
        (project / "a.txt").write_text("the agent's")
        await own.use(lambda: None)
    assert [(change.path, change.uncertain) for change in own.journal.changes(step.time)] == [
        (str(project / "a.txt"), False)
    ]


async def test_a_restore_that_ends_before_the_conversation_has_moved_is_still_unfinished(work, project, monkeypatch):
    worker = work()
    target = await worker.does("touch made")
    monkeypatch.setattr(worker.session.agent, "move", lambda *arguments: sys.exit())
    with pytest.raises(SystemExit):
        await worker.restores(target)
    resumed = work(resume=True)
    await resumed.rewinder.settle_unfinished(finish=True)
    assert resumed.prompts == []
    await resumed.redoes()
    assert (project / "made").exists()
