import json
import tomllib

import json5
import pytest

from piton.app.commands.model import toggle_thinking
from piton.app.commands.table import dispatch
from piton.engine.data import PitonError
from piton.engine.events import Notice
from tests.app.test_preferences import saved_settings
from tests.drivers import using
from tests.rig.scripted_api import text


def said(driver, command):
    dispatch(driver.session, command)
    return " ".join(event.text for event in driver.session.pending_events() if isinstance(event, Notice))


async def test_fast_mode_switches_to_opus_costs_double_and_falls_back_at_its_limit(start, api, space):
    api.scripts |= {"a": [[text("Quick.")]], "b": [{"status": 429, "message": "limit"}, [text("Slow.")]]}
    driver = start(model="haiku", env={"DISABLE_PROMPT_CACHING": "1"})
    assert "Opus 5.6 takes over" in said(driver, "/fast")
    await driver.turn("case-a")
    usage = api.requests[0].usage
    assert driver.session.ledger.cost == pytest.approx((usage["input_tokens"] * 8 + usage["output_tokens"] * 40) / 1e6)
    await driver.turn("case-b")
    driver.session.set_model("sonnet")
    await driver.turn("case-a")
    assert [request.body.get("speed") for request in api.requests] == ["fast", "fast", None, None]
    assert (saved_settings(space), start().session.status().fast) == ({"fastMode": True}, True)
    assert not start(settings='{"fastModePerSessionOptIn": true}').session.status().fast


async def test_thinking_is_switched_where_the_model_allows_it(start, api):
    api.scripts["a"] = [[text("Hello.")]]
    driver = start(model="haiku")
    for _ in range(2):
        toggle_thinking(driver.session)
        await driver.turn("case-a")
    assert [request.body["thinking"]["type"] for request in api.requests] == ["disabled", "adaptive"]
    with pytest.raises(PitonError, match=r"Opus 5\.6 always thinks"):
        toggle_thinking(start().session)


async def test_clear_names_the_old_conversation(work):
    worker = work()
    await worker.does("true")
    dispatch(worker.session, "/clear the parser")
    assert [(target.kind, target.text) for target in worker.rewinder.targets()] == [("clear", "the parser")]


async def test_config_checks_every_value_before_it_saves_any(start, space):
    space.write(space.project / ".claude/settings.json", '{"verbose": false}')
    driver = start()
    for bad, why in (("verbos=true", "Did you mean verbose"), ("verbose=on viewMode=wide", "one of default")):
        with pytest.raises(PitonError, match=why):
            said(driver, f"/config {bad}")
    said(driver, "/effort high")
    said(driver, "/config effortLevel=low")
    assert driver.session.status().effort == "low"
    said(driver, "/config effortLevel=")
    told = said(driver, "/settings statusLine.command=A=1 sh 'my line.sh' VERBOSE=on statusLine.padding=2")
    assert "but .claude/settings.json sets it to false" in told
    assert saved_settings(space) == {"statusLine": {"command": "A=1 sh 'my line.sh'", "padding": 2}, "verbose": True}


async def test_the_panel_searches_shows_sources_and_applies_a_change_at_once(configure, space):
    space.write(space.home / ".claude/settings.json", '{"editorMode": "normal", "env": {"TOKEN": "hush"}}')
    async with using(configure()) as user:
        await user.press(*"/config", "enter", *"env")
        await user.sees("TOKEN")
        assert "hush" not in user.screen()
        await user.press("ctrl+u", *"editorm")
        await user.sees(r"▸ editorMode +normal +~/.claude/settings.json")
        await user.press("enter")
        await user.sees(r"(?s)vim +~/.piton/settings.json.*\(outranked\): normal")
        await user.press("escape")
        await user.sees("INSERT")
        await user.send("/status")
        await user.sees(r"(?s)claude-opus-5-6.*127.0.0.1.*from ANTHROPIC_API_KEY")
        assert "sk-ant" not in user.screen()


async def test_display_settings_reload_and_a_broken_save_keeps_them(configure, space):
    file = space.home / ".claude/settings.json"
    async with using(configure()) as user:
        colours = lambda: user.app.views.prompt.theme.colours  # noqa: E731
        file.write_text('{"syntaxHighlightingDisabled": true, "theme": "light"}')
        await user.waits_for(lambda: colours()["codeKeyword"] == "#23272f")
        file.write_text("{")
        await user.sees(r"last\s+good\s+settings\s+stay")
        assert colours()["codeKeyword"] == "#23272f"


async def test_hints_avoid_the_keys_that_vim_takes(configure):
    async with using(configure(settings='{"editorMode": "vim"}')) as user:
        assert user.app.keymap.hint("app:toggleTranscript", "shows") == "f5 shows"
        await user.press(*"draft", "f5")
        await user.sees("q leave")


@pytest.mark.parametrize(
    "before", [None, "// mine [x]\n", '\ufeff// mine\r\n[\r\n  {"key": "f1", "command": "x"},\r\n]']
)
async def test_terminal_setup_adds_one_binding_to_vs_code_and_keeps_comments(start, space, before):
    file = space.home / ".config/Code/User/keybindings.json"
    if before:
        space.write(file, before)
    driver = start(env={"TERM_PROGRAM": "vscode"})
    assert "now makes a new line" in said(driver, "/terminal-setup")
    assert "already" in said(driver, "/terminal-setup")
    first, *others = json5.loads(file.read_text())
    assert (first["args"], len(others)) == ({"text": "\x1b\r"}, (before or "").count("f1"))
    assert ("// mine" in file.read_text()) == bool(before)


async def test_terminal_setup_leaves_a_file_that_it_cannot_add_to(start, space):
    file, driver = space.home / ".alacritty.toml", start(env={"TERM": "alacritty"})
    space.write(file, inline := '[keyboard]\nbindings = [{ key = "N", action = "Quit" }]\n')
    with pytest.raises(PitonError, match="was left as it is"):
        said(driver, "/terminal-setup")
    assert file.read_text() == inline
    file.write_text("[font]\nsize = 12")
    said(driver, "/terminal-setup")
    assert json.dumps(tomllib.loads(file.read_text())["keyboard"]["bindings"][0]["chars"]) == r'"\u001b\r"'
