"""Sessions are killed at seeded moments, and then resumed. Five kills, times PITON_TEST_EFFORT."""

import asyncio
import multiprocessing
import os
import random
import signal
from collections import Counter

import psutil
import pytest

from piton.engine.config import layers
from tests.drivers import PATIENCE_SECONDS, files_in
from tests.effort import EFFORT
from tests.engine import doomed
from tests.engine.doomed import PHASES, Fate
from tests.rig.scripted_api import text, thinking, tool
from tests.rig.workspace import Workspace

FILES = {"a.txt": "one\ntwo\n", "linked": "long enough to shrink\nend\n", "src/b.py": "b\n", "run.sh": "true\n"}
WRITTEN = {b"one\n2\n", b"short\nend\n", b"new\n" * 5000, b"false\n"}
SCRIPTS = {
    "first": [
        [
            thinking("Where to begin?"),
            text("I will edit two files and write a third. " * 4, 20, 0.03),
            tool("Edit", file_path="a.txt", old_string="two", new_string="2"),
            tool("Edit", file_path="linked", old_string="long enough to shrink", new_string="short"),
            tool("Write", file_path="new/deep/c.txt", content="new\n" * 5000),
        ],
        [text("Done.")],
    ],
    "second": [
        [
            tool("Edit", file_path="run.sh", old_string="true", new_string="false"),
            tool("Bash", command="mv src lib; chmod +x run.sh; ln -s a.txt alias"),
        ],
        [text("Done.")],
    ],
    "again": [[text("Still here.")]],
}
ROUNDS_A_TEST = 10
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["pytest", doomed.__name__])


def furnish(space):
    for name, content in FILES.items():
        space.write(space.project / name, content)
    os.link(space.project / "linked", space.project / "twin")
    return files_in(space.project)


def run(space, api, fate):
    """Returns the exit status, and the phase of each moment that it passed."""
    api.scripts |= SCRIPTS | {"aside": [[text("A summary of the work. " * 4, 20)]]}
    trail = space.home / "trail"
    process = FORKS.Process(
        target=doomed.live, args=(space.project, space.env(api.url), layers.MANAGED_FOLDER, fate, trail), daemon=True
    )
    process.start()
    process.join(3 * PATIENCE_SECONDS)
    return process.exitcode, trail.read_text().split()


def fates(moments, first_round):
    """A round is one kill in each phase. In every third, a delay can carry a kill into the next phase."""
    for number in range(first_round, min(first_round + ROUNDS_A_TEST, EFFORT)):
        chance = random.Random(number)
        for phase in PHASES:
            delay = chance.random() / 200 * (number % 3 == 2)
            yield Fate(phase, chance.randint(1, moments[phase]), delay)


async def commands_have_ended(project):
    async with asyncio.timeout(PATIENCE_SECONDS):
        while any(process.info["cwd"] == str(project) for process in psutil.process_iter(["cwd"])):
            await asyncio.sleep(0.01)


@pytest.mark.parametrize("first_round", range(0, EFFORT, ROUNDS_A_TEST))
async def test_a_killed_session_resumes_and_no_file_is_lost_or_half_written(api, work, space, first_round):
    original = furnish(space)
    status, trail = run(space, api, Fate())
    worked, landed = files_in(space.project), Counter()
    assert (status, {content for content, _ in worked.values()} >= WRITTEN) == (0, True)
    for number, fate in enumerate(fates(Counter(trail), first_round)):
        with Workspace() as site:
            print(fate)
            furnish(site)
            status, trail = run(site, api, fate)
            assert status == -signal.SIGKILL
            landed[trail[-1]] += 1
            await commands_have_ended(site.project)
            worker = work(resume=True, cwd=site.project, env=site.env(api.url))
            await check(worker, site.project, original, worked, finishes=number // len(PHASES) % 2 == 0)
            await worker.session.close()
    print("The kills landed in", dict(landed))
    assert landed.keys() == PHASES.keys()


async def check(worker, project, original, worked, finishes):
    is_restoring, found = await worker.rewinder.unfinished(), files_in(project)
    assert found.keys() <= original.keys() | worked.keys()
    assert [name for name in found if found[name][0] not in (s[name][0] for s in (original, worked) if name in s)] == []
    assert original.keys() & worked.keys() <= found.keys()
    if is_restoring:
        await worker.rewinder.settle_unfinished(finishes)
        assert files_in(project) == (worked if worker.prompts else original)
        if not worker.prompts and worker.rewinder.redo_target():
            await worker.redoes()
            assert (files_in(project), len(worker.prompts)) == (worked, 2)
    assert (await worker.turn("case-again")).text == "Still here."
    await worker.restores(worker.prompts[0])
    assert files_in(project) == original
