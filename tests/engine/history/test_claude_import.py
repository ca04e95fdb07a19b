import pytest

from piton.engine import events
from piton.engine.data import PitonError
from piton.engine.keeping.resuming import locate, resume
from piton.engine.session import Session
from tests.claude_transcript import ClaudeTranscript
from tests.drivers import SessionDriver, files_in
from tests.rig.scripted_api import text


@pytest.fixture
def theirs(space):
    t = ClaudeTranscript(space)
    t.line(type="file-history-snapshot", messageId="x", snapshot={})
    t.user("<command-name>/model</command-name><command-args>opus</command-args>")
    t.user("Fix the parser")
    t.row("attachment", attachment={"type": "todo_reminder", "content": []})
    t.assistant("m1", {"type": "thinking", "thinking": "Hm", "signature": "theirs"})
    t.assistant("m1", "Looking.")
    first = t.call("m1", "toolu_1", "Edit", file_path="/w/a.py")
    second = t.call("m1", "toolu_2", "ToolSearch", query="web")
    t.result("toolu_2", [{"type": "tool_reference", "tool_name": "WebFetch"}], parentUuid=second)
    hunk = {"oldStart": 1, "oldLines": 1, "newStart": 1, "newLines": 1, "lines": ["-a", "+b"]}
    patch = {"filePath": "/w/a.py", "structuredPatch": [hunk]}
    on_path = t.result("toolu_1", "Edited \ud83d", parentUuid=first, toolUseResult=patch)
    t.user("An abandoned branch")
    t.row("attachment", attachment={"type": "queued_command", "prompt": "And the lexer"}, parentUuid=on_path)
    t.assistant("m2", "API Error: 529", model="<synthetic>", isApiErrorMessage=True)
    t.assistant("m3", {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {}})
    t.assistant("m3", " ")
    before = t.assistant("m4", "Both are fixed.")
    t.row("system", subtype="compact_boundary", parentUuid=None, logicalParentUuid=before)
    t.user("Summary: the parser was fixed.", isCompactSummary=True)
    t.user([{"type": "text", "text": "<system-reminder>x</system-reminder>"}, {"type": "text", "text": "Now test"}])
    t.call("m5", "toolu_3", "mcp__ci__run", suite="all")
    t.user("A subagent's task", isSidechain=True, parentUuid=None)
    t.line(type="custom-title", customTitle="Parser work")
    t.line(type="user", uuid="broken", message=7)
    return t


async def test_a_copy_of_claude_codes_session_reads_well_and_goes_on(theirs, configure, api, space):
    api.scripts["b"] = [[text("B")]]
    config, before = configure(), files_in(space.home / ".claude")
    driver = SessionDriver(session := Session(config, resume(config, locate(config, "parser WORK"))))
    past = session.past_events()

    def texts(kind):
        return [event.text for event in past if isinstance(event, kind)]

    prompts = [prompt for prompt in texts(events.PromptAdded) if not prompt.startswith("Summary")]
    assert prompts == ["Fix the parser", "And the lexer", "Now test"]
    assert texts(events.TextStreamed) == ["Looking.", "Both are fixed."]
    assert {"/model opus", "API Error: 529"} <= set(texts(events.Notice))
    finished = [event for event in past if isinstance(event, events.ToolFinished)]
    assert [(e.outcome, bool(e.view.diff)) for e in finished] == [
        ("done", True),
        ("done", False),
        ("interrupted", False),
    ]
    assert sum(bool(row.get("isCompactSummary")) for row in session.log.rows) == 1
    assert (session.keeper.title, session.ledger.cost, session.keeper.stale_tokens()) == ("Parser work", 0, 121_050)
    assert b'"usage"' not in session.log.path.read_bytes()
    assert (await driver.turn("case-b")).text == "B"
    await session.close()
    assert session.log.session_id != theirs.path.stem
    assert files_in(space.home / ".claude") == before


async def test_all_that_came_before_a_compaction_is_a_valid_request_too(theirs, configure, api):
    api.scripts["b"] = [[text("B")]]
    theirs.path.write_text(theirs.path.read_text().replace("isCompactSummary", "other"))
    driver = SessionDriver(Session(config := configure(), resume(config, theirs.path)))
    assert (await driver.turn("case-b")).text == "B"
    await driver.session.close()
    assert b"toolu_2" in api.requests[-1].raw


def test_a_file_without_a_conversation_is_refused(space, configure):
    (empty := ClaudeTranscript(space)).line(type="summary", summary="Nothing")
    with pytest.raises(PitonError, match="holds no conversation"):
        resume(configure(), empty.path)
