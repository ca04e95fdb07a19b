import asyncio
import json

import psutil
import pytest

from piton.engine import events
from piton.engine.events import Answer, TurnEnded
from piton.engine.tools.read import Read
from tests.drivers import ALWAYS, NO, YES
from tests.rig.scripted_api import raw_tool, server_tool, text, thinking, tool


def results(api):
    return api.requests[-1].tool_results()


async def test_a_bug_is_read_fixed_and_checked(start, api, space):
    (space.project / "sum.py").write_text("print(2 - 3)\n")
    api.scripts["fix"] = [
        [thinking("Look first."), tool("Read", file_path="sum.py")],
        [tool("Edit", file_path="sum.py", old_string="-", new_string="+")],
        [tool("Bash", command="python3 sum.py")],
        [text("Fixed.")],
    ]
    driver = start()
    ended = await driver.turn("case-fix", YES, YES)
    assert (ended.reason, ended.text, ended.requests) == ("completed", "Fixed.", 4)
    assert results(api)[-1]["content"] == "5"
    assert driver.seen(events.PermissionAsked)[0].diff.hunks[0].lines == ("-print(2 - 3)", "+print(2 + 3)")
    assert "".join(event.text for event in driver.seen(events.ThinkingStreamed)) == "Look first."


async def test_neighbouring_reads_run_together_and_a_write_between_them_keeps_its_place(start, api, monkeypatch):
    together, read = asyncio.Barrier(2), Read.run

    async def meet_then_read(self, args, context):
        await together.wait()
        return await read(self, args, context)

    monkeypatch.setattr(Read, "run", meet_then_read)
    look = tool("Read", file_path="README.md")
    api.scripts["a"] = [[look, look, tool("Write", file_path="README.md", content="new\n"), look, look]]
    await start(mode="acceptEdits").turn("case-a")
    assert ["new" in result["content"] for result in results(api)] == [False, False, False, True, True]


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (tool("Reed", file_path="a"), "The tools are: Read, Edit"),
        (tool("Read"), "file_path: Field required"),
        (tool("Read", file_path="README.md", lines=3), "The fields of Read are: file_path, offset"),
        (tool("Read", file_path=["a"]), "valid string"),
        (tool("Read", file_path="a\0b"), "NUL"),
        (tool("Read", file_path="a\ud83d"), "does not exist"),
        (tool("Write", file_path="README.md/x", content="a"), "is a file"),
        (tool("Read", file_path="x" * 5000), "too long"),
        (raw_tool("Write", '{"file_path": "a", "content": "b'), "not a valid JSON object"),
        (raw_tool("Read", "[1]"), "not a valid JSON object"),
    ],
)
async def test_a_bad_call_gets_an_error_that_the_model_can_act_on(start, api, call, advice):
    api.scripts["a"] = [[call]]
    assert (await start().turn("case-a")).reason == "completed"
    assert results(api)[0]["is_error"]
    assert advice in results(api)[0]["content"]


async def test_no_without_a_comment_ends_the_turn_and_skips_the_other_calls(start, api, space):
    api.scripts |= {"a": [[tool("Bash", command="touch a"), tool("Bash", command="touch b")]], "b": [[text("Hi")]]}
    driver = start()
    ended = await driver.turn("case-a", NO)
    assert (ended.reason, len(api.requests)) == ("aborted_tools", 1)
    assert not list(space.project.glob("[ab]"))
    await driver.turn("case-b")
    assert ["declined" in result["content"] for result in results(api)] == [True, False]


async def test_no_with_a_comment_passes_it_on_and_the_turn_goes_on(start, api):
    api.scripts["a"] = [[tool("Bash", command="touch a")], [text("Understood.")]]
    ended = await start().turn("case-a", Answer(False, comment="use make instead"))
    assert ended.text == "Understood."
    assert "use make instead" in results(api)[0]["content"]


