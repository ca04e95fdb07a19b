import pytest

from piton.engine import events
from piton.engine.change_data import Comment
from piton.engine.changes import git_sources
from piton.engine.data import PitonError
from piton.engine.events import Answer
from piton.engine.review import comments_message
from tests.drivers import YES, files_in
from tests.rig.scripted_api import tool

LINES = "".join(f"line {number}\n" for number in range(1, 31))
UNCOMMITTED, BRANCH = 1, 2


def changed_lines(file):
    return [line for hunk in file.diff.hunks for line in hunk.lines if line[0] != " "]


@pytest.fixture
def file(space):
    space.write(space.project / "a.txt", LINES)
    space.git("add", "-A")
    space.git("commit", "-qm", "Lines")
    return space.project / "a.txt"


async def test_git_is_asked_about_the_very_names_that_differ(work, space, monkeypatch):
    monkeypatch.setattr(git_sources, "NAMES_PER_RUN", 2)
    names = [":(top)a", "*", "-b", "deep/[c]", "deep/er/d"]
    for name in names:
        space.write(space.project / name, "old\n")
    space.git("add", "-A")
    space.git("commit", "-qm", "Odd names")
    for name in names:
        space.write(space.project / name, "new\n")
    shown = {name: changed_lines(file) for name, file in (await work().changed(UNCOMMITTED)).items()}
    assert shown == {name: ["-old", "+new"] for name in names}


async def test_each_source_shows_its_own_changes(work, file, space):
    space.git("switch", "-qc", "topic")
    file.write_text(LINES.replace("line 1\n", "committed\n"))
    space.git("commit", "-qam", "On the branch")
    worker = work()
    await worker.does("sed -i.bak 10s/.*/first/ a.txt; rm a.txt.bak")
    file.write_text(file.read_text().replace("line 11", "by hand"))
    await worker.does(tool("Read", file_path="a.txt"))
    await worker.does(tool("Edit", file_path="a.txt", old_string="line 20", new_string="third"))
    sources = worker.reviewer.sources()
    assert [source.label.split(":")[0] for source in sources] == [
        "This session",
        "Uncommitted",
        "Branch",
        "Turn 3",
        "Turn 1",
    ]
    added = [
        [line[1:] for line in changed_lines((await worker.changed(n))["a.txt"]) if line[0] == "+"] for n in range(5)
    ]
    assert added == [
        ["first", "third"],
        ["first", "by hand", "third"],
        ["committed", "first", "by hand", "third"],
        ["third"],
        ["first"],
    ]


@pytest.mark.parametrize("source", [0, UNCOMMITTED])
async def test_what_lines_cannot_show_reads_clearly(work, file, space, source):
    for name, content in {"exact": "same\n", "crlf": "a\nb\n", "run": "x\n", "image": b"\0a", "bom": "a\n"}.items():
        space.write(space.project / name, content)
    space.git("add", "-A")
    space.git("commit", "-qm", "More")
    worker = work()
    await worker.does(
        "mv exact moved; mv a.txt b.txt; echo more >> b.txt; printf 'a\\r\\nb\\r\\n' > crlf; chmod 755 run; "
        "printf '\\0abc' > image; ln -s run link; printf '\\357\\273\\277a\\n' > bom"
    )
    files = await worker.changed(source)
    assert {name: (f.renamed_from and f.renamed_from.rpartition("/")[2], f.diff.note) for name, f in files.items()} == {
        "b.txt": ("a.txt", ""),
        "bom": (None, "encoding UTF-8 → UTF-8 with BOM"),
        "crlf": (None, "line endings change from LF to CRLF"),
        "image": (None, "binary, 2 → 4 bytes"),
        "link": (None, "link to run"),
        "moved": ("exact", "same content"),
        "run": (None, "mode 644 → 755"),
    }
    after = files_in(space.project)
    for changed in files.values():
        await worker.reviewer.revert(changed, None)
    assert space.git("status", "--short") == ""
    for _ in files:
        await worker.reviewer.undo_revert()
    assert files_in(space.project) == after


async def test_a_reverted_hunk_spares_a_hand_edit_within_it_and_the_model_is_told(work, file):
    worker = work()
    target = await worker.does("sed -i.bak -e 5s/.*/five/ -e 25s/.*/twenty-five/ a.txt; rm a.txt.bak")
    shown = (await worker.changed())["a.txt"]
    file.write_text(file.read_text().replace("line 6", "by hand"))
    await worker.reviewer.revert(shown, shown.diff.hunks[0])
    assert file.read_text() == LINES.replace("line 6", "by hand").replace("line 25", "twenty-five")
    assert changed_lines((await worker.changed())["a.txt"]) == ["-line 25", "+twenty-five"]
    assert "-five\\n+line 5" in await worker.next_request()
    await worker.restores(target)
    assert file.read_text() == LINES.replace("line 6", "by hand")


