import json

from piton.engine.agent_hooks import begin_unprompted, run_setup
from piton.engine.data import Submission
from piton.engine.events import Notice, TextStreamed, TurnEnded
from piton.engine.extensions.skills.extension import Skills
from piton.engine.hooks.display import displayed
from tests.drivers import last_sent
from tests.engine.test_modes import BLOCK
from tests.hook_writing import hooked, on, records, says
from tests.rig.scripted_api import text, tool


async def test_a_deferred_call_waits_for_a_resume_and_meets_the_hooks_again(work, space, api):
    settings = hooked(PreToolUse=on(f"[ -e ready ] || {says(permissionDecision='defer')}"))
    api.scripts["x"] = [[tool("Bash", command="echo ran >> out")], [text("Done.")]]
    for resumes, prompt in ((False, "case-x"), (True, "too early")):
        worker = work(settings=settings, attended=False, resume=resumes)
        ended = await worker.turn(prompt)
        assert (ended.reason, ended.deferred["input"]) == ("tool_deferred", {"command": "echo ran >> out"})
        worker.session.tell("Some news.")
        await worker.session.close()
    assert "not sent" in worker.seen(Notice)[-1].text and len(api.requests) == 1
    (space.project / "ready").touch()
    last = work(settings=settings, attended=False, resume=True)
    assert await begin_unprompted(last.session.agent)
    assert (await last.until(TurnEnded)).text == "Done." and not await begin_unprompted(last.session.agent)
    assert [result["tool_use_id"] for result in api.requests[-1].tool_results()] == [ended.deferred["id"]]
    assert (space.project / "out").read_text() == "ran\n"
    (space.project / "ready").unlink()
    await last.does("touch one", "touch two")
    assert [event.stop_reason for event in last.seen(TurnEnded)] == ["end_turn"] * 2
    assert not (space.project / "one").exists()


async def test_setup_runs_alone_and_a_hook_can_give_the_first_message(work, space, api):
    record, heard = records(space)
    settings = hooked(Setup=on(record), SessionStart=on(record, says(initialUserMessage="case-first")))
    await run_setup(work(settings=settings, attended=False, setup="init").session.agent)
    assert [event["hook_event_name"] for event in heard()] == ["Setup", "SessionStart"] and not api.requests
    api.scripts["first"] = [[text("Done.")]]
    await work(settings=settings, attended=False).turn("mine")
    assert last_sent(api)[:2] == ["case-first", "mine"]


async def test_a_resume_arms_a_skills_hooks_at_once_but_not_those_that_are_spent(work, space, api):
    hooks = {"Stop": on("echo once >> ran", once=True), "UserPromptSubmit": on("echo always >> ran")}
    space.write(space.project / ".claude/skills/s/SKILL.md", f"---\nhooks: {json.dumps(hooks)}\n---\ncase-s")
    api.scripts["s"] = [[text("Done.")]]
    first = work(trust=True)
    await first.turn(Submission("/s", command=("s", "")))
    await first.session.close()
    record, heard = records(space)
    second = work(resume=True, model="haiku", settings=hooked(PostModelSwitch=on(record)))
    await second.session.warm_up()
    await second.turn("again")
    assert (space.project / "ran").read_text().split() == ["once", "always"]
    assert [(event["source"], event["from_model"]) for event in heard()] == [("resume", first.session.model.id)]


async def test_a_hook_can_hold_an_edit_to_a_skill_back(work, space):
    space.write(file := space.project / ".claude/skills/s/SKILL.md", "Old.")
    worker = work(settings=hooked(ConfigChange=on(f"grep -q Good {file} || exit 2", matcher="skills")))
    await worker.session.warm_up()
    for body, kept in (("Bad one.", "Old."), ("Good, and longer.", "Good, and longer.")):
        space.write(file, body)
        await worker.session.agent.extension(Skills).refresh()
        assert worker.session.agent.commands()["s"].description == kept


async def test_hooks_change_what_is_shown_of_a_reply_and_not_what_is_kept(work, api):
    session, script, heard, shown = work().session, work(attended=False), [], ""

    async def shout(event, _):
        heard.append((event["index"], event["final"], event["delta"]))
        return {"hookSpecificOutput": {"displayContent": event["delta"].upper()}}

    for each in (session, script.session):
        each.agent.hooks.add_callback("MessageDisplay", None, None, False, shout)
    api.scripts["x"] = [[text("one\ntwo")]]
    session.submit("case-x")
    async for event in displayed(session.events(), session.agent.hooks, lambda: False):
        shown += event.text if isinstance(event, TextStreamed) else ""
        if isinstance(event, TurnEnded):
            break
    assert shown == (await script.turn("case-x")).text == "ONE\nTWO"
    assert heard == [(0, False, "one\n"), (1, True, "two"), (0, True, "one\ntwo")]
    assert "ONE" not in session.log.path.read_text() + script.session.log.path.read_text()


async def test_the_classifier_gets_a_hooks_note(work, api):
    settings = hooked(PostToolUse=on(says(classifierContext="that was the live database")))
    worker = work(settings=settings, mode="auto", allowed_tools=(), env={"CLAUDE_CODE_DISABLE_TERMINAL_TITLE": "1"})
    api.scripts["aside"] = [BLOCK]
    await worker.does("ls", "make deploy")
    assert '{"hook": "that was the live database"}\n' in [
        block["text"] for block in api.requests[1].body["messages"][-1]["content"]
    ]
