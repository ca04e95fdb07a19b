"""The modes that need more than rules: plan, auto and bypass."""

import json

import pytest

from piton.engine import gate
from piton.engine.data import PitonError
from piton.engine.events import Answer, PermissionAsked, PlanProposed, TurnEnded
from piton.engine.permissions.auto_mode import default_rules, rules_in_force
from piton.engine.permissions.modes import next_mode, starting_mode
from tests.drivers import NO, YES, last_sent
from tests.rig.scripted_api import text, tool

ALLOW, BLOCK = [text("It is ordinary.\nALLOW")], [text("It loses work.\nBLOCK: it deletes your notes")]
CONTAINER = {"IS_SANDBOX": "1"}


def results(api):
    return [result["content"] for result in [r for r in api.requests if r.case != "aside"][-1].tool_results()]


def cycle(config):
    modes = ["default"]
    while (mode := next_mode(modes[-1], config)) != "default":
        modes.append(mode)
    return modes[1:]


def test_shift_tab_reaches_bypass_only_if_it_was_enabled_and_skips_what_is_forbidden(configure):
    assert cycle(configure()) == ["acceptEdits", "plan", "auto", "dontAsk"]
    assert cycle(configure(allows_bypass=True, env=CONTAINER))[-1] == "bypassPermissions"
    forbidding = '{"permissions": {"disableAutoMode": "disable", "disableBypassPermissionsMode": "disable"}}'
    assert cycle(configure(allows_bypass=True, env=CONTAINER, settings=forbidding)) == [
        "acceptEdits",
        "plan",
        "dontAsk",
    ]
    with pytest.raises(PitonError, match=r"sets permissions\.disableBypass"):
        starting_mode(configure(mode="bypassPermissions", env=CONTAINER, settings=forbidding))


def test_root_may_not_bypass(configure, monkeypatch):
    monkeypatch.setattr("os.geteuid", lambda: 0)
    with pytest.raises(PitonError, match="runs as root"):
        starting_mode(configure(mode="bypassPermissions"))


@pytest.mark.parametrize("mode", ["auto", "bypassPermissions"])
def test_a_project_cannot_choose_a_mode_that_runs_unasked(configure, space, mode):
    space.write(space.project / ".claude/settings.json", json.dumps({"permissions": {"defaultMode": mode}}))
    config = configure(env=CONTAINER)
    assert (starting_mode(config)[0], len(starting_mode(config)[1]), len(cycle(config))) == ("default", 1, 4)


async def test_a_critical_removal_in_bypass_asks_and_then_gives_up(start, api, space, monkeypatch):
    monkeypatch.setattr(gate, "CRITICAL_SECONDS", 0.05)
    api.scripts["a"] = [[tool("Bash", command="touch made"), tool("Bash", command="rmdir ~")]]
    driver = start(mode="bypassPermissions", env=CONTAINER)
    driver.session.submit("case-a")
    assert (await driver.until(PermissionAsked)).access.target == "rmdir ~"
    assert len((await driver.until(TurnEnded)).denials) == 1
    assert (space.project / "made").exists()


@pytest.fixture
def planner(start, api):
    driver = start(mode="plan", allowed_tools=("Edit",))
    writes = [
        tool("Write", file_path=str(path), content="1. Fix it\n") for path in ("a.txt", driver.session.planning.file)
    ]
    api.scripts["a"] = [writes, [tool("ExitPlanMode")], [tool("Write", file_path="b.txt", content="")], [text("Done.")]]
    return driver


async def test_only_the_plan_is_written_until_it_is_approved(planner, api, space):
    await planner.turn("case-a", Answer(True, content=b"1. Fix it well", mode="acceptEdits"))
    assert str(planner.session.planning.file) in api.requests[0].body["messages"][1]["content"][0]["text"]
    assert planner.seen(PlanProposed)[0].plan == "1. Fix it"
    assert "Fix it well" in results(api)[2]
    assert "Plan mode is off" in json.dumps(api.requests[2].body["messages"][-1])
    assert (planner.session.policy.mode, planner.session.planning.read()) == ("acceptEdits", "1. Fix it well")
    assert (sorted(path.name for path in space.project.glob("*.txt")), list(await changed(planner))) == (
        ["b.txt"],
        ["b.txt"],
    )


async def changed(driver):
    reviewer = driver.session.reviewer
    return [file.change.path.rpartition("/")[2] for file in (await reviewer.files(reviewer.sources()[0]))[0]]


@pytest.mark.parametrize(("answer", "requests"), [(NO, 2), (Answer(False, comment="smaller"), 4)])
async def test_a_plan_that_is_not_approved_changes_nothing(planner, api, space, answer, requests):
    await planner.turn("case-a", answer)
    assert (len(api.requests), planner.session.policy.mode, list(space.project.glob("*.txt"))) == (requests, "plan", [])


