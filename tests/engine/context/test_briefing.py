import json
from datetime import date

import pytest

from piton.app.commands.table import dispatch
from piton.engine.data import Access, PitonError
from piton.engine.events import Answer, Notice, PermissionAsked, PromptAdded, TurnEnded
from piton.engine.history.memory_folder import memory_folder
from piton.engine.history.store import new_log
from piton.engine.permissions.policy import Policy
from tests.drivers import NO, YES, last_sent
from tests.rig.scripted_api import text, tool


@pytest.fixture
def news(api):
    """Run a turn, and return the notes that it added."""
    api.scripts["hi"] = [[text("Hi")], [text("Done")]]

    async def turn(driver, *answers):
        await driver.turn("case-hi", *answers)
        return "".join(last_sent(api)[1:])

    return turn


def system_of(api):
    return "".join(block["text"] for block in api.requests[-1].body["system"])


async def test_a_note_names_only_what_changed_and_only_once(start, space, news, api):
    for name in ("CLAUDE.md", "CLAUDE.local.md", ".claude/rules/a.md"):
        space.write(space.project / name, f"Old {name}")
    await news(start())
    system = system_of(api)
    space.write(space.project / "CLAUDE.md", "New rule")
    (space.project / ".claude/rules/a.md").unlink()
    driver = start(resume=True, added_folders=(str(space.home),))
    told = await news(driver)
    assert [part in told for part in ("New rule", "a.md no longer applies", f"you now: {space.home}")] == [True] * 3
    assert ("CLAUDE.local.md" in told, await news(driver), system_of(api)) == (False, "", system)
    assert [length for _, length in driver.session.briefing.files_in_context()] == [8, 19]


async def test_a_nested_file_comes_once_and_again_after_a_rewind_or_a_compaction(work, space, api):
    space.write(space.project / "src/CLAUDE.md", "NESTED")
    space.write(space.project / "src/a.py", "")
    worker, read = work(), tool("Read", file_path="src/a.py")
    first = await worker.does(read)
    await worker.does(read)
    assert api.requests[-1].raw.count(b"NESTED") == 1
    await worker.restores(first)
    assert "NESTED" not in await worker.next_request()
    await worker.does(read)
    assert api.requests[-1].raw.count(b"NESTED") == 1
    assert [notice.text for notice in worker.seen(Notice)].count("Loaded src/CLAUDE.md.") == 2
    briefing = worker.session.briefing
    await briefing.update("bash", list, anew=True)
    assert briefing.files_in_context() == []
    await briefing.follow([space.project / "src/a.py"])
    assert len(briefing.files_in_context()) == 1


async def test_a_session_with_one_digest_for_all_files_resumes(configure, start, space, news, api):
    for name in ("CLAUDE.md", ".claude/CLAUDE.md"):
        space.write(space.project / name, f"Now {name}")
    stored = f'<file path="{space.project}/CLAUDE.md">\nNow CLAUDE.md\n</file>'
    facts = {"date": date.today().isoformat(), "cwd": str(space.project), "memory_digest": "0123"}
    log, tools = new_log(configure()), [{"name": "Read", "input_schema": {"type": "object"}}]
    log.add_text("Hello")
    log.append("system", subtype="prefix", system=[{"type": "text", "text": stored}], tools=tools, facts=facts)
    log.append("assistant", message={"role": "assistant", "content": [{"type": "text", "text": "Hi"}]})
    told = await news(driver := start(resume=True))
    assert ("Now .claude/CLAUDE.md" in told, "Now CLAUDE.md" in told, system_of(api)) == (True, False, stored)
    assert await news(driver) == ""


