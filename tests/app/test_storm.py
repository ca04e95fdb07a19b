"""Seeded random keys, clicks, pastes and resizes on every screen, while a turn streams."""

import asyncio
import json
import logging
import os
import random
import shutil
import socket
import subprocess
from collections import Counter
from contextlib import nullcontext, suppress

import pytest
from textual import events

from piton.app.commands.table import COMMANDS
from piton.app.controllers import drafting, login, onboarding, sending
from piton.app.controllers.stage import Stage
from piton.app.detached import board
from piton.app.detached.job import Job, Order
from piton.app.plain import first_run, menus
from piton.app.tui import PitonApp
from piton.engine.config.credentials import save_server
from piton.engine.extensions.mcp.extension import Mcp
from piton.engine.keeping.resuming import resume
from tests.app.test_permissions import PLAN, QUESTIONS
from tests.app.test_plain import listening  # noqa: F401
from tests.app.test_starting import loaded  # noqa: F401
from tests.claude_transcript import ClaudeTranscript
from tests.drivers import User, using
from tests.effort import EFFORT
from tests.peers.servers import given, small
from tests.rig.scripted_api import text, thinking, tool
from tests.storm import Storm

LINES = "".join(f"line {number} 漢字\n" for number in range(60))
STREAM = text("## Title\n\nSome **words**, and `code`.\n\n```python\nx = 1\n```\n\n| a | b |\n|-|-|\n\n" * 40, 30, 0.1)
WORK = [tool("Read", file_path="a.txt"), tool("Bash", command="sh work")]
QUESTIONS_ASKED = {
    "edit": tool("Write", file_path="a.txt", content=LINES.replace("5 ", "five ")),
    "command": tool("Bash", command="git tag -f v1"),
    "plan": tool("ExitPlanMode", plan=PLAN * 9),
    "questions": tool("AskUserQuestion", questions=QUESTIONS),
    "subagent": tool("Agent", description="Dig", prompt="case-command", run_in_background=True),
}
MAIN_SCREENS = [
    *("command:diff", "command:rewind", "edit", "app:toggleTranscript", "command:vim"),
    *("command:diff", "questions", "app:palette", "command:rewind", "history:search"),
]
FIELDS = {
    "name": {"type": "string", "title": "[b]漢字", "description": "Long. " * 60},
    "age": {"type": "integer", "minimum": 1, "default": 3},
    "ok": {"type": "boolean"},
    "tags": {"type": "array", "items": {"type": "string", "enum": list("abcdefghijkl")}, "maxItems": 2},
}
FORMS = (
    {"requestedSchema": {"type": "object", "properties": FIELDS, "required": ["name", "tags"]}},
    {"mode": "url", "url": "about:" + "x" * 300, "elicitationId": "1"},
    {"requestedSchema": {"type": "object", "properties": {}}},
)
# By a first-run screen's title, the choice that leads on where the first does not.
WAYS_ON = {"A settings file cannot be read": 2, "Allow bypass permissions mode?": 1}
PLAIN_SCREENS = (
    "/rewind",
    "/diff",
    "case-edit",
    "case-questions",
    "/redo",
    "case-command",
    *map("/{}".format, menus.MENUS),
)
# Nothing that begins a command or quits.
PLAIN_KEYS = (
    *(f"{answer}\r" for answer in (*"1112234?", "", "y", "1, 2", "99", "²", "/more", "/more 1", "two words", "\\")),
    *("\x03", "\x7f", "\x15", "\x17", "\x1b", "\x1b[A", "\t", "漢é", "\udcff", "a\rlog\r", "x" * 1500),
)
GUSTS = 40 if EFFORT > 1 else 12
SCREENS = [*MAIN_SCREENS, *QUESTIONS_ASKED, *(f"command:{command.name}" for command in COMMANDS)]


