import json
import logging

from piton.app.commands.table import dispatch, learn_commands
from piton.engine.events import TurnEnded
from tests.drivers import last_sent, using
from tests.rig.scripted_api import text


async def test_skills_are_typed_completed_bound_and_listed(space, api, configure):
    commands = space.project / ".claude/commands"
    space.write(commands / "kit.plan.md", "---\ndescription: Plan it\nargument-hint: [a] [b]\n---\nHidden body case-a")
    space.write(commands / "status.md", "Never sent")
    keys = {"bindings": [{"context": "Chat", "bindings": {"f9": "command:fresh"}}]}
    space.write(space.home / ".piton/keybindings.json", json.dumps(keys))
    api.scripts["a"] = [[text("First reply")], [text("Second reply")]]
    async with using(configure(), size=(100, 30)) as user:
        await user.send("/simplfy x")
        await user.sees(r"no command /simplfy. Did you mean /simplify\?")
        assert user.draft == "/simplfy x" and not user.app.session.log.rows
        await user.press("ctrl+u", "/")
        await user.sees("/help +Show the commands and keys")
        await user.type("pla")
        await user.sees(r"/kit.plan \[a\] \[b\] +\(project\) Plan it")
        await user.press("ctrl+u", *"@agent-ex", "tab")
        assert user.draft == "@agent-Explore "
        await user.press("ctrl+u", *"/kit.plan @README.md now", "enter")
        await user.sees("First reply")
        assert "/kit.plan @README.md now" in user.screen() and "Hidden body" not in user.screen()
        assert "Hidden body" in last_sent(api)[1] and "A sample project." in last_sent(api)[-1]

        space.write(commands / "fresh.md", "Written just now")
        await user.press(*"draft", "f9")
        await user.sees("Second reply")
        assert user.draft == "draft" and "Written just now" in last_sent(api)[1]

        await user.press("ctrl+u", "f1", *"kit.plan", "enter")
        assert user.draft == "/kit.plan "
        await user.press("ctrl+u", *"/skills", "enter")
        await user.sees("/status .* name taken")
        await user.press(*"fresh", "enter", "enter", "enter")
        await user.sees("off +/fresh")
        assert json.loads((space.home / ".piton/settings.json").read_text()) == {"skillOverrides": {"fresh": "off"}}
        assert "fresh" not in user.app.session.agent.commands()


async def test_debug_turns_the_log_on_and_names_it(space, api, start, monkeypatch):
    monkeypatch.setattr(logging.getLogger(), "handlers", [])
    api.scripts["a"] = [[text("Done.")]]
    await learn_commands((driver := start()).session)
    dispatch(driver.session, "/debug case-a")
    await driver.until(TurnEnded)
    (log,) = (space.home / ".piton/logs").glob("debug-*")
    assert str(log) in last_sent(api)[0] and "TurnEnded" in log.read_text()
    logging.getLogger().handlers[0].close()
    logging.getLogger("piton").setLevel(logging.NOTSET)
    logging.getLogger("httpx2").setLevel(logging.NOTSET)
