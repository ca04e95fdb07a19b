import pytest

from tests.rig.calls import HOUR, MARK, TOOL, image, post, user, words

LONG = "x" * 4200
TOOLS = [TOOL | {"description": LONG} | MARK]
SYSTEM = [words(LONG) | MARK]
FULL = {"tools": TOOLS, "system": SYSTEM, "messages": [user(words(LONG) | MARK)]}


def use(api, **fields):
    """Thousands of tokens read and written. Each LONG block is a little over one thousand."""
    usage = post(api, **fields)["usage"]
    return usage["cache_read_input_tokens"] // 1000, usage["cache_creation_input_tokens"] // 1000


@pytest.mark.parametrize(
    ("change", "read"),
    [
        ({}, 3),
        ({"max_tokens": 9, "output_config": {"effort": "high"}, "tool_choice": {"type": "auto"}}, 3),
        ({"tools": [*TOOLS, TOOL | {"name": "Late", "defer_loading": True}]}, 3),
        ({"messages": [user(words("y" + LONG) | MARK)]}, 2),
        ({"messages": [user(words(LONG) | MARK, image())]}, 2),
        ({"output_config": {"effort": "low"}}, 2),
        ({"thinking": {"type": "disabled"}}, 2),
        ({"tool_choice": {"type": "none"}}, 2),
        ({"system": [words("y" + LONG) | MARK]}, 1),
        ({"speed": "fast", "beta": "fast-mode-2026-02-01"}, 1),
        ({"tools": [*TOOLS, {"type": "web_search_20250305", "name": "web_search"}]}, 1),
        ({"tools": [TOOL | {"name": "New"}, *TOOLS]}, 0),
        ({"model": "opus-5-5"}, 0),
    ],
)
def test_a_change_loses_the_cache_from_its_section_on(api, change, read):
    request = FULL | {"model": "opus-5"}
    assert use(api, **request) == (0, 3)
    assert use(api, **request | change) == (read, 3 - read)


def test_only_a_marked_prefix_above_the_models_minimum_is_cached(api):
    assert use(api, system=LONG) == (0, 0)
    assert use(api, system=SYSTEM, model="opus-4-7") == (0, 0)
    assert use(api, system=SYSTEM, model="opus-4-8") == (0, 1)


@pytest.mark.parametrize(("added", "expected"), [(19, (1, 0)), (20, (0, 1))])
def test_the_top_level_marker_looks_back_twenty_blocks(api, added, expected):
    assert use(api, messages=[user(words(LONG))], **MARK) == (0, 1)
    assert use(api, messages=[user(words(LONG), *[words()] * added)], **MARK) == expected


def test_entries_expire_by_their_ttl_and_a_read_renews_them(api, clock):
    request = {"system": [words(LONG) | HOUR], "messages": [user(words(LONG) | MARK)]}
    for wait, expected in [(0, (0, 2)), (299, (2, 0)), (299, (2, 0)), (301, (1, 1)), (3599, (1, 1)), (3601, (0, 2))]:
        clock[0] += wait
        assert use(api, **request) == expected


def test_the_counts_sum_to_the_prompt_and_writes_split_by_ttl(api, client):
    request = {"system": [words(LONG) | HOUR], "messages": [user(words(LONG * 2) | MARK, words(LONG * 3))]}
    size = client.messages.count_tokens(model="claude-opus-5-5", tools=[TOOL], **request).input_tokens
    first, second = (post(api, **request)["usage"] for _ in range(2))
    for usage in (first, second):
        assert usage["input_tokens"] + usage["cache_creation_input_tokens"] + usage["cache_read_input_tokens"] == size
        assert sum(usage["cache_creation"].values()) == usage["cache_creation_input_tokens"]
    split = {name: count // 1000 for name, count in first["cache_creation"].items()}
    assert split == {"ephemeral_1h_input_tokens": 1, "ephemeral_5m_input_tokens": 2}


def test_max_tokens_zero_only_warms_the_cache(api):
    assert post(api, max_tokens=0, **FULL)["content"] == []
    assert use(api, **FULL) == (3, 0)


def test_an_image_costs_by_its_pixels_and_not_its_bytes(api):
    small, wide = (post(api, messages=[user(block)])["usage"] for block in (image(28, padding=99_999), image(2800)))
    assert wide["input_tokens"] - small["input_tokens"] == 99
