import json
import random
import shlex
from unittest.mock import patch

import psutil
import pytest

from piton.engine import events
from piton.engine.changes import tree
from piton.engine.history.store import find_log
from piton.engine.rewind import Choice
from piton.engine.session import Session
from tests.drivers import Worker, files_in, without_cache_markers
from tests.effort import EFFORT
from tests.rig.scripted_api import text, thinking, tool


def edit(old, new):
    return tool("Edit", file_path="a.txt", old_string=old, new_string=new)


@pytest.fixture
def file(space):
    space.write(space.project / "a.txt", "one\ntwo\nthree\n")
    return space.project / "a.txt"


async def test_rewind_keeps_a_hand_edit_on_the_next_line_and_redo_keeps_another(work, file):
    worker = work()
    target = await worker.does(edit("one", "ONE"))
    file.write_text("ONE\nmine\nthree\n")
    await worker.does(edit("three", "THREE"))
    await worker.restores(target)
    assert file.read_text() == "one\nmine\nthree\n"
    file.write_text("one\nmine\nthree\nmore\n")
    await worker.redoes()
    assert file.read_text() == "ONE\nmine\nTHREE\nmore\n"


@pytest.mark.parametrize(("take_checkpoint", "first_line"), [(False, "mine"), (True, "one")])
async def test_a_conflict_changes_nothing_until_it_is_settled(work, file, take_checkpoint, first_line):
    worker = work()
    target = await worker.does(edit("one", "ONE"), edit("three", "THREE"), "touch made")
    file.write_text("mine\ntwo\nTHREE\n")
    before = files_in(file.parent)
    (conflict,) = (await worker.rewinder.restore(target, Choice())).conflicts
    assert (conflict.diff.hunks[0].lines[:2], files_in(file.parent)) == (("-mine", "+one"), before)
    await worker.restores(target, settled={conflict[:2]: take_checkpoint})
    assert file.read_text() == f"{first_line}\ntwo\nthree\n"
    await worker.redoes()
    assert files_in(file.parent) == before


async def test_a_choice_about_a_file_that_has_changed_again_is_asked_anew(work, file):
    worker = work()
    target = await worker.does(tool("Write", file_path="new", content="agent\n"))
    (file.parent / "new").write_text("mine\n")
    (conflict,) = (await worker.rewinder.preview(target)).conflicts
    (file.parent / "new").write_text("mine, and more\n")
    assert await worker.rewinder.restore(target, Choice(settled={conflict[:2]: True}))
    assert (file.parent / "new").exists()


async def test_a_folder_that_holds_the_users_file_stays_and_that_is_said(work, file):
    worker = work()
    target = await worker.does("mkdir d; touch d/agents")
    (file.parent / "d/mine").touch()
    await worker.restores(target)
    assert [path.name for path in (file.parent / "d").iterdir()] == ["mine"]
    assert "Left as it was: d/" in worker.session.pending_events()[-2].text


async def test_nothing_is_restored_through_a_link_that_the_user_put_in_the_way(work, file, space):
    space.write(file.parent / "d/f", "old")
    worker = work()
    target = await worker.does("rm d/f")
    (file.parent / "d").rmdir()
    (file.parent / "d").symlink_to(space.home)
    await worker.restores(target)
    assert not (space.home / "f").exists()


async def test_after_a_rewind_the_request_is_as_it_was_and_after_a_redo_too(work, file, api):
    api.scripts |= {"a": [[thinking("Hm"), text("A")]], "b": [[thinking("Hm"), edit("one", "ONE")], [text("B")]]}
    worker = work()
    for case in "aba":
        await worker.turn(f"case-{case}")
    _, second, _, third = (request.raw for request in api.requests)
    await worker.restores(worker.prompts[2])
    await worker.restores(worker.prompts[1])
    await worker.session.close()
    worker = work(resume=True)
    await worker.redoes()
    await worker.turn("case-a")
    assert (api.requests[-1].raw, file.read_text()[:3]) == (third, "ONE")
    await worker.restores(worker.prompts[1])
    await worker.turn("case-b")
    assert api.requests[-2].raw == second
    assert len(worker.session.ledger.by_model) == 1
    assert worker.session.ledger.by_model[worker.session.model.id].usage.output_tokens == 700


