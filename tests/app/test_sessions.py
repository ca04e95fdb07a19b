import json
import re
import signal
import subprocess
from uuid import uuid4

import pytest

from piton.app.arguments import build_parser
from piton.app.first_launch import first_launch
from piton.engine.data import PitonError
from piton.engine.history.store import latest_log, new_log
from piton.engine.keeping.copies import fork
from piton.engine.keeping.resuming import resume
from tests.claude_transcript import ClaudeTranscript
from tests.drivers import PITON, files_in, last_sent, using
from tests.rig.scripted_api import text, tool

SIZE = (120, 30)


@pytest.fixture
def stored(start, api):
    async def store(prompt, answer="ok", **options):
        api.scripts["s"] = [[text(answer)]]
        driver = start(**options)
        await driver.turn(f"{prompt} case-s")
        await driver.session.close()
        return driver.session.log

    return store


async def switches(user, *keys):
    old = user.app.session
    await user.press(*keys, "enter")
    await user.waits_for(lambda: user.app.session is not old)
    await user.pilot.pause()


async def test_the_picker_searches_what_was_said_previews_and_renames(stored, configure, space):
    wanted = await stored("Fix the parser", 'The "Zebra" (crossing) was off by one.', mode="acceptEdits")
    await stored("Write docs", "**Done**:\n```python\nf(**more)\n```")
    ClaudeTranscript(space).user("Their work")
    async with using(configure(), SIZE) as user:
        await user.send("/resume")
        await user.sees(r"3 sessions(?s:.*)Their work +Claude Code(?s:.*)Write docs(?s:.*)Fix the parser")
        await user.press("down")
        await user.sees(r"  Done: f\(\*\*more\)\n")
        await user.type("ripgrep")  # only the tools' descriptions have it
        await user.sees("0 sessions")
        await user.press("ctrl+u", *'"zebra" (cross PARSER')
        await user.sees(r"1 session\b(?s:.*)was off by one")
        await user.press("ctrl+r", *"Parser", "enter")
        await user.sees(r"▸ Parser +now")
        await switches(user)
        assert (user.app.session.log.path, user.app.session.keeper.name) == (wanted.path, "Parser")
        await user.sees("off by one(?s:.*)accept edits")


async def test_enter_right_after_the_words_takes_their_match(stored, configure):
    wanted = await stored("Older", "A needle")
    await stored("Newer")
    async with using(configure(), SIZE, opens=("pick", ""), draft="kept") as user:
        await switches(user, *"needle")
        assert (user.app.session.log.path, user.draft) == (wanted.path, "kept")


async def test_the_picker_widens_to_worktrees_and_all_projects_and_goes_there(stored, configure, space):
    space.git("worktree", "add", "-q", str(worktree := space.home / "feature"))
    (far := space.home / "far").mkdir()
    await stored("In the worktree", cwd=worktree)
    await stored("Far away", cwd=far)
    async with using(configure(), SIZE, opens=("pick", "")) as user:
        await user.sees("this project · 0 sessions")
        await user.press("ctrl+a")
        await user.sees("all projects · 2 sessions")
        await user.press("ctrl+w")
        await user.sees(r"its worktrees · 1 session\b")
        await switches(user)
        assert user.app.config.project.cwd == worktree


async def test_from_pr_lists_the_sessions_of_that_pull_request_and_resumes_one(start, configure, launch):
    for prompt, number in (("Wanted work", 12), ("Other work", 123)):
        await (driver := start()).turn(prompt)
        driver.session.keeper.link_pull_request(number)
        await driver.session.close()
    with launch("--from-pr", "https://example.com/team/app/pull/12/files") as terminal:
        terminal.wait_screen(r"pull request 12 · .*1 session\b")
        assert "Other work" not in terminal.screen()
        terminal.send("\r")
        terminal.wait_screen("for commands(?s:.*)› Wanted work")
    with pytest.raises(PitonError, match="needs the number or the address"):
        first_launch(configure(), build_parser().parse_args(["--from-pr", "main"]), headless=False)


