"""Seeded random keys, clicks, pastes and resizes for an App."""

import asyncio
import random
import string

from textual import events
from textual.geometry import Size

from piton.keybindings.keymap import Keymap

BOUND = [chord for bindings in Keymap.default().contexts.values() for chord in bindings]
COMMON = [(key,) for key in ("enter", "enter", "down", "down", "up", "right", "tab", "space", "escape")]
# Nothing that spells a path. As a bound key, the slash is pressed without its character.
TYPED = string.ascii_letters + "012 !@?$%{}[]\"'\\漢é"
PASTES = ("", "one line", "a log\r\n" * 50, "\x1b[31m[bold]\t\u202e漢👩‍👩‍👧", "x" * 3000)
GESTURES = (("Down", "Up"), ("Down", "Up") * 2, ("Down", "Move", "Up"), ("Down",), ("ScrollUp",), ("ScrollDown",))
SIZES = ((20, 5), (21, 40), (60, 16), (80, 24), (80, 24), (130, 6), (150, 40))


class Storm:
    is_covered = False
    """Whether a page has the keys, so that none of them is the draft's."""

    def __init__(self, user, seed):
        self.user, self.app, self.chance = user, user.app, random.Random(seed)

    async def settle(self):
        await asyncio.sleep(0.002)
        await self.user.waits_for(lambda: self.app.crash or not self.app.router._holds, "the keys to be let through")
        if self.app.crash:
            raise self.app.crash

    async def press(self, *keys):
        for key in keys:
            await self.app.on_event(events.Key("slash" if key == "/" else key, " " if key == "space" else None))

    def resize(self, columns, rows):
        self.app._driver._size = size = Size(columns, rows)
        self.app.post_message(events.Resize(size, size))

    async def blow(self, gusts, lasts=lambda: True):
        for _ in range(gusts):
            if lasts():
                await self.gust()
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
                self.resize(*chance.choice(SIZES))
                return False
        return may_edit

    def own_keys(self):
        contexts = self.app.keymap.contexts
        layers = [layer for layer in self.app.router.layers() if layer.context != "Global"]
        return [chord for layer in layers for chord in contexts.get(layer.context, ())] or COMMON
