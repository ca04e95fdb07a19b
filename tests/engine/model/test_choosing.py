import json

import pytest

from piton.engine import events
from piton.engine.config import layers
from piton.engine.data import PitonError
from piton.engine.model.catalogue import find_model
from piton.engine.model.provider import ModelError
from tests.engine.model.servers import failure
from tests.rig.scripted_api import text, tool

OPUS, SONNET, HAIKU = "claude-opus-5-6", "claude-sonnet-5-6", "claude-haiku-5-5"


def manage(**settings):
    (layers.MANAGED_FOLDER / "managed-settings.json").write_text(json.dumps(settings))


@pytest.mark.parametrize(
    "attempt",
    [
        {"model": "fable"},
        {"resumed": OPUS},
        {"env": {"CLAUDE_CODE_EXTRA_BODY": json.dumps({"model": OPUS})}},
        {"env": {"ANTHROPIC_MODEL": OPUS}},
        {"env": {"ANTHROPIC_DEFAULT_SONNET_MODEL": OPUS}, "model": "sonnet"},
        {"env": {"ANTHROPIC_DEFAULT_SONNET_MODEL": "my-opus"}, "model": "sonnet"},
        {"settings": {"modelOverrides": {SONNET: "my-opus"}}, "model": "sonnet"},
        {"settings": {"availableModels": ["opus"], "enforceAvailableModels": False, "model": "opus"}},
    ],
)
async def test_an_administrators_list_holds_against_every_way_to_choose(connect, server, attempt):
    manage(availableModels=["sonnet"], enforceAvailableModels=True)
    server.replies = [failure(404, "gone")]
    asker = connect(**attempt, fallback_models=("opus",))
    with pytest.raises(ModelError):
        await asker.ask()
    with pytest.raises(PitonError, match="availableModels"):
        asker.models.choose("opus")
    assert [seen.body["model"] for seen in server.asked] == [SONNET]
    assert {model.family for model in [*asker.models.offered(), asker.models.helper("haiku")]} == {"sonnet"}


@pytest.mark.parametrize(
    ("allowed", "name", "used"),
    [(["opus-4"], "opus", "claude-opus-4-8"), (["haiku"], "default", OPUS), (["gw/x"], "gw/x", "gw/x")],
)
async def test_a_list_matches_versions_and_ids_and_spares_the_default(connect, allowed, name, used):
    assert connect(settings={"availableModels": allowed}, model=name).models.model.id == used


async def test_a_model_that_is_passed_over_is_named(connect):
    asker = connect(settings={"availableModels": ["haiku"], "model": "haiku"}, model="fable")
    await asker.ask()
    assert asker.notices == "fable is not among the availableModels of the settings (haiku). Using Haiku 5.5."


async def test_opusplan_follows_plan_mode_also_after_a_resume(start, api):
    api.scripts["a"] = [[text("Hello")]]
    for resume in (False, True):
        driver = start(settings='{"model": "opusplan[1m]"}', resume=resume)
        for mode in ("default", "plan"):
            driver.session.set_mode(mode)
            await driver.turn("case-a")
        await driver.session.close()
    assert [request.body["model"] for request in api.requests] == [SONNET, OPUS] * 2


@pytest.mark.parametrize(
    ("options", "used"),
    [
        ({"resumed": HAIKU, "settings": {"model": "sonnet"}}, HAIKU),
        ({"resumed": HAIKU, "model": "sonnet"}, SONNET),
        ({"resumed": "us.anthropic.claude-haiku-5-5", "env": {"ANTHROPIC_BASE_URL": ""}}, HAIKU),
        ({"resumed": "qwen", "env": {"ANTHROPIC_BASE_URL": ""}}, OPUS),
    ],
)
async def test_a_resume_keeps_its_model_where_it_can(connect, options, used):
    assert connect(**options).models.model.id == used