async def test_declining_one_of_two_open_questions_withdraws_the_other(start, api, space):
    for name in "ab":
        space.write(space.home / name, "private words")
    api.scripts["a"] = [[tool("Read", file_path="~/a"), tool("Read", file_path="~/b")]]
    driver = start()
    driver.session.submit("case-a")
    first, second = await driver.until(events.PermissionAsked), await driver.until(events.PermissionAsked)
    driver.session.answer(first.question_id, NO)
    await driver.until(TurnEnded)
    assert second.question_id in {event.question_id for event in driver.seen(events.QuestionClosed)}
    driver.session.answer(second.question_id, YES)
    assert "private words" not in driver.session.log.path.read_text()


async def test_a_file_changed_while_the_dialog_waits_is_not_overwritten(start, api, space):
    api.scripts["a"] = [[tool("Edit", file_path="README.md", old_string="sample", new_string="fine")]]
    driver = start()
    driver.session.submit("case-a")
    question = await driver.until(events.PermissionAsked)
    (space.project / "README.md").write_text("My own sample.\n")
    driver.session.answer(question.question_id, YES)
    await driver.until(TurnEnded)
    assert (space.project / "README.md").read_text() == "My own sample.\n"
    assert results(api)[0]["is_error"]


async def test_dont_ask_again_saves_a_rule_that_git_ignores_and_the_next_session_obeys(start, api, space):
    api.scripts["a"] = [[tool("Bash", command="git gc -q")], [tool("Bash", command="git gc --auto")]]
    space.write(space.project / ".claude/settings.local.json", '{"mine": 1, /* note */}')
    await start().turn("case-a", ALWAYS)
    saved = (space.project / ".claude/settings.local.json").read_text()
    assert '"mine": 1' in saved
    assert '"Bash(git gc *)"' in saved
    assert "/* note */" in next((space.home / ".piton/backups").glob("*local.json")).read_text()
    assert space.git("status", "--short") == ""
    await start().turn("case-a")


async def test_dont_ask_again_for_an_edit_switches_the_mode(start, api):
    api.scripts["a"] = [[tool("Write", file_path="a", content="1")], [tool("Write", file_path="b", content="2")]]
    driver = start()
    await driver.turn("case-a", ALWAYS)
    assert driver.session.status().mode == "acceptEdits"


@pytest.mark.parametrize("rules", [("Read(.env)",), ("Grep(deep/**)", "Glob(deep/**)")])
async def test_a_search_leaves_out_files_that_a_rule_denies(start, api, space, rules):
    space.write(space.project / "deep/.env", "sample secret")
    api.scripts["a"] = [[tool("Grep", pattern="sample", output_mode="content"), tool("Glob", pattern="**/*")]]
    await start(disallowed_tools=rules).turn("case-a")
    assert [result["content"] for result in results(api)] == ["README.md:1:A sample project.", "README.md"]


@pytest.mark.parametrize(
    ("rule", "path", "found"),
    [
        ("Grep", ".", "deep/a"),
        ("Read(deep/**)", "deep", "deep/a"),
        ("Read(a)", "deep/a", "deep/a"),
        ("Read(a)", ".", ""),
    ],
)
async def test_an_ask_rule_hides_files_only_from_a_search_that_was_not_asked_about(
    start, api, space, rule, path, found
):
    for name in ("deep/a", "deep/denied"):
        space.write(space.project / name, "secret")
    api.scripts["a"] = [[tool("Grep", pattern="secret", path=path)]]
    settings = json.dumps({"permissions": {"ask": [rule], "deny": ["Read(denied)"]}})
    await start(settings=settings).turn("case-a", *[YES] * bool(found))
    assert results(api)[0]["content"] == (found or "No matches.")


async def test_the_model_may_read_spilled_output_unasked(start, api):
    api.scripts["a"] = [[tool("Bash", command="seq 20000")]]
    driver = start(allowed_tools=("Bash(seq *)",))
    await driver.turn("case-a")
    spilled = next(driver.session.log.scratch.glob("*.output"))
    api.scripts["b"] = [[tool("Read", file_path=str(spilled), offset=20000)]]
    await driver.turn("case-b")
    assert results(api)[-1]["content"].startswith("20000\t20000")


