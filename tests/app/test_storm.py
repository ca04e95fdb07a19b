"""Seeded random keys, clicks, pastes and resizes on every screen, while a turn streams."""

import asyncio
import json
import logging
import random
import shutil
import socket
import string
from contextlib import nullcontext, suppress

import pytest
from textual import events
from textual.geometry import Size

from piton.app.commands.table import COMMANDS
from piton.app.controllers import drafting, login, sending
from piton.app.controllers.stage import Stage
from piton.app.tui import PitonApp
from piton.keybindings.keymap import Keymap
from tests.app.test_permissions import PLAN, QUESTIONS
from tests.drivers import using
from tests.effort import EFFORT
from tests.rig.scripted_api import text, thinking, tool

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
SCREENS = [*MAIN_SCREENS, *QUESTIONS_ASKED, *(f"command:{command.name}" for command in COMMANDS)]
BOUND = [chord for bindings in Keymap.default().contexts.values() for chord in bindings]
COMMON = [(key,) for key in ("enter", "enter", "down", "down", "up", "right", "tab", "space", "escape")]
# Nothing that spells a path. As a bound key, the slash is pressed without its character.
TYPED = string.ascii_letters + "012 !@?$%{}[]\"'\\漢é"
PASTES = ("", "one line", "a log\r\n" * 50, "\x1b[31m[bold]\t\u202e漢👩‍👩‍👧", "x" * 3000)
GESTURES = (("Down", "Up"), ("Down", "Up") * 2, ("Down", "Move", "Up"), ("Down",), ("ScrollUp",), ("ScrollDown",))
SIZES = ((20, 5), (21, 40), (60, 16), (80, 24), (80, 24), (130, 6), (150, 40))


@pytest.fixture
def fenced(configure, api, space, monkeypatch, tmp_path):
    """A configuration in which no key quits, runs a typed command, or reaches past the workspace and the API."""
    for program in ("git", "bash", "sh", "cat", "rm", "mkdir"):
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
    monkeypatch.setattr(Stage, "_run_in_terminal", lambda self, command: asyncio.sleep(0.01, 0))
    monkeypatch.setattr(PitonApp, "suspend", lambda self: nullcontext())
    for way_out in ("exit", "action_suspend_process"):
        monkeypatch.setattr(PitonApp, way_out, lambda *_: None)
    env = {"PATH": str(tmp_path), "GIT_ALLOW_PROTOCOL": "file"}
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    return lambda: configure(env=env, allowed_tools=("Bash(sh work)",))


class Storm:
    def __init__(self, user, seed):
        self.user, self.app, self.chance = user, user.app, random.Random(seed)
        self.mark = "あ"
        """A character of the draft that no key types. Each screen gets the next."""

    @property
    def is_covered(self):
        """Whether a page has the keys, so that none of them is the draft's."""
        return self.app._controller._arranging.overlay is not None

    @property
    def has_mark(self):
        return self.mark in self.user.draft + self.app._controller._drafting._stashed[0]

    async def settle(self):
        await asyncio.sleep(0.002)
        await self.user.waits_for(lambda: self.app.crash or not self.app.router._holds, "the keys to be let through")
        if self.app.crash:
            raise self.app.crash

    async def press(self, *keys):
        for key in keys:
            await self.app.on_event(events.Key("slash" if key == "/" else key, " " if key == "space" else None))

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

    async def gust(self):
        """One random thing. Returns whether it was free to change the draft."""
        chance, app, may_edit = self.chance, self.app, not self.is_covered
        match chance.choices(("key", "text", "burst", "paste", "mouse", "resize"), (12, 3, 1, 1, 4, 1))[0]:
            case "key":
                await self.press(*chance.choice(chance.choice((BOUND, COMMON, self.own_keys()))))
            case "text" if app.views.prompt.has_keys and chance.random() < 0.3:
                app.router.paste(chance.choice(("/", "/re", " @", "!", "/model ", "/config ")))
            case "text":
                await self.press(*chance.choices(TYPED, k=3 if may_edit else 1))
            case "burst":
                await self.press(*(key for chord in chance.choices(BOUND + COMMON * 9, k=6) for key in chord))
                return True
            case "paste":
                await app.on_event(events.Paste(chance.choice(PASTES)))
            case "mouse":
                for kind in ("Move", *chance.choice(GESTURES)):
                    if kind == "Move":
                        x, y = chance.randrange(app.size.width), chance.randrange(app.size.height)
                    held = [chance.random() < 0.1 for _ in ("shift", "meta", "ctrl")]
                    await app.on_event(getattr(events, f"Mouse{kind}")(None, x, y, 0, 0, 1, *held, x, y))
                return True
            case "resize":
                size = Size(*chance.choice(SIZES))
                app._driver._size = size
                app.post_message(events.Resize(size, size))
                return False
        return may_edit

    def own_keys(self):
        contexts = self.app.keymap.contexts
        layers = [layer for layer in self.app.router.layers() if layer.context != "Global"]
        return [chord for layer in layers for chord in contexts.get(layer.context, ())] or COMMON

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
async def test_no_storm_crashes_keeps_the_keys_or_loses_the_draft(fenced, api, space, seed, quick_dialogs, caplog):
    space.write(space.project / "a.txt", LINES)
    space.write(space.project / "work", "echo more >> a.txt; echo $$ > b.txt")
    space.write(space.home / ".claude/agents/digger.md", "---\nname: digger\ndescription: Digs\n---\nDig.")
    settings = {
        "editorMode": ("vim", "normal")[seed % 2],
        "hooks": {"Stop": [{"hooks": [{"type": "command", "command": ":"}]}]},
    }
    space.write(space.home / ".claude/settings.json", json.dumps(settings))
    api.scripts |= {"work": [WORK, [text("Done.")]], "stream": [[thinking("Hm."), *WORK], [STREAM]]}
    api.scripts |= {name: [[WORK[0], call], [STREAM]] for name, call in QUESTIONS_ASKED.items()}
    async with using(fenced(), prompt="case-work") as user:
        await user.sees("Done.")
        storm = Storm(user, seed)
        for screen in storm.chance.sample(SCREENS, len(SCREENS)) if EFFORT > 1 else MAIN_SCREENS:
            await storm.comes_back_to_the_prompt()
            await storm.open(screen)
            assert storm.has_mark, f"opening {screen} lost the draft"
            for _ in range(40 if EFFORT > 1 else 12):
                had_mark = storm.has_mark
                may_edit = await storm.gust()
                await storm.settle()
                assert may_edit or storm.has_mark >= had_mark, f"{screen} lost the draft:\n{user.screen()}"
                if not (storm.is_covered or user.app.views.dialog.form) and storm.chance.random() < 0.2:
                    break
        await storm.comes_back_to_the_prompt()
    assert [record for record in caplog.records if record.levelno >= logging.ERROR] == []
