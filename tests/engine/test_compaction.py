import json

import pytest

from piton.engine.compaction import Stretch
from piton.engine.config.compaction import threshold
from piton.engine.events import Compacted, Notice, PermissionAsked, PromptAdded, TextStreamed, TurnEnded
from tests.drivers import NO, without_cache_markers
from tests.rig.scripted_api import slow, text, thinking, tool

SMALL = {"id": "small", "max_input_tokens": 20_000, "max_tokens": 2000}


def summaries(api, count=1):
    api.scripts["aside"] = [[text(f"SUMMARY {n}")] for n in range(count)]


def sent(api):
    return json.dumps(api.requests[-1].body["messages"])


async def talk(driver, api, *names, words=1):
    for name in names:
        api.scripts[name] = [[thinking("Hm."), text(f"answer-{name} " * words, chunk=10_000)]]
        assert (await driver.turn(f"case-{name}")).reason == "completed"


async def compacts(driver, *arguments, **options):
    driver.session.compact(*arguments, **options)
    return await driver.until(TurnEnded)


@pytest.fixture
def small(work, api):
    api.models["small"], api.window = SMALL, SMALL["max_input_tokens"]
    return lambda **options: work(model="small", **options)


async def test_compact_reads_the_cache_and_leaves_the_summary_and_the_users_words(start, api):
    driver = start()
    await talk(driver, api, "a", "b", words=2000)
    before = driver.session.status().context_tokens
    summaries(api)
    await compacts(driver, "the parser")
    asked = api.requests[-1]
    assert "above all: the parser" in sent(api)
    assert asked.usage["cache_read_input_tokens"] > 0.7 * before > driver.session.status().context_tokens * 0.9
    await talk(driver, api, "c")
    assert [word in sent(api) for word in ("SUMMARY 0", "<said>case-a", "<said>case-b", "answer-")] == [1, 1, 1, 0]
    earlier = without_cache_markers(api.requests[-1].body)
    await driver.session.close()
    resumed = start(resume=True)
    shown = [type(event) for event in resumed.session.past_events() if type(event) in (PromptAdded, Compacted)]
    assert shown == [PromptAdded, PromptAdded, Compacted, PromptAdded]
    await talk(resumed, api, "d")
    assert without_cache_markers(api.requests[-1].body)["messages"][:2] == earlier["messages"]


async def test_a_compaction_can_be_rewound(work, api):
    worker = work()
    await talk(worker, api, "a")
    summaries(api)
    await compacts(worker)
    await worker.restores(next(target for target in worker.rewinder.targets() if target.kind == "compact"))
    request = await worker.next_request()
    assert ("answer-a" in request, "signature" in request, "SUMMARY" in request) == (True, True, False)


@pytest.mark.parametrize(("side", "kept"), [("start", "a"), ("until", "bc")])
async def test_a_part_can_be_summarised(work, api, side, kept):
    worker = work()
    await talk(worker, api, "a", "b", "c")
    summaries(api)
    await compacts(worker, stretch=Stretch(**{side: worker.prompts[1].own_row}))
    assert "".join(name for name in "abc" if f"answer-{name}" not in sent(api)) == kept
    request = await worker.next_request()
    assert "".join(name for name in "abc" if f"answer-{name}" in request) == kept
    assert (request.index("SUMMARY") > request.index(f"answer-{kept[0]}")) == (side == "start")


async def test_a_summary_can_begin_after_a_turn_that_ended_in_a_call(start, api):
    driver = start()
    api.scripts["a"] = [[thinking("Hm."), tool("Bash", command="touch a")]]
    assert (await driver.turn("case-a", NO)).reason == "aborted_tools"
    await talk(driver, api, "b")
    summaries(api)
    await compacts(driver, stretch=Stretch(driver.session.rewinder.targets()[1].own_row))
    await talk(driver, api, "c")
    assert ("touch a" in sent(api), "answer-b" in sent(api), api.refused) == (True, False, [])


async def test_a_summarised_prompt_cannot_start_another_summary(work, api):
    worker = work()
    await talk(worker, api, "a")
    summaries(api)
    await compacts(worker)
    assert "summary already" in (await compacts(worker, stretch=Stretch(worker.prompts[0].own_row))).text
    assert "nothing to summarise" in (await compacts(worker)).text


async def test_a_full_window_is_compacted_before_the_request_and_the_new_prompt_is_kept(small, api):
    worker = small()
    summaries(api, 9)
    await talk(worker, api, *"abcdefgh", words=1200)
    assert len(worker.seen(Compacted)) >= 1
    assert api.requests[-1].body["messages"][-1]["content"][0]["text"] == "case-h"
    assert "<said>case-a" in sent(api)


