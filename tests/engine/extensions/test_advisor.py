import json

import pytest

from piton.app.commands.table import dispatch
from piton.engine.data import PitonError
from piton.engine.events import Advised
from piton.engine.history.cache_misses import cache_misses
from piton.engine.model.advisor import obstacle
from piton.engine.model.catalogue import find_model
from tests.engine.extensions.test_goal import said
from tests.rig.scripted_api import server_tool, text, thinking, tool

OPUS, SONNET = "claude-opus-5-6", "claude-sonnet-5-6"
CONSULT = [thinking("Hm."), text("I will ask."), server_tool("advisor"), text("As advised.")]


def advisors(request):
    return [each["model"] for each in request.body["tools"] if each["name"] == "advisor"]


async def test_advice_is_shown_paid_for_replayed_and_turned_into_text_once_the_advisor_is_off(start, api):
    api.scripts |= {"a": [CONSULT], "b": [[thinking("Easy."), text("Done.")]]}
    first = start(model="sonnet", advisor="opus")
    assert (await first.turn("case-a")).text == "As advised."
    ledger, request = first.session.ledger, api.requests[0]
    last_pass = request.usage["iterations"][-1]

    assert (advisors(request), request.headers["anthropic-beta"]) == ([OPUS], "advisor-tool-2026-03-01")
    assert first.seen(Advised)[0].view.body == "Write the test first."
    assert {model: spend.usage.output_tokens for model, spend in ledger.by_model.items()} == {SONNET: 200, OPUS: 1000}
    assert ledger.by_model[OPUS].cost == pytest.approx((ledger.by_model[OPUS].usage.input_tokens * 4 + 20_000) / 1e6)
    assert ledger.context_tokens == sum(count for name, count in last_pass.items() if name.endswith("_tokens"))
    await first.session.close()

    driver = start(resume=True, advisor="opus")
    assert driver.session.ledger.cost == pytest.approx(ledger.cost)
    assert first.seen(Advised)[0] in driver.session.past_events()
    await driver.turn("case-b")
    replayed = [block["type"] for block in api.requests[-1].body["messages"][1]["content"]]
    assert replayed == ["thinking", "text", "server_tool_use", "advisor_tool_result", "text"]
    assert list(cache_misses(driver.session.log.all_rows)) == []

    dispatch(driver.session, "/advisor off")
    await driver.turn("case-b")
    assert advisors(api.requests[-1]) == []
    assert "[The advisor: Write the test first.]" in json.dumps(api.requests[-1].body)
    assert [miss.cause for miss in cache_misses(driver.session.log.all_rows)] == ["the advisor changed"]
    with pytest.raises(PitonError, match=r"Haiku 5\.5 is weaker than Sonnet"):
        dispatch(driver.session, "/advisor haiku")
    dispatch(driver.session, "/advisor fable")
    assert json.loads(driver.session.config.paths.settings.read_text())["advisorModel"] == "fable"


async def test_a_call_beside_other_tools_is_answered_later_or_given_up_if_news_comes_between(start, api):
    api.scripts["a"] = [[server_tool("advisor"), tool("Glob", pattern="*")], [text("Done.")]]
    api.scripts["b"] = [[server_tool("advisor"), tool("EnterPlanMode")], [text("Done.")]]
    driver = start(settings='{"advisorModel": "opus"}')
    await driver.turn("case-a")
    assert len(driver.seen(Advised)) == 1
    assert (await driver.turn("case-b")).text == "Done."
    assert "[Consulted the advisor]" in json.dumps(api.requests[-1].body)
    assert len(driver.seen(Advised)) == 1


async def test_a_gateway_that_refuses_the_advisor_is_asked_again_without(start, api):
    api.scripts["a"] = [{"status": 400, "message": "Input tag 'advisor_20260301' is not known"}, [text("Done.")]]
    driver = start(advisor="opus")
    assert (await driver.turn("case-a")).text == "Done."
    assert list(map(advisors, api.requests)) == [[OPUS], []]
    assert "refused the advisor" in said(driver)[0]


def test_the_advisor_needs_anthropics_api_and_a_model_at_least_as_strong():
    def problem(advisor, model, **env):
        return obstacle(find_model(advisor, env), find_model(model, env), env)

    assert problem("opus", "opus") == problem("fable", "opus") == problem("claude-opus-4-8", "haiku") == ""
    assert "weaker" in problem("claude-opus-4-8", "opus")
    assert "Bedrock" in problem("opus", "sonnet", CLAUDE_CODE_USE_BEDROCK="1")
    assert "qwen is not" in problem("opus", "qwen")
    assert "is set" in problem("opus", "sonnet", CLAUDE_CODE_DISABLE_ADVISOR_TOOL="1")
