"""Against real servers. SmolLM2 is too small to code, so its tests check the protocol and not the agent's skill."""

import json
import os
import subprocess

import pytest

from piton.engine import events
from tests import drivers
from tests.drivers import PITON

# Read now, since each test runs without the machine's variables.
LIVE_KEY = os.environ.get("PITON_LIVE_API_KEY")
PATIENCE_SECONDS = 900


def piton(space, env, *arguments):
    env = {name: value for name, value in (space.env("") | env).items() if value}
    done = subprocess.run(
        [PITON, *arguments],
        cwd=space.project,
        env=env,
        input="",
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


async def test_a_conversation_streams_and_a_new_process_resumes_it(llama, space, start, monkeypatch):
    monkeypatch.setattr(drivers, "PATIENCE_SECONDS", PATIENCE_SECONDS)
    env = {"ANTHROPIC_API_KEY": None, "ANTHROPIC_BASE_URL": None, "CLAUDE_CODE_MAX_OUTPUT_TOKENS": "200"}
    assert "Using smollm2" in piton(space, env, "auth", "login", "--server", llama).stdout

    driver = start(env=env)
    first = await driver.turn("My cat is called Biscuit. Greet her in one short sentence.")
    streamed = [event.text for event in driver.seen(events.TextStreamed) if event.text]
    assert (first.reason, "".join(streamed)) == ("completed", first.text)
    assert len(streamed) > 1
    assert driver.session.status().context_window == 8192
    assert any("-c 65536" in notice.text for notice in driver.seen(events.Notice))
    assert [ok for ok, _ in await driver.session.models.check()] == [True, True, True, False]
    await driver.session.close()

    second = json.loads(piton(space, env, "-p", "-c", "--output-format", "json", "What is my cat called?").stdout)
    assert second["session_id"] == driver.session.log.session_id
    assert "Biscuit" in second["result"]
    assert second["usage"]["cache_read_input_tokens"] >= first.usage["input_tokens"] > 0


async def test_a_prompt_beyond_the_window_is_known_as_too_long(llama, start):
    ended = await start(env={"ANTHROPIC_BASE_URL": llama}).turn("one two three " * 4000)
    assert ended.reason == "prompt_too_long"


@pytest.mark.skipif(not LIVE_KEY, reason="PITON_LIVE_API_KEY is not set")
def test_a_real_model_does_a_small_task(space):
    space.write(space.project / "add.py", "def add(a, b):\n    return a - b\n")
    arguments = ("--model", "haiku", "--permission-mode", "acceptEdits", "Fix the bug in add.py.")
    piton(space, {"ANTHROPIC_API_KEY": LIVE_KEY}, "-p", *arguments)
    assert "a + b" in (space.project / "add.py").read_text()