async def test_any_step_is_a_target(work, file, api):
    worker = work()
    await worker.does(edit("one", "ONE"), edit("two", "TWO"), "rm a.txt")
    (prompt,) = await worker.rewinder.tallied_targets()
    assert [prompt.tally, *(step.tally for step in prompt.steps)] == [(1, 0, 3), (1, 1, 1), (1, 1, 1), (1, 0, 3)]
    await worker.restores(prompt.steps[1])
    assert file.read_text() == "ONE\ntwo\nthree\n"
    assert (await worker.next_request()).count("rewound the conversation to before this call") == 2
    await worker.restores(prompt.steps[0])
    assert "tool_use" not in await worker.next_request()


async def test_the_model_is_told_when_code_and_conversation_part(work, file):
    worker = work()
    target = await worker.does(edit("one", "ONE"), "touch made")
    await worker.restores(target, conversation=False)
    assert file.read_text()[:3] == "one"
    assert "a.txt, made (removed)" in await worker.next_request()
    await worker.redoes()
    await worker.restores(target, code=False)
    assert file.read_text()[:3] == "ONE"
    request = await worker.next_request()
    assert "keep changes made later: a.txt, made" in request
    assert "tool_use" not in request


async def test_a_file_read_only_in_the_abandoned_part_must_be_read_again(work, file, api):
    worker = work()
    await worker.restores(await worker.does(tool("Read", file_path="a.txt")))
    await worker.does(tool("Write", file_path="a.txt", content="blind"))
    assert "you have not read it" in api.requests[-1].tool_results()[0]["content"]


async def test_an_abandoned_branch_and_the_time_before_clear_stay_reachable(work, file):
    worker = work()
    first_id = worker.session.log.session_id
    await worker.restores(await worker.does(edit("one", "abandoned")))
    await worker.does(edit("two", "before clear"))
    worker.session.clear()
    await worker.does(edit("three", "after clear"))
    await worker.session.close()
    worker = work(resume=True)
    await worker.restores(next(target for target in worker.rewinder.targets() if target.kind == "clear"))
    assert (worker.session.log.session_id, file.read_text()) == (first_id, "one\nbefore clear\nthree\n")
    abandoned, after_clear, _ = worker.rewinder.targets()
    await worker.restores(abandoned)
    assert file.read_text() == "abandoned\ntwo\nthree\n"
    assert "abandoned" in await worker.next_request()
    await worker.restores(after_clear)
    assert file.read_text() == "one\nbefore clear\nafter clear\n"


async def test_restoring_first_stops_running_work(work, file, api):
    before, worker = files_in(file.parent), work()
    api.scripts["a"] = [[tool("Bash", command="echo $$; while :; do date >> growing; sleep 0.01; done")]]
    worker.session.submit("case-a")
    shell = psutil.Process(int((await worker.until(events.ToolOutput)).text))
    await worker.restores(worker.prompts[0])
    assert (files_in(file.parent), shell.is_running(), worker.session.busy) == (before, False, False)


async def test_nothing_is_restored_that_the_preview_did_not_show(work, file):
    worker = work()
    target = await worker.does("touch made; sleep 60 &")
    shown = (await worker.rewinder.preview(target)).changes
    file.write_text("mine, after the preview\n")
    newer = await worker.rewinder.restore(target, Choice(shown=shown))
    assert (len(newer.files), file.read_text()[:4], (file.parent / "made").exists()) == (2, "mine", True)


async def test_the_shell_is_where_the_conversation_left_it(work, file):
    worker = work()
    (file.parent / "sub").mkdir()
    await worker.restores(await worker.does("cd sub"))
    await worker.does("touch top")
    await worker.redoes()
    await work(resume=True).does("touch below")
    assert [(file.parent / name).exists() for name in ("sub/top", "sub/below")] == [False, True]


async def test_a_session_resumed_apart_leaves_the_work_after_its_clear_alone(work, file, configure, api):
    worker = work()
    await worker.does("touch first")
    first_id = worker.session.log.session_id
    worker.session.clear()
    await worker.does("touch second")
    await worker.session.close()
    resumed = Worker(Session(configure(), find_log(configure(), first_id)), api)
    await resumed.restores(resumed.prompts[0])
    await resumed.session.close()
    assert [(file.parent / name).exists() for name in ("first", "second")] == [False, True]


