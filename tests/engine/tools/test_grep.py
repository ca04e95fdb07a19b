import asyncio
import os
import re
import sys

import psutil
import pytest

from piton.engine.tools import ripgrep


@pytest.fixture(autouse=True)
def tree(desk):
    files = {
        "src/b.ts": b"cat caf\xe9\r\ndog\r\n",
        "a.py": "one\ncat\nthree\nfour\nfive\nCat cat\n",
        ".ci/run": "cat --files\n",
        ".gitignore": "build\nignored.py\n",
        ".git/config": "cat\n",
        "build/c.py": "cat\n",
        "ignored.py": "cat\n",
        "blob.bin": b"\0cat\n",
    }
    for age, (name, content) in enumerate(files.items()):
        os.utime(desk.put(name, content), (1000 - age, 1000 - age))


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, ["src/b.ts", "a.py", ".ci/run"]),
        ({"glob": "*.py"}, ["a.py"]),
        ({"glob": "**/*"}, ["src/b.ts", "a.py", ".ci/run"]),
        ({"glob": "*.{py,md},run  ./src/*"}, ["src/b.ts", "a.py", ".ci/run"]),
        ({"glob": "!*.py"}, ["src/b.ts", ".ci/run"]),
        ({"type": "ts"}, ["src/b.ts"]),
        ({"type": "ts", "glob": "*.{py,ts}"}, ["src/b.ts"]),
        ({"path": "ignored.py"}, ["ignored.py"]),
        ({"path": "build"}, ["build/c.py"]),
        ({"pattern": "--files"}, [".ci/run"]),
        ({"pattern": "dog$"}, ["src/b.ts"]),
        ({"pattern": r"\r$"}, ["src/b.ts"]),
        ({"pattern": "DOG", "-i": True}, ["src/b.ts"]),
        ({"glob": "*.none"}, []),
    ],
)
async def test_files_are_listed_newest_first_without_ignored_ones(desk, fields, expected):
    assert (await desk.call("Grep", **{"pattern": "cat"} | fields)).output["filenames"] == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, ".ci/run:1:cat --files\na.py:2:cat\na.py:6:Cat cat\nsrc/b.ts:1:cat caf\ufffd"),
        ({"glob": "*.py", "-C": 1}, "a.py-1-one\na.py:2:cat\na.py-3-three\n--\na.py-5-five\na.py:6:Cat cat"),
        ({"path": "a.py", "context": 1, "-B": 0}, "2:cat\n3-three\n--\n6:Cat cat"),
        ({"path": "a.py", "-o": True, "-i": True, "-n": False}, "cat\nCat\ncat"),
        ({"path": "a.py", "pattern": "three.*five", "multiline": True}, "3:three\n4:four\n5:five"),
        ({"path": "blob.bin"}, "1:\0cat"),
        ({"output_mode": "count"}, ".ci/run:1\na.py:2\nsrc/b.ts:1\n[4 matches in 3 files in all.]"),
        ({"pattern": "zebra"}, "No matches."),
    ],
)
async def test_lines_and_counts_come_in_path_order(desk, fields, expected):
    assert (await desk.call("Grep", **{"pattern": "cat", "output_mode": "content"} | fields)).content == expected


@pytest.mark.parametrize("mode", ["files_with_matches", "content", "count"])
async def test_pages_join_up_without_gaps_or_repeats(desk, mode):
    for number in range(260):
        desk.put(f"many/{number}", "needle\n")
    first = await desk.call("Grep", pattern="needle", output_mode=mode)
    assert (first.output["appliedLimit"], first.output["totalFiles"]) == (250, 260)
    offset = int(re.search(r"offset=(\d+)", first.content)[1])
    second = await desk.call("Grep", pattern="needle", output_mode=mode, offset=offset)
    everything = await desk.call("Grep", pattern="needle", output_mode=mode, head_limit=0)
    assert f"{first.view.body}\n{second.view.body}" == everything.view.body
    assert len(set(everything.view.body.split("\n"))) == 260
    assert "past the end" in (await desk.call("Grep", pattern="needle", output_mode=mode, offset=260)).content


async def test_long_lines_and_unlimited_results_stay_bounded(desk):
    desk.put("min.js", ("needle" + "x" * 5000 + "\n") * 2000)
    result = await desk.call("Grep", pattern="needle", output_mode="content", head_limit=0)
    assert len(result.content) < 31_000
    assert "2,000 matches in 1 file in all. Go on with offset=" in result.content


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse names that are not UTF-8")
async def test_odd_file_names_are_searched(desk):
    for name in ("-", "new\nline:1:", os.fsdecode(b"caf\xe9")):
        desk.put(name, "needle\n")
    result = await desk.call("Grep", pattern="needle", output_mode="content")
    assert result.content == "-:1:needle\ncaf\ufffd:1:needle\nnew\nline:1::1:needle"


@pytest.mark.parametrize("mode", ["files_with_matches", "content", "count"])
async def test_hidden_files_stay_out_of_every_part_of_the_result(desk, mode):
    desk.set(hiding_below=lambda folder: lambda name: folder / name == desk.root / "a.py")
    result = await desk.call("Grep", pattern="cat", output_mode=mode)
    assert "a.py" not in repr(result)
    assert "withheld" not in result.content
    assert result.output["totalFiles"] == 2


async def test_bad_input_is_an_error_and_not_an_empty_result(desk):
    os.mkfifo(desk.root / "pipe")
    for fields, expected in (
        ({"pattern": "f("}, "unclosed group"),
        ({"pattern": "a\0"}, "NUL"),
        ({"glob": "[a"}, "unclosed"),
        ({"type": "cobalt"}, "unrecognized file type"),
        ({"path": "b.py"}, "does not exist"),
        ({"path": "pipe"}, "pipe"),
    ):
        assert expected in await desk.refusal("Grep", **{"pattern": "cat"} | fields)


async def test_the_bundled_ripgrep_runs_without_path_or_the_users_config(desk):
    desk.put("rg", "#!/bin/sh\nexit 9\n").chmod(0o755)
    desk.set(env={"PATH": ".", "RIPGREP_CONFIG_PATH": str(desk.put("../rgrc", "--invert-match\n"))})
    assert (await desk.call("Grep", pattern="dog")).content == "src/b.ts"


async def test_a_search_stops_at_the_file_limit_and_says_so(desk, monkeypatch):
    monkeypatch.setattr(ripgrep, "MAX_FILES", 2)
    result = await desk.call("Grep", pattern="cat")
    assert result.output["numFiles"] == 2
    assert "stopped at 2 files" in result.content


@pytest.fixture
def stuck(desk):
    """ripgrep waits for ever on an ignore file that is a pipe."""
    os.mkfifo(desk.root / ".ignore")


def running_searches():
    return [child for child in psutil.Process().children() if child.name() == "rg"]


async def test_a_search_that_hangs_times_out(desk, stuck, monkeypatch):
    monkeypatch.setattr(ripgrep, "TIMEOUT_SECONDS", 0.2)
    result = await desk.call("Grep", pattern="cat")
    assert (result.output["timedOut"], result.view.summary) == (True, "timed out")
    assert "incomplete" in result.content
    assert not running_searches()


async def test_cancelling_ends_ripgrep(desk, stuck):
    task = asyncio.create_task(desk.call("Grep", pattern="cat"))
    async with asyncio.timeout(10):
        while not (started := running_searches()):
            await asyncio.sleep(0.01)
        task.cancel()
        while started[0].is_running():
            await asyncio.sleep(0.01)
    assert task.cancelled()
