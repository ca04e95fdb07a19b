"""What a large set-up adds to the time to the first key. The two kinds of launch take turns, so that drift cancels.

python -m benchmarks.extensions
"""

from __future__ import annotations

import json
from statistics import median

from benchmarks.changes import Figures, launch
from tests.peers.servers import small
from tests.rig.scripted_api import ScriptedApi
from tests.rig.workspace import Workspace

SKILLS, AGENTS, SERVERS, RUNS = 200, 50, 10, 11
BODY = "Read the files that the request names, and follow the project's own habits.\n" * 40


def furnish(space: Workspace) -> None:
    for kind, count, file in (("skills", SKILLS, "{}/SKILL.md"), ("agents", AGENTS, "{}.md")):
        for name in (f"{kind}-{number}" for number in range(count)):
            text = f"---\nname: {name}\ndescription: Use this for any work on {name}.\n---\n{BODY}"
            space.write(space.home / ".claude" / kind / file.format(name), text)
    servers = {f"server{number}": small() for number in range(SERVERS)}
    space.write(space.home / ".piton/mcp.json", json.dumps({"mcpServers": servers}))


def first_key() -> Figures:
    with Workspace() as plain, Workspace() as furnished, ScriptedApi({}) as api:
        furnish(furnished)
        times: dict[Workspace, list[float]] = {plain: [], furnished: []}
        for _ in range(RUNS + 1):  # the first launch warms caches and is dropped
            for space, taken in times.items():
                with launch(space, api) as terminal:
                    taken.append((terminal.wait_ready() - terminal.started) * 1000)
        without, with_all = (median(taken[1:]) for taken in times.values())
        yield "launch to first key, with no extensions, ms", without
        yield f"with {SKILLS} skills, {AGENTS} agents and {SERVERS} MCP servers, ms", with_all
        yield "added, % (target: under 10)", (with_all / without - 1) * 100


if __name__ == "__main__":
    for name, value in first_key():
        print(f"{name:80}{value:8.1f}", flush=True)