@pytest.mark.parametrize(
    ("killed_in", "unfinished"),
    [("pathlib.Path.chmod", 1), ("piton.engine.changes.recorder.Recorder.close_restore", 0)],
)
async def test_a_restore_killed_between_content_and_mode_or_at_its_end_comes_out_whole(
    work, file, killed_in, unfinished
):
    before, worker = files_in(file.parent), work()
    target = await worker.does("echo new > a.txt; chmod +x a.txt")
    after = files_in(file.parent)
    with patch(killed_in, side_effect=SystemError), pytest.raises(SystemError):
        await worker.restores(target)
    worker = work(resume=True)
    assert await worker.rewinder.unfinished() == unfinished
    await worker.rewinder.settle_unfinished(True)
    assert (files_in(file.parent), worker.prompts) == (before, [])
    await worker.redoes()
    assert (files_in(file.parent), len(worker.prompts)) == (after, 1)


NAMES = ("a", "b c", "d/e", "d/f/g", "h")


def random_command(chance):
    one, other = (shlex.quote(name) for name in chance.sample(NAMES, 2))
    word = f"agent{chance.randrange(10**6)}"
    return chance.choice(
        [
            f"mkdir -p $(dirname {one}); seq 8 > {one}",
            f"echo {word} >> {one}",
            f"sed -i.bak {chance.randint(1, 8)}s/.*/{word}/ {one}; rm -f {one}.bak",
            f"printf '\\0{word}' > {one}",
            f"rm -rf {chance.choice([one, 'd'])}",
            f"mv {one} {other}",
            f"chmod {chance.choice(['600', '755', '644'])} {one}",
            f"rm -rf {one}; ln -s missing/{word} {one}",
            f"rm -f {one}; mkdir -p {one}",
        ]
    )


@pytest.mark.parametrize("seed", range(4 * EFFORT))
async def test_random_changes_hand_edits_rewinds_and_redos_lose_nothing(work, space, api, monkeypatch, seed):
    chance, project, by_hand = random.Random(seed), space.project, seed % 4 > 1
    monkeypatch.setattr(tree, "WATCHED_FROM_PATHS", 10**9 * (seed % 2))
    for name in NAMES[:4]:
        space.write(project / name, "".join(f"{n}\n" for n in range(8)))
    worker, state_at, rewinds = work(), {}, 0

    def users_lines():
        contents = (content for content, _ in files_in(project).values() if isinstance(content, bytes))
        return {line for content in contents for line in content.splitlines() if line.startswith(b"user")}

    def conversation():
        return json.dumps(
            without_cache_markers([row.get("message") for row in worker.session.log.rows if "message" in row])
        )

    for round_number in range(20):
        before, roll = files_in(project), chance.random() if (round_number + 1) % 6 else 1
        files = sorted(name for name, (content, _) in before.items() if isinstance(content, bytes))
        if roll < 0.45 or not worker.prompts:
            calls = [random_command(chance), tool("Write", file_path=f"w{round_number}/x", content="w\n")]
            state_at[(await worker.does(*calls[: chance.randint(1, 2)])).time] = before
        elif roll < 0.7 and by_hand:
            path = project / chance.choice(files)
            lines = path.read_bytes().split(b"\n")
            lines.insert(chance.randrange(len(lines)), b"user%d" % round_number)
            path.write_bytes(b"\n".join(lines))
        elif roll < 0.75:
            await worker.session.close()
            worker = work(resume=True)
        else:
            target = chance.choice(worker.rewinder.targets())
            conflicts, mine, said = (await worker.rewinder.preview(target)).conflicts, users_lines(), conversation()
            keep_mine = chance.random() < 0.6
            await worker.restores(target, settled={conflict[:2]: not keep_mine for conflict in conflicts})
            state_at[worker.rewinder.redo_target()[0].time], rewinds = before, rewinds + 1
            if not by_hand:
                assert (conflicts, files_in(project)) == ([], state_at[target.time])
            elif keep_mine and target.kind == "prompt":
                assert mine <= users_lines()
            if chance.random() < 0.5:
                state = files_in(project)
                await worker.redoes()
                state_at[[t for t in worker.rewinder.targets() if t.kind == "redo"][-1].time] = state
                assert (files_in(project), conversation()) == (before, said)
    assert rewinds
