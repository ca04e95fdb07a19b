import asyncio
import subprocess
import sys

import pytest

from piton.app.controllers import starting
from tests.drivers import last_sent, using
from tests.rig.scripted_api import text


@pytest.fixture
def loaded(monkeypatch):
    """The engine takes until this is set to load."""
    event, load = asyncio.Event(), starting.load_in_background

    async def slowly(work):
        await event.wait()
        return await load(work)

    monkeypatch.setattr(starting, "load_in_background", slowly)
    return event


def test_the_first_paint_does_not_import_the_engine():
    late = {"piton.engine.agent", "piton.app.commands.table", "pydantic", "anthropic"}
    code = f"import sys, piton.app.first_launch, piton.app.full_screen; print(*{late} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\n"


async def test_keys_typed_while_the_engine_loads_show_and_then_mean_what_they_always_do(configure, api, loaded):
    api.scripts["hi"] = [[text("Hello.")]]
    async with using(configure(), paints_first=True) as user:
        await user.sees("Ask a question")
        await user.press(*"case-hix", "backspace", "enter", *"next")
        await user.paste(" one")
        await user.sees("› case-hix\n")
        loaded.set()
        await user.sees("Hello.")
        assert (last_sent(api)[-1], user.draft) == ("case-hi", "next one")


async def test_only_the_status_line_changes_when_the_engine_has_loaded(configure, loaded):
    async with using(configure(), paints_first=True) as user:
        await user.sees("Ask a question")
        before = user.screen().split("\n")
        loaded.set()
        await user.sees("context")
        assert user.screen().split("\n")[:-1] == before[:-1]
