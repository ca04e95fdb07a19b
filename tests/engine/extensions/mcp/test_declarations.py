import json

import pytest

from piton.engine.config import layers
from piton.engine.data import PitonError
from piton.engine.extensions.mcp.flag import flag_contents
from piton.engine.extensions.mcp.schemas import offers_of
from piton.engine.extensions.mcp.server import Host
from piton.engine.extensions.mcp.servers import Servers
from tests.peers.servers import given


def runs(command):
    return {"command": command}


@pytest.fixture
def declared(configure):
    async def read(asks=True, **options):
        await (servers := Servers(configure(**options), Host(), asks=asks)).refresh(starts=False)
        return servers

    return read


def write(space, path, **content):
    space.write(path, json.dumps(content))


def statuses(servers):
    return {name: server.status for name, server in servers.all.items()}


async def test_the_strongest_scope_wins_and_an_untrusted_folder_displaces_nothing(configure, declared, space):
    def commands(servers):
        return {name: server.entry.spec.command for name, server in servers.all.items() if not server.bar}

    local = {str(space.project): {"mcpServers": dict.fromkeys("ab", runs("local"))}}
    write(space, space.home / ".claude.json", mcpServers=dict.fromkeys("abcde", runs("user")), projects=local)
    write(space, space.home / ".piton/mcp.json", mcpServers={"d": runs("piton")})
    write(space, space.project / ".mcp.json", mcpServers=dict.fromkeys("abcf", runs("project")))
    options = {"asks": False, "mcp_configs": given(a=runs("flag"))}
    common = {"a": "flag", "b": "local", "d": "piton", "e": "user"}
    assert commands(await declared(trust=True, **options)) == common | {"c": "project", "f": "project"}
    assert commands(await declared(**options)) == common | {"c": "user"}
    for flag in ("strict_mcp", "bare", "safe_mode"):
        assert commands(await declared(**options, **{flag: True})) == {"a": "flag"}
    write(space, layers.MANAGED_FOLDER / "managed-mcp.json", mcpServers={"z": runs("managed")})
    assert commands(await declared()) == {"z": "managed"}
    assert commands(await declared(**options)) == {"z": "managed"}
    with pytest.raises(PitonError, match="fixes the servers"):
        flag_contents(configure(mcp_configs=options["mcp_configs"]))


async def test_variables_expand_and_a_bad_entry_costs_only_itself(declared, space):
    good = {"command": "${A}", "args": ["${B:-two}", "${C}", 3], "env": {"PORT": 80}}
    bad = {"untyped": {"url": "https://a.test"}, "empty": {}, "odd": {"command": "a", "args": "b"}, "workspace": good}
    content = json.dumps({"mcpServers": {"good": good, "later": {"type": "http", "url": ""}} | bad}, indent=1)
    space.write(space.project / ".mcp.json", "\ufeff" + content.replace("\n", "\r\n")[:-1] + ",}")
    servers = await declared(env={"A": "one"})
    [entry] = (server.entry for server in servers.all.values())
    assert (entry.spec.address, entry.written.command, entry.spec.env) == ("one two ${C} 3", "${A}", {"PORT": "80"})
    for problem, word in zip(
        servers.problems, ("uses C", "untyped", "needs a command", "args", "reserved"), strict=True
    ):
        assert problem.startswith(".mcp.json: ") and word in problem


async def test_an_approval_lasts_until_the_entry_changes(declared, space):
    write(space, space.project / ".mcp.json", mcpServers={name: runs("true") for name in "abcd"})
    write(
        space, space.project / ".claude/settings.json", enabledMcpjsonServers=["c", "d"], disabledMcpjsonServers=["d"]
    )
    servers = await declared()
    assert statuses(servers) == {"a": "unapproved", "b": "unapproved", "c": "pending", "d": "blocked"}
    await servers.approve(servers.all["b"], False)
    await servers.approve(servers.all["a"], True)
    await servers.close()
    assert statuses(await declared()) == {"a": "pending", "b": "rejected", "c": "pending", "d": "blocked"}
    write(space, space.project / ".mcp.json", mcpServers={"a": runs("other")})
    assert (await declared()).all["a"].problem == "It has changed since you approved it."


@pytest.mark.parametrize(
    ("settings", "admitted"),
    [
        ({"allowedMcpServers": []}, ""),
        ({"allowedMcpServers": [{"serverName": "a"}, {"serverName": "c"}]}, "ac"),
        ({"allowedMcpServers": [{"serverName": "c"}, {"serverUrl": "https://*.GOOD.test"}]}, "b"),
        ({"allowedMcpServers": [{"serverName": "a"}, {"serverCommand": ["run"]}]}, ""),
        ({"deniedMcpServers": [{"serverCommand": ["run", "it"]}, {"serverUrl": "*://x.good.test/m*"}]}, "c"),
    ],
)
async def test_the_allow_and_deny_lists(declared, settings, admitted):
    urls = {"b": "https://x.good.test:443/mcp", "c": "https://bad.test/.good.test"}
    entries = {"a": runs("run") | {"args": ["it"]}} | {name: {"type": "http", "url": url} for name, url in urls.items()}
    servers = await declared(mcp_configs=given(**entries), settings=json.dumps(settings))
    assert "".join(name for name, server in servers.all.items() if not server.bar) == admitted


def test_schemas_are_made_acceptable_or_left_out(configure):
    either = {"anyOf": [{"properties": {name: {"type": "string"}}, "required": [name]} for name in "ab"]}
    schemas = {"e.ither": either, "bad": {"required": 1}, "spaced": {"properties": {"a b": {}}}, "n" * 128: {}}
    [offer], left_out = offers_of("my srv", [{"name": n, "inputSchema": s} for n, s in schemas.items()], configure())
    assert offer.name == "mcp__my_srv__e_ither" and '["a"], ["b"]' in offer.description
    assert offer.schema == {"type": "object", "properties": {"a": {"type": "string"}, "b": {"type": "string"}}}
    assert len(left_out) == 3
