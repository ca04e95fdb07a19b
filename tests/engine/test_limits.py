import pytest

from piton.engine.data import PitonError
from piton.engine.events import TurnEnded
from piton.engine.model.request import Conversation
from tests.rig.scripted_api import text, tool

READ = [tool("Read", file_path="README.md")]
DELEGATE = [tool("Agent", description="Look", prompt="case-b", run_in_background=False)]


async def test_subagents_and_wakes_share_the_turns_of_a_message_and_the_next_message_renews_them(start, api):
    api.scripts |= {"a": [DELEGATE], "b": [READ] * 9}
    driver = start(attended=False, max_turns=3)
    assert ((await driver.turn("case-a")).reason, len(api.requests)) == ("max_turns", 3)
    driver.session.agent.wake("News.")
    assert ((await driver.until(TurnEnded)).reason, len(api.requests)) == ("max_turns", 3)
    assert (await driver.turn("case-b")).requests == 3


async def test_the_budget_counts_subagents_outlasts_a_clear_and_starts_anew_with_a_resume(start, api):
    api.scripts |= {"a": [DELEGATE], "b": [READ] * 9}
    earlier = start(attended=False)
    await earlier.turn("hi")
    await earlier.session.close()
    driver = start(attended=False, resume=True, max_budget=earlier.session.ledger.cost * 0.9)
    before = len(api.requests)
    assert (await driver.turn("case-a")).reason == "budget_exhausted"
    assert 2 <= (made := len(api.requests) - before) < 11
    driver.session.clear()
    assert ((await driver.turn("case-a")).reason, len(api.requests) - before) == ("budget_exhausted", made)
    with pytest.raises(PitonError, match="is spent"):
        await driver.session.ask_aside(Conversation([], [], [{"role": "user", "content": [text("Hi.")]}]))


async def test_a_budget_is_refused_for_a_model_without_a_price(start, api):
    api.scripts["a"] = [[text("Hi.")]]
    ended = await start(model="mystery", max_budget=5.0).turn("case-a")
    assert ("price of mystery is not known" in ended.text, api.requests) == (True, [])


async def test_a_model_that_never_fits_the_schema_is_given_up_on(start, api):
    api.scripts["a"] = [[text("No.")], [tool("StructuredOutput", n=1.5)], [text("No.")]]
    schema = {"properties": {"n": {"type": "integer"}}}
    ended = await start(output_schema=schema, env={"MAX_STRUCTURED_OUTPUT_RETRIES": "3"}).turn("case-a")
    assert (ended.reason, ended.requests, ended.structured_output) == ("structured_output_retry_exhausted", 3, None)


async def test_the_flags_for_thinking_and_a_task_budget_reach_the_request(start, api):
    api.scripts["a"] = [[text("Hi.")]]
    await start(model="claude-haiku-4-5", thinking_tokens=2000, thinking_display="omitted").turn("case-a")
    await start(model="claude-sonnet-4-6", thinks=False, task_budget=50_000).turn("case-a")
    first, second = (request.body for request in api.requests)
    assert first["thinking"] == {"type": "enabled", "budget_tokens": 2000, "display": "omitted"}
    assert second["thinking"] == {"type": "disabled"}
    assert second["output_config"]["task_budget"] == {"type": "tokens", "total": 50_000}
