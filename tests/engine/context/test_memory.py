import json

import pytest

from piton.engine.config import layers
from piton.engine.context.memory import load_memory
from piton.engine.history.memory_folder import memory_folder
from piton.engine.permissions.policy import Policy


@pytest.fixture
def write(space):
    def files(contents):
        for name, content in contents.items():
            space.write(space.home / name[2:] if name.startswith("~/") else space.project / name, content)

    return files


@pytest.fixture
def load(configure, space):
    def texts(*touched, settings=None, **options):
        config = configure(settings=json.dumps(settings or {}), **options)
        texts.memory = load_memory(config, Policy(config), [space.project / name for name in touched])
        return [file.text.split()[0] for file in texts.memory.files]

    return texts


@pytest.fixture
def every_scope(write, space):
    space.write(layers.MANAGED_FOLDER / "CLAUDE.md", "managed")
    write({"~/.claude/CLAUDE.md": "user", "~/.claude/rules/a/b.md": "user-rule", "../CLAUDE.md": "above"})
    write({"CLAUDE.md": "root", ".claude/CLAUDE.md": "hidden", ".claude/rules/r.md": "rule", "AGENTS.md": "unused"})
    write({"CLAUDE.local.md": "local", "src/AGENTS.md": "agents"})


def test_every_scope_loads_from_the_broadest_down(every_scope, load, space):
    expected = ["managed", "user", "user-rule", "above", "root", "hidden", "rule", "local", "agents"]
    assert load(cwd=space.project / "src") == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"safe_mode": True}, ["managed"]),
        ({"env": {"CLAUDE_CODE_SAFE_MODE": "1"}}, ["managed"]),
        ({"bare": True}, []),
        ({"env": {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1"}}, []),
        ({"setting_sources": ("local",)}, ["managed", "local"]),
        ({"settings": {"claudeMdExcludes": ["**/CLAUDE.md", "~/.claude/rules", ".claude/**"]}}, ["managed", "local"]),
    ],
)
def test_files_can_be_left_out(every_scope, load, options, expected):
    assert load(**options) == expected


def test_only_managed_settings_can_hold_instructions(load, space):
    space.write(layers.MANAGED_FOLDER / "managed-settings.json", '{"claudeMd": "policy"}')
    assert load(settings={"claudeMd": "mine"}) == ["policy"]


def test_an_added_folder_counts_under_its_variable(write, load, space):
    write({"~/lib/CLAUDE.md": "lib"})
    added = (str(space.home / "lib"),)
    assert load(added_folders=added) == []
    assert load(added_folders=added, env={"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1"}) == ["lib"]


def test_imports_are_found_in_prose_and_not_in_code(write, load):
    code = "`@no.md`\n\n```\n@no.md\n```\n\n    @no.md\n\n<!-- @no.md -->\n\nme@no.md @types/node @gone.md"
    write({"CLAUDE.md": f"root @a/one.md, (@my\\ two.md#top)\n- @__init__.py\n\n{code}", "no.md": "no"})
    write({"a/one.md": "one @near.md @../CLAUDE.md", "a/near.md": "near", "my two.md": "two", "__init__.py": "init"})
    assert load() == ["root", "one", "near", "two", "init"]
    assert ([path.name for path in load.memory.missing], load.memory.problems) == (["gone.md"], [])


def test_imports_stop_after_four_hops(write, load):
    write({"CLAUDE.md": "0 @1.md"} | {f"{n}.md": f"{n} @{n + 1}.md" for n in range(1, 7)})
    assert load() == list("01234")
    assert "5.md is not loaded: imports are followed for 4 hops" in load.memory.problems[0]


def test_the_users_own_imports_need_no_approval_and_a_projects_do(write, load, space):
    write({"~/.claude/CLAUDE.md": "user @~/mine.md", "~/mine.md": "mine", "~/other.md": "other"})
    write({"CLAUDE.md": "root @link.md"})
    (space.project / "link.md").symlink_to(space.home / "other.md")
    assert (load(), load.memory.unanswered) == (["user", "mine", "root"], [space.home / "other.md"])


def test_deny_rules_and_the_key_hold_against_imports_and_links(write, load, space):
    write({"~/.piton/credentials.json": "{}", ".env": "secret", "CLAUDE.md": "root @.env"})
    write({"~/.claude/CLAUDE.md": "user @~/.piton/credentials.json"})
    (space.project / "CLAUDE.local.md").symlink_to(".env")
    (space.project / ".claude").mkdir()
    (space.project / ".claude/CLAUDE.md").symlink_to(space.home / ".piton/credentials.json")
    assert load(disallowed_tools=("Read(.env)",)) == ["user", "root"]
    assert len(load.memory.problems) == 4


def test_rules_with_paths_and_nested_files_wait_for_a_touch(write, load, space):
    write({".claude/rules/api.md": b'\xef\xbb\xbf---\r\npaths: ["[", "api/**/*.{py,pyi}"]\r\n---\r\napi'})
    write({"~/.claude/rules/top.md": "---\npaths: *.md\n---\ntop", "api/CLAUDE.md": "nested"})
    write({"api/.claude/rules/deep.md": "---\npaths: v1/\n---\ndeep"})
    (space.project / ".claude/rules/loop").symlink_to(".")
    assert (load(), load("doc/a.md"), load("a.md"), load("api/a.txt")) == ([], [], ["top"], ["nested"])
    assert load("api/v1/a.pyi") == ["nested", "api", "deep"]


def test_worktrees_share_auto_memory_and_only_its_start_is_loaded(configure, write, load, space):
    write({"CLAUDE.md": "root"})
    space.git("add", "-A")
    space.git("commit", "-qm", "More")
    space.git("worktree", "add", "-q", tree := space.project / ".claude/worktrees/a")
    folder = memory_folder(configure())
    assert folder == space.home / ".claude/projects" / str(space.project).replace("/", "-").replace("_", "-") / "memory"
    space.write(folder / "MEMORY.md", "".join(f"note{n}\n" for n in range(1, 300)))
    assert load(cwd=tree) == ["root", "note1"]
    assert "note200\n(The rest is cut off" in load.memory.files[1].text


@pytest.mark.parametrize(
    ("enabled", "variable", "bare", "is_on"),
    [(False, "", False, False), (True, "1", False, False), (True, "", True, False), (False, "0", True, True)],
)
def test_auto_memory_has_a_setting_and_a_variable(configure, enabled, variable, bare, is_on):
    settings = json.dumps({"autoMemoryEnabled": enabled, "autoMemoryDirectory": "~/notes"})
    config = configure(settings=settings, env={"CLAUDE_CODE_DISABLE_AUTO_MEMORY": variable}, bare=bare)
    assert memory_folder(config) == (config.paths.home / "notes" if is_on else None)


def test_a_project_cannot_move_auto_memory(configure, write):
    write({".claude/settings.json": '{"autoMemoryDirectory": "~/elsewhere"}'})
    assert memory_folder(configure()).name == "memory"