async def test_a_fallback_chain_lasts_one_turn(start, api):
    reading = [tool("Read", file_path="README.md")]
    api.scripts |= {"a": [*[{"status": 529}] * 3, {"status": 404}, reading, [text("Done")]], "b": [[text("Hello")]]}
    driver = start(settings='{"fallbackModel": "fable"}', fallback_models=("default", "sonnet", "haiku"))
    assert (await driver.turn("case-a")).text == "Done"
    await driver.turn("case-b")
    assert [request.body["model"] for request in api.requests] == [OPUS, OPUS, OPUS, SONNET, HAIKU, HAIKU, OPUS]
    assert "Haiku 5.5 takes over" in driver.seen(events.Notice)[-1].text
    assert set(driver.session.ledger.by_model) == {HAIKU, OPUS}


@pytest.mark.parametrize("status", [401, 402, 413, 429])
async def test_no_fallback_for_what_another_model_would_meet_too(connect, server, status):
    server.replies = [failure(status, "no")]
    with pytest.raises(ModelError):
        await connect({"CLAUDE_CODE_MAX_RETRIES": "0"}, {"fallbackModel": ["haiku"]}).ask()


@pytest.mark.parametrize(("switches", "models"), [(True, 2), (False, 1)])
async def test_a_flagged_request_goes_to_the_documented_model(start, api, switches, models):
    api.scripts["a"] = [{"blocks": [], "stop": "refusal", "stop_details": {"category": "cyber"}}, [text("Hello")]]
    await start(model="claude-opus-5", settings=json.dumps({"switchModelsOnFlag": switches})).turn("case-a")
    assert [request.body["model"] for request in api.requests] == ["claude-opus-5", "claude-opus-4-8"][:models]


async def test_the_custom_entry_has_its_name_and_capabilities(connect):
    option = {"": "gw/big", "_NAME": "Big", "_SUPPORTED_CAPABILITIES": "effort, Thinking"}
    asker = connect({f"ANTHROPIC_CUSTOM_MODEL_OPTION{end}": value for end, value in option.items()}, effort="max")
    assert asker.models.choose(asker.models.offered()[-1].id).name == "Big"
    request = (await asker.ask()).request
    assert (request["thinking"]["type"], request["output_config"]) == ("enabled", {"effort": "high"})


@pytest.mark.parametrize(
    ("name", "env", "window"),
    [
        ("gw/x[1m]", {}, 1_000_000),
        ("opus[1m]", {"CLAUDE_CODE_DISABLE_1M_CONTEXT": "1"}, 200_000),
        ("opus", {"CLAUDE_CODE_MAX_CONTEXT_TOKENS": "50000"}, 50_000),
        ("qwen3-claude-opus-4-6", {}, None),
    ],
)
def test_the_window(name, env, window):
    assert find_model(name, env).context == window


@pytest.mark.parametrize(
    ("switches", "lifetime", "thinking"),
    [
        ("ENABLE_PROMPT_CACHING_1H DISABLE_PROMPT_CACHING_OPUS", "1h", "adaptive"),
        ("ENABLE_PROMPT_CACHING_1H FORCE_PROMPT_CACHING_5M CLAUDE_CODE_DISABLE_THINKING", "5m", None),
        ("DISABLE_PROMPT_CACHING_SONNET CLAUDE_CODE_DISABLE_ADAPTIVE_THINKING", None, "enabled"),
    ],
)
async def test_caching_and_thinking_switches(connect, switches, lifetime, thinking):
    request = (await connect(dict.fromkeys(switches.split(), "1"), model="claude-sonnet-4-6").ask()).request
    marker = request["messages"][0]["content"][0].get("cache_control")
    assert (marker and marker.get("ttl", "5m"), request.get("thinking", {}).get("type")) == (lifetime, thinking)


async def test_a_resume_keeps_the_choice_and_not_the_model_that_stood_in(start, api):
    api.scripts["a"] = [{"status": 404}, [text("Hi")]]
    driver = start(model="opusplan", fallback_models=("haiku",))
    await driver.turn("case-a, and ultrathink")
    await driver.session.close()
    assert ("haiku" in api.requests[-1].body["model"], "as deeply" in str(api.requests[-1].body)) == (True, True)
    assert start(resume=True).session.models.name == "opusplan"
