import json
import platform
import re
from datetime import date
from pathlib import Path

import pytest

from piton.engine.events import Notice
from tests.rig.scripted_api import text

SNAPSHOT = Path(__file__).parents[3] / "snapshots/first-request.json"


@pytest.fixture
def first_system(start, api):
    async def send(settings=None, **options):
        api.scripts["a"] = [[text("Hi")]]
        send.driver = start(settings=json.dumps(settings or {}), **options)
        await send.driver.turn("case-a")
        return "\n".join(block["text"] for block in api.requests[-1].body["system"])

    return send


async def test_the_first_request_is_as_reviewed_and_under_33_kb(first_system, api, space, request):
    await first_system()
    sent = json.dumps(api.requests[0].body, indent=1, ensure_ascii=False) + "\n"
    system = f"{platform.system()} {platform.release()} ({platform.machine()})"
    for varying, stand_in in ((str(space.project), "PROJECT"), (system, "SYSTEM"), (date.today().isoformat(), "DATE")):
        sent = sent.replace(varying, stand_in)
    sent = re.sub(r"/\S+/projects/[\w-]+/memory", "MEMORY", sent)
    sent = re.sub(r"[0-9a-f]{7,} Start", "HASH Start", sent)
    if request.config.getoption("--snapshot-update"):
        SNAPSHOT.write_text(sent)
    assert sent == SNAPSHOT.read_text()
    assert api.requests[0].size < 33_000


async def test_it_gives_the_git_state(first_system, space):
    space.write(space.project / "new.py", "")
    assert "Branch: main\nChanges:\n?? new.py\nRecent commits:" in await first_system()


async def test_git_instructions_can_be_left_out(first_system):
    system = await first_system({"includeGitInstructions": False})
    assert "force-push" not in system
    assert "Branch:" not in system


async def test_language_and_attribution_are_obeyed(first_system):
    system = await first_system({"language": "japanese", "attribution": {"commit": "Made with care", "pr": ""}})
    assert "language: japanese" in system
    assert "End each commit message with a blank line and this text:\nMade with care" in system
    assert "Add no attribution or co-author line of your own to a pull request" in system


@pytest.mark.parametrize("saved", [b"Use tabs.\nAlways.\n", b"\xef\xbb\xbfUse tabs.\r\nAlways.\r\n\r\n"])
async def test_the_root_claude_md_is_loaded_from_a_subfolder(first_system, space, saved):
    space.write(space.project / "CLAUDE.md", saved)
    (space.project / "src").mkdir()
    assert 'CLAUDE.md">\nUse tabs.\nAlways.\n</file>' in await first_system(cwd=space.project / "src")


async def test_a_long_claude_md_is_loaded_whole_and_an_absurd_one_is_named(first_system, space):
    space.write(space.project / "CLAUDE.md", "rule\n" * 20_000 + "the last rule")
    space.write(space.project / ".claude/CLAUDE.md", "x" * 1_000_001)
    assert "the last rule" in await first_system()
    assert "larger than 1 MB" in first_system.driver.seen(Notice)[0].text


async def test_an_untrusted_folder_runs_no_git_program_and_links_to_no_outside_file(first_system, space):
    (space.home / ".claude.json").unlink()
    space.write(space.home / "secret", "the secret")
    (space.project / "CLAUDE.md").symlink_to(space.home / "secret")
    space.git("config", "core.fsmonitor", "touch ran; false")
    system = await first_system()
    assert "Branch: main" in system
    assert "the secret" not in system
    assert not (space.project / "ran").exists()
