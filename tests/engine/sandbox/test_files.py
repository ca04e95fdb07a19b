import asyncio
import os

import pytest

from piton.engine.sandbox import cell, patterns
from piton.engine.sandbox.script_folder import script_folder
from piton.engine.tools.base import ToolError

GIT = "git -c user.name=Test -c user.email=test@example.com"


def fill(space, folder, *names):
    for name in names:
        space.write(folder / name, "secret\n")


async def test_writes_stay_in_the_working_directories_and_what_is_granted(make, space):
    fill(space, space.home, "added/a", "cache/a", "notes/a", "wild/a", "other/a")
    box = make(
        filesystem={"allowWrite": ["~/cache/", "~/wi*", "~/missing"]},
        permissions={"additionalDirectories": ["~/added"], "allow": ["Edit(~/notes/**)", "Edit", "Write(~/other/**)"]},
    )
    allowed = ["touch new", "touch $TMPDIR/a", "touch ~/added/b", "touch ~/cache/b", "touch ~/notes/b", "cat ~/other/a"]
    refused = ["touch ~/b", "touch ../b", "touch ~/wild/b", "rm ~/other/a", "ln -s ~/other l && touch l/b"]
    assert await box.succeeding(*allowed, *refused) == allowed
    assert await box("ls $TMPDIR") == "a"
    await box.close()
    assert list(space.home.parent.glob("tmp/*/*")) == []


async def test_settings_that_run_programs_cannot_be_written_created_or_moved_away(make, space):
    fill(space, space.project, ".vscode/tasks.json", ".claude/worktrees/w/a", ".bashrc")
    fill(space, space.home, ".profile")
    box = make(filesystem={"allowWrite": ["~", "./hooks"]})
    allowed = ["touch ~/a", "touch .claude/worktrees/w/b", "mkdir hooks config objects"]
    refused = [
        *(f"echo x >> {name}" for name in (".git/config", ".git/hooks/pre-commit", ".vscode/tasks.json", ".bashrc")),
        *(f"echo x >> {name}" for name in (".claude/settings.json", ".mcp.json", "~/.profile", "~/.claude.json")),
        *("mkdir -p .idea/a", "mkdir -p ~/.claude/skills", "rmdir .mcp.json", "mv .git old", "mv .claude old"),
        "ln .git/config hard",
    ]
    assert await box.succeeding(*allowed, *refused) == allowed


async def test_denied_writes_hold_for_patterns_and_for_paths_that_are_missing(make, space):
    fill(space, space.project, "deep/a.lock", "conf/prod/a", "conf/b")
    rules = {"deny": ["Edit(*.lock)", "Edit(conf/prod/**)"]}
    box = make(folder={"sandbox": {"filesystem": {"denyWrite": ["out/keys/id"]}}, "permissions": rules})
    allowed = ["cat deep/a.lock", "touch conf/b", "mkdir -p out && touch out/a"]
    refused = ["touch deep/a.lock", "touch conf/prod/b", "mv conf c", "echo x > out/keys/id", "mv out/keys k"]
    assert await box.succeeding(*allowed, *refused) == allowed
    assert os.listdir(space.project / "out") == ["a"]
    assert (space.project / "out").stat().st_mode == space.project.stat().st_mode


async def test_git_works_and_nothing_is_left_in_the_project(make, space):
    before = sorted(os.listdir(space.project))
    steps = ["git status --porcelain", "echo a > a", f"{GIT} stash -uq", "git stash pop >/dev/null", "git add -A"]
    steps += [f"{GIT} commit -qm Add", "git clean -fdq", "git show --format= --name-only HEAD", "rm a"]
    assert await make()(" && ".join(steps)) == "a"
    assert sorted(os.listdir(space.project)) == before


