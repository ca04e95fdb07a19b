import json

import pytest

from tests.app.test_preferences import saved_settings
from tests.drivers import using
from tests.rig.scripted_api import text, tool
from tests.rig.terminal import ENTER

QUESTIONS = [
    {
        "question": "Which store?",
        "header": "Storage",
        "options": [
            {"label": "SQLite", "description": "One file", "preview": "```sql\nCREATE TABLE cart (id INTEGER);\n```"},
            {"label": "Postgres", "description": "A server"},
        ],
    },
    {"question": "Which extras?", "header": "Extras", "multiSelect": True, "options": [{"label": n} for n in "ABC"]},
]
PLAN = "## Fix the sum\n\n1. Multiply in `total`.\n2. Add a test."

pytestmark = pytest.mark.usefixtures("quick_dialogs")


def local_rules(space):
    return json.loads((space.project / ".claude/settings.local.json").read_text())["permissions"]


async def test_the_rule_is_shown_and_can_be_edited_before_it_is_saved(configure, api, space):
    api.scripts["a"] = [[tool("Bash", command="ls && make all")], [text("Finished.")]]
    async with using(configure(), prompt="case-a") as user:
        await user.sees(r"(?s)Asking because.*make all \*.*enter confirms")
        await user.press("down", "tab", "backspace", "enter")
        await user.sees(r"Bash\(make all \* is not of the form")
        await user.press("ctrl+u", *"Bash(make *), Bash(just *)", "escape", "down", "enter")
        await user.sees("Finished")
    assert local_rules(space) == {"allow": ["Bash(make *)", "Bash(just *)"]}


async def test_permissions_shows_a_denial_and_adds_changes_and_removes_a_rule(configure, api, space):
    file = space.home / ".claude/settings.json"
    file.write_text('{"Permissions": {"Deny": ["Bash(touch *)"]}, "other": 1}')
    api.scripts["a"] = [[tool("Bash", command="touch made")], [text("Finished.")]]
    async with using(configure(), prompt="case-a") as user:
        await user.sees("Finished")
        await user.press(*"/permissions", "enter", "down")
        await user.sees(r"(?s)▸ denied +Bash\(touch made\).*Refused: the deny rule")
        await user.press("enter", "up", "enter")
        assert json.loads(file.read_text()) == {"Permissions": {"Deny": [], "ask": ["Bash(touch *)"]}, "other": 1}
        await user.press(*"ask touch", "enter", "end", "enter", "escape", *"case-a", "enter")
        await user.sees("Run this command")
        await user.press("escape", *"/permissions", "enter", "down", "enter", "enter")
        assert local_rules(space) == {"allow": ["Bash(touch made)"]}
        await user.press(*"add a folder", "enter", *"../home", "enter")
        await user.sees("~ is a working directory")


async def test_a_command_is_shown_once_and_a_denied_tool_becomes_a_rule(configure, api, space):
    api.scripts["a"] = [[tool("Bash", command="touch made")], [tool("WebSearch", query="carts")]]
    async with using(configure(), prompt="case-a") as user:
        await user.sees("(?s)Run this command.*enter confirms")
        assert user.screen().count("touch made") == 1
        await user.press("enter")
        await user.sees("(?s)Bash touch made.*Allow WebSearch.*enter confirms")
        assert "Asking because" not in user.screen()
        await user.press("escape")
        await user.sees("declined")
        await user.press(*"/permissions", "enter", *"search", "enter", "escape")
        await user.sees("(?s)▸ denied +WebSearch +recently.*› search")
        await user.press("enter", "enter")
    assert local_rules(space) == {"allow": ["WebSearch"]}


async def test_questions_take_one_choice_several_and_free_text_that_esc_keeps(configure, api):
    api.scripts["a"] = [[tool("AskUserQuestion", questions=QUESTIONS)], [text("Finished.")]]
    async with using(configure(settings='{"editorMode": "vim"}'), prompt="case-a") as user:
        await user.sees("(?s)Which store.*CREATE TABLE.*SQLite +One file.*enter next")
        await user.press("enter", "escape", "shift+tab", "down", "enter", "space", "down", "down", "space")
        await user.press("tab", *"and D", "escape", "escape", "escape", "enter")
        await user.sees("Finished")
    assert api.requests[-1].tool_results()[0]["content"].endswith("store? → Postgres\nWhich extras? → A, C, and D")


