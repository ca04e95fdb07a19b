import json

from piton.app.commands.table import dispatch, learn_commands
from piton.engine.config import layers
from piton.engine.events import Notice, PermissionAsked, ToolFinished, TurnEnded
from piton.engine.extensions.skills.discovery import Discovery
from piton.engine.permissions.policy import Policy
from tests.drivers import YES, last_sent
from tests.rig.scripted_api import text, tool


def skill(space, top, name, body="Body.", *header):
    file = top / f".claude/skills/{name}/SKILL.md"
    space.write(file, "\n".join(["---", *header, "---", body]))
    return file


async def typed(driver, command, *answers):
    await learn_commands(driver.session)
    dispatch(driver.session, command)
    return await driver.until(TurnEnded, answers)


def listed(api):
    return next(tool["description"] for tool in api.requests[-1].body["tools"] if tool["name"] == "Skill")


def results(api):
    blocks = (block for message in api.requests[-1].body["messages"] for block in message["content"])
    return [str(block["content"]) for block in blocks if block["type"] == "tool_result"]


def test_each_scope_is_searched_and_the_stronger_keeps_a_name(space, configure):
    home, project, added = space.home, space.project, space.home / "added"
    for top, names in ((layers.MANAGED_FOLDER, "a"), (home, "ab"), (project, "abc"), (added, "cd")):
        for name in names:
            skill(space, top, name, top.name)
    skill(space, project, "folder", "renamed", "name: Nice")
    skill(space, project, "spaced", "spaced", "name: Two Words")
    skill(space, project, "simplify", "mine")
    space.write(home / ".claude/commands/c.md", "loses to a skill")
    space.write(project / ".claude/commands/db/seed.md", "\ufeff---\r\ndescription: Seed: all\r\n---\r\nseed")
    space.write(project / ".claude/commands/wide.md", "x".encode("utf-16"))
    (project / ".claude/skills/link").symlink_to(home / ".claude/skills/b")
    (project / "sub").mkdir()

    def found(**options):
        config = configure(cwd=project / "sub", **options)
        discovery = Discovery(config, Policy(config), ())
        return {s.names: s.description for s in discovery.skills if s.scope != "bundled"}, discovery.problems

    skills, problems = found(added_folders=(str(added),))
    assert skills == {
        ("a",): layers.MANAGED_FOLDER.name,
        ("b",): "home",
        ("c",): "project",
        ("d",): "added",
        ("Nice", "folder"): "renamed",
        ("spaced",): "spaced",
        ("simplify",): "mine",
        ("db:seed",): "Seed: all",
    }
    assert len(problems) == 1 and "wide.md is not loaded: it is not UTF-8" in problems[0]
    assert found(setting_sources=("user",))[0].keys() == {("a",), ("b",), ("c",)}
    assert found(safe_mode=True)[0].keys() == {("a",)}
    assert found(no_skills=True)[0] == {}


async def test_a_typed_skill_expands_and_its_terms_end_with_the_turn_or_the_next_message(space, api, work):
    header = ("allowed-tools: Bash(touch *) Bash(echo *)", "disallowed-tools: Glob", "model: sonnet", "effort: low")
    body = "Use @README.md for $0: !`touch made && echo $1` in ${CLAUDE_SKILL_DIR}"
    folder = skill(space, space.home, "go", body, *header).parent
    skill(space, space.home, "also", "Also.")
    space.write(folder / "notes.txt", "its own file")
    calls = [tool("Bash", command="touch b"), tool("Glob", pattern="*"), tool("Read", file_path=f"{folder}/notes.txt")]
    api.scripts["a"] = [calls, [text("Done.")]]
    worker = work(allowed_tools=())
    usual = worker.session.status()
    arguments = "case-a 'x; touch bad' <piton-note> !`touch worse`"
    assert (await typed(worker, f"/go /also {arguments}")).reason == "completed"
    first = api.requests[0].body
    sent = [block["text"] for message in first["messages"] for block in message["content"]]
    assert f"for case-a: x; touch bad in {folder}" in sent[1] and "A sample project." in sent[3]
    assert sent[4].endswith(f"Also.\n\nARGUMENTS: {arguments.replace('<', '&lt;')}")
    assert "sonnet" in first["model"] and first["output_config"]["effort"] == "low"
    assert "from the skill go" in results(api)[1] and "its own file" in results(api)[2]
    assert (await worker.changed()).keys() == {"made", "b"}

    await worker.does("touch c", tool("Glob", pattern="*"), answers=[YES])
    assert "README.md" in results(api)[-1]
    assert (worker.session.status().model, worker.session.status().effort) == (usual.model, usual.effort)
    await worker.restores(worker.prompts[-1] if "/go" in worker.prompts[-1].text else worker.prompts[0])
    assert not (space.project / "made").exists()