async def test_interrupting_a_command_ends_it_and_leaves_a_valid_history(start, api):
    command = "sleep 60 & echo $!; wait"
    api.scripts |= {"a": [[tool("Bash", command=command), tool("Bash", command="touch b")]], "b": [[text("Hi")]]}
    driver = start(allowed_tools=("Bash",))
    driver.session.submit("case-a")
    child = psutil.Process(int((await driver.until(events.ToolOutput)).text))
    driver.session.interrupt()
    driver.session.interrupt()
    assert (await driver.until(TurnEnded)).reason == "aborted_tools"
    assert not child.is_running() or child.status() == "zombie"
    assert (await driver.turn("case-b")).text == "Hi"
    assert str(child.pid) in results(api)[0]["content"]
    assert "did not run" in results(api)[1]["content"]


@pytest.mark.parametrize(
    ("blocks", "events_sent", "last", "kept"),
    [
        ([thinking("Hm"), text("x")], 3, events.ThinkingStreamed, []),
        ([thinking("Hm"), text("abcdef", chunk=3)], 7, events.TextStreamed, ["thinking", "text"]),
        ([text("a"), tool("Bash", command="touch a")], 6, events.ToolInputStreamed, ["text"]),
    ],
)
async def test_interrupting_a_stream_keeps_only_what_can_be_sent_again(start, api, blocks, events_sent, last, kept):
    api.scripts |= {"a": [{"blocks": blocks, "cut_after": events_sent, "by": "hang"}], "b": [[text("Hi")]]}
    driver = start()
    driver.session.submit("case-a")
    for _ in ("the block's start", "its first delta"):
        await driver.until(last)
    driver.session.interrupt()
    assert (await driver.until(TurnEnded)).reason == "aborted_streaming"
    assert (await driver.turn("case-b")).text == "Hi"
    replies = [message for message in api.requests[-1].body["messages"] if message["role"] == "assistant"]
    assert [block["type"] for reply in replies for block in reply["content"]] == kept


async def test_an_interrupt_that_comes_before_the_turn_has_begun_still_stops_it(start, api):
    api.scripts["a"] = [[text("Hi")]]
    driver = start()
    driver.session.submit("case-a")
    driver.session.interrupt()
    assert (await driver.until(TurnEnded)).reason == "aborted_streaming"
    assert api.requests == []


async def test_a_prompt_sent_during_a_turn_joins_it_after_the_running_calls(start, api):
    api.scripts |= {"a": [[tool("Bash", command="touch made")]], "b": [[text("Both done.")]]}
    driver = start()
    driver.session.submit("case-a")
    question = await driver.until(events.PermissionAsked)
    driver.session.submit("case-b")
    driver.session.answer(question.question_id, YES)
    assert (await driver.until(TurnEnded)).text == "Both done."
    assert [message["content"][0]["type"] for message in api.requests[-1].body["messages"][-2:]] == [
        "tool_result",
        "text",
    ]


async def test_a_prompt_queued_after_clear_goes_to_the_new_conversation(start, api):
    api.scripts |= {"a": [[tool("Read", file_path="README.md")], [text("A")]], "b": [[text("B")]]}
    driver = start()
    old_log = driver.session.log
    driver.session.submit("case-a")
    driver.session.after_turn("/clear", driver.session.clear)
    driver.session.submit("case-b")
    assert [(await driver.until(TurnEnded)).text for _ in "ab"] == ["A", "B"]
    assert len(api.requests[-1].body["messages"]) == 1
    assert "case-b" not in old_log.path.read_text()


