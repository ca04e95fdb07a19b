"""How long a decision takes under 500 rules, over the table of ordinary commands.

python -m benchmarks.permissions
"""

from __future__ import annotations

import time
from statistics import median, quantiles

from piton.engine.config.load import Flags, load_config
from piton.engine.data import Access
from piton.engine.permissions.policy import Policy
from tests.engine.permissions.conftest import FILES
from tests.engine.permissions.test_commands import TABLE
from tests.rig.workspace import Workspace

RULES = {
    "allow": [
        *(f"Bash({program} task{n} *)" for n in range(50) for program in ("git", "npm", "make", "tool", "*")),
        *(f"Edit(/area{n}/**)" for n in range(50)),
    ],
    "ask": [*(f"Bash(git verb{n} *)" for n in range(25)), *(f"Edit(*.lock{n})" for n in range(25))],
    "deny": [*(f"Bash(danger{n} *)" for n in range(50)), *(f"Read(**/*.secret{n})" for n in range(100))],
}


def report(name: str, policy: Policy, calls: list[tuple[str, Access]]) -> None:
    times = []
    for tool, access in calls * 3:
        start = time.perf_counter()
        policy.decide(tool, access)
        times.append((time.perf_counter() - start) * 1000)
    print(f"{name:12} median {median(times):5.2f} ms, 95th percentile {quantiles(times, n=20)[-1]:5.2f} ms", end="")
    print(f", slowest {max(times[len(calls) :]):5.2f} ms, first {times[0]:5.2f} ms")


if __name__ == "__main__":
    with Workspace(FILES, {"permissions": RULES}) as space:
        policy = Policy(load_config(space.project, space.env("http://127.0.0.1:9"), Flags()))
        print(f"{len(policy.rules)} rules, {len(TABLE)} commands")
        report("commands", policy, [("Bash", Access("run", command)) for _, command in TABLE])
        files = [str(space.project / name) for name in FILES] * 10
        report(
            "file tools",
            policy,
            [call for f in files for call in (("Read", Access("read", f)), ("Edit", Access("write", f)))],
        )
