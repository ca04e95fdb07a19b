import json
import shlex

import pytest

from piton.app.commands.plugin_words import carry_out
from piton.engine.config import layers
from piton.engine.data import PitonError
from piton.engine.extensions.mcp.flag import flag_contents
from piton.engine.extensions.mcp.scopes import Declarations
from piton.engine.extensions.skills.discovery import Discovery
from piton.engine.extensions.subagents.catalogue import Catalogue
from piton.engine.hooks.sources import configured
from piton.engine.permissions.policy import Policy
from piton.engine.plugins.active import active_plugins, plugin_problems
from piton.engine.plugins.restrictions import check_source
from tests.rig.plugins import MANIFEST, catalog, hook, lay_out

TOOLS = {"source": "github", "repo": "acme/tools"}


def manage(**settings):
    lay_out(layers.MANAGED_FOLDER, {"managed-settings.json": settings})


def git(url, **more):
    return {"source": "git", "url": url, **more}


def test_a_rule_covers_its_marketplace_however_that_is_written(configure):
    on_host = {"source": "hostPattern", "hostPattern": r"^git\.acme\.test$"}
    below = {"source": "pathPattern", "pathPattern": "^/opt/ok/"}
    owner = {"source": "github", "repo": "acme/*"}
    for rule, source, covers in [
        (TOOLS, git("git@GitHub.com:Acme/tools.git"), True),
        (TOOLS, git("https://me:key@github.com:443/acme/tools/", ref="v2"), True),
        (TOOLS, git("Acme/tools"), True),
        (TOOLS, git("https://github.com/acme/tools-2"), False),
        (TOOLS | {"ref": "v1"}, TOOLS, False),
        (owner, TOOLS, True),
        (owner, git("https://github.com/acme/../other/tools"), False),
        (on_host, git("ssh://git@git.acme.test:22/a"), True),
        (on_host, git("https://git.acme.test@other.test/a"), False),
        (on_host, git("https://other.test#@git.acme.test/a"), False),
        (below, {"source": "directory", "path": "/opt/ok/a"}, True),
        (below, {"source": "directory", "path": "/opt/ok/../a"}, False),
        ({"source": "github"}, TOOLS, False),
    ]:
        for key, refuses in (("blockedMarketplaces", covers), ("strictKnownMarketplaces", not covers)):
            manage(**{key: [rule]})
            try:
                check_source(configure(), source, "It")
            except PitonError as error:
                assert refuses and key in str(error), (rule, source)
            else:
                assert not refuses, (rule, source)


async def test_a_forbidden_marketplace_is_neither_added_nor_used(configure, space, tmp_path):
    def plugin(words):
        return carry_out(configure(), shlex.split(words), "piton plugin")

    market = lay_out(tmp_path / "market", catalog({"name": "kit", "source": "./kit"}) | {"kit/bin/a": ""})
    lay_out(space.home, {f".claude/skills/own/{MANIFEST}": {"name": "own"}})
    manage(strictKnownMarketplaces=[{"source": "directory", "path": str(market)}])
    await plugin(f"marketplace add {market}")
    await plugin("install kit")
    assert [each.id for each in active_plugins(configure())] == ["kit@team"]
    manage(strictKnownMarketplaces=[])
    assert active_plugins(config := configure()) == [] and len(plugin_problems(config)) == 2
    for words in (f"marketplace add {market}", "marketplace update team", "install kit@team"):
        with pytest.raises(PitonError, match="strictKnownMarketplaces"):
            await plugin(words)
    assert "Removed" in await plugin("uninstall kit")


def test_flags_that_load_from_the_side_can_be_refused(configure, tmp_path):
    manage(disableSideloadFlags=True)
    server = '{"mcpServers": {"a": {"command": "a"}}}'
    for flags in ({"plugin_folders": ("a",)}, {"plugin_urls": ("a",)}, {"agents": "{}"}, {"mcp_configs": (server,)}):
        with pytest.raises(PitonError, match="disableSideloadFlags"):
            flag_contents(configure(**flags))
    manage(disableSideloadFlags=True, managedMcpServers={"ours": {"command": "ours"}})
    assert [entry.name for entry in Declarations(configure(mcp_configs=(server,))).entries()] == ["ours"]
    assert flag_contents(configure(mcp_configs=('{"mcpServers": {"a": {"type": "sdk"}}}',)))
    assert active_plugins(configure({"CLAUDE_CODE_PLUGIN_DIRS": str(lay_out(tmp_path, {"bin/a": ""}))})) == []


def test_each_part_of_a_set_up_can_be_left_to_plugins(configure, space, tmp_path):
    def parts(name):
        header = f"name: {name}\ndescription: A\nhooks: {json.dumps(hook('a'))}\nmcpServers: [{{b: {{command: b}}}}]"
        return {f"skills/{name}/SKILL.md": "A", f"agents/{name}.md": f"---\n{header}\n---\nA"}

    lay_out(space.project / ".claude", parts("own") | {"settings.json": {"hooks": hook("own")}})
    lay_out(space.project, {".mcp.json": {"own": {"command": "own"}}})
    files = {"hooks/hooks.json": {"hooks": hook("kit")}, ".mcp.json": {"kit": {"command": "kit"}}}
    kit = lay_out(tmp_path / "kit", parts("kit") | files)
    for locks, left in ((False, "skills agents hooks mcp"), (["hooks", "MCP"], "skills agents"), (True, "")):
        manage(strictPluginOnlyCustomization=locks)
        config = configure(plugin_folders=(str(kit),))
        found = {
            "skills": [skill.name for skill in Discovery(config, Policy(config), ()).skills],
            "agents": (kinds := Catalogue(config, Policy(config)).kinds),
            "hooks": [each.action for each in configured(config, active_plugins(config)).hooks],
            "mcp": [entry.name for entry in Declarations(config).entries()],
        }
        assert [part for part, names in found.items() if "own" in names] == left.split()
        assert all(any(name.endswith("kit") for name in names) for names in found.values())
        assert locks is True or [bool(kinds["own"].hooks), bool(kinds["own"].servers)] == [not locks] * 2
