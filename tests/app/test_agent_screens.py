import pytest

from piton.engine.data import Access
from piton.engine.events import PermissionAsked
from piton.widgets.dialogs.permission import permission_form
from piton.widgets.subjects import subject_of
from tests.drivers import using
from tests.rig.scripted_api import text, tool


async def test_a_subagent_asks_by_name_and_its_transcript_can_be_followed(configure, space, api, quick_dialogs):
    space.write(
        space.home / ".claude/agents/a.md", "---\nname: tidier\ndescription: Tidies: all\nmemory: x\n---\nTidy."
    )
    space.write(space.home / ".claude/agents/notes.md", "No agent")
    call = tool("Agent", description="tidy up", prompt="case-child", subagent_type="tidier", run_in_background=False)
    api.scripts["main"] = [[call], [text("All tidy.")]]
    waits = tool("Bash", command="until [ -e go ]; do sleep .02; done")
    api.scripts["child"] = [[tool("Bash", command="rm old")], [waits], [text("Swept the floor.")]]
    async with using(configure(allowed_tools=("Bash(sleep *)",))) as user:
        await user.send("case-main")
        await user.sees(r"(?s)Agent tidier · tidy up.*Subagent: Run this.*rm old.*tidier “tidy up” asks.*declines")
        await user.press("escape")
        await user.sees(r"(?s)│ Bash rm old.*│ Bash until")
        await user.send("/tasks")
        await user.sees(r"tidy up +tidier")
        await user.press("enter")
        await user.sees(r"(?s)tidier +tidy up +running.*case-child.*rm old +declined.*● Bash until")
        (space.project / "go").touch()
        await user.sees(r"(?s)completed.*Swept the floor")
        await user.press("k", "ctrl+e")
        await user.press("q")
        await user.sees(r"(?s)Tasks.*✓ tidy up.*Swept the floor")
        await user.press("escape")
        await user.sees(r"(?s)tidy up +2 calls.*All tidy")
        await user.send("/agents")
        await user.sees(
            r"(?s)tidier +Tidies: all +user.*notes.md +it has no name.*Explore.*built-in.*a.md: memory is ignored"
        )
        await user.type("tidies")
        await user.sees(r"(?s)File: ~/.claude/agents/a.md.*Tidies: all")


@pytest.mark.parametrize(
    ("name", "arguments", "subject"),
    [
        ("Skill", {"skill": "deploy", "args": "now"}, "deploy · now"),
        ("WebFetch", {"url": "https://example.com/a", "prompt": "Sum up"}, "https://example.com/a"),
        ("TaskUpdate", {"taskId": "2", "status": "completed"}, "2 · completed"),
        ("LSP", {"operation": "hover", "filePath": "/work/a.py", "line": 3, "character": 1}, "hover · a.py · 3"),
        ("mcp__db__query", {"sql": "select\n1", "limit": [5]}, "sql: select 1 · limit: [5]"),
    ],
)
def test_a_call_is_named_by_what_tells_it_apart(name, arguments, subject):
    assert subject_of(arguments, "/work", name) == subject


def test_the_dialog_for_a_servers_tool_shows_the_whole_input():
    arguments = {"sql": "x" * 300 + " drop", "options": {"force": True}}
    form = permission_form(PermissionAsked("1", "mcp__db__query", Access("use", ""), arguments, None, ""), "/", None)
    shown = "".join(part for _, row in form.body.show(60, 40) for part, _ in row)
    assert form.title[0][0] == "Allow db: query?"
    assert "drop" in shown
    assert '"force": true' in shown
