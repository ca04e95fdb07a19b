import json

from tests.drivers import using
from tests.rig.scripted_api import text


async def test_an_outside_import_is_refused_in_a_dialog_and_allowed_in_memory(configure, space, api, quick_dialogs):
    space.write(space.project / "CLAUDE.md", "@~/team.md")
    space.write(space.project / ".claude/rules/api.md", "---\npaths: api/**\n---\nRule")
    space.write(space.home / "team.md", "TEAM")
    api.scripts["a"] = [[text("Hello there")]]
    async with using(configure()) as user:
        await user.send("case-a")
        await user.sees(r"(?s)Send these files.*~/team.md.*skips them for now")
        await user.press("down", "enter")
        await user.waits_for_the_turn()
        assert b"TEAM" not in api.requests[-1].raw
        await user.send("/memory")
        await user.sees(r"(?s)CLAUDE.md +loaded, 1 line.*waits for api/\*\*.*local.md +create.*team.md +not allowed")
        await user.press("end", "up", "enter")
        await user.sees(r"~/team.md +imported, 1 line")
        await user.press("end", "enter")
        await user.sees("Auto memory +off")
        await user.press("escape")
        await user.send("/output-style")
        await user.sees("Concise")
        await user.press("down", "enter")
        await user.send("case-a")
        await user.waits_for(lambda: b"TEAM" in api.requests[-1].raw)
    saved = json.loads((space.home / ".piton/settings.json").read_text())
    assert saved == {"autoMemoryEnabled": False, "outputStyle": "Concise"}


def test_memory_creates_a_file_in_the_editor(launch, space):
    with launch(EDITOR='edit() { echo Written > "$2"; echo EDITED; }; edit') as terminal:
        terminal.wait_ready()
        terminal.send("\x15/memory\r")
        terminal.wait_screen("Auto memory")
        terminal.send("\r")
        terminal.wait_output("EDITED")
    assert (space.home / ".claude/CLAUDE.md").read_text() == "Written\n"
