"""What a very long session, and very many sessions, cost. Measured like `benchmarks.changes`.

python -m benchmarks.sessions
"""

from __future__ import annotations

import os
from statistics import median

from benchmarks.changes import PITON, Figures, launch
from piton.engine.config.load import Config, Flags, load_config
from piton.engine.data import ToolView
from piton.engine.history.store import new_log
from tests.rig.scripted_api import ScriptedApi
from tests.rig.terminal import Terminal
from tests.rig.workspace import Workspace

MESSAGES, SESSIONS, RUNS = 10_000, 2_000, 11
ANSWER = "The **parser** drops the last `token` when the input has no line break.\n\n- one cause\n- another\n\n" * 4
OUTPUT = "a line of output, of an ordinary length\n" * 20
USAGE = {"input_tokens": 20, "output_tokens": 200, "cache_creation_input_tokens": 500, "cache_read_input_tokens": 9000}


def store_session(config: Config, messages: int, topic: str) -> None:
    """Turns of four messages: a prompt, a call, its result and an answer."""
    log = new_log(config)

    def reply(block: dict[str, object]) -> None:
        message = {"role": "assistant", "model": "claude-opus-5-5", "content": [block], "usage": USAGE}
        log.append("assistant", message=message, costUSD=0.01)

    with log.batched():
        for turn in range(messages // 4):
            log.add_text(f"Look into {topic}, part {turn}", checkpoint=turn + 1)
            reply({"type": "tool_use", "id": f"toolu_{turn}", "name": "Bash", "input": {"command": "make test"}})
            log.add_result(f"toolu_{turn}", OUTPUT, "done", ToolView(body=OUTPUT), {"stdout": OUTPUT})
            reply({"type": "text", "text": f"{ANSWER}Finished_{topic}_{turn}"})
    log.close()


def long_session() -> Figures:
    with Workspace() as space, ScriptedApi({}) as api:
        store_session(load_config(space.project, space.env(api.url), Flags()), MESSAGES, "all")
        delays = []
        for _ in range(RUNS):
            with Terminal([PITON, "--continue"], space.env(api.url), space.project) as terminal:
                terminal.wait_output(f"_all_{MESSAGES // 4 - 1}")
                terminal.send("λ")
                delays.append((terminal.wait_output("λ") - terminal.started) * 1000)
                terminal.send("\x15")
                terminal.pump(0.5)
    yield f"resume {MESSAGES:,} messages: launch to the last one drawn and a key echoed, ms", median(delays)


def many_sessions() -> Figures:
    with Workspace() as space, ScriptedApi({}) as api:
        config = load_config(space.project, space.env(api.url), Flags())
        for number in range(SESSIONS):
            store_session(config, 100, f"topic{number}x")
        os.sync()
        opening, searching = [], []
        with launch(space, api) as terminal:
            terminal.wait_ready()
            terminal.send("\x15")
            terminal.pump(5)
            for run in range(RUNS):
                terminal.send("/resume")
                terminal.pump(0.3)
                sent = terminal.send("\r")
                opening.append((terminal.wait_output(f"topic{SESSIONS - 1}x") - sent) * 1000)
                terminal.wait_screen("2,000 sessions")
                sent = terminal.send(f"finished_topic{run}x")
                searching.append((terminal.wait_output(f"into topic{run}x") - sent) * 1000)
                terminal.send("\x1b")
                terminal.pump(0.5)
    yield f"picker on {SESSIONS:,} sessions of 100 messages: Enter to the list, ms", median(opening)
    yield "the same, the first time, ms", opening[0]
    yield "the same: a word typed to its one match, ms", median(searching)


if __name__ == "__main__":
    for figures in (long_session(), many_sessions()):
        for name, value in figures:
            print(f"{name:80}{value:8.1f}", flush=True)