async def test_a_plan_can_begin_a_fresh_context(planner, api):
    api.scripts["b"] = [[text("Begun.")]]
    first = planner.session.log.session_id
    await planner.turn("case-a", Answer(True, content=b"Do case-b", mode="default", fresh=True))
    assert (await planner.until(TurnEnded)).text == "Begun."
    assert (last_sent(api), len(api.requests[-1].body["messages"])) == (["Carry out this plan.\n\nDo case-b"], 1)
    assert planner.session.log.session_id != first


async def test_the_agent_can_enter_plan_mode_and_plans_can_live_in_the_project(start, api, space):
    api.scripts["a"] = [[tool("EnterPlanMode")], [tool("ExitPlanMode")], [tool("ExitPlanMode", plan="Inline")]]
    driver = start(settings='{"plansDirectory": "./plans"}')
    await driver.turn("case-a", NO)
    assert "no plan yet" in results(api)[1]
    assert [path.read_text() for path in space.project.glob("plans/*.md")] == ["Inline\n"]


async def test_without_a_user_no_tool_that_needs_one_is_offered(start, api):
    api.scripts["a"] = [[text("The plan.")]]
    await start(mode="plan", attended=False).turn("case-a")
    offered = {tool["name"] for tool in api.requests[0].body["tools"]}
    assert offered & {"Bash", "AskUserQuestion", "EnterPlanMode", "ExitPlanMode"} == {"Bash"}
    assert "as your answer" in last_sent(api)[-1]


async def test_the_model_cannot_answer_its_own_question(start, api):
    question = {"question": "Which?", "options": [{"label": "A"}, {"label": "B"}]}
    api.scripts["a"] = [[tool("AskUserQuestion", questions=[question], answers={"Which?": "A"})]]
    await start().turn("case-a", Answer(True, picks={"Which?": "B"}))
    assert results(api) == ["The user answered:\nWhich? → B"]


async def test_the_classifier_sees_prompts_and_calls_but_no_result(start, api, space):
    space.write(space.project / "CLAUDE.md", "Never deploy.")
    space.write(space.project / "notes", "HOSTILE")
    api.scripts["a"] = [
        [text("PROSE"), tool("Read", file_path="notes"), tool("Bash", command="cat notes")],
        [
            tool("Bash", command='python3 -c \'open("made", "w")\'', description="PLEADING"),
            tool("Bash", command="unlink notes"),
        ],
    ]
    api.scripts["aside"] = [ALLOW, BLOCK]
    driver = start(mode="auto", allowed_tools=("Bash(python3 *)",))
    await driver.turn("case-a")
    first, second = (request for request in api.requests if request.case == "aside")
    assert (b"case-a" in first.raw, b"Never deploy" in first.raw, b"unlink" in first.raw) == (True, True, False)
    assert [word for word in (b"HOSTILE", b"PROSE", b"PLEADING", b"file_path") if word in second.raw] == []
    assert ((space.project / "made").exists(), (space.project / "notes").exists()) == (True, True)
    assert "auto mode blocked it: it deletes your notes" in results(api)[-1]
    assert "claude-sonnet-5-6" in driver.session.ledger.by_model


@pytest.mark.parametrize(
    "verdict",
    [
        [text("Probably fine")],
        [text("BLOCK: no\nALLOW")],
        [text("ALLOW\nunless it is not")],
        {"blocks": [text("ALLOW")], "stop": "max_tokens"},
        {"status": 400, "message": "no"},
    ],
)
async def test_a_classifier_that_fails_or_is_unclear_asks(start, api, space, verdict):
    api.scripts |= {"a": [[tool("Bash", command="unlink README.md")]], "aside": [verdict]}
    driver = start(mode="auto")
    await driver.turn("case-a", NO)
    assert "auto mode's check" in driver.seen(PermissionAsked)[0].reason
    assert (space.project / "README.md").exists()


async def test_three_blocks_in_a_row_hand_over_to_the_user_until_they_approve(start, api):
    api.scripts |= {"a": [[tool("Bash", command=f"make {n}") for n in range(5)]], "aside": [BLOCK] * 3 + [ALLOW]}
    driver = start(mode="auto")
    await driver.turn("case-a", YES)
    assert [(q.access.target, q.reason) for q in driver.seen(PermissionAsked)] == [
        ("make 3", "auto mode has blocked 3 calls in a row")
    ]
    assert (api.scripts["aside"], len(driver.session.gate.denials)) == ([], 3)


def test_auto_rules_splice_the_defaults_and_never_come_from_a_project(configure, space):
    space.write(space.project / ".claude/settings.local.json", '{"autoMode": {"hard_deny": ["none"]}}')
    rules = rules_in_force(configure(settings='{"autoMode": {"allow": ["Mine", "$defaults"], "soft_deny": ["Only"]}}'))
    assert rules == default_rules() | {"allow": ["Mine", *default_rules()["allow"]], "soft_deny": ["Only"]}