async def test_a_call_cut_off_by_the_output_limit_never_runs(start, api, space):
    cut = [text("Writing. "), tool("Write", file_path="a", content="half")]
    api.scripts["a"] = [{"blocks": cut, "stop": "max_tokens"}, [text("Done.")]]
    assert (await start(mode="acceptEdits").turn("case-a")).text == "Writing. Done."
    assert not (space.project / "a").exists()


async def test_a_reply_that_is_always_cut_off_ends_the_turn(start, api):
    api.scripts["a"] = [{"blocks": [text("more")], "stop": "max_tokens"}] * 9
    ended = await start().turn("case-a")
    assert (ended.reason, len(api.requests)) == ("model_error", 4)


async def test_a_paused_reply_is_sent_back_as_it_is(start, api):
    api.scripts["a"] = [{"blocks": [server_tool("web_search", query="q")], "stop": "pause_turn"}, [text("Found.")]]
    assert (await start().turn("case-a")).text == "Found."
    assert api.requests[-1].body["messages"][-1]["content"][0]["input"] == {"query": "q"}


@pytest.mark.parametrize(
    ("stop", "reason", "said"),
    [
        ("refusal", "model_error", "declined to answer (Not that.)"),
        ("schema_enforcement_failed", "completed", "Again."),
        ("model_context_window_exceeded", "prompt_too_long", "/compact"),
    ],
)
async def test_a_spoilt_reply_runs_none_of_its_calls_and_the_session_goes_on(start, api, space, stop, reason, said):
    spoilt = {"blocks": [tool("Bash", command="touch a")], "stop": stop, "stop_details": {"explanation": "Not that."}}
    api.scripts |= {"a": [spoilt, [text("Again.")]], "b": [[text("Hi")]]}
    driver = start(allowed_tools=("Bash",))
    ended = await driver.turn("case-a")
    assert ended.reason == reason
    assert said in ended.text
    assert not (space.project / "a").exists()
    assert (await driver.turn("case-b")).text == "Hi"


@pytest.mark.parametrize(("stop", "reason"), [("stop_sequence", "completed"), ("brand_new", "model_error")])
async def test_other_stop_reasons_end_the_turn(start, api, stop, reason):
    api.scripts["a"] = [{"blocks": [text("Hi")], "stop": stop}]
    ended = await start().turn("case-a")
    assert (ended.reason, ended.stop_reason) == (reason, stop)


@pytest.mark.parametrize("blocks", [[], [text(" \n")], [thinking("Hm")]])
async def test_an_empty_reply_is_not_sent_back(start, api, blocks):
    api.scripts |= {"a": [blocks], "b": [[text("Hi")]]}
    driver = start()
    await driver.turn("case-a")
    await driver.turn("case-b")
    assert [message["role"] for message in api.requests[-1].body["messages"]] == ["user", "user"]


async def test_closing_ends_a_server_that_a_command_left_running(start, api):
    api.scripts["a"] = [[tool("Bash", command="sleep 60 & echo $!")]]
    driver = start(allowed_tools=("Bash",))
    await driver.turn("case-a")
    server = psutil.Process(int(results(api)[0]["content"]))
    assert server.status() != "zombie"
    await driver.session.close()
    assert not server.is_running() or server.status() == "zombie"


async def test_a_message_too_long_for_the_window_does_not_spoil_the_session(start, api):
    api.scripts["a"], api.window = [[text("Hi")]], 20_000
    driver = start()
    await driver.turn("case-a")
    assert (await driver.turn("word " * 40_000)).reason == "prompt_too_long"
    api.refused.clear()
    assert (await start(resume=True).turn("case-a")).text == "Hi"


async def test_the_queue_is_taken_back_one_command_or_run_of_prompts_at_a_time(start):
    session = start().session
    session.submit("running")
    session.after_turn("/clear", session.clear)
    session.submit("one")
    session.submit("two")
    assert [session.take_queue() for _ in range(3)] == [["one", "two"], ["/clear"], []]
    session.after_turn("/clear", session.clear)
    session.submit("three")
    assert [session.drain_queue() for _ in range(2)] == [["/clear", "three"], []]