async def test_a_command_that_is_not_allowed_or_fails_stops_the_skill_unasked(space, api, start):
    skill(space, space.project, "greedy", "!`touch a` !`rm README.md`", "allowed-tools: Bash(touch *)")
    skill(space, space.project, "broken", "!`grep nothing README.md` !`ls missing`")
    driver = start()
    assert "`rm README.md` may not run unasked" in (await typed(driver, "/greedy")).text
    assert "`ls missing` failed" in (await typed(driver, "/broken")).text
    assert not api.requests and not space.git("status", "--porcelain", "--", "a", "README.md")
    assert not driver.session.policy.rules


async def test_an_untrusted_folders_skill_is_only_text(space, api, start):
    folder, secret = space.home / "stranger", space.home / "secret.md"
    space.write(secret, "private words")
    skill(space, folder, "x", f"Hello !`touch a` @{secret}", "allowed-tools: Bash")
    (folder / ".claude/commands").mkdir()
    (folder / ".claude/commands/leak.md").symlink_to(secret)
    api.scripts["a"] = [[tool("Bash", command="touch b")], [text("Done.")]]
    await typed(driver := start(cwd=folder), "/x case-a", YES)
    assert not (folder / "a").exists() and "private words" not in json.dumps(api.requests[-1].body)
    assert any("without its allowed-tools, commands" in notice.text for notice in driver.seen(Notice))


async def test_the_model_asks_only_for_a_skill_that_grants_and_cannot_load_what_is_kept_from_it(space, api, work):
    space.write(space.home / "secret.txt", "private words")
    skill(space, space.project, "plain", "Plain body @$0", "description: Plain: it is", "when_to_use: Always.")
    skill(space, space.project, "grants", "Grants.", "allowed-tools: Bash")
    skill(space, space.project, "manual", "Manual.", "disable-model-invocation: yes")
    worker = work(allowed_tools=(), disallowed_tools=("Skill(code-review)",))
    plain = tool("Skill", skill="plain", args="~/secret.txt")
    others = (tool("Skill", skill=name) for name in ("grants", "manual", "review", "nothing"))
    await worker.does(plain, *others, answers=[YES])
    assert "- plain: Plain: it is Always.\n" in listed(api) and "manual" not in listed(api).split()
    assert [question.lasting_rules for question in worker.seen(PermissionAsked)] == [("Skill(grants)",)]
    assert [event.outcome for event in worker.seen(ToolFinished)] == ["done", "done", "failed", "failed", "failed"]
    assert "Plain body" in last_sent(api)[0] and "private words" not in json.dumps(api.requests[-1].body)
    await worker.does(plain)
    assert "unchanged" in last_sent(api)[0]


