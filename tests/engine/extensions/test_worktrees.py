import asyncio
import json
import os
import shutil
import subprocess

import pytest

from piton.app.leaving_worktree import leave_worktrees
from piton.app.status_input import status_input
from piton.engine.config.project import Worktree
from piton.engine.data import Access, PitonError
from piton.engine.extensions.worktrees import git
from piton.engine.extensions.worktrees.extension import Worktrees
from piton.engine.permissions.policy import Policy
from tests.drivers import NO, PATIENCE_SECONDS, YES
from tests.rig.scripted_api import text, tool

COMMIT = "git -c user.name=T -c user.email=t@example.com commit -qm"


def place(space, name):
    return space.project / ".claude/worktrees" / name


def results(worker):
    return [row["message"]["content"][0]["content"] for row in worker.session.log.rows if "toolUseResult" in row]


def commit(space, files):
    for name, content in files.items():
        space.write(space.project / name, content)
    space.git("add", "-A")
    space.git("commit", "-qm", "More")


async def extension_of(driver):
    await driver.session.warm_up()
    return driver.session.agent.extension(Worktrees)


async def test_everything_follows_the_session_into_a_worktree_and_back(work, space):
    worker, path = work(), place(space, "fix+one")
    await worker.does("true")
    entering = tool("EnterWorktree", name="fix/one")
    prompt = await worker.does(entering, tool("Write", file_path="a.txt", content="a\n"), "echo b > b.txt")
    assert (path / "b.txt").exists() and space.git("status", "--porcelain") == ""
    assert worker.session.status().branch == "worktree-fix+one"
    told = status_input(worker.session, (0, 0), None, None, None)
    assert (told["cwd"], told["worktree"]["original_cwd"]) == (str(path), str(space.project))
    assert set(await worker.changed()) == {"a.txt", "b.txt"}
    in_git = next(at for at, source in enumerate(worker.reviewer.sources()) if "ncommitted" in str(source))
    assert set(await worker.changed(in_git)) == {"a.txt", "b.txt"}

    await worker.does(tool("ExitWorktree", action="remove"))
    assert "2 uncommitted files (a.txt, b.txt)" in results(worker)[-1]
    await worker.restores(prompt)
    assert sorted(file.name for file in path.iterdir()) == [".git", "README.md"]
    await worker.does(tool("ExitWorktree", action="remove"), "pwd")
    assert results(worker)[-1].strip() == str(space.project)
    assert not path.exists() and space.git("branch", "--format=%(refname:short)") == "main\n"


async def test_a_resume_returns_to_the_worktree_while_it_is_there(work, space):
    first = work(worktree="w")
    await first.does("true")
    first.session.clear()
    await first.does("true")
    await first.session.close()
    second = work(resume=True)
    await second.does("pwd")
    assert second.session.log.path == first.session.log.path
    assert results(second)[-1].strip() == str(place(space, "w"))
    await second.session.close()
    (place(space, "w") / ".git").unlink()
    third = work(resume=True)
    await third.does("pwd")
    assert results(third)[-1].strip() == str(space.project)
    assert any("is gone" in getattr(event, "text", "") for event in third.events)


async def test_discarding_is_put_to_the_user_even_when_nothing_else_is(work, space):
    worker, leaving = (
        work(worktree="w", mode="bypassPermissions", env={"IS_SANDBOX": "1"}),
        tool("ExitWorktree", action="remove", discard_changes=True),
    )
    await worker.does("touch new", leaving, answers=[NO._replace(comment="Keep it.")])
    assert (place(space, "w") / "new").exists()
    await worker.does(leaving, answers=[YES])
    assert not place(space, "w").exists()


async def test_a_worktree_of_the_users_own_asks_and_is_never_removed(work, space):
    space.git("worktree", "add", "-qb", "mine", "../mine")
    worker = work()
    await worker.does(tool("EnterWorktree", path=".."), tool("EnterWorktree", path="../mine"), answers=[YES, YES])
    await worker.does(tool("ExitWorktree", action="remove"), tool("EnterWorktree", name="x"))
    expected = ("not another worktree", "on the branch mine", "did not make", "already in the worktree")
    assert all(words in result for words, result in zip(expected, results(worker), strict=True))