async def test_a_history_over_the_limit_is_summarised_in_pieces(start, api):
    driver = start()
    await talk(driver, api, *"abcd", words=4000)
    api.window = 12_000
    summaries(api, 20)
    await talk(driver, api, "e")
    pieces = [json.dumps(request.body["messages"]) for request in api.requests if request.case == "aside"]
    assert len(pieces) > 2
    assert all(f"answer-{name}" in "".join(pieces) for name in "abcd")
    assert all(f"SUMMARY {n}" in piece for n, piece in enumerate([*pieces[1:], sent(api)]))
    assert all("too long" in why for why in api.refused)
    api.refused.clear()


async def test_it_stops_if_the_window_refills_at_once(small, api, space):
    space.write(space.project / "big", "some words\n" * 3500)
    api.scripts["a"] = [[tool("Read", file_path="big", limit=3500)]]
    worker = small()
    summaries(api, 20)
    ended = await worker.turn("case-a")
    assert "fills again as soon as" in ended.text
    assert len(worker.seen(Compacted)) == 2
    assert (await worker.turn("Never mind. case-b")).reason != "prompt_too_long"


async def test_with_automatic_compaction_off_a_full_window_says_what_to_do(start, api):
    driver = start(settings='{"autoCompactEnabled": false}')
    await talk(driver, api, "a", words=4000)
    api.window = 8000
    assert "/compact" in (await driver.turn("more")).text
    assert not driver.seen(Compacted)
    api.refused.clear()


@pytest.mark.parametrize("fault", ["interrupt", "no summary"])
async def test_a_compaction_that_does_not_finish_changes_nothing(work, api, fault):
    worker = work()
    await talk(worker, api, "a")
    api.scripts["aside"] = [[slow(text("S" * 4000), 1)]] if fault == "interrupt" else [[tool("Glob", pattern="*")], []]
    worker.session.compact()
    if fault == "interrupt":
        worker.session.interrupt()
    assert (await worker.until(TurnEnded)).reason != "completed"
    assert worker.seen(Notice)
    assert "answer-a" in await worker.next_request()


async def test_plan_mode_is_told_again_after_a_compaction(start, api):
    driver = start(mode="plan")
    await talk(driver, api, "a")
    summaries(api)
    await compacts(driver)
    await talk(driver, api, "b")
    assert sent(api).count("Plan mode is on") == 1


async def test_a_side_question_works_while_a_call_waits_and_is_not_kept(work, api):
    worker, streamed = work(allowed_tools=()), []
    api.scripts |= {"a": [[tool("Bash", command="touch x")]], "aside": [[text("Because.")]]}
    worker.session.submit("case-a")
    await worker.until(PermissionAsked)
    assert await worker.session.asides.answer("Why touch?", streamed.append) == "Because."
    assert TextStreamed("Because.") in streamed
    worker.session.interrupt()
    await worker.until(TurnEnded)
    assert "Why touch" not in await worker.next_request()


@pytest.mark.parametrize(
    ("context", "chosen", "env", "expected"),
    [
        (1_000_000, None, {}, 967_000),
        (1_000_000, "500k", {}, 467_000),
        (200_000, "500k", {}, 167_000),
        (1_000_000, "500k", {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "300000"}, 267_000),
        (1_000_000, None, {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "50"}, 500_000),
        (1_000_000, None, {"DISABLE_AUTO_COMPACT": "1"}, None),
        (10_000, None, {}, 8000),
        (None, None, {}, None),
    ],
)
def test_the_threshold(configure, context, chosen, env, expected):
    assert threshold(configure(env), context, chosen) == expected


async def test_a_prompt_that_got_no_reply_is_kept_whole(small, api):
    worker, prompt = small(), "case-x " + "word " * 400 + "THE RULE" + " word" * 400
    limit = threshold(worker.session.config, SMALL["max_input_tokens"], None)
    while (room := limit - worker.session.status().context_tokens) > 800:  # the prompt is a thousand tokens
        await talk(worker, api, f"t{len(api.requests)}", words=room // 6)
    api.scripts["aside"] = [{"status": 401}, [text("SUMMARY")]]
    assert (await worker.turn(prompt)).reason == "api_error"
    await talk(worker, api, "e")
    assert ("SUMMARY" in sent(api), prompt in sent(api)) == (True, True)


async def test_a_partial_summary_leaves_no_old_instructions_and_survives_a_lost_bound(work, api, space):
    worker = work()
    for name in "abc":
        space.write(space.project / "CLAUDE.md", f"rule-{name}")
        await talk(worker, api, name)
    summaries(api)
    await compacts(worker, stretch=Stretch(bound := worker.prompts[2].own_row))
    assert "rule-" not in await worker.next_request()
    await worker.session.close()
    path = worker.session.log.path
    path.write_text("".join(line for line in path.read_text().splitlines(True) if f'"uuid":"{bound}"' not in line))
    assert "answer-a" in await work(resume=True).next_request()
    api.refused.clear()
