import pytest

from tests.rig.calls import MARK, TOOL, assistant, complaint, post, result, user, words
from tests.rig.scripted_api import ScriptedApi, redacted_thinking, server_tool, text, thinking, tool

BOUND = "bound to a different conversation"
DROP_BLOCK = {
    "thinking": {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}},
    "beta": "thinking-binding-controls-2026-08-01",
}


def converse(api, steps=3, first=None, **fields):
    """A history of `steps` answered tool calls. The assistant's messages are at 1, 3, 5 and so on."""
    api.scripts["a"] = [[*(first or [thinking(f"step {n}")]), tool("Read")] for n in range(9)]
    messages = [user(words("case-a"))]
    for _ in range(steps):
        extend(api, messages, **fields)
    return messages


def extend(api, messages, **fields):
    reply = post(api, messages=messages, **fields)
    messages += [assistant(*reply["content"]), user(result(reply["content"][-1]["id"]))]
    return reply


def close(messages):
    return [*messages, assistant(), user()]


@pytest.mark.parametrize(
    "change", [{"system": "new"}, {"tools": [TOOL | {"description": "new"}]}, {"tools": [TOOL, TOOL | {"name": "B"}]}]
)
def test_a_changed_prefix_is_refused_only_by_models_that_bind(api, change):
    assert BOUND in complaint(api, messages=converse(api), **change)
    assert complaint(api, messages=converse(api, model="opus-5"), model="opus-5", **change) is None
    assert complaint(api, messages=converse(api), model="opus-5", **change) is None


def test_a_trimmed_result_unbinds_later_thinking(api):
    messages = converse(api)
    messages[6]["content"][0]["content"] = "trimmed"
    assert complaint(api, messages=messages) is None
    messages[2]["content"][0]["content"] = "trimmed"
    assert BOUND in complaint(api, messages=messages)


def test_harmless_changes_keep_thinking_valid_on_a_later_server(api):
    messages = converse(api)
    messages[0]["content"] = "case-a"
    messages[2]["content"][0] |= MARK
    tools = [dict(reversed(TOOL.items())), TOOL | {"name": "Late", "defer_loading": True}]
    with ScriptedApi({}) as later:
        assert complaint(later, messages=messages, tools=tools, model="sonnet-5-6", max_tokens=9) is None


@pytest.mark.parametrize(("dropped", "valid"), [([1], True), ([5], True), ([1, 3, 5], True), ([3], False)])
def test_thinking_may_be_dropped_from_either_end_but_not_the_middle(api, dropped, valid):
    messages = converse(api)
    for n in dropped:
        del messages[n]["content"][0]
    why = complaint(api, messages=close(messages))
    assert why is None if valid else BOUND in why


def test_dropped_thinking_must_stay_out(api):
    messages = close(converse(api, 1))
    thought = messages[1]["content"].pop(0)
    extend(api, messages)
    assert complaint(api, messages=messages) is None
    messages[1]["content"].insert(0, thought)
    assert BOUND in complaint(api, messages=messages)


def test_an_open_call_keeps_its_thinking_unless_the_prefix_changed(api):
    messages = converse(api, 1)
    del messages[1]["content"][0]
    assert "thinking is missing" in complaint(api, messages=messages)
    assert complaint(api, messages=messages, system="new") is None
    assert complaint(api, messages=converse(api, 1, [text("no thought")])) is None


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        (lambda blocks: blocks[0].update(thinking="other"), "cannot be modified"),
        (lambda blocks: blocks.insert(0, blocks.pop(1)), "cannot be modified"),
        (lambda blocks: blocks[0].update(signature=blocks[0]["signature"][:-1]), "Invalid `signature`"),
        (lambda blocks: blocks[0].update(signature=""), "Invalid `signature`"),
        (lambda blocks: blocks[0].pop("signature"), "Invalid `signature`"),
        (lambda blocks: blocks[1].update(data="other"), "Invalid `signature`"),
        (lambda blocks: blocks[0].update(MARK), "not allowed on thinking"),
    ],
)
@pytest.mark.parametrize("model", ["opus-5-5", "sonnet-5"])
def test_damaged_thinking_is_refused_even_with_drop_block(api, damage, expected, model):
    messages = converse(api, 1, [thinking("a"), redacted_thinking()], model=model)
    assert complaint(api, messages=messages, model=model) is None
    damage(messages[1]["content"])
    why = complaint(api, messages=messages, model=model, **DROP_BLOCK)
    assert expected in why
    assert BOUND not in why


def test_drop_block_lists_its_drops_and_is_needed_from_then_on(api):
    messages = converse(api, 2)
    for _ in range(2):
        drops = extend(api, messages, system="new", **DROP_BLOCK)["input_transformations"]
        assert [drop["path"] for drop in drops] == ["messages.1.content.0", "messages.3.content.0"]
    assert BOUND in complaint(api, messages=messages, system="new")


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        ({}, ""),
        ({"thinking": {"type": "adaptive", "display": "summarized"}}, "step 0"),
        ({"model": "opus-4-6"}, "step 0"),
    ],
)
def test_thinking_is_shown_as_display_says(api, fields, shown):
    assert converse(api, 1, **fields)[1]["content"][0]["thinking"] == shown


@pytest.mark.parametrize(
    "damage",
    [lambda blocks: blocks[0].update(input={}), lambda blocks: blocks[1]["content"][0].pop("encrypted_content")],
)
def test_server_tool_blocks_must_come_back_intact(api, damage):
    messages = converse(api, 1, [server_tool("web_search", query="q"), text("found")])
    assert complaint(api, messages=messages) is None
    damage(messages[1]["content"])
    assert "intact" in complaint(api, messages=messages)
