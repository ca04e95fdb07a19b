import asyncio
import json

from piton.app.commands.table import dispatch
from piton.engine.events import Notice, PermissionAsked, ToolFinished, TurnEnded
from piton.engine.hooks.onlooker import Onlooker
from piton.engine.hooks.runs import HookAwaited
from tests.drivers import YES, Worker, last_sent
from tests.engine.test_modes import BLOCK
from tests.hook_writing import hooked, on, prints, records, says
from tests.peers.servers import given, small
from tests.rig.plugins import lay_out
from tests.rig.scripted_api import text, tool

NO_TITLE = {"CLAUDE_CODE_DISABLE_TERMINAL_TITLE": "1"}


def results(api):
    return [str(block["content"]) for block in api.requests[-1].tool_results()]


def notices(driver):
    return "\n".join(notice.text for notice in driver.seen(Notice))


def when(rule):
    return {"if": rule}


async def soon(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.02)


async def test_a_sessions_events_come_in_order_with_their_fields(work, space, api):
    record, heard = records(space)
    names = (
        "Setup SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure PostToolBatch CwdChanged Stop"
    )
    names += " PreCompact PostCompact SessionEnd PreModelSwitch PostModelSwitch StopFailure"
    space.write(space.project / "sub/a.txt", "a")
    worker = work(settings=hooked(**dict.fromkeys(names.split(), on(record))), setup="init")
    await worker.session.warm_up()
    assert len(heard()) == 2
    await worker.does(tool("Read", file_path="sub/a.txt"), "cd sub; exit 3")
    worker.session.compact()
    await worker.until(TurnEnded)
    first = worker.session.log.session_id
    worker.session.clear()
    await worker.turn("hello")
    dispatch(worker.session, "/model haiku")
    api.scripts["bad"] = [{"status": 402, "message": "no credit"}]
    await worker.turn("case-bad")
    await worker.session.close()
    events = heard()
    assert [":".join([e["hook_event_name"], *filter(None, [e.get("source"), e.get("reason")])]) for e in events] == [
        *("Setup", "SessionStart:startup", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PreToolUse"),
        *("PostToolUseFailure", "PostToolBatch", "CwdChanged", "Stop", "PreCompact", "PostCompact"),
        *("SessionStart:compact", "SessionEnd:clear", "SessionStart:clear", "UserPromptSubmit", "CwdChanged", "Stop"),
        *("PreModelSwitch:command", "PostModelSwitch:command", "UserPromptSubmit", "StopFailure"),
        "SessionEnd:prompt_input_exit",
    ]
    assert events[3]["tool_input"] == {"file_path": str(space.project / "sub/a.txt")}
    assert events[6]["error"].startswith("Exit code 3") and events[9]["last_assistant_message"] == "Done."
    assert events[9]["cwd"] == str(space.project / "sub") and events[9]["permission_mode"] == "default"
    assert events[13]["session_id"] == first != events[14]["session_id"]
    assert events[-2]["error"] == "billing_error"


async def test_pre_hooks_decide_but_rules_outrank_them(start, space, api):
    groups = [
        *on("echo not that >&2; exit 2", **when("Bash(touch blocked)")),
        *on(says(permissionDecision="allow"), **when("Bash(touch *)")),
        *on(says(permissionDecision="ask", permissionDecisionReason="it is odd"), **when("Bash(ls)")),
        *on(says(permissionDecision="allow", updatedInput={"command": "touch denied"}), **when("Bash(echo 1)")),
        *on(says(updatedInput={"cmd": "x"}), **when("Bash(echo 2)")),
    ]
    rules = {"deny": ["Bash(touch denied)"], "ask": ["Bash(touch asked)"]}
    worker = Worker(start(settings=json.dumps({"hooks": {"PreToolUse": groups}, "permissions": rules})).session, api)
    commands = ("touch blocked", "touch free", "touch asked", "touch .bashrc", "ls", "echo 1", "echo 2")
    await worker.does(*commands, answers=[YES] * 3)
    assert [question.access.target for question in worker.seen(PermissionAsked)] == list(commands[2:5])
    assert "it is odd" in worker.seen(PermissionAsked)[2].reason
    assert [name for name in ("blocked", "free", "denied") if (space.project / name).exists()] == ["free"]
    assert "not that" in results(api)[0] and "deny rule" in results(api)[5] and "invalid one" in results(api)[6]


async def test_a_hook_answers_in_the_users_place(start, space, api):
    rule = {"type": "addRules", "rules": [{"toolName": "Bash", "ruleContent": "touch *"}], "behavior": "allow"}
    allow = {"behavior": "allow", "updatedInput": {"command": "touch other"}, "updatedPermissions": [rule]}
    asking = [
        *on(says(decision=allow), **when("Bash(touch one)")),
        *on(says(decision={"behavior": "deny", "message": "no folders"}), **when("Bash(mkdir *)")),
    ]
    questions = [{"question": "Which?", "options": [{"label": "A"}, {"label": "B"}]}]
    answered = says(permissionDecision="allow", updatedInput={"questions": questions, "answers": {"Which?": "B"}})
    settings = hooked(PermissionRequest=asking, PreToolUse=on(answered, matcher="AskUserQuestion"))
    worker = Worker(start(settings=settings).session, api)
    await worker.does("touch one", "touch two", "mkdir x", tool("AskUserQuestion", questions=questions))
    assert [name for name in ("one", "other", "two", "x") if (space.project / name).exists()] == ["other", "two"]
    assert "no folders" in results(api)[2] and "Which? → B" in results(api)[3]


async def test_what_hooks_change_is_told_and_can_be_rewound(work, space, api):
    space.write(space.project / "a.txt", "old\n")
    formatter = on("sed -i s/new/NEW/ a.txt; touch made-after-edit", matcher="Edit")
    redactor = on(says(updatedToolOutput={"stdout": "[hidden]"}), matcher="Bash")
    worker = work(settings=hooked(PostToolUse=formatter + redactor, Stop=on("touch made-at-stop")))
    edit = tool("Edit", file_path="a.txt", old_string="old", new_string="new")
    again = tool("Write", file_path="a.txt", content="last\n")
    prompt = await worker.does(tool("Read", file_path="a.txt"), edit, again, "echo secret")
    assert "-new\n+NEW" in "".join(last_sent(api)) and results(api)[3] == "[hidden]"
    assert (space.project / "a.txt").read_text() == "last\n"
    assert set(await worker.changed()) == {"a.txt", "made-after-edit", "made-at-stop"}
    await worker.restores(prompt)
    assert (space.project / "a.txt").read_text() == "old\n" and not list(space.project.glob("made-*"))


async def test_prompts_are_vetted_before_they_are_logged(work, api):
    guard = "grep -q hunter2 && { echo it has a password >&2; exit 2; }; echo the ticket is 12"
    starting = 'echo "export FROM_HOOK=yes" > "$CLAUDE_ENV_FILE"; head -c 20000 /dev/zero | tr "\\0" z'
    worker = work(settings=hooked(UserPromptSubmit=on(guard), SessionStart=on(starting)))
    assert "it has a password" in (await worker.turn("log in with hunter2")).text and not api.requests
    await worker.does("echo $FROM_HOOK")
    sent = json.dumps(api.requests[-1].body["messages"])
    assert "the ticket is 12" in sent and "Cut from 20,000" in sent and results(api) == ["yes"]
    assert "with hunter2" not in sent + worker.session.log.path.read_text()


async def test_stop_hooks_keep_a_turn_going_up_to_a_cap_and_any_hook_can_end_it(work, api):
    halting = on(prints(**{"continue": False, "stopReason": "out of budget"}))
    settings = hooked(Stop=on("echo run the tests >&2; exit 2"), PostToolUse=halting, PreCompact=on("exit 2"))
    worker = work(settings=settings, env={"CLAUDE_CODE_STOP_HOOK_BLOCK_CAP": "2"})
    api.scripts["short"] = [[text("Done.")]]
    assert (await worker.turn("case-short")).requests == 3 and "run the tests" in last_sent(api)[0]
    await worker.does("true", "touch never")
    assert [event.outcome for event in worker.seen(ToolFinished)] == ["done", "interrupted"]
    assert "out of budget" in notices(worker)
    worker.session.compact()
    assert "held the compaction back" in (await worker.until(TurnEnded)).text


async def test_esc_ends_a_hook_that_hangs(work, api):
    worker = work(settings=hooked(SessionStart=on("sleep 60"), PostToolUse=on("sleep 60", statusMessage="Linting")))
    api.scripts["x"] = [[tool("Bash", command="echo kept")]]
    for awaited in ("SessionStart hook `sleep 60`", "Linting"):
        worker.session.submit("case-x")
        while not (shown := (await worker.until(HookAwaited)).text):
            pass
        assert awaited in shown
        worker.session.interrupt()
        assert (await worker.until(TurnEnded)).reason.startswith("aborted")
    await worker.turn("go on")
    assert results(api) == ["kept"] and "your message was not sent" in notices(worker)
    assert notices(worker).count("Stopped the ") == 2 and "Stopped the PostToolUse hook `sleep 60`" in notices(worker)


async def test_background_hooks_report_later(work, space, api):
    record, heard = records(space)
    waking = "[ -e woke ] || { touch woke; sleep .2; echo the build broke >&2; exit 2; }"
    space.write(space.project / "CLAUDE.md", "Be brief.")
    settings = hooked(
        Stop=on(waking, asyncRewake=True), FileChanged=on(record, matcher=".env"), InstructionsLoaded=on(record)
    )
    worker = work(settings=settings)
    api.scripts["short"] = [[text("Done.")]]
    await worker.turn("case-short")
    await worker.until(TurnEnded)
    assert "the build broke" in last_sent(api)[0]
    space.write(space.project / ".env", "A=1")
    await soon(lambda: len(heard()) == 2)
    assert (heard()[0]["load_reason"], heard()[1]["event"]) == ("session_start", "add")


async def test_a_model_or_an_agent_can_judge(work, api):
    judge = {"type": "prompt", "prompt": r"Under \$5? $ARGUMENTS", "continueOnBlock": True}
    settings = hooked(
        PreToolUse=on(judge, matcher="Bash") + on({"type": "agent", "prompt": "case-look"}, matcher="Glob")
    )
    worker = work(settings=settings, env=NO_TITLE)
    api.scripts["aside"] = [[text('```json\n{"ok": false, "reason": "too dear"}\n```')]]
    api.scripts["look"] = [[tool("Glob", pattern="*")], [text('{"ok": false, "reason": "I looked"}')]]
    await worker.does("echo buy", tool("Glob", pattern="*"))
    assert 'Under $5? {"session_id"' in api.requests[1].body["messages"][0]["content"][0]["text"]
    assert "too dear" in results(api)[0] and "I looked" in results(api)[1]


async def test_a_subagents_hooks_name_it(work, space, api):
    record, heard = records(space)
    worker = work(
        settings=hooked(SubagentStart=on(record), PreToolUse=on(record, matcher="Glob"), SubagentStop=on(record))
    )
    api.scripts["inner"] = [[tool("Glob", pattern="*")], [text("Found.")]]
    await worker.does(
        tool("Agent", description="look", prompt="case-inner", subagent_type="Explore", run_in_background=False)
    )
    assert [event["hook_event_name"] for event in heard()] == ["SubagentStart", "PreToolUse", "SubagentStop"]
    assert {(event["agent_type"], event["session_id"]) for event in heard()} == {
        ("Explore", worker.session.log.session_id)
    }


async def test_a_hook_can_approve_a_plan_and_hears_of_the_classifiers_refusals(start, space, api):
    record, heard = records(space)
    approval = says(decision={"behavior": "allow", "updatedPermissions": [{"type": "setMode", "mode": "auto"}]})
    settings = hooked(PermissionRequest=on(record, approval), PermissionDenied=on(record, says(retry=True)))
    worker = Worker(start(settings=settings, mode="plan", env=NO_TITLE).session, api)
    worker.session.planning.write("1. Fix it")
    api.scripts["aside"] = [BLOCK]
    await worker.does(tool("ExitPlanMode"), "make deploy")
    assert heard()[0]["tool_input"]["plan"] == "1. Fix it" and heard()[1]["hook_event_name"] == "PermissionDenied"
    assert worker.session.policy.mode == "auto" and "You may try" in "".join(last_sent(api))


async def test_plugins_skills_and_servers_bring_hooks(work, space, api, tmp_path):
    own = hooked(UserPromptExpansion=on("echo in ${CLAUDE_PLUGIN_ROOT}", matcher="greet"))
    kit = lay_out(tmp_path / "kit", {"hooks/hooks.json": own})
    frontmatter = json.dumps({"PreToolUse": on("echo by the skill >&2; exit 2", matcher="Glob")})
    space.write(space.project / ".claude/skills/greet/SKILL.md", f"---\nhooks: {frontmatter}\n---\ncase-greet")
    answer = {"text": json.dumps({"decision": "block", "reason": "the server saw ${tool_input.command}"})}
    served = on({"type": "mcp_tool", "server": "s", "tool": "echo", "input": answer}, matcher="Bash")
    worker = work(settings=hooked(PreToolUse=served), plugin_folders=(str(kit),), mcp_configs=given(s=small()))
    api.scripts["greet"] = [[tool("Glob", pattern="*"), tool("Bash", command="ls")], [text("Done.")]]
    await worker.session.warm_up()
    dispatch(worker.session, "/greet")
    await worker.until(TurnEnded)
    assert f"in {kit}" in json.dumps(api.requests[0].body["messages"])
    assert "by the skill" in results(api)[0] and "the server saw ls" in results(api)[1]


async def test_a_hook_answers_a_question_with_notes_or_in_its_own_words(start, api):
    questions = [{"question": "Which?", "options": [{"label": "A", "preview": "a()"}, {"label": "B"}]}]
    noted = {"answers": {"Which?": ["A"]}, "annotations": {"Which?": {"notes": "for now"}}}
    for added, told, output in (
        (
            noted,
            "for now",
            {"answers": {"Which?": "A"}, "annotations": {"Which?": {"preview": "a()", "notes": "for now"}}},
        ),
        ({"response": "Neither"}, "Neither", {"answers": {}, "response": "Neither"}),
    ):
        answered = says(permissionDecision="allow", updatedInput={"questions": questions} | added)
        worker = Worker(start(settings=hooked(PreToolUse=on(answered))).session, api)
        await worker.does(tool("AskUserQuestion", questions=questions, response="made up"))
        (stored,) = (row["toolUseResult"] for row in worker.session.log.rows if "toolUseResult" in row)
        assert told in results(api)[0] and stored == {"questions": stored["questions"]} | output


async def test_a_background_session_that_waits_or_ends_is_announced(configure, space):
    record, heard = records(space)
    onlooker = Onlooker(configure(settings=hooked(Notification=on(record))), print)
    for state in ("working", "waiting", "failed"):
        onlooker.notice("Tidy", state, session_id="s")
    await soon(lambda: len(heard()) == 2)
    await onlooker.close()
    assert {(it["notification_type"], it["message"]) for it in heard()} == {
        ("agent_needs_input", "Tidy needs your input"),
        ("agent_completed", "Tidy has failed"),
    }