def test_the_main_checkout_is_guarded_and_rules_follow(configure, space):
    rules = {"deny": ["Read(/secret)"], "allow": ["Edit(/src/**)"]}
    space.write(space.project / ".claude/settings.json", json.dumps({"permissions": rules}))
    space.git("worktree", "add", "-qb", "w", str(path := place(space, "w")))
    (path / "link").symlink_to(space.project)
    config, main = configure(), space.project
    policy = Policy(config)
    config.move_to(Worktree(path, "w"))

    def verdict(name, kind, target):
        return policy.decide(name, Access(kind, str(target))).verdict

    assert [verdict("Read", "read", folder / "secret") for folder in (path, main)] == ["deny", "deny"]
    assert [verdict("Edit", "write", path / name) for name in ("src/a", "b")] == ["allow", "ask"]
    policy.mode = "bypassPermissions"
    assert [verdict("Edit", "write", file) for file in (main / "a", path / "link/a", path / "../b/a")] == ["deny"] * 3
    for command in (
        *(f"cd {main} && make", "cd ../../.. ; git status", f"git -C {main} commit", "git -C link stash"),
        *(f"git --git-dir={main}/.git reset", f"git --work-tree {main} checkout .", f"GIT_DIR={main}/.git git gc"),
        *(f"export GIT_WORK_TREE={main}; git add .", f"env GIT_DIR={main}/.git git gc", f"echo a > {main}/a"),
        *(f"rm {main}/README.md", f"bash -c 'cd {main}; make'"),
    ):
        assert verdict("Bash", "run", command) == "deny", command
    for command in (
        "git commit -m a",
        f"cat {main}/README.md",
        f"cp {main}/README.md .",
        f"cd {main} && cd {path} && make",
    ):
        assert verdict("Bash", "run", command) == "allow", command


async def test_included_and_linked_files_arrive_and_only_untouched_worktrees_go(start, space):
    ignored = ".env\n*.log\nnode_modules/\n"
    commit(space, {".gitignore": ignored, ".worktreeinclude": "\ufeff.env\r\nloose\r\n", "app/a": "", "docs/b": ""})
    for name in (".env", "app/.env", "a.log", "loose", "node_modules/m"):
        space.write(space.project / name, "x")
    settings = {"worktree": {"symlinkDirectories": ["node_modules/", "../home"], "sparsePaths": ["app"]}}
    worktrees = await extension_of(start(settings=json.dumps(settings)))
    clean = await worktrees.create("clean")
    names = {".env", ".git", ".gitignore", ".worktreeinclude", "README.md", "app", "node_modules"}
    assert {file.name for file in clean.path.iterdir()} == names and (clean.path / "app/.env").exists()
    assert await worktrees.remove_if_untouched(clean)
    assert not clean.path.exists() and (space.project / "node_modules/m").exists()
    for number, deed in enumerate(
        (
            *(
                "echo y > .env",
                "touch new.log",
                "rm README.md",
                f"{COMMIT} Work --allow-empty; git checkout -q --detach main",
            ),
            "git update-index --assume-unchanged README.md; echo y > README.md",
        )
    ):
        worktree = await worktrees.create(f"w{number}")
        subprocess.run(deed, shell=True, cwd=worktree.path, check=True)
        assert not await worktrees.remove_if_untouched(worktree), deed
    shutil.rmtree(place(space, "w3"))
    await worktrees.create("w3")
    assert space.git("log", "-1", "--format=%s", "worktree-w3") == "Work\n"


async def test_where_a_worktree_starts(start, space, tmp_path):
    space.git("clone", "-q", "--bare", ".", str(tmp_path / "origin"))
    space.git("remote", "add", "origin", str(tmp_path / "origin"))
    space.git("fetch", "-q")
    for name, ref in (("pushed", "main"), ("proposed", "refs/pull/7/head"), ("local", "")):
        commit(space, {name: ""})
        if ref:
            space.git("push", "-q", str(tmp_path / "origin"), f"HEAD:{ref}")
    head = json.dumps({"worktree": {"baseRef": "head"}})
    for options, count in (({"worktree": ""}, 1), ({"worktree": "#7"}, 2), ({"worktree": "h", "settings": head}, 3)):
        worktrees = await extension_of(start(**options))
        assert len(list(worktrees.config.project.cwd.glob("[a-z]*"))) == count
    for name, why in (("#8", "#8 could not be fetched"), ("../up", "cannot name"), ("a b", "cannot name")):
        with pytest.raises(PitonError, match=why):
            await extension_of(start(worktree=name))


async def test_a_remote_that_never_answers_does_not_hold_the_start(start, space, monkeypatch):
    monkeypatch.setattr(git, "REFRESH_SECONDS", 0.1)
    space.git("remote", "add", "origin", ".")
    space.git("fetch", "-q")
    space.git("config", "remote.origin.uploadpack", "sleep 600; :")
    async with asyncio.timeout(PATIENCE_SECONDS):
        assert (await extension_of(start(worktree="w"))).config.project.cwd == place(space, "w")


async def test_an_untrusted_folder_gets_no_worktree(start, space):
    (space.home / ".claude.json").unlink()
    assert "EnterWorktree" not in (await start().session.agent.ready()).tools()
    with pytest.raises(PitonError, match="not trusted"):
        await extension_of(start(worktree="w"))