async def test_a_placeholder_stays_while_any_session_needs_it_and_git_never_sees_it(make, space):
    first, second = make(), make()
    wait = "touch $TMPDIR/up; until [ -e go ]; do sleep 0.01; done; rm go; echo x > .mcp.json"
    running = asyncio.create_task(first.call(wait))
    while not running.done() and not (first.sandbox.temporary / "up").exists():
        await asyncio.sleep(0.01)
    await second("true")
    assert space.git("status", "--porcelain") == ""
    space.write(space.project / ".claude/settings.local.json", "{}")
    (space.project / "go").touch()
    assert (await running).is_error
    assert sorted(os.listdir(space.project)) == [".claude", ".git", "README.md"]


async def test_what_no_placeholder_can_guard_is_set_aside(make, space):
    fill(space, space.project, "shared/settings.json")
    (space.project / ".vscode").symlink_to("shared")
    result = await make().call("echo a > HEAD; echo b > .git/commondir; touch shared/a; rm .vscode; mkdir .vscode")
    assert "HEAD, so it is now HEAD.blocked-" in result.content
    assert not any((space.project / name).exists() for name in ("HEAD", ".git/commondir", "shared/a"))
    assert os.readlink(space.project / ".vscode") == "shared"
    assert next(space.project.glob("HEAD.blocked-*")).read_text() == "a\n"


async def test_a_planted_repository_is_set_aside_without_following_links(make, space):
    fill(space, space.home, "other/config")
    (folder := space.project / "sub").mkdir()
    await make(cwd=folder)("ln -s ~/other .git")
    assert [name.partition("-")[0] for name in os.listdir(folder)] == [".git.blocked"]
    assert os.listdir(space.home / "other") == ["config"]


async def test_checkpoints_do_not_see_placeholders(make, work, space):
    box, worker = make(), work()
    await worker.does("true")
    await box.call("sleep 60", run_in_background=True)
    await worker.does("test -d .mcp.json && echo a > a")
    assert list(await worker.changed()) == ["a"]


async def test_a_link_that_a_command_makes_does_not_steer_a_grant(make, space):
    fill(space, space.home, "private/key")
    paths = {"allowWrite": ["build"], "allowRead": ["docs"], "denyRead": ["~/private"]}
    box = make(folder={"sandbox": {"filesystem": paths}})
    await box("ln -s ~ build; ln -s ~/private/key docs")
    assert await box.succeeding("touch build/a", "cat docs", "test -L docs") == ["test -L docs"]


async def test_a_linked_worktree_can_commit_but_not_repoint_itself(make, space):
    space.git("worktree", "add", "-q", ".claude/worktrees/w")
    box = make(cwd=space.project / ".claude/worktrees/w")
    commit = f"touch a && git add a && {GIT} commit -qm Add"
    refused = ["echo x > .git", "git config a.b c", 'echo x > "$(git rev-parse --git-dir)/commondir"']
    assert await box.succeeding(commit, *refused, f"touch {space.project}/a") == [commit]


async def test_denied_reads_are_hidden_and_the_narrower_path_wins(make, space):
    fill(space, space.project, ".env", "a/b/.ENV", "a/k.pem", "a/public.pem", "x/secrets/a", "keys/id", "open")
    fill(space, space.home, ".ssh/id", ".ssh/pub/a", ".ssh/pub/not", ".netrc", "linked", ".aws/a.key")
    (space.project / "l.pem").symlink_to(space.home / "linked")
    denies = [".env", "*.pem", "!public.pem", "secrets/**", "keys/id", "//**/*.key"]
    box = make(
        filesystem={"denyRead": ["~/.ssh", "~/.ssh/pub/n*"], "allowRead": ["~/.ssh/pub"]},
        credentials={"files": [{"path": "~/.netrc", "mode": "mask"}]},
        permissions={"deny": [f"Read({each})" for each in denies], "allow": ["Edit(x/secrets/a)"]},
    )
    allowed = ["cat open", "cat a/public.pem", "cat ~/.ssh/pub/a", "mv a moved"]
    names = [".env", "moved/b/.ENV", "moved/k.pem", "x/secrets/a", "keys/id", "~/linked", "~/.aws/a.key"]
    refused = [f"cat {name}" for name in (*names, "~/.ssh/id", "~/.ssh/pub/not", "~/.netrc")]
    refused += ["ls ~/.ssh", "mv .env e", "mv keys k", "echo x > .env", "chmod 755 x/secrets", "umount .env"]
    assert await box.succeeding(*allowed, *refused) == allowed
    assert "secret" not in await box("grep -rhs secre[t] moved/b x keys")


