import json
import shlex
import sys

from tests.drivers import using
from tests.rig.plugins import lay_out
from tests.rig.scripted_api import text, tool

SCRIPT = """import json, sys
print("junk")
for task in json.load(sys.stdin)["tasks"]:
    content = f"\\x1b[31m[b]{task['description']}\\x1b[0m is {task['status']}" * (task["description"] == "Dig")
    print(json.dumps({"id": task["id"], "content": content}))
"""


async def test_a_plugins_command_rewrites_and_hides_the_rows_of_subagents(configure, api, tmp_path, monkeypatch):
    monkeypatch.setattr("piton.app.controllers.background_work.REWRITE_SECONDS", 0.1)
    line = {"type": "command", "command": f'{shlex.quote(sys.executable)} "${{CLAUDE_PLUGIN_ROOT}}/rows.py"'}
    kit = lay_out(tmp_path / "kit", {"settings.json": json.dumps({"subagentStatusLine": line}), "rows.py": SCRIPT})
    api.scripts["a"] = [[tool("Agent", description=it, prompt="case-b") for it in ("Dig", "Hide")], [text("Sent.")]]
    api.scripts["b"] = [[tool("Bash", command="sleep 60")]]
    async with using(configure(allowed_tools=("Bash",), plugin_folders=(str(kit),))) as user:
        await user.send("case-a")
        await user.sees(r"(?s)◇ \[b\]Dig is running.*2 tasks")
        await user.waits_for(lambda: user.screen().count("◇") == 1)