@pytest.fixture
def fenced(configure, api, space, monkeypatch, tmp_path, caplog):
    """A configuration in which no key quits, runs a typed command, or reaches past the workspace and the API."""
    for program in filter(shutil.which, ("git", "bash", "sh", "cat", "rm", "mkdir", "tmux")):
        (tmp_path / program).symlink_to(shutil.which(program))
    connect, look_up = socket.socket.connect, socket.getaddrinfo

    def only_the_api(address):
        if tuple(address[:2]) != api.server_address:
            raise ConnectionRefusedError
        return address

    def send_tamed(session, draft, chips):
        tamed = "!true" if draft.startswith("!") else draft[0] + draft[1:].replace("/", "").replace("..", "")
        return sending.send_draft(session, tamed, chips)

    monkeypatch.setattr(socket.socket, "connect", lambda self, address: connect(self, only_the_api(address)))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *given, **more: look_up(*only_the_api(given), **more))
    monkeypatch.setattr(drafting, "send_draft", send_tamed)
    for way_to_another_server in ("save_server", "use_stored"):
        monkeypatch.setattr(login, way_to_another_server, lambda *_: None)
    for asker in (onboarding, first_run):
        monkeypatch.setattr(asker, "save_server", lambda paths, _, model: save_server(paths, api.url, model))
    monkeypatch.setattr(board, "Order", lambda cwd, _, name: Order(cwd, command="cat README.md -", name=name))
    monkeypatch.setattr(Stage, "_run_in_terminal", lambda self, command: asyncio.sleep(0.01, 0))
    monkeypatch.setattr(PitonApp, "suspend", lambda self: nullcontext())
    for way_out in ("exit", "action_suspend_process"):
        monkeypatch.setattr(PitonApp, way_out, lambda *_: None)
    env = {"PATH": str(tmp_path), "GIT_ALLOW_PROTOCOL": "file"}
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    yield lambda more={}, **flags: configure(env | more, allowed_tools=("Bash(sh work)", "mcp__db"), **flags)
    assert [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR] == []


@pytest.fixture
def scripted(api, space):
    space.write(space.project / "a.txt", LINES)
    space.write(space.project / "work", "echo more >> a.txt; echo $$ > b.txt")
    api.scripts |= {"work": [WORK, [text("Done.")]], "stream": [[thinking("Hm."), *WORK], [STREAM]]}
    api.scripts |= {name: [[WORK[0], call], [STREAM]] for name, call in QUESTIONS_ASKED.items()}


class SessionStorm(Storm):
    mark = "あ"
    """A character of the draft that no key types. Each screen gets the next."""

    @property
    def is_covered(self):
        return self.app._controller._arranging.overlay is not None

    @property
    def has_mark(self):
        return self.mark in self.user.draft + self.app._controller._drafting._stashed[0]

    async def open(self, screen):
        session = self.app.session
        if screen in QUESTIONS_ASKED:
            session.interrupt()
            session.take_queue()
            session.set_mode("plan" if screen == "plan" else "default")
            session.submit(f"case-{screen}")
            with suppress(TimeoutError):  # an earlier gust may have allowed it for good
                async with asyncio.timeout(3):
                    await self.user.waits_for(lambda: self.app.views.dialog.form)
            await asyncio.sleep(0.03)
            await self.press("tab")
        else:
            if not session.busy:
                session.submit("case-stream")
            self.app.router.run(screen, self.app.router.layers())
        await self.settle()

    async def outlasts_the_dialogs(self):
        dialog, session = self.app.views.dialog, self.app.session
        while dialog.form:
            await asyncio.sleep(0.03)
            await self.blow(2 * GUSTS, lambda: dialog.form)
            await self.comes_back_to_the_prompt()
            await self.user.waits_for(lambda: dialog.form or not session.busy, "the turn's end")

    async def comes_back_to_the_prompt(self):
        self.app.router.capture = None
        for _ in range(30):
            if self.app.views.prompt.has_keys and not self.app.views.dialog.form:
                await self.press("f12")  # ends a chord
                self.mark = chr(ord(self.mark) + 1)
                await self.app.on_event(events.Paste(self.mark))
                await self.settle()
                if self.mark in self.user.draft:
                    return
            await self.press("escape" if self.chance.random() < 0.7 else "ctrl+c")
            await asyncio.sleep(0.02)
            await self.settle()
        raise AssertionError(f"the prompt never got the keys back:\n{self.user.screen()}")