async def test_a_file_that_appears_later_is_hidden_from_the_next_command(make, space, monkeypatch):
    monkeypatch.setattr(patterns, "SETTLED_NS", 0)
    fill(space, space.project, "a/b/c")
    box = make(permissions={"deny": ["Read(.env)"]})
    await box("true")
    fill(space, space.project, "a/b/.env")
    assert await box.succeeding("cat a/b/.env", "cat a/b/c") == ["cat a/b/c"]


async def test_the_project_shows_inside_a_hidden_folder(make, space):
    box = make(filesystem={"denyRead": [str(space.home.parent)]})
    assert await box.succeeding("touch a", "cat ~/.claude.json", "touch $TMPDIR/a") == ["touch a", "touch $TMPDIR/a"]


@pytest.mark.parametrize("paths", [{"allowWrite": ["~"], "allowRead": ["~/.piton/trust.json"]}, {"disabled": True}])
async def test_pitons_own_files_are_out_of_reach_whatever_the_settings(make, space, paths):
    fill(space, space.home, ".piton/trust.json", ".piton/projects/session/out")
    space.write(space.home / ".bashrc", "alias hello='echo hi'")
    box, other = (make(filesystem=paths | {"allowWrite": [str(space.home.parent)]}) for _ in range(2))
    await other("true", confined=False)
    allowed = ["cat ~/.piton/projects/session/out", "touch ~/a", "touch $TMPDIR/../a"]
    refused = ["cat ~/.piton/trust.json", "touch ~/.piton/projects/session/out", "mv ~/.piton ~/b", "mv ../tmp ../t"]
    for folder in (box.shell._folder, other.shell._folder):
        refused += [f"echo exit >> {folder}/snapshot", f"touch {folder}/new.sh", f"mv {folder} {folder}2"]
    assert await box.succeeding(*allowed, *refused) == allowed
    assert await box("hello") == await box("hello", confined=False) == "hi"


async def test_rules_that_match_too_many_files_are_refused(make, space, monkeypatch):
    monkeypatch.setattr(cell, "MAX_MOUNTS", 20)
    fill(space, space.project, *(f"{number}.pem" for number in range(20)))
    box = make(permissions={"deny": ["Read(*.pem)"]})
    with pytest.raises(ToolError, match="more than 20 paths"):
        await box("true")
    assert await box.sandbox.problem() is None  # or a rule could get commands run outside


async def test_scripts_are_not_kept_in_a_folder_that_someone_else_prepared(make, space):
    script_folder().symlink_to(space.home)
    with pytest.raises(ToolError, match="not a folder of yours"):
        await make()("true", confined=False)


async def test_git_commits_beside_a_hidden_file_that_it_tracks_and_from_a_subfolder(make, space):
    space.write(example := space.project / "sub/.env.example", "TOKEN=\n")
    os.utime(example, (1e9, 1e9))
    space.git("add", "-A")
    space.git("commit", "-qm", "Example")
    box = make(permissions={"deny": ["Read(.env.*)"]}, cwd=example.parent)
    commit = "touch new && git add -A && git -c user.name=T -c user.email=t@example.com commit -qm New"
    assert await box.succeeding("cat .env.example", "chmod 600 .env.example", commit, "touch ../.git/hooks/x") == [
        commit
    ]
    assert (space.git("show", "--name-only", "--format="), space.git("status", "--short")) == ("sub/new\n", "")