async def test_a_copy_of_a_copy_reads_the_saved_output_without_asking(work, start, configure, api):
    await (worker := work()).does("seq 100000")
    await worker.session.close()
    [saved] = worker.session.log.scratch.glob("*.output")
    fork(configure(), fork(configure(), worker.session.log)).close()
    api.scripts["r"] = [[tool("Read", file_path=str(saved), offset=77777, limit=1)], [text("Done.")]]
    await (copy := start(resume=True)).turn("case-r")
    assert copy.session.log.path != worker.session.log.path
    assert "77777" in str(api.requests[-1].tool_results()[-1]["content"])


async def test_branch_waits_for_the_turn_and_carries_the_draft_mode_and_model(configure, api):
    api.scripts["a"] = [[text("word " * 20, chunk=5, pause=0.2)]]  # it must outlast the typing
    async with using(configure(), (140, 30)) as user:
        old = user.app.session
        old.set_model("sonnet")
        old.set_mode("plan")
        await user.press(*"/diff", "enter")
        await user.sees("Changes|No changes|Diff")
        await user.press("escape", *"case-a", "enter")
        old_workers = set(user.app.workers)
        assert old_workers
        await user.press(*"/branch Other way", "enter", *"queued", "enter")
        await user.paste("line\n" * 30)
        await user.waits_for(lambda: user.app.session is not old)
        await user.sees(r"word word(?s:.*)This is a copy(?s:.*)queued\n.*\[Pasted text #1")
        new = user.app.session
        assert (new.keeper.name, new.policy.mode, new.model) == ("Other way", "plan", old.model)
        await user.waits_for(lambda: all(worker.is_finished or worker.is_cancelled for worker in old_workers))
        kept = old.log.path.read_bytes()
        await user.press("enter")
        await user.waits_for(lambda: len(api.requests) == 2)
        assert "queued\n" + "line\n" * 30 in last_sent(api)
        assert old.log.path.read_bytes() == kept


async def test_cd_obeys_rules_asks_for_trust_and_takes_the_conversation_along(configure, api, space):
    for name in ("new place", "secret"):
        (space.home / name).mkdir()
    api.scripts["a"] = [[tool("Bash", command="pwd")], [text("Done.")]]
    async with using(configure(trust=True, disallowed_tools=("Cd(~/secret)",)), SIZE) as user:
        await user.send("first")
        await user.waits_for_the_turn()
        for target, complaint in (("~/secret", "Cd rules do not allow"), ("nowhere", "is not a folder")):
            await user.send(f"/cd {target}")
            await user.sees(complaint)
            await user.press("ctrl+u")
        await user.send("/cd ~/new place")
        await user.sees("Do you trust this folder")
        await user.press("down", "enter")
        assert user.app.config.project.cwd == space.project
        await switches(user, *"/cd ~/new place", "enter")
        await user.sees("first(?s:.*)Moved to ~/new place")
        await user.send("case-a")
        await user.sees("│ .*/new place(?s:.*)Done")
        moved = configure(cwd=space.home / "new place")
        assert moved.trusted
        assert latest_log(moved).rows == user.app.session.log.rows


async def test_rename_without_a_name_asks_the_model(configure, api):
    api.scripts["aside"] = [[text("Saying hello")]]
    async with using(configure(), prompt="hello") as user:
        await user.sees("  ok")
        await user.send("/rename")
        await user.sees("now named “Saying hello”")


async def test_a_large_stale_session_offers_a_summary_until_told_not_to(configure, space, api):
    theirs = ClaudeTranscript(space)
    theirs.user("Long ago")
    theirs.assistant("m1", "Indeed.")
    api.scripts["aside"] = [[text("The gist.")]]
    for keys, draft in ((["enter"], ""), ("just", "just"), (["down", "down", "enter"], "")):
        async with using(config := configure(), log=resume(config, theirs.path)) as user:
            await user.sees("Go on from a summary(?s:.*)121,050 tokens")
            await user.press(*keys)
            await user.sees("Compacted" if keys == ["enter"] else "Indeed")
            assert (len(api.requests), user.draft) == (1, draft)
    async with using(config := configure(), log=resume(config, theirs.path)) as user:
        await user.sees("Indeed")


