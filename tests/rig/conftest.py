import anthropic
import pytest

from tests.rig.scripted_api import ScriptedApi


@pytest.fixture
def clock():
    return [0.0]


@pytest.fixture
def api(clock):
    with ScriptedApi({}, clock=lambda: clock[0]) as server:
        yield server


@pytest.fixture
def client(api):
    with anthropic.Anthropic(base_url=api.url, max_retries=0, timeout=20) as sdk:
        yield sdk