@pytest.mark.parametrize(("answer", "is_loaded"), [(YES, True), (Answer(False, lasting=True), False)])
async def test_an_outside_import_asks_once_and_is_skipped_unattended(start, space, news, api, answer, is_loaded):
    space.write(space.project / "CLAUDE.md", "@~/team.md")
    space.write(space.home / "team.md", "TEAM")
    await news(unattended := start(attended=False))
    assert "~/team.md is not loaded" in unattended.seen(Notice)[0].text
    assert "TEAM" not in system_of(api)
    await news(undecided := start(), NO)
    await news(undecided)
    await news(driver := start(), answer)
    assert driver.seen(PermissionAsked)[0].arguments == {"files": ["~/team.md"]}
    assert ("TEAM" in system_of(api)) == is_loaded
    await news(start())
    assert ("TEAM" in system_of(api)) == is_loaded


async def test_the_agent_keeps_notes_unasked_which_the_classifier_does_not_see(work, start, news, api):
    worker = work(allowed_tools=())
    index = memory_folder(worker.session.config) / "MEMORY.md"
    await worker.does(tool("Write", file_path=str(index), content="LEARNT"), tool("Read", file_path=str(index)))
    assert (index.read_text(), await news(worker)) == ("LEARNT", "")
    index.write_text("CORRECTED")
    assert "CORRECTED" in await news(worker)
    await news(driver := start())
    assert ("CORRECTED" in system_of(api), driver.session.briefing.instructions()) == (True, "")


@pytest.mark.parametrize(
    ("name", "options", "verdict"),
    [
        ("a/b.md", {"mode": "dontAsk"}, "allow"),
        ("run.sh", {}, "ask"),
        ("../a.md", {}, "ask"),
        ("link.md", {}, "ask"),
        ("a.md", {"mode": "plan"}, "deny"),
        ("a.md", {"disallowed_tools": ("Edit(~/.claude/**)",)}, "deny"),
        ("a.md", {"settings": '{"autoMemoryEnabled": false}'}, "ask"),
    ],
)
def test_only_markdown_in_the_memory_folder_is_free(configure, space, name, options, verdict):
    (folder := memory_folder(configure())).mkdir(parents=True)
    (folder / "link.md").symlink_to(space.home / "elsewhere.md")
    assert Policy(configure(**options)).decide("Write", Access("write", f"{folder}/{name}")).verdict == verdict


async def test_a_style_replaces_the_coding_guidance_unless_it_keeps_it(start, space, news, api):
    space.write(space.project / ".claude/output-styles/a.md", "---\nname: Poet\ndescription: Rhymes: all\n---\nRHYME")
    space.write(space.home / ".claude/output-styles/terse.md", "---\nkeep-coding-instructions: yes\n---\nTERSE")
    dispatch((driver := start()).session, "/output-style poet")
    await news(driver)
    assert ("RHYME" in system_of(api), "# How to work" in system_of(api)) == (True, False)
    dispatch(driver.session, "/output-style terse")
    told = await news(driver)
    assert ("TERSE" in told, "# How to work" in told, "RHYME" in system_of(api)) == (True, True, True)
    assert json.loads((space.home / ".piton/settings.json").read_text()) == {"outputStyle": "terse"}
    with pytest.raises(PitonError, match="Choose one of Default, Concise"):
        dispatch(driver.session, "/output-style none")


async def test_init_shows_as_one_word_and_sends_the_whole_task(start, news, api):
    await news(driver := start())
    dispatch(driver.session, "/init")
    await driver.until(TurnEnded)
    assert [prompt.text for prompt in driver.seen(PromptAdded)] == ["case-hi", "/init"]
    assert "Put it in CLAUDE.md" in last_sent(api)[0]


async def test_bare_sends_three_tools_and_a_short_prompt(start, space, news, api):
    space.write(space.project / "CLAUDE.md", "RULE")
    await news(start(env={"CLAUDE_CODE_SIMPLE": "1"}))
    assert [each["name"] for each in api.requests[-1].body["tools"]] == ["Read", "Edit", "Bash"]
    assert ("RULE" in system_of(api), len(system_of(api)) < 1000) == (False, True)
