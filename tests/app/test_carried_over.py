"""The small switches and commands that people bring along from Claude Code."""

import json
import os
import shutil

import pytest

from piton.app.commands.table import dispatch
from piton.app.controllers import away
from piton.app.controllers.stage import Stage
from piton.engine.data import PitonError
from tests.drivers import using
from tests.rig.scripted_api import text


def test_a_variable_outranks_its_setting_also_after_a_reload(configure):
    env = {"CLAUDE_CODE_DISABLE_BUNDLED_SKILLS": "1", "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS": "0"}
    own = {"includeGitInstructions": False, "env": {"CLAUDE_CODE_SYNTAX_HIGHLIGHT": "false"}}
    config = configure(env, settings=json.dumps(own))
    config.reload_settings()
    assert all(
        map(config.settings.get, ("disableBundledSkills", "includeGitInstructions", "syntaxHighlightingDisabled"))
    )


@pytest.mark.skipif(not shutil.which("zsh"), reason="needs zsh")
async def test_commands_run_in_the_named_shell_and_know_the_session(work, api):
    worker = work(env={"CLAUDE_CODE_SHELL": "zsh"})
    await worker.does('echo "$ZSH_NAME $CLAUDE_PID $CLAUDE_CODE_SESSION_ID"')
    assert f"zsh {os.getpid()} {worker.session.log.session_id}" in str(api.requests[-1].body["messages"][-1])


async def test_a_private_session_with_a_recap_a_colour_and_the_reply_in_the_editor(configure, api, space, monkeypatch):
    async def edit_bytes(self, content, name, line):
        assert content.endswith(b"Got it.\n")
        return b"edited" + content

    monkeypatch.setattr(Stage, "edit_bytes", edit_bytes)
    monkeypatch.setattr(away, "AWAY_SECONDS", 0.01)
    api.scripts |= {"a": [[text("Got it.")]], "aside": [[text("All is done.")]]}
    switches = ("SKIP_PROMPT_HISTORY", "HIDE_CWD", "DISABLE_ATTACHMENTS", "ENABLE_AWAY_SUMMARY")
    config = configure({f"CLAUDE_CODE_{name}": "1" for name in switches}, settings='{"externalEditorContext": true}')
    async with using(config, size=(120, 24)) as user:
        await user.send("case-a @README.md")
        await user.sees("Recap: All is done.")
        assert "Attached" not in user.screen()
        assert space.project.name not in user.screen()
        await user.send("/color mauve")
        await user.sees("/color takes one of red")
        await user.send("/color Red")
        await user.waits_for(lambda: user.app.views.prompt.lines(80)[0][0][1] == "error")
        await user.press("ctrl+g")
        await user.waits_for(lambda: user.draft == "edited")
        await user.press("up", "up", "up")
        assert user.draft == "case-a @README.md"
        with pytest.raises(PitonError, match="/restart would lose it"):
            dispatch(user.app.session, "/restart")
    assert [file for file in config.paths.piton_home.rglob("*") if file.is_file()] == []
