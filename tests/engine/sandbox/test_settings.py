import json
from pathlib import Path

import pytest

from piton.engine.sandbox.layout import Layout
from piton.engine.sandbox.seatbelt import profile

OPEN, CLOSED = ({"sandbox": {"allowUnsandboxedCommands": value}} for value in (True, False))


@pytest.mark.parametrize(
    ("layers", "allowed"),
    [
        ({}, True),
        ({"allowUnsandboxedCommands": False, "folder": OPEN}, False),
        ({"allowUnsandboxedCommands": False, "flag": OPEN}, True),
        ({"allowUnsandboxedCommands": True, "folder": CLOSED, "trusted": False}, False),
        ({"flag": OPEN, "managed": CLOSED}, False),
    ],
)
async def test_a_project_cannot_open_the_escape_hatch(make, layers, allowed):
    assert make(**layers).sandbox.allows_escape is allowed


@pytest.mark.parametrize("trusted", [False, True])
async def test_an_untrusted_folder_may_enable_the_sandbox_but_gains_nothing(make, trusted):
    folder = {"sandbox": {"enabled": True, "excludedCommands": ["sh *"], "filesystem": {"disabled": True}}}
    sandbox = make(enabled=False, folder=folder, trusted=trusted).sandbox
    assert (sandbox.enabled, sandbox.auto_allows, sandbox.excluded_commands) == (True, trusted, ["sh *"] * trusted)
    assert dict(sandbox.describe())["Never writable"] != "none"


@pytest.mark.parametrize("layer", ["flag", "managed"])
async def test_a_closed_hatch_keeps_the_repository_from_loosening_anything(make, space, layer):
    loose = {"enabled": False, "excludedCommands": ["sh *"], "filesystem": {"allowWrite": ["/"], "denyRead": ["~/a"]}}
    folder = {"sandbox": loose, "permissions": {"allow": ["Edit(~/**)", "WebFetch(domain:*)"]}}
    sandbox = make(folder=folder, **{layer: CLOSED}).sandbox
    rows = dict(sandbox.describe())
    assert (sandbox.enabled, sandbox.excluded_commands) == (True, [])
    assert (rows["Writable"], rows["Allowed hosts"]) == (f"{space.project}, $TMPDIR", "none")
    assert "~/a" in rows["Hidden"]


async def test_paths_start_where_their_file_says(make, space):
    folder = {"sandbox": {"filesystem": {"denyWrite": ["./b/**", "/c/", "//d"]}}}
    rows = dict(make(filesystem={"denyWrite": ["a"]}, folder=folder).sandbox.describe())
    assert rows["Never writable"].endswith(f"~/.claude/a, {space.project}/b, /c, /d")


async def test_managed_settings_can_keep_read_exceptions_to_themselves(make):
    managed = {"sandbox": {"filesystem": {"allowManagedReadPathsOnly": True, "allowRead": ["/b"]}}}
    assert dict(make(filesystem={"allowRead": ["/a"]}, managed=managed).sandbox.describe())["Readable again"] == "/b"


async def test_the_switch_and_the_hosts_follow_the_file(make, space):
    box = make(enabled=False, failIfUnavailable=True)
    assert not (box.sandbox.enabled or box.sandbox.must_start)
    fresh = {"sandbox": {"enabled": True, "network": {"allowedDomains": ["a.test"]}}}
    space.write(space.home / ".claude/settings.json", json.dumps(fresh))
    box.config.reload_settings()
    assert box.sandbox.enabled and box.sandbox.auto_allows and box.sandbox.must_start
    assert dict(box.sandbox.describe())["Allowed hosts"] == "a.test"


async def test_what_cannot_be_honoured_is_named(make):
    credentials = {"envVars": [{"name": "TOKEN", "mode": "mask"}, {"mode": "deny"}]}
    box = make(credentials=credentials, network={"deniedDomains": ["https://a.test/"], "tlsTerminate": {"a": 1}})
    said = "\n".join(box.config.settings.problems)
    assert all(words in said for words in ("cannot mask TOKEN", "has no name", "is not a host", "tlsTerminate"))
    assert "$TOKEN" in dict(box.sandbox.describe())["Hidden"]


def test_the_seatbelt_profile_puts_narrower_paths_later_and_quotes_them():
    rights = {Path("/"): "read", Path("/p"): "write", Path('/p/a"b'): "none"}
    text = profile(Layout(rights, {Path("/p/HEAD")}), 4000, sockets=[], local_ports=False, services=["a.b.*"])
    wanted = [
        "(deny default)",
        '(allow file-read* (subpath "/"))',
        '(allow file-read* file-write* (subpath "/p"))',
        '(deny file-read-data file-read-xattr file-write* (subpath "/p/a\\"b"))',
        '(deny file-write* (subpath "/p/HEAD"))',
        '(allow mach-lookup (global-name-prefix "a.b."))',
    ]
    assert [line for line in text.splitlines() if line in wanted] == wanted
    network = [line for line in text.splitlines() if "network" in line]
    assert network == ['(allow network-outbound (remote ip "localhost:4000"))']
