import json
import socket

import pytest

from piton.engine import events
from piton.engine.model import catalogue
from piton.engine.model.catalogue import find_model
from piton.engine.model.usage import cost_of
from tests.rig.scripted_api import text, thinking, tool
from tests.rig.workspace import API_KEY

HELLO = [[text("Hello")]]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"effortLevel": "max"},
        {"alwaysThinkingEnabled": False, "effortLevel": "xhigh"},
        {"alwaysThinkingEnabled": False},
    ],
)
async def test_every_listed_model_gets_a_request_that_it_accepts(start, api, settings):
    api.scripts["a"] = HELLO
    driver = start(settings=json.dumps(settings))
    for model in catalogue._catalogue()["models"]:
        driver.session.set_model(model)
        assert (await driver.turn("case-a")).text == "Hello", model


@pytest.mark.parametrize(
    ("model", "effort", "thinking_type", "sent_effort"),
    [
        (None, None, "adaptive", "medium"),
        ("fable", None, "adaptive", None),
        ("claude-sonnet-4-6", "xhigh", "adaptive", "high"),
        ("claude-haiku-4-5-20251001", "max", "enabled", None),
        ("llama", "high", None, None),
    ],
)
async def test_thinking_and_effort_follow_the_model(start, api, model, effort, thinking_type, sent_effort):
    api.scripts["a"] = HELLO
    await start(model=model, effort=effort).turn("case-a")
    body = api.requests[0].body
    assert (body.get("thinking", {}).get("type"), body.get("output_config", {}).get("effort")) == (
        thinking_type,
        sent_effort,
    )


@pytest.mark.parametrize(
    ("name", "env", "expected"),
    [
        ("Sonnet", {}, "claude-sonnet-5-6"),
        ("opus[1m]", {}, "claude-opus-5-6"),
        ("default", {"ANTHROPIC_DEFAULT_OPUS_MODEL": "claude-opus-4-8[1m]"}, "claude-opus-4-8"),
        ("Qwen3:8B", {}, "Qwen3:8B"),
    ],
)
def test_aliases(name, env, expected):
    assert find_model(name, env).id == expected


async def test_an_unknown_model_works_with_what_the_server_says_and_an_unknown_cost(start, api):
    adaptive = {"thinking": {"types": {"adaptive": {"supported": True}}}}
    api.models["new/model"] = {"max_input_tokens": 50_000, "max_tokens": 900, "capabilities": adaptive}
    api.scripts["a"] = HELLO
    driver = start(model="new/model")
    assert (await driver.turn("case-a")).text == "Hello"
    assert (api.requests[0].body["max_tokens"], api.requests[0].body["thinking"]["type"]) == (900, "adaptive")
    assert (driver.session.status().cost, driver.session.status().context_window) == (None, 50_000)


@pytest.mark.parametrize(
    ("model", "usage", "dollars"),
    [
        ("claude-opus-5-5", {"input_tokens": 1000, "output_tokens": 100, "cache_read_input_tokens": 10_000}, 0.008),
        (
            "claude-opus-5",
            {"cache_creation_input_tokens": 3000, "cache_creation": {"ephemeral_1h_input_tokens": 1000}},
            0.0225,
        ),
        ("claude-haiku-5-5", {"input_tokens": 100_000}, 0.01),
        ("claude-haiku-5-5", {"input_tokens": 1000, "cache_read_input_tokens": 100_000}, 0.0055),
        ("claude-sonnet-5", {"output_tokens": 1000, "inference_geo": "us"}, 0.011),
    ],
)
def test_cost(model, usage, dollars):
    assert cost_of(find_model(model, {}), usage) == pytest.approx(dollars)


async def test_each_request_reads_the_whole_of_the_last_from_the_cache_even_after_many_parallel_calls(start, api):
    reads = [tool("Read", file_path="README.md")] * 30
    api.scripts |= {"a": [[thinking("Hm"), *reads], [text("Done")]], "b": HELLO}
    driver = start()
    await driver.turn("case-a")
    await driver.turn("case-b")
    usages = [request.usage for request in api.requests]
    sizes = [usage["cache_read_input_tokens"] + usage["cache_creation_input_tokens"] for usage in usages]
    assert sizes[0] > 2000
    assert [usage["cache_read_input_tokens"] for usage in usages[1:]] == sizes[:-1]
    assert driver.session.status().cost == pytest.approx(
        sum(cost_of(driver.session.model, u | {"output_tokens": 100}) for u in usages)
    )


@pytest.mark.parametrize(
    ("env", "key", "key_header"),
    [
        ({"ANTHROPIC_AUTH_TOKEN": "t"}, API_KEY, API_KEY),
        ({"ANTHROPIC_API_KEY": "", "ANTHROPIC_AUTH_TOKEN": "t"}, "t", None),
    ],
)
async def test_the_key_outranks_the_token(start, api, env, key, key_header):
    api.scripts["a"] = HELLO
    await start(env=env).turn("case-a")
    headers = api.requests[0].headers
    assert (headers["authorization"], headers.get("x-api-key")) == (f"Bearer {key}", key_header)


HALF_A_CALL = [text("Let me"), tool("Bash", command="touch a")]


@pytest.mark.parametrize(
    "fault",
    [
        {"status": 429},
        {"status": 500},
        {"status": 529},
        {"status": 400, "headers": {"x-should-retry": "true"}},
        {"blocks": HALF_A_CALL, "cut_after": 6, "by": "drop"},
        {"blocks": HALF_A_CALL, "cut_after": 6, "by": "error"},
        {"blocks": HALF_A_CALL, "cut_after": 9, "by": "silence"},
        {"blocks": HALF_A_CALL, "cut_after": 6, "by": "hang"},
    ],
)
async def test_a_passing_fault_is_retried_visibly_and_leaves_no_trace(start, api, space, fault):
    api.scripts["a"] = [fault, *HELLO]
    driver = start(allowed_tools=("Bash",), env={"API_TIMEOUT_MS": "1500"})
    assert (await driver.turn("case-a")).text == "Hello"
    assert [event.attempt for event in driver.seen(events.Retrying)] == [1]
    assert api.requests[0].raw == api.requests[1].raw
    assert not (space.project / "a").exists()


async def test_a_long_retry_after_is_obeyed_and_can_be_interrupted(start, api):
    api.scripts["a"] = [{"status": 429, "retry_after": 600}]
    driver = start()
    driver.session.submit("case-a")
    assert (await driver.until(events.Retrying)).delay == 600
    driver.session.interrupt()
    assert (await driver.until(events.TurnEnded)).reason == "aborted_streaming"


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        ({"status": 401}, "Check the key in ANTHROPIC_API_KEY"),
        ({"status": 404}, "serves the model claude-opus-5-6"),
        ({"status": 429, "error_code": "enforced_spend_limit_reached"}, "Waiting will not help"),
        ({"status": 400, "message": "prompt is too long: 9 > 8"}, "/compact"),
    ],
)
async def test_what_waiting_cannot_cure_is_said_at_once(start, api, fault, advice):
    api.scripts["a"] = [fault]
    ended = await start().turn("case-a")
    assert advice in ended.text
    assert (ended.api_status, len(api.requests)) == (fault["status"], 1)


async def test_retries_run_out_when_nothing_listens(start):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        driver = start(env={"ANTHROPIC_BASE_URL": f"http://{address}", "CLAUDE_CODE_MAX_RETRIES": "2"})
        ended = await driver.turn("hello")
    assert f"The connection to {address} failed" in ended.text
    assert [event.delay == 0 for event in driver.seen(events.Retrying)] == [True, False]