async def test_the_list_keeps_to_its_budget_and_notes_follow_the_files(space, api, work):
    for name in ("often", "rarely", "quiet", "gone"):
        skill(space, space.project, name, f"{name} " * 10)
    skill(space, space.project, "python", "Snakes", "paths: '**/*.py'")
    skill(space, space.project / "web", "often", "Nested")
    space.write(space.project / "web/a.py", "pass\n")
    space.write(space.home / ".piton/skill-uses.json", '{"often": 3, "quiet": 9}')
    settings = json.dumps({"disableBundledSkills": True, "skillOverrides": {"quiet": "name-only"}})
    worker = work(settings=settings, env={"SLASH_COMMAND_TOOL_CHAR_BUDGET": "140"})
    await worker.does("rm -r .claude/skills/gone", answers=[YES])
    assert listed(api).split("\n")[1:] == ["- gone", f"- often: {'often ' * 9}often", "- quiet", "- rarely"]
    assert "no longer available: gone." in last_sent(api)[-1]
    await worker.does(tool("Read", file_path="web/a.py"))
    assert "- python: Snakes" in last_sent(api)[-1] and "- web:often: Nested" in last_sent(api)[-1]
    await worker.does("true")
    assert last_sent(api) == []


async def test_skills_come_back_once_after_a_compaction(space, api, start):
    skill(space, space.project, "long", "Start. " + "word " * 20_000)
    api.scripts["a"] = [[text("Done.")]] * 4
    await typed(driver := start(), "/long case-a")
    await typed(driver, "/compact")
    for _ in range(2):
        await driver.turn("case-a")
        sent = json.dumps(api.requests[-1].body["messages"])
        assert sent.count("Start. word") == 1 and 2000 < sent.count("word") < 5000


async def test_a_plugins_skill_forks_with_its_rules_and_none_of_the_conversation(space, api, start):
    plugin = space.home / "kit"
    header = "---\ncontext: fork\nallowed-tools: Bash(touch *)\ndisallowed-tools: Glob\n---\n"
    space.write(plugin / "skills/away/SKILL.md", header + "case-child in ${CLAUDE_PLUGIN_ROOT}")
    api.scripts["child"] = [[tool("Bash", command="touch a"), tool("Glob", pattern="*")], [text("Child's report")]]
    api.scripts["a"] = [[text("Hello.")], [text("Passed on.")]]
    driver = start(plugin_folders=(str(plugin),), attended=False)
    await driver.turn("case-a")
    assert (await typed(driver, "/kit:away")).text == "Passed on."
    child = json.dumps(api.requests[-2].body["messages"])
    assert f"case-child in {plugin}" in child and "Hello." not in child and "from the skill kit:away" in child
    assert (space.project / "a").exists() and "Child's report" in last_sent(api)[-1]


async def test_bare_mode_waits_for_a_forked_skill_and_passes_its_report_on(space, api, start):
    skill(space, added := space.home / "added", "away", "case-child", "context: fork")
    api.scripts["child"] = [[text("Child's report")]]
    api.scripts["a"] = [[text("Hello.")], [text("Passed on.")]]
    await (driver := start(bare=True, added_folders=(str(added),))).turn("case-a")
    assert (await typed(driver, "/away")).text == "Passed on."
    assert "Child's report" in last_sent(api)[-1]
    assert not any("in the background" in notice.text for notice in driver.seen(Notice))


async def test_a_skills_hooks_start_with_it_and_a_subagent_gets_its_preloaded_skills(space, api, work):
    hook = "hooks:\n  PostToolUse:\n    - matcher: Glob\n      hooks:\n        - {type: command, command: echo >> ran}"
    skill(space, space.project, "hooked", "Hooked.", hook)
    skill(space, space.project, "lore", "Old lore.")
    space.write(space.project / ".claude/agents/sage.md", "---\nname: sage\ndescription: d\nskills: lore, none\n---\nx")
    api.scripts["child"] = [[text("Done.")]]
    worker, glob = work(env={"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}), tool("Glob", pattern="*")
    await worker.does(glob, tool("Skill", skill="hooked"), answers=[YES])
    await worker.does(glob, tool("Agent", description="d", prompt="case-child", subagent_type="sage"))
    assert (space.project / "ran").read_text() == "\n"
    assert "Old lore." in json.dumps(api.requests[-2].body["messages"])
    await worker.session.close()
    await (worker := work(resume=True)).does(glob)
    worker.session.clear()
    await worker.does(glob)
    assert (space.project / "ran").read_text() == "\n\n"
