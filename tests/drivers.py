"""Drive a session, or the App, as a front end or a user would."""

import asyncio
import re
import sysconfig
from contextlib import asynccontextmanager
from pathlib import Path

from textual import events as textual_events

from piton.app.launch import Launch
from piton.app.tui import PitonApp
from piton.engine.events import Answer, PermissionAsked, TurnEnded

PITON = str(Path(sysconfig.get_path("scripts")) / "piton")
PATIENCE_SECONDS = 30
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
                if isinstance(event, PermissionAsked):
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
            self.app.post_message(textual_events.Key(key, None))
        await self.pilot.pause()

    async def type(self, text):
        await self.press(*text)

    async def paste(self, text):
        self.app.post_message(textual_events.Paste(text))
        await self.pilot.pause()

    async def send(self, text):
        await self.press(*text, "enter")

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
async def using(config, size=(80, 24), keymap=None, **launch):
    app = PitonApp(Launch(config, **launch), keymap)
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