@pytest.mark.parametrize("seed", range(EFFORT))
async def test_no_storm_crashes_keeps_the_keys_or_loses_the_draft(fenced, scripted, space, seed, quick_dialogs):
    space.write(space.home / ".claude/agents/digger.md", "---\nname: digger\ndescription: Digs\n---\nDig.")
    settings = {
        "editorMode": ("vim", "normal")[seed % 2],
        "hooks": {"Stop": [{"hooks": [{"type": "command", "command": ":"}]}]},
    }
    space.write(space.home / ".claude/settings.json", json.dumps(settings))
    async with using(fenced(), prompt="case-work") as user:
        await user.sees("Done.")
        storm = SessionStorm(user, seed)
        for screen in storm.chance.sample(SCREENS, len(SCREENS)) if EFFORT > 1 else MAIN_SCREENS:
            await storm.comes_back_to_the_prompt()
            await storm.open(screen)
            assert storm.has_mark, f"opening {screen} lost the draft"
            for _ in range(GUSTS):
                had_mark = storm.has_mark
                may_edit = await storm.gust()
                await storm.settle()
                assert may_edit or storm.has_mark >= had_mark, f"{screen} lost the draft:\n{user.screen()}"
                if not (storm.is_covered or user.app.views.dialog.form) and storm.chance.random() < 0.2:
                    break
        await storm.comes_back_to_the_prompt()


@pytest.mark.parametrize("seed", range(2 * EFFORT))
async def test_after_any_storm_the_first_run_leads_to_the_prompt_with_its_draft(fenced, api, space, seed):
    space.write(space.home / ".claude.json", "{}")
    space.write(space.project / ".claude/settings.json", '{"permissions": {"allow": ["Bash(sh work)"]}}')
    space.write(space.home / ".claude/settings.json", "{broken")
    async with using(fenced({"ANTHROPIC_API_KEY": None, "IS_SANDBOX": "1"}, allows_bypass=True), draft="あ") as user:
        storm, app = Storm(user, seed), user.app
        stormed = Counter()
        while not app.session and stormed.total() < 100:
            form = app.views.dialog.form
            stormed[title := form.title[0][0]] += 1
            if stormed[title] < 3:  # after that it is just answered, so that the run gets on
                await storm.blow(GUSTS, lambda form=form: app.views.dialog.form is form)
            if app.views.dialog.form is not form:
                continue
            form.selected = seed % 2 if title.startswith("Choose") else WAYS_ON.get(title, 0)
            if form.field:
                await storm.press("ctrl+e", *["ctrl+u"] * 500)
                app.router.paste(api.url if title == "Local server" else "word")
            await storm.press("enter")
            await storm.settle()
        assert app.session, f"the first run never ended:\n{user.screen()}"
        assert EFFORT > 1 or stormed.keys() > WAYS_ON.keys()
        assert "あ" in app._onboarding._launch.draft
        await SessionStorm(user, seed).comes_back_to_the_prompt()


@pytest.mark.parametrize("seed", range(EFFORT))
@pytest.mark.parametrize("first", ["Go on from a summary", "Long ago"])
async def test_after_any_storm_a_resume_leads_to_the_prompt(fenced, scripted, space, seed, first):
    (theirs := ClaudeTranscript(space)).user("Long ago")
    theirs.assistant("m1", "Indeed.")
    config = fenced()
    launch = {"log": resume(config, theirs.path)} if "summary" in first else {"opens": ("pick", "")}
    async with using(config, **launch) as user:
        await user.sees(first)
        storm = SessionStorm(user, seed)
        await storm.blow(GUSTS, lambda: storm.is_covered)
        await storm.comes_back_to_the_prompt()


