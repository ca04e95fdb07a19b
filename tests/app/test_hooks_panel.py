from piton.app import hook_cues
from tests.drivers import using
from tests.hook_writing import hooked, on, records


async def test_the_panel_shows_runs_and_edits_to_settings_are_vetted(configure, space, monkeypatch):
    monkeypatch.setattr(hook_cues, "IDLE_SECONDS", 0)
    record, heard = records(space)
    file = space.home / ".claude/settings.json"
    events = {"Stop": on("echo '[b]oops' >&2; exit 1"), "Notification": on(record, matcher="idle_prompt")}
    space.write(file, hooked(**events, ConfigChange=on("echo it is frozen >&2; exit 2"), Stopp=on("x")))
    async with using(configure(trust=True), size=(120, 30)) as user:
        await user.sees("no event Stopp")
        await user.send("hello")
        await user.waits_for(heard)
        space.write(file, "{}")
        await user.sees("it is frozen")
        await user.send("/hooks")
        await user.sees("3 hooks")
        await user.press("down")
        await user.sees(
            r"(?s)command from ~/.claude/settings.json.* ms · ended with status 1.*stderr: \[b\]oops.*hook_event_name"
        )
