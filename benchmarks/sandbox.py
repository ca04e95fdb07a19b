"""What the sandbox adds to a command.

python -m benchmarks.sandbox
"""

from __future__ import annotations

import asyncio
import time
from statistics import median

from piton.engine.config.load import Flags, load_config
from piton.engine.sandbox.patterns import SETTLED_NS
from piton.engine.sandbox.sandbox import Sandbox
from piton.engine.tools.base import ToolContext
from piton.engine.tools.bash import Bash, BashInput
from piton.engine.tools.shell import Shell
from tests.rig.workspace import Workspace


async def command_ms(*, confined: bool = True, files: int = 0, hidden: int = 0) -> float:
    rules = ["Read(.env)", "Read(*.pem)"] if files or hidden else []
    with Workspace(settings={"permissions": {"deny": rules}}) as space:
        for name in [*(f"src/{n // 25}/{n}.py" for n in range(files)), *(f"{n}.pem" for n in range(hidden))]:
            space.write(space.project / name, "")
        await asyncio.sleep(SETTLED_NS / 1e9)
        config = load_config(space.project, space.env("http://127.0.0.1:9"), Flags())
        sandbox, shell = Sandbox(config, lambda host, port: asyncio.sleep(0, False)), Shell(space.project, config.env)
        context = ToolContext(space.project, config.env, space.home, shell, sandbox=sandbox if confined else None)
        times = []
        for _ in range(30):
            start = time.perf_counter()
            assert not (await Bash().run(BashInput(command="true"), context)).is_error
            times.append((time.perf_counter() - start) * 1000)
        await shell.close()
        await sandbox.close()
    return median(times)


if __name__ == "__main__":
    for name, case in {
        "outside the sandbox": {"confined": False},
        "in the sandbox": {},
        "with two floating denies, in 1,000 files": {"files": 1_000},
        "with two floating denies, in 50,000 files": {"files": 50_000},
        "with 100 hidden files": {"hidden": 100},
    }.items():
        print(f"{f'`true` {name}, median ms':64}{asyncio.run(command_ms(**case)):8.1f}", flush=True)