async def test_a_kill_loses_neither_the_streamed_text_nor_the_draft(launch, configure, api):
    api.scripts["a"] = [{"blocks": [text("Half an answer. " * 5)], "cut_after": 4, "by": "hang"}]
    with launch() as terminal:
        terminal.wait_ready()
        terminal.send("case-a \x1b[200~" + "pasted\n" * 30 + "\x1b[201~")
        terminal.wait_screen("Pasted text")
        terminal.pump(1)
        terminal.process.kill()
    with launch("--continue") as terminal:
        terminal.wait_screen(r"case-a \[Pasted text #1 \+30 lines\]")
        terminal.send("\r")
        terminal.wait_screen("Half an answer")
        terminal.send("unsent")
        terminal.pump(1)
        terminal.process.kill()
    with launch("--continue") as terminal:
        terminal.wait_screen("Half an answer(?s:.*)closed during this reply(?s:.*)unsent")
        terminal.send(" still")
        terminal.wait_screen("unsent still")
        terminal.process.send_signal(signal.SIGHUP)
        terminal.wait_exit()
    async with using(config := configure(), SIZE, log=latest_log(config), prompt="go on") as user:
        await user.sees("go on(?s:.*)unsent still")
        await user.waits_for(lambda: len(api.requests) == 2)
    assert [api.requests[-1].raw.count(words) for words in (b"pasted\\n", b"it is incomplete")] == [30, 1]


async def test_restart_comes_back_in_the_same_session_and_a_second_process_gets_a_copy(stored, launch):
    log = await stored("Earlier")
    with launch("-c", "-n", "First name") as terminal:
        terminal.wait_screen("Earlier")
        terminal.send("/rename Second name\r\x1b[Z\x1b[Z/restart\r")
        terminal.wait_output("\x1b[?1049l")
        terminal.wait_output("Second name")
        terminal.wait_screen("Earlier(?s:.*)plan")
        kept = log.path.read_bytes()
        with launch("--resume", "second name") as second:
            second.wait_screen("open in another Piton")
        assert log.path.read_bytes() == kept
    assert len(list(log.path.parent.glob("*.jsonl"))) == 2


def test_the_session_flags_under_print(space, api, configure):
    def piton(*arguments):
        argv = [PITON, "-p", "case-a", "--output-format", "json", "--allowedTools=Bash", *arguments]
        options = {"env": space.env(api.url), "cwd": space.project, "stdin": subprocess.DEVNULL}
        done = subprocess.run(argv, capture_output=True, text=True, **options)
        return json.loads(done.stdout)["session_id"] if done.returncode == 0 else done.stderr

    api.scripts["a"] = [[tool("Bash", command="touch a; seq 100000")], [text("Done.")]]
    first, second = str(uuid4()), str(uuid4())
    assert re.fullmatch("[0-9a-f-]{36}", piton("--no-session-persistence"))
    assert not (space.home / ".piton").exists()
    assert piton("--session-id", first.upper(), "-n", "Mine") == first
    assert piton("--resume", "mine", "--fork-session", "--session-id", second) == second
    before = files_in(space.home / ".piton")
    assert piton("--continue", "--no-session-persistence") == second
    with pytest.raises(PitonError, match="already a session"):
        first_launch(configure(session_id=first), build_parser().parse_args([]), headless=True)
    assert "Use --resume with an id or a name" in piton("--resume")
    assert files_in(space.home / ".piton") == before


async def test_a_long_session_shows_its_end_first_and_then_has_every_message_in_order(configure):
    log = new_log(config := configure())
    with log.batched():
        for turn in range(400):
            log.add_text(f"Question {turn}")
            log.append("assistant", message={"role": "assistant", "model": "m", "content": [text(f"Answer {turn}")]})
    async with using(config, log=log) as user:
        await user.sees("Answer 399")
        blocks = user.app.views.transcript.viewport.blocks

        def asked():
            return [block.source for block in blocks if block.source.startswith("Question")]

        await user.waits_for(lambda: len(asked()) == 400)
        assert asked() == [f"Question {turn}" for turn in range(400)]
        assert "Answer 399" in user.screen()
