import json
import time

import anthropic
import pytest

from tests.rig.calls import TOOL, assistant, post, result, user, words
from tests.rig.scripted_api import ScriptedApi, raw_tool, redacted_thinking, server_tool, slow, text, thinking, tool

PROMPT = user(words("case-a"))
REQUEST = {"model": "claude-opus-4-6", "max_tokens": 99, "tools": [TOOL], "messages": [PROMPT]}


def streamed(client, **fields):
    with client.messages.stream(**REQUEST | fields) as stream:
        return stream.get_final_message()


def deltas(client, key):
    events = [event.to_dict() for event in client.messages.create(**REQUEST, stream=True)]
    return [event["delta"][key] for event in events if key in event.get("delta", {})]


def test_a_streamed_reply_can_be_sent_back_and_its_request_is_recorded(api, client):
    api.scripts["a"] = [[thinking("hm"), redacted_thinking(), text("Look"), tool("Read", path="a")], [text("Done")]]
    first = streamed(client, model="claude-opus-5-5")
    assert [block.type for block in first.content] == ["thinking", "redacted_thinking", "text", "tool_use"]
    assert (first.stop_reason, first.content[3].input) == ("tool_use", {"path": "a"})
    messages = [PROMPT, first.to_param(), user(result(first.content[3].id))]
    second = streamed(client, model="claude-opus-5-5", messages=messages)
    request = api.requests[1]
    assert second.content[0].text == "Done"
    assert request.headers["anthropic-version"] == "2026-10-21"
    assert json.loads(request.raw) == request.body
    assert request.usage == second.usage.to_dict()
    assert request.tool_results() == messages[2]["content"]


@pytest.mark.parametrize(
    ("block", "key", "pieces"),
    [
        (tool("Read", a=1), "partial_json", ['{"a', '": ', "1}"]),
        (slow(raw_tool("Read", '{"a": '), 4), "partial_json", ['{"a"', ": "]),
        (slow(thinking("abc"), chunk=2), "thinking", ["ab", "c"]),
        (slow(text("abc"), chunk=1), "text", ["a", "b", "c"]),
    ],
)
def test_blocks_stream_in_pieces(api, client, block, key, pieces):
    api.scripts["a"] = [[block]]
    assert deltas(client, key) == pieces


@pytest.mark.parametrize("kept", [True, False])
def test_replies_play_in_order_whether_or_not_a_cut_reply_is_kept(api, kept):
    cut = {"blocks": [text("cut")], "stop": "max_tokens"}
    api.scripts["a"] = [cut, [text("1")], {"status": 529}, cut, cut, [text("2")], [text("3")]]
    messages, played = [PROMPT], []
    for _ in range(8):
        reply = post(api, messages=messages)
        played.append(reply["content"][0]["text"] if "content" in reply else "error")
        if "content" in reply and (kept or reply["stop_reason"] == "end_turn"):
            messages += [assistant(*reply["content"]), user()]
    assert played == ["cut", "1", "error", "cut", "cut", "2", "3", "ok"]
    assert post(api, messages=[PROMPT])["content"] == [words("1")]


def test_a_history_from_elsewhere_joins_the_script_at_its_step(api):
    api.scripts["a"] = [[text("1")], [text("2")]]
    assert post(api, messages=[PROMPT, assistant(), user()])["content"] == [words("2")]


def test_a_paused_turn_goes_on_with_the_server_tools_result(api, client):
    api.scripts["a"] = [{"blocks": [server_tool("web_search", query="q")], "stop": "pause_turn"}, [text("Found")]]
    paused = streamed(client)
    assert (paused.stop_reason, paused.content[0].input) == ("pause_turn", {"query": "q"})
    rest = streamed(client, messages=[PROMPT, paused.to_param()])
    assert [block.type for block in rest.content] == ["web_search_tool_result", "text"]
    assert streamed(client, messages=[PROMPT, paused.to_param(), rest.to_param(), user()]).content[0].text == "ok"


def test_faults_carry_their_details_and_headers(api, client):
    api.scripts["a"] = [
        {"status": 429, "error_code": "enforced_spend_limit_reached", "retry_after": 2, "headers": {"x-a": "b"}},
        {"blocks": [], "stop": "refusal", "stop_details": {"type": "refusal", "category": "cyber"}},
    ]
    with pytest.raises(anthropic.RateLimitError) as raised:
        streamed(client)
    assert raised.value.error_code == "enforced_spend_limit_reached"
    assert [raised.value.response.headers[name] for name in ("retry-after", "x-a")] == ["2", "b"]
    assert streamed(client).stop_details.category == "cyber"


def test_a_stream_can_end_in_a_drop_an_error_or_silence(api, client):
    api.scripts["a"] = [{"blocks": [text("a")], "cut_after": 3, "by": by} for by in ("drop", "error", "silence")]
    with pytest.raises(anthropic.APIConnectionError):
        streamed(client)
    with pytest.raises(anthropic.APIStatusError, match="Overloaded"):
        streamed(client)
    assert streamed(client).stop_reason is None


def test_a_hung_stream_lasts_until_the_client_leaves_or_the_server_stops():
    hang = {"blocks": [text("a")], "cut_after": 1, "by": "hang"}
    with ScriptedApi({"a": [hang, hang]}) as api:
        client = anthropic.Anthropic(base_url=api.url, max_retries=0, timeout=20)
        with client.messages.create(**REQUEST, stream=True) as stream:
            assert next(stream).type == "message_start"
            time.sleep(0.2)
            assert api.requests[0].answered_at is None
        deadline = time.monotonic() + 20
        while api.requests[0].answered_at is None:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        stream = client.messages.create(**REQUEST, stream=True)
    with pytest.raises(anthropic.APIConnectionError) as raised:
        list(stream)
    assert not isinstance(raised.value, anthropic.APITimeoutError)


def test_only_the_given_models_are_described(api, client):
    api.models["local/small"] = {"id": "local/small", "max_input_tokens": 8192}
    assert client.models.retrieve("local/small").max_input_tokens == 8192
    with pytest.raises(anthropic.NotFoundError):
        client.models.retrieve("other")


@pytest.mark.parametrize(("model", "speed"), [("fable-5-2", "fast"), ("opus-4-6", "standard")])
def test_usage_reports_the_speed_that_ran(api, model, speed):
    assert post(api, model=model, speed="fast")["usage"]["speed"] == speed
