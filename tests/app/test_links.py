import shutil
import subprocess
from urllib.parse import quote

import pytest

from piton.app.detached.desktop import MEDIA_TYPE, register, unregister
from piton.app.detached.links import Link, folder_of, parse_link
from piton.app.relaunch import Handover, restarted
from piton.engine.data import PitonError
from tests.drivers import last_sent, using
from tests.rig.scripted_api import text


@pytest.mark.parametrize(
    ("address", "link"),
    [
        ("piton-cli://open", Link("", "", "")),
        ("Claude-CLI://open/?repo=acme/pay&q=a+b%0D%0Ac%2B&new=1#top", Link("a b\nc+", "", "acme/pay")),
        ("piton-cli://open?cwd=/a%20b&q=" + quote("\x1b[2J\0\x9ba\u202e\U000e0041\tb"), Link("[2Ja\tb", "/a b", "")),
        ("piton-cli://open?q=" + quote("é" * 5000), Link("é" * 5000, "", "")),
    ],
    ids=range(4),
)
def test_a_link_is_read_without_what_cannot_be_seen(address, link):
    assert parse_link(address) == link


@pytest.mark.parametrize(
    "rest",
    ["run?q=a", "open?cwd=a", "open?cwd=//host/a", "open?cwd=/a%E2%80%AE", "open?repo=a", f"open?q={'a' * 5001}"],
    ids=range(6),
)
def test_a_bad_link_is_refused(rest):
    with pytest.raises(PitonError, match="link"):
        parse_link(f"piton-cli://{rest}")


async def test_a_repository_is_the_clone_that_was_used_last(start, configure, space):
    space.git("remote", "add", "origin", "git@example.com:Acme/pay.git")
    await start().turn("hello")
    config = configure(cwd=space.home)
    assert folder_of(Link("", "", "acme/pay"), config) == (space.project, "")
    folder, remark = folder_of(Link("", "", "acme/other"), config)
    assert folder == space.home and "acme/other" in remark
    with pytest.raises(PitonError, match="not a folder"):
        folder_of(Link("", str(space.home / "gone"), "acme/pay"), config)


async def test_a_links_text_waits_behind_the_trust_question_and_is_never_a_command(configure, space, api):
    api.scripts["a"] = [[text("Read.")]]
    (folder := space.home / "strange").mkdir()
    launch = restarted(configure(), Handover(str(folder), link="!touch made case-a").encoded())
    async with using(**launch._asdict()) as user:
        await user.sees("Do you trust this folder")
        await user.press("enter")
        await user.sees("came from a link(?s:.*)!touch made")
        assert not api.requests
        await user.press("enter")
        await user.waits_for(lambda: api.requests)
        assert "came from a link" not in user.screen()
    assert last_sent(api)[-1].strip() == "!touch made case-a" and not (folder / "made").exists()


@pytest.mark.skipif(not shutil.which("gio"), reason="needs gio")
def test_registering_claims_pitons_own_scheme_alone(configure):
    def handler(media_type):
        return subprocess.run(["gio", "mime", media_type], env=config.env, capture_output=True, text=True).stdout

    config = configure()
    with pytest.raises(PitonError, match="forbids"):
        register(configure(settings='{"disableDeepLinkRegistration": "disable"}'))
    register(config)
    assert "piton-link" in handler(MEDIA_TYPE) and "piton-link" not in handler("x-scheme-handler/claude-cli")
    unregister(config)
    assert "piton-link" not in handler(MEDIA_TYPE)