async def test_a_hunk_that_has_changed_since_it_was_shown_is_not_reverted(work, file):
    worker = work()
    await worker.does(tool("Edit", file_path="a.txt", old_string="line 5", new_string="five"))
    shown = (await worker.changed())["a.txt"]
    file.write_text(mine := LINES.replace("line 5", "mine"))
    with pytest.raises(PitonError, match="changed again"):
        await worker.reviewer.revert(shown, shown.diff.hunks[0])
    assert file.read_text() == mine


async def test_a_revert_while_a_call_waits_is_told_after_its_result(work, file, api):
    worker = work(allowed_tools=("Edit",))
    api.scripts["a"] = [[tool("Write", file_path="new", content="x\n"), tool("Bash", command="sh -c :")]]
    worker.session.submit("case-a")
    question = await worker.until(events.PermissionAsked)
    await worker.reviewer.revert((await worker.changed())["new"], None)
    worker.session.answer(question.question_id, YES)
    await worker.until(events.TurnEnded)
    assert "new is removed" in api.requests[-1].body["messages"][-1]["content"][0]["text"]


async def test_a_checkout_that_converts_line_endings_shows_and_reverts_only_the_real_change(work, file, space):
    space.git("config", "core.autocrlf", "true")
    file.write_bytes(LINES.replace("line 5", "five").replace("\n", "\r\n").encode())
    worker = work()
    shown = (await worker.changed(UNCOMMITTED))["a.txt"]
    assert (changed_lines(shown), shown.diff.note) == (["-line 5", "+five"], "")
    await worker.reviewer.revert(shown, None)
    assert file.read_bytes() == LINES.replace("\n", "\r\n").encode()


async def test_a_repository_without_commits_or_a_base_says_so(work, space):
    space.git("init", "-qb", "topic", "fresh")
    space.write(space.project / "fresh/new", "x\n")
    worker = work(cwd=space.project / "fresh", trust=True)
    assert list(await worker.changed(UNCOMMITTED)) == ["new"]
    with pytest.raises(PitonError, match="no main, master"):
        await worker.changed(BRANCH)


async def test_the_model_is_told_exactly_what_was_applied_of_its_proposal(work, file, api):
    worker = work(allowed_tools=())
    proposed, accepted = (
        LINES.replace("line 1\n", "one\n").replace("line 30", "thirty"),
        LINES.replace("line 30", "thirty"),
    )
    calls = tool("Read", file_path="a.txt"), tool("Write", file_path="a.txt", content=proposed)
    await worker.does(*calls, answers=[Answer(True, content=accepted.encode())])
    applied, departure = api.requests[-1].tool_results()[-1]["content"].split("It differs")
    assert (file.read_text(), "+thirty" in applied, "+one" in applied, "-one" in departure) == (
        accepted,
        True,
        False,
        True,
    )
    assert next(row for row in reversed(worker.session.log.rows) if "toolUseResult" in row)["toolUseResult"][
        "userModified"
    ]


async def test_a_rewritten_line_is_never_shown_or_reverted_as_the_agents(work, file, space):
    worker = work()
    await worker.does(tool("Edit", file_path="a.txt", old_string="line 5", new_string="five"))
    file.write_text(LINES.replace("line 5", "mine"))
    space.write(space.project / "own", "x\n")
    await worker.reviewer.revert((await worker.changed(UNCOMMITTED))["own"], None)
    (shown,) = (await worker.changed()).values()
    assert changed_lines(shown) == ["-line 5", "+five"]
    with pytest.raises(PitonError, match="changed again"):
        await worker.reviewer.revert(shown, None)


async def test_the_users_version_of_a_proposal_is_not_lost_when_it_cannot_be_written(work, file, api):
    worker = work(allowed_tools=())
    api.scripts["a"] = [[tool("Edit", file_path="a.txt", old_string="line 5", new_string="five")]]
    worker.session.submit("case-a")
    question = await worker.until(events.PermissionAsked)
    file.write_text("changed meanwhile")
    worker.session.answer(question.question_id, Answer(True, content=LINES.replace("line 5", "my way").encode()))
    await worker.until(events.TurnEnded)
    assert "+my way" in api.requests[-1].tool_results()[0]["content"]


def test_quoted_code_cannot_close_its_fence():
    assert "````diff\n+```\n````\nwhy?" in comments_message([Comment("a.md", "line 1", ("+```",), "why?")])