async def test_hooks_stand_in_for_git(work, space):
    copy = space.project.parent / "copy"
    commands = {"WorktreeCreate": f"mkdir {copy}; cat > {copy}/input; echo {copy}", "WorktreeRemove": f"rm -r {copy}"}
    hooks = {event: [{"hooks": [{"type": "command", "command": command}]}] for event, command in commands.items()}
    worker = work(worktree="w", settings=json.dumps({"hooks": hooks}))
    await worker.does("cat input", tool("ExitWorktree", action="remove"))
    assert json.loads(results(worker)[0])["name"] == "w" and "git cannot check" in results(worker)[1]
    await worker.does(tool("ExitWorktree", action="remove", discard_changes=True), answers=[YES])
    assert not copy.exists()


async def test_an_isolated_subagent_keeps_only_a_worktree_that_it_changed(work, api, space):
    worker = work()
    await worker.does("true")
    api.scripts["idle"] = [[tool("Write", file_path=str(space.project / "a"), content="")], [text("Refused.")]]
    api.scripts["busy"] = [[tool("Bash", command="echo a > a")], [text("Made.")]]
    fields = {"description": "Work", "isolation": "worktree", "run_in_background": False}
    prompt = await worker.does(*(tool("Agent", prompt=f"case-{case}", **fields) for case in ("idle", "busy")))
    (kept,) = place(space, "").iterdir()
    assert (kept / "a").exists() and space.git("status", "--porcelain") == ""
    assert worker.session.config.project.cwd == space.project
    await worker.restores(prompt)
    assert [list(folder.glob("[aR]*")) for folder in place(space, "").iterdir()] == [[kept / "README.md"]]


def test_the_question_at_exit(launch, space):
    with launch("-w", "w") as terminal:
        terminal.wait_screen("worktree-w")
        (place(space, "w") / "notes").touch()
        terminal.submit("/exit")
        terminal.wait_screen(r"1 uncommitted file")
        terminal.send("y\r")
        terminal.wait_screen("is kept")
    assert (place(space, "w") / "notes").exists()


async def test_a_cleared_session_resumes_in_its_worktree(work):
    worker = work(worktree="feat")
    await worker.does("true")
    worker.session.clear()
    await worker.session.close()
    await (resumed := work(resume=True).session).warm_up()
    assert resumed.config.project.cwd.name == "feat"


async def test_only_stale_unused_worktrees_without_work_or_a_name_are_swept(work, space):
    first = await extension_of(work())
    for name in ("stale", "holds-work", "in-use", "fresh", "locked", "began-in", "added"):
        await first.create(name)
    await first.enter_named("named")
    await first.confine(first.main, await first.create("in-use"))
    space.write(place(space, "holds-work") / "draft.txt", "mine")
    space.git("worktree", "lock", str(place(space, "locked")))
    for path in space.project.glob(".git/worktrees/*/*"):
        if path.parent.name != "fresh":
            os.utime(path, (0, 0))
    second = work(cwd=place(space, "began-in"), added_folders=(str(place(space, "added")),), trust=True)
    await (await extension_of(second)).sweeping
    kept = ["added", "began-in", "fresh", "holds-work", "in-use", "locked", "named"]
    assert sorted(path.name for path in place(space, "").iterdir()) == kept
    assert "worktree-stale" not in space.git("branch")


async def test_the_worktrees_that_subagents_leave_are_named_at_exit(work, api, capsys):
    api.scripts |= {"a": [[tool("Bash", command="touch a")], [text("Made.")]], "b": [[text("Nothing.")]]}
    fields = {"description": "try", "isolation": "worktree", "run_in_background": False}
    await (worker := work()).does(*(tool("Agent", prompt=f"case-{case}", **fields) for case in "ab"))
    leave_worktrees(await extension_of(worker), may_ask=False)
    (line,) = capsys.readouterr().out.splitlines()
    assert line.startswith("A subagent's work is kept in ") and ", on the branch worktree-agent-a" in line


async def test_a_subagent_enters_a_worktree_alone_and_cannot_leave_one_that_it_was_given(work, api, space):
    enter, leave = tool("EnterWorktree"), tool("ExitWorktree", action="keep")
    steps = {
        "moves": [
            enter,
            tool("Bash", command="touch a"),
            tool("Write", file_path=str(space.project / "b"), content=""),
        ],
        "returns": [enter, tool("ExitWorktree", action="remove"), tool("Bash", command="touch c")],
        "idle": [enter],
        "given": [leave, tool("Bash", command="touch d")],
    }
    api.scripts |= {case: [calls, [text("Done.")]] for case, calls in steps.items()}
    worker = work()
    for case in steps:
        fields = {
            "description": "try",
            "run_in_background": False,
            "isolation": "worktree" if case == "given" else None,
        }
        await worker.does(tool("Agent", prompt=f"case-{case}", **fields))
    made = [sorted(file.name for file in folder.glob("?")) for folder in place(space, "").iterdir()]
    assert sorted(made) == [["a"], ["d"]] and [file.name for file in space.project.glob("?")] == ["c"]
    assert [".claude/worktrees" in result for result in results(worker)] == [True, False, False, True]
    assert worker.session.config.worktree is None
