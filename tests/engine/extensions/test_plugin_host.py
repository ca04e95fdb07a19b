import json

from piton.engine.events import Notice, TurnEnded
from piton.engine.extensions.plugin_host import PluginHost
from piton.engine.plugins.installing import switch
from tests.rig.plugins import MANIFEST, hook, lay_out
from tests.rig.scripted_api import text, tool


async def test_a_plugins_parts_work_in_a_session_until_it_is_switched_off(work, api, tmp_path):
    watch = 'cat "${CLAUDE_PLUGIN_ROOT}/news"; sleep 99'
    monitor = {"name": "news", "description": "News", "command": watch, "when": "on-skill-invoke:go"}
    manifest = {"name": "kit", "hooks": hook("echo from the hook"), "experimental": {"monitors": [monitor]}}
    files = {MANIFEST: manifest | {"agents": "./gone.md"}, "news": "from the monitor\n"}
    files["skills/go/SKILL.md"] = "From the skill."
    worker = work(plugin_folders=(str(lay_out(tmp_path / "a $kit", files)),), allowed_tools=("Bash", "Skill"))
    agent = worker.session.agent
    await worker.does("true")
    assert agent.tasks.running == [] and any("./gone.md is not in" in each.text for each in worker.seen(Notice))

    api.scripts["watch"] = [[tool("Skill", skill="kit:go")], *[[text("Done.")]] * 3]
    await worker.turn("case-watch")
    while "from the monitor" not in (sent := json.dumps(api.requests[-1].body["messages"])):
        await worker.until(TurnEnded)
    assert "from the hook" in sent and "From the skill." in sent and len(agent.tasks.running) == 1

    switch(worker.session.config, "kit", False)
    assert await agent.extension(PluginHost).reload() == "Loaded 0 plugins."
    assert agent.tasks.running == [] and "kit:go" not in agent.commands()