@pytest.mark.parametrize("seed", range(EFFORT))
async def test_after_any_storm_while_the_engine_loads_the_prompt_has_the_keys(fenced, scripted, seed, loaded):  # noqa: F811
    async with using(fenced(), paints_first=True) as user:
        storm = Storm(user, seed)
        for _ in range(GUSTS):
            await storm.gust()
            await asyncio.sleep(0.002)
        loaded.set()
        await storm.settle()
        await SessionStorm(user, seed).comes_back_to_the_prompt()


@pytest.mark.parametrize("seed", range(EFFORT))
async def test_no_storm_in_a_servers_forms_leaves_it_without_an_answer(fenced, api, space, seed, quick_dialogs):
    space.write(space.project / ".mcp.json", json.dumps({"mcpServers": {"other": small(env={"A": "b" * 300})}}))
    space.write(space.home / "team.md", "Ours.")
    api.scripts |= {f"form{at}": [[tool("mcp__db__ask", **form)], [text("Done.")]] for at, form in enumerate(FORMS)}
    async with using(fenced(mcp_configs=given(db=small()))) as user:
        storm, app = SessionStorm(user, seed), user.app
        await user.sees("has the MCP server other")
        await app.session.agent.extension(Mcp).servers.named("db").settled()
        await storm.outlasts_the_dialogs()
        for case in [f"case-form{at}" for at in range(len(FORMS))] * min(EFFORT, 4) + ["imports"]:
            if case == "imports":
                space.write(space.project / "CLAUDE.md", "@~/team.md")
            app.session.set_mode("default")
            app.session.submit(case)
            await user.waits_for(lambda: app.views.dialog.form, f"the dialog of {case}")
            assert storm.has_mark
            await storm.outlasts_the_dialogs()


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
@pytest.mark.parametrize("seed", range(EFFORT))
async def test_after_any_storm_the_list_of_background_sessions_has_the_keys(fenced, space, seed, monkeypatch):
    monkeypatch.setattr(board.Picking, "close", lambda self: None)  # it would quit
    config = fenced()
    for name in ("\x1b[31m[b]漢字 " * 40, "", "third"):
        Job.create(config.paths, Order(str(space.project), command="cat README.md -", name=name))
    try:
        async with board.BoardApp(config).run_test() as pilot:
            storm = Storm(user := User(pilot), seed)
            await storm.blow(4 * GUSTS)
            storm.resize(80, 24)
            await storm.press("f12", "escape", "n")
            await user.sees("Type the task")
    finally:
        subprocess.run(["tmux", "-S", "socket", "kill-server"], cwd=config.paths.background, capture_output=True)


@pytest.mark.parametrize("seed", range(EFFORT))
async def test_after_any_storm_the_plain_lines_take_a_prompt(fenced, scripted, listening, api, seed):  # noqa: F811
    chance, api.scripts["last"] = random.Random(seed), [[text("Still here.")]]
    async with listening(allowed_tools=("Bash(sh work)",)) as user:
        await user.sends("case-work", "Done")
        for screen in PLAIN_SCREENS if EFFORT > 1 else PLAIN_SCREENS[:3]:
            await user.sends(screen, "(Number|Warning|Agent)")
            for keys in chance.choices(PLAIN_KEYS, k=GUSTS):
                os.write(user.keys, os.fsencode(keys))
                await asyncio.sleep(0.01)
            for _ in range(30):
                await asyncio.sleep(0.02)
                if "Nothing is running" in await user.presses("\x03", r"\w: "):
                    break
            else:
                raise AssertionError(f"{screen} never gave the prompt back:\n{user.heard[-2000:]}")
        await user.sends("case-last", "Still here")
