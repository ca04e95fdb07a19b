import json

import pytest

from piton.engine import events
from piton.engine.model import caller
from piton.engine.model.request import Choices, Conversation
from piton.engine.models import Models
from tests.engine.model.servers import serving


class Asker:
    """`Models` without a session around it."""

    def __init__(self, config, resumed):
        self.config, self.events = config, []
        self.models = Models(config, self.events.append, None, resumed, lambda: False)

    async def ask(self, *blocks, tools=()):
        messages = [{"role": "user", "content": list(blocks) or [{"type": "text", "text": "Hi"}]}]
        call = await self.models.call(Conversation([], list(tools), messages), Choices(), self.events.append)
        await call.run()
        return call

    @property
    def notices(self):
        return " ".join(event.text for event in self.events if isinstance(event, events.Notice))


@pytest.fixture
def server():
    with serving() as running:
        yield running


@pytest.fixture
async def connect(configure, server, monkeypatch):
    """Variables are given in the settings' `env`, so that the SDK cannot find them for itself."""
    monkeypatch.setattr(caller, "FIRST_DELAY_SECONDS", 0.001)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("NO_GCE_CHECK", "True")
    askers = []

    def begin(env=None, settings=None, resumed=None, **flags):
        layer = {"env": {"ANTHROPIC_BASE_URL": server.url, **(env or {})}, **(settings or {})}
        askers.append(Asker(configure(settings=json.dumps(layer), **flags), resumed))
        return askers[-1]

    yield begin
    for asker in askers:
        await asker.models.close()
