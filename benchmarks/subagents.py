"""What 20 subagents at work cost the typist, measured like `benchmarks.changes`.

python -m benchmarks.subagents
"""

from __future__ import annotations

from benchmarks.changes import Figures, launch
from benchmarks.race import key_to_paint_ms
from tests.rig.scripted_api import Reply, ScriptedApi, text, tool
from tests.rig.workspace import Workspace

AGENTS, STEPS = 20, 60
# About 80 tokens a second, for two seconds before each call.
MUSING = text("I will look at the next file, to see what it does. " * 13, chunk=16, pause=0.05)


def parallel_subagents() -> Figures:
    steps: list[Reply] = [
        [MUSING, tool("Read", file_path="a.py") if n % 4 else tool("Bash", command="ls")] for n in range(STEPS)
    ]
    calls = [tool("Agent", description=f"job {n}", prompt="case-job", run_in_background=False) for n in range(AGENTS)]
    with (
        Workspace({"a.py": "value = 1\n" * 50}) as space,
        ScriptedApi({"main": [calls], "job": steps}) as api,
        launch(space, api) as terminal,
    ):
        terminal.wait_ready()
        terminal.pump(8)
        yield "key to paint, idle, ms", (idle := key_to_paint_ms(terminal))
        terminal.submit("case-main")
        terminal.wait_output("Read a.py", 120)
        terminal.pump(3)
        before, spent = len(api.requests), terminal.cpu_seconds()
        busy = sorted(key_to_paint_ms(terminal) for _ in range(3))[1]
        yield f"key to paint beside {AGENTS} subagents, ms", busy
        yield "as a multiple of idle", busy / idle
        yield "requests that they made meanwhile", (made := len(api.requests) - before)
        yield "processor time for each, ms", (terminal.cpu_seconds() - spent) * 1000 / made


if __name__ == "__main__":
    for name, value in parallel_subagents():
        print(f"{name:64}{value:8.1f}", flush=True)
