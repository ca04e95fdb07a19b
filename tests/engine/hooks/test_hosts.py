import asyncio
import json
from dataclasses import replace

import pytest

from piton.engine.data import Access, PitonError
from piton.engine.hooks.permission_updates import apply_updates
from tests.rig.scripted_api import text, tool


async def test_callbacks_hear_subagents_whatever_turns_hooks_off_and_listeners_hear_each_run(work, api):
    worker, heard, runs = work(settings=json.dumps({"disableAllHooks": True})), [], []
    hooks = worker.session.agent.hooks

    async def refuse(event, call_id):
        heard.append((event["agent_type"], call_id == event["tool_use_id"]))
        return {"decision": "block", "reason": "no globs"}

    hooks.add_callback("PreToolUse", "Glob", None, False, refuse)
    hooks.add_callback("PreToolUse", "Bash", 0.01, True, lambda *_: asyncio.Future())
    with pytest.raises(PitonError, match="no regular expression"):
        hooks.add_callback("PreToolUse", "(", None, False, refuse)
    hooks.runner.listeners.append(lambda run: runs.append(replace(run)))
    api.scripts["inner"] = [[tool("Glob", pattern="*")], [text("Found.")]]
    looking = tool("Agent", description="look", prompt="case-inner", subagent_type="Explore", run_in_background=False)
    await worker.does(looking, "ls")
    assert heard == [("Explore", True)]
    assert "`callback 2` from the host was stopped" in str(api.requests[-1].tool_results()[1])
    assert [(run.name, run.outcome, run.exit_code) for run in runs] == [
        *(("PreToolUse:Glob", "running", None), ("PreToolUse:Glob", "success", 0)),
        *(("PreToolUse:Bash", "running", None), ("PreToolUse:Bash", "cancelled", None)),
    ]
    assert runs[0].id == runs[1].id != runs[2].id and "no globs" in runs[1].stdout


async def test_permission_updates_change_the_session_and_the_file_that_they_name(start, space, tmp_path):
    session = start().session
    config, policy, folder = session.config, session.policy, tmp_path / "more"

    async def update(kind, **fields):
        return await apply_updates([{"type": kind, **fields}], config, policy)

    def verdict():
        return policy.decide("Bash", Access("run", "make all")).verdict

    rules = [{"toolName": "Bash", "ruleContent": "make *"}]
    for behaviour in ("allow", "ask", "deny"):
        assert await update("addRules", rules=rules, behavior=behaviour) == [] and verdict() == behaviour
    assert await update("removeRules", rules=rules, behavior="deny") == [] and verdict() == "ask"
    assert await update("replaceRules", rules=[], behavior="ask") == [] and verdict() == "allow"
    await update("addDirectories", directories=[str(folder), "~/notes"], destination="userSettings")
    assert config.working_folders[1:] == [folder, space.home / "notes"]
    await update("removeDirectories", directories=[f"{space.home}/notes/"], destination="userSettings")
    await update("setMode", mode="acceptEdits", destination="userSettings")
    assert config.working_folders[1:] == [folder] and policy.mode == "acceptEdits"
    saved = json.loads((space.home / ".claude/settings.json").read_text())["permissions"]
    assert saved == {"additionalDirectories": [str(folder)], "defaultMode": "acceptEdits"}
    assert "not available" in (await update("setMode", mode="bypassPermissions"))[0]
    assert "cannot apply" in (await update("addWings"))[0]