async def test_a_question_times_out_if_the_user_wants_that(configure, api, monkeypatch):
    monkeypatch.setattr("piton.app.controllers.questioning.TIMEOUT_SECONDS", {"60s": 0.5})
    api.scripts["a"] = [[tool("AskUserQuestion", questions=QUESTIONS)], [text("Finished.")]]
    async with using(configure(settings='{"askUserQuestionTimeout": "60s"}'), prompt="case-a") as user:
        await user.sees("(?s)no answer.*Finished")
        assert '"afkTimeoutMs":500' in user.app.session.log.path.read_text().replace(" ", "")


def test_a_plan_is_edited_and_approved_into_a_fresh_context(launch, api, space):
    api.scripts |= {
        "a": [[tool("ExitPlanMode", plan=PLAN)]],
        "b": [[tool("Write", file_path="made", content="")], [text("Built.")]],
    }
    with launch("/plan case-a", EDITOR="f() { echo 3. case-b >> $2; }; f") as terminal:
        terminal.wait_screen("(?s)Carry out this plan.*2. Add a test.*enter confirms.*· plan ·")
        terminal.send("\x07")
        terminal.wait_screen("(?s)3. case-b.*enter confirms")
        terminal.send(f" \x1b[B{ENTER}")
        terminal.wait_screen("(?s)› Carry out this plan.*Built.*accept edits")
    assert (space.project / "made").exists()


async def test_the_trust_dialog_lists_what_the_folder_would_run_and_none_of_it_has(configure, space):
    (space.home / ".claude.json").unlink()
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": "guard.sh"}]}]}
    settings = {"hooks": hooks, "statusLine": {"command": "touch ran"}, "env": {"ANTHROPIC_BASE_URL": "http://x"}}
    space.write(space.project / ".claude/settings.json", json.dumps(settings | {"permissions": {"allow": ["Bash"]}}))
    space.write(space.project / ".mcp.json", '{"mcpServers": {"db": {"command": "npx", "args": ["db"]}}}')
    space.git("config", "core.fsmonitor", "touch ran")
    async with using(configure(), size=(80, 30)) as user:
        await user.sees(
            r"(?s)hook: guard.sh.*statusLine: touch ran.*URL=http://x.*unasked: Bash.*db: npx db.*fsmonitor = touch"
        )
    assert not (space.project / "ran").exists()


@pytest.mark.parametrize(("keys", "asks"), [(["down"], True), (["down", "down"], False)])
async def test_a_broken_file_holds_everything_until_the_user_chooses(configure, api, space, keys, asks):
    space.write(space.project / ".claude/settings.json", "{oops")
    api.scripts["a"] = [[tool("Read", file_path="README.md")], [text("Finished.")]]
    async with using(configure(), prompt="case-a") as user:
        await user.sees("A settings file cannot be read")
        assert not api.requests
        await user.press(*keys, "enter")
        await user.sees("Allow Read" if asks else "Finished")


async def test_bypass_warns_once(configure, space):
    for is_first in (True, False):
        async with using(configure(mode="bypassPermissions", env={"IS_SANDBOX": "1"})) as user:
            if is_first:
                await user.sees("▸ No, quit")
                await user.press("down", "enter")
            await user.sees("· bypass permissions ·")
    assert saved_settings(space) == {"skipDangerousModePermissionPrompt": True}


async def test_the_sandbox_panel_turns_it_on(configure, space):
    async with using(configure()) as user:
        await user.send("/sandbox")
        await user.sees("▸ No sandbox")
        await user.press("home", "enter")
        await user.waits_for(lambda: user.app.session.gate.sandbox.enabled)
    assert saved_settings(space) == {"sandbox": {"enabled": True, "autoAllowBashIfSandboxed": True}}
