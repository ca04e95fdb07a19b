from contextlib import AsyncExitStack
from itertools import permutations

import pytest

from piton.engine.changes.recorder import Recorder
from piton.engine.changes.undo import runs_by_path


def recorder_for(config):
    return Recorder(config, "project", "journal", lambda event: None, 0)


def recorded(recorder):
    runs = runs_by_path(recorder.journal.changes(0))
    return {path.rpartition("/")[2]: [run.before.kind for run in own] for path, own in runs.items()}


@pytest.mark.parametrize("order", list(permutations(range(4)))[::5])
async def test_overlapping_steps_record_each_change_once_and_none_as_the_users(configure, space, order):
    recorder, folder = recorder_for(configure()), space.project / "new"
    steps = [(None, "one"), (folder / "shared", "shared"), (None, "two"), (folder / "shared", "shared")]
    stacks = [AsyncExitStack() for _ in steps]
    await recorder.prepare()
    for number, (path, _) in enumerate(steps):
        await stacks[number].enter_async_context(recorder.step(str(number), path))
    for number in order:
        folder.mkdir(exist_ok=True)
        (folder / steps[number][1]).write_text(str(number))
        await stacks[number].aclose()
        async with recorder.step("idle", None):
            pass
    assert recorded(recorder) == {name: ["absent"] for name in ("new", "one", "shared", "two")}
    assert "user" not in {entry["kind"] for entry in recorder.journal.entries}
    assert not recorder.journal.entries[-1].get("open")
    await recorder.close()


async def test_a_kill_during_overlapping_steps_loses_the_changes_of_neither(configure, space):
    killed = recorder_for(config := configure())
    async with killed.step("command", None), killed.step("write", space.project / "written"):
        for name in ("written", "made"):
            (space.project / name).write_text(name)
        next_start = recorder_for(config)
        await next_start.prepare()
        assert recorded(next_start) == {"written": ["absent"], "made": ["absent"]}
    await killed.close()
    await next_start.close()
