"""Drive a session, or the App, as a front end or a user would."""

import asyncio
import json
import os
import re
import sysconfig
from contextlib import asynccontextmanager
from pathlib import Path

from rich.cells import cell_len
from textual import events as textual_events

from piton.app.launch import Launch
from piton.app.tui import PitonApp
from piton.engine.events import Answer, Question, TurnEnded
from piton.engine.rewind import Choice
from tests.rig.scripted_api import text, tool

PITON = str(Path(sysconfig.get_path("scripts")) / "piton")
PATIENCE_SECONDS = 20
YES, ALWAYS, NO = Answer(True), Answer(True, lasting=True), Answer(False)


class SessionDriver:
    def __init__(self, session):
        self.session = session
        self.events = []
        self._stream = session.events()

    async def until(self, kind, answers=None):
        """Read events up to one of that kind. A question beyond the given answers fails the test."""
        answers = list(answers or ())
        async with asyncio.timeout(PATIENCE_SECONDS):
            while True:
                self.events.append(event := await anext(self._stream))
                if isinstance(event, kind):
                    assert not answers, "a question was expected"
                    return event
                if isinstance(event, Question):
                    assert answers, f"unexpected question: {event}"
                    self.session.answer(event.question_id, answers.pop(0))

    async def turn(self, prompt, *answers):
        self.session.submit(prompt)
        return await self.until(TurnEnded, answers)

    def seen(self, kind):
        return [event for event in self.events if isinstance(event, kind)]


class User:
    def __init__(self, pilot):
        self.pilot = pilot
        self.app = pilot.app

    @property
    def draft(self):
        return self.app.views.prompt.field.buffer.text

    def screen(self):
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips())

    async def press(self, *keys):
        """All at once, as keys arrive in one read."""
        for key in keys:
            self.app.post_message(textual_events.Key(key, " " if key == "space" else None))
        await self.pilot.pause()

    async def type(self, text):
        await self.press(*text)

    async def paste(self, text):
        self.app.post_message(textual_events.Paste(text))
        await self.pilot.pause()

    async def send(self, text):
        await self.press(*text, "enter")

    def place_of(self, words):
        """The column and row where they first stand on the screen."""
        y, row = next((y, row) for y, row in enumerate(self.screen().split("\n")) if words in row)
        return cell_len(row[: row.index(words)]), y

    async def mouse(self, *steps, **held):
        """Each step is a kind of event and a place."""
        for kind, (x, y) in steps:
            event = getattr(textual_events, f"Mouse{kind}")
            self.app.post_message(event(None, x, y, 0, 0, 1, False, False, held.get("ctrl", False), x, y))
        await self.pilot.pause()

    async def click(self, words, times=1, **held):
        await self.sees(re.escape(words))
        await self.mouse(*[("Down", self.place_of(words)), ("Up", self.place_of(words))] * times, **held)

    async def drag(self, first, last):
        """From the start of the first words to the end of the last."""
        x, y = self.place_of(last)
        end = (x + cell_len(last) - 1, y)
        await self.mouse(("Down", self.place_of(first)), ("Move", end), ("Up", end))

    async def sees(self, pattern):
        await self.waits_for(lambda: re.search(pattern, self.screen()), pattern)

    async def waits_for(self, condition, what="the condition"):
        for _ in range(PATIENCE_SECONDS * 50):
            if condition():
                return
            await asyncio.sleep(0.02)
        raise AssertionError(f"waited in vain for {what}:\n{self.screen()}")

    async def waits_for_the_turn(self):
        await self.waits_for(lambda: not self.app.session.busy and "interrupts" not in self.screen())
        await self.pilot.pause(0.05)


@asynccontextmanager
async def using(config, size=(80, 24), keymap=None, paints_first=False, **launch):
    app = PitonApp(Launch(config, **launch), keymap, paints_first=paints_first)
    try:
        async with app.run_test(size=size) as pilot:
            await pilot.pause()
            yield User(pilot)
    finally:
        if app.session:
            await app.session.close()


def without_cache_markers(value):
    if isinstance(value, dict):
        return {key: without_cache_markers(item) for key, item in value.items() if key != "cache_control"}
    return list(map(without_cache_markers, value)) if isinstance(value, list) else value


def last_sent(api):
    """The texts that the newest request holds after the last reply."""
    messages = api.requests[-1].body["messages"]
    start = max((at + 1 for at, message in enumerate(messages) if message["role"] == "assistant"), default=0)
    return [block["text"] for message in messages[start:] for block in message["content"] if "text" in block]


def files_in(folder):
    """Every path below it but git's own, with its bytes, target or mode."""
    found = {}
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (Path(parent, name) for name in folders + files):
            content = os.readlink(path) if path.is_symlink() else path.read_bytes() if path.is_file() else None
            found[str(path.relative_to(folder))] = (content, oct(path.lstat().st_mode))
    return found


class Worker(SessionDriver):
    """A session whose model does what the test says."""

    def __init__(self, session, api):
        super().__init__(session)
        self.api, self.rewinder, self.reviewer = api, session.rewinder, session.reviewer

    async def does(self, *calls, answers=()):
        """One turn. A string is a shell command."""
        case = f"c{len(self.api.scripts)}"
        self.api.scripts[case] = [
            [tool("Bash", command=c) if isinstance(c, str) else c for c in calls],
            [text("Done.")],
        ]
        assert (await self.turn(f"case-{case}", *answers)).reason == "completed"
        return self.prompts[-1]

    @property
    def prompts(self):
        return [target for target in self.rewinder.targets() if target.kind == "prompt"]

    async def restores(self, target, **choice):
        assert await self.rewinder.restore(target, Choice(**choice)) is None

    async def redoes(self):
        await self.restores(self.rewinder.redo_target()[0], is_redo=True)

    async def next_request(self):
        await self.does("true")
        return json.dumps(without_cache_markers(self.api.requests[-2].body["messages"]))

    async def changed(self, source=0):
        files, _ = await self.reviewer.files(self.reviewer.sources()[source])
        return {os.path.relpath(file.change.path, self.session.config.project.cwd): file for file in files}
