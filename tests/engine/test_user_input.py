"""What comes with a prompt: `@` mentions and `!` commands."""

import pytest

from piton.engine.data import Submission
from piton.engine.events import Notice, ToolFinished, ToolOutput, TurnEnded
from piton.engine.file_index import FileIndex
from piton.engine.mentions import mentions_in
from tests.drivers import last_sent
from tests.rig.scripted_api import text, tool


def typed(prompt):
    return Submission(prompt, mentions=mentions_in(prompt))


@pytest.mark.parametrize(
    ("mention", "attached", "notice"),
    [
        ("(@a.txt#L2-3).", "2\ttwo\n3\tthree", "Attached a.txt (2 of 4 lines)."),
        ("@sub/", "inner/", "Attached sub (2 entries)."),
        ("@sub/.env", None, "sub/.env is not attached: the deny rule Read(.env) from"),
        ("@link", None, "link is not attached: the deny rule Read(.env) from"),
        ("@blob", None, "blob is sent by its name only."),
        ("@property me@a.txt", None, None),
    ],
)
async def test_a_mention_attaches_what_may_be_read(start, api, space, mention, attached, notice):
    files = {"a.txt": "one\ntwo\nthree\nfour\n", "sub/.env": "SECRET", "sub/inner/x": "", "blob": b"\0\1\2"}
    for name, content in files.items():
        space.write(space.project / name, content)
    (space.project / "link").symlink_to("sub/.env")
    api.scripts["a"] = [[text("Seen.")]]
    driver = start(disallowed_tools=("Read(.env)",))
    await driver.turn(typed(f"case-a {mention}"))
    assert [part[: len(attached or part)] for part in last_sent(api)[2:]] == [attached] * bool(attached)
    assert [event.text[: len(notice or "")] for event in driver.seen(Notice)] == [notice] * bool(notice)
    assert b"SECRET" not in api.requests[0].raw


@pytest.mark.parametrize("attended", [True, False])
async def test_only_a_user_who_is_there_can_attach_a_file_from_outside(start, api, space, attended):
    space.write(space.home / "notes", "PRIVATE")
    api.scripts["a"] = [[text("Seen.")]]
    await start(attended=attended).turn(typed("case-a @~/notes"))
    assert (b"PRIVATE" in api.requests[0].raw) == attended


async def test_a_users_command_waits_for_the_turn_and_a_rewind_keeps_its_changes(work, api, space):
    worker = work(settings='{"respondToBashCommands": false}')
    api.scripts["a"] = [[tool("Bash", command="echo agent > theirs")], [text("Done.")]]
    worker.session.submit("case-a")
    worker.session.submit(Submission("!cp theirs mine", is_shell=True))
    await worker.until(TurnEnded)
    assert (await worker.until(TurnEnded)).requests == 0
    assert [prompt.text for prompt in worker.prompts] == ["case-a", "!cp theirs mine"]
    await worker.restores(worker.prompts[0])
    assert ((space.project / "mine").read_text(), (space.project / "theirs").exists()) == ("agent\n", False)


async def test_an_interrupted_command_keeps_its_output_through_a_resume(start, api):
    driver = start()
    driver.session.submit(Submission("!echo begun; sleep 60", is_shell=True))
    await driver.until(ToolOutput)
    driver.session.interrupt()
    await driver.until(TurnEnded)
    resumed = start(resume=True)
    assert resumed.session.past_events()[-1] == driver.seen(ToolFinished)[0]
    api.scripts["a"] = [[text("Seen.")]]
    await resumed.turn("case-a")
    assert "begun" in last_sent(api)[1]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("main", ["src/Main.py", "domain/", "lib/remain.c", "domain/a.py", "my_admin.txt"]),
        ("smp", ["src/Main.py"]),
        ("zz", []),
    ],
)
def test_files_are_ranked_by_how_closely_they_match(query, found):
    assert FileIndex(["my_admin.txt", "domain/a.py", "lib/remain.c", "src/Main.py"]).find(query, 9) == found


def test_a_query_finds_the_same_files_whatever_was_typed_before():
    files = [f"{a}{b}/{c}{a}.py" for a in "abc" for b in "abc" for c in "abc"]
    index = FileIndex(files)
    for query in ("a", "ab", "ab/", "ab/c", "ab/ca.py", "c", "cb", "cbp", "cbpz", "b"):
        assert index.find(query, 3) == FileIndex(files).find(query, 3)
