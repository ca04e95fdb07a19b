import json
import logging
import subprocess

import pytest

from piton.app.debug_log import start_debug_log
from piton.app.headless.doctor import run_doctor
from piton.engine.events import Notice, TextStreamed, ToolCalled
from piton.engine.models import Models
from piton.keybindings.keymap import Keymap
from tests.drivers import PITON, using
from tests.rig.scripted_api import text
from tests.rig.workspace import API_KEY


@pytest.fixture
def server_works(monkeypatch):
    async def check(self):
        return [(True, "The key works.")]

    monkeypatch.setattr(Models, "check", check)


@pytest.fixture
def doctor(space, monkeypatch, capsys, server_works):
    monkeypatch.setenv("HOME", str(space.home))
    monkeypatch.chdir(space.project)
    return lambda: (run_doctor(["doctor"]), capsys.readouterr().out)


def test_doctor_lists_ignored_settings_and_variables_without_failing(doctor, space, monkeypatch):
    space.write(
        space.home / ".claude/settings.json",
        '{"tui": "default", "disableWorkflows": true, "permissions": {"alow": []}}',
    )
    monkeypatch.setenv("CLAUDE_CODE_TMPDIR", "/scratch")
    monkeypatch.setenv("DISABLE_TELEMETRY", "1")
    space.write(space.project / "CLAUDE.md", "See @gone.md")
    status, said = doctor()
    assert "! ~/.claude/settings.json: Piton ignores tui: it draws the full screen in one way" in said
    assert "! ~/.claude/settings.json: Piton ignores permissions.alow." in said
    assert "! The environment: Piton ignores CLAUDE_CODE_TMPDIR: `TMPDIR` does that." in said
    assert ("disableWorkflows" in said, "DISABLE_TELEMETRY" in said) == (False, False)
    assert ("imports gone.md" in said, "✓ The key works." in said, status) == (True, True, 0)
    assert not (space.home / ".piton").exists()


@pytest.mark.parametrize(
    ("name", "content", "fault"),
    [
        ("home/.claude/settings.json", "{", "settings.json is not valid JSON"),
        ("home/.claude/settings.json", '{"verbose": 3}', "verbose must be true or false"),
        ("home/.claude/settings.json", '{"theme": "custom:no"}', "no theme custom:no"),
        ("home/.claude/settings.json", '{"outputStyle": "No"}', "no output style No"),
        ("home/.claude/settings.json", '{"env": {"ANTHROPIC_BASE_URL": "x"}}', "must be an address"),
        ("home/.claude/keybindings.json", '{"bindings": 3}', "needs a list"),
        ("home/.piton/themes/a.json", '{"overrides": {"error": "blurple"}}', "blurple"),
        ("project/.mcp.json", '{"mcpServers": {"db": {}}}', "db needs a command"),
        ("project/CLAUDE.md", "Rule".encode("utf-16"), "not UTF-8"),
    ],
)
def test_doctor_names_each_fault_once(doctor, space, name, content, fault):
    space.write(space.home.parent / name, content)
    status, said = doctor()
    assert (status, said.count(fault), "1 fault found" in said) == (1, 1, True)


def test_doctor_needs_no_key_and_runs_nothing_of_an_untrusted_folder(doctor, space, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    (space.home / ".claude.json").unlink()
    settings = {"apiKeyHelper": "touch ran", "statusLine": {"command": "touch ran"}}
    space.write(space.project / ".claude/settings.json", json.dumps(settings))
    space.git("config", "core.fsmonitor", "touch ran")
    status, said = doctor()
    assert (status, "There is no API key" in said, "not trusted" in said) == (1, True, True)
    assert not (space.project / "ran").exists()


async def test_the_doctor_page_sees_a_file_that_broke_since_the_start(configure, space, server_works):
    async with using(configure()) as user:
        space.write(space.project / ".mcp.json", "{")
        await user.send("/doctor")
        await user.sees(r"(?s)1 fault found.*The key works")
        await user.sees(r"(?s)┄.*not\s+valid\s+JSON")


async def test_safe_mode_leaves_out_commands_keys_and_themes(configure, space):
    settings = {"statusLine": {"command": "echo a"}, "fileSuggestion": {"command": "echo a"}, "theme": "custom:mine"}
    space.write(space.home / ".claude/settings.json", json.dumps(settings))
    space.write(space.home / ".claude/themes/mine.json", '{"base": "light"}')
    bindings = {"bindings": [{"context": "Chat", "bindings": {"enter": None}}]}
    space.write(space.home / ".claude/keybindings.json", json.dumps(bindings))
    (config := configure(safe_mode=True)).reload_settings()
    assert [config.settings.get(f"{key}.command") for key in ("statusLine", "fileSuggestion")] == ["", ""]
    async with using(config) as user:
        prompt = user.app.views.prompt
        assert (prompt.keymap.contexts, prompt.theme.palette.is_light) == (Keymap.default().contexts, False)


@pytest.fixture
def debug(configure, space, monkeypatch):
    root, own = logging.getLogger(), logging.getLogger("piton")
    monkeypatch.setattr(root, "handlers", [])

    def log(wanted, *messages, **options):
        start_debug_log(configure(**options), wanted, str(space.home / "debug.log"))
        for message in messages:
            own.debug(message)
        root.handlers.pop().close()
        return (space.home / "debug.log").read_text()

    yield log
    for name in ("piton", "httpx2"):
        logging.getLogger(name).setLevel(logging.NOTSET)


def test_the_debug_log_holds_no_secret(debug):
    env = {"DB_PASSWORD": "hush-one", "ANTHROPIC_CUSTOM_HEADERS": "X-A: hush-two\nX-B: hush-three"}
    said = f"{API_KEY} hush-one hush-three Bearer hush4 http://me:hush5@host/a?sig=hush6 MY_TOKEN=hush7 sk-hush88888888"
    work = (ToolCalled("1", "Bash", {"command": "hush"}), TextStreamed("hush"))
    written = debug("", Notice(f"{said} end"), *work, env=env)
    assert ("hush" in written, API_KEY in written, " end\n" in written, "tool: Bash" in written) == (
        False,
        False,
        True,
        True,
    )


@pytest.mark.parametrize(("wanted", "kept"), [("tools,api", [False, True, False]), ("!tools", [True, False, True])])
def test_the_debug_log_can_be_filtered(debug, wanted, kept):
    written = debug(wanted, ToolCalled("1", "Bash", {}), Notice("Hello"))
    assert [f"[{category}]" in written for category in ("startup", "tools", "notices")] == kept


def test_the_libraries_put_no_header_or_body_in_any_log(space, api):
    api.scripts["a"] = [[text("Hi")]]
    env = space.env(api.url) | {"DEBUG": "1", "ANTHROPIC_LOG": "debug"}
    done = subprocess.run(
        [PITON, "-p", "case-a"], cwd=space.project, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    (log,) = (space.home / ".piton/logs").iterdir()
    assert (done.stdout, str(log) in done.stderr, log.stat().st_mode & 0o777) == ("Hi\n", True, 0o600)
    assert [part in log.read_text() for part in ("200 OK", "case-a", API_KEY)] == [True, False, False]
