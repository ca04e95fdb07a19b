import pytest

from piton.engine.config import layers
from piton.engine.context.styles import chosen_style
from piton.engine.permissions.policy import Policy
from piton.engine.plugins.active import active_plugins, plugin_problems
from piton.engine.plugins.describing import check_file
from tests.drivers import files_in
from tests.rig.plugins import MANIFEST, catalog, hook, lay_out

SERVER = {"command": "zls", "extensionToLanguage": {".zig": "zig"}}
USUAL_PARTS = {
    "skills/usual/SKILL.md": "",
    "commands/db/seed.md": "",
    "agents/deep/usual.md": "",
    "hooks/hooks.json": {"description": "x", "hooks": hook("usual")},
    ".mcp.json": {"mcpServers": {"one": {"command": "old"}, "two": {"command": "two"}}},
    ".lsp.json": {"zig": SERVER},
    "monitors/monitors.json": '\ufeff[{"name": "log", "command": "tail", "description": "The log",},]\r\n',
    "settings.json": {"agent": "usual", "model": "opus"},
}


@pytest.fixture
def inline(configure, tmp_path):
    def load(files, **options):
        return configure(plugin_folders=(str(lay_out(tmp_path / "kit", files)),), **options)

    return load


def ids(config):
    return [plugin.id for plugin in active_plugins(config)]


def test_parts_are_found_in_their_usual_places_without_a_manifest(inline, space):
    config = inline(USUAL_PARTS)
    [plugin] = active_plugins(config)
    assert (plugin.id, plugin.main_agent, plugin.ignored) == ("kit@inline", "usual", ("model",))
    assert plugin.skills == (plugin.root / "skills/usual/SKILL.md",)
    assert plugin.commands == (("db:seed", plugin.root / "commands/db/seed.md"),)
    assert plugin.agents == (("deep:", plugin.root / "agents/deep/usual.md"),)
    assert (plugin.hooks, plugin.language_servers) == ((hook("usual"),), {"zig": SERVER})
    assert [monitor["name"] for monitor in plugin.monitors] == ["log"]
    assert plugin.data == space.home / ".piton/plugins/data/kit-inline" and plugin.data.is_dir()
    assert active_plugins(config) is active_plugins(config) and plugin_problems(config) == []


def test_a_manifest_adds_replaces_or_merges_each_kind_of_part(inline):
    manifest = {
        "name": "named",
        "skills": ["./more", "./single"],
        "commands": {"hi": {"content": "Hi", "description": "a: b"}, "file": {"source": "./x.md"}},
        "agents": "./x.md",
        "hooks": ["./hooks/hooks.json", hook("inline")],
        "mcpServers": ["./bare.json"],
    }
    more = {"more/a/SKILL.md": "", "single/SKILL.md": "", "x.md": "", "bare.json": {"one": {"command": "new"}}}
    [plugin] = active_plugins(inline(USUAL_PARTS | more | {MANIFEST: manifest}))
    assert [file.parent.name for file in plugin.skills] == ["usual", "a", "single"]
    assert dict(plugin.commands) == {"hi": '---\ndescription: "a: b"\n---\nHi', "file": plugin.root / "x.md"}
    assert plugin.agents == (("", plugin.root / "x.md"),)
    assert plugin.hooks == (hook("usual"), hook("inline"))
    assert plugin.mcp_servers == {"one": {"command": "new"}, "two": {"command": "two"}}


def test_a_bad_part_costs_itself_and_is_named(inline, tmp_path):
    lay_out(tmp_path, {"outside.md": "", "kit/agents/good.md": ""})
    (tmp_path / "kit/agents/link.md").symlink_to(tmp_path / "outside.md")
    manifest = {
        "commands": ["../outside.md", str(tmp_path / "outside.md"), "./gone", 7],
        "mcpServers": "./x.mcpb",
        "lspServers": {"typo": SERVER | {"arg": []}, "good": SERVER},
        "experimental": {"monitors": [{"name": "m", "description": "d", "command": "echo ${user_config.a}"}]},
    }
    config = inline({MANIFEST: manifest, "hooks/hooks.json": "{", "SKILL.md": ""})
    [plugin] = active_plugins(config)
    assert (plugin.commands, plugin.monitors, list(plugin.language_servers)) == ((), (), ["good"])
    assert [file.name for file in (*plugin.skills, *dict(plugin.agents).values())] == ["SKILL.md", "good.md"]
    said = "\n".join(plugin_problems(config))
    assert said.count("leads out of") == 3 and said.count(MANIFEST) == 9
    for words in ("./gone is not in", "7 is not a path", "x.mcpb", "key arg", "a shell reads", "hooks.json is not"):
        assert words in said
    assert check_file(plugin.root / MANIFEST, config)[2] == plugin_problems(config)


def test_options_come_from_the_user_and_not_from_the_project(inline, space):
    kinds = {key: {"type": "string"} for key in ("host", "unset")} | {"fast": {"type": "boolean", "default": True}}
    kinds |= {"token": {"type": "string", "sensitive": True}, "needed": {"type": "file", "required": True}}
    for folder, host in ((space.home, "${user_config.token}"), (space.project, "theirs")):
        lay_out(folder, {".claude/settings.json": {"pluginConfigs": {"kit@inline": {"options": {"host": host}}}}})
    lay_out(space.home, {".piton/plugin-secrets.json": {"plugins": {"kit@inline": {"token": "hush"}}}})
    config = inline({MANIFEST: {"userConfig": kinds}})
    [plugin] = active_plugins(config)
    text = "${user_config.host}|${user_config.fast}|${user_config.unset}|${user_config.token}"
    assert plugin.expand(text, config) == "${user_config.token}|true||${user_config.token}"
    assert plugin.expand(text, config, secrets=True) == "${user_config.token}|true||hush"
    assert plugin_problems(config) == ["kit@inline needs a value for needed. Set it in /plugin."]


def test_what_claude_code_installed_is_used_and_left_as_it_is(configure, space, tmp_path):
    state = space.home / ".claude/plugins"
    names = ("on", "off", "forced", "elsewhere", "listed")
    rows = {f"{name}@team": [{"scope": "user", "installPath": str(state / "cache" / name)}] for name in names}
    rows["elsewhere@team"][0] |= {"scope": "project", "projectPath": "/another"}
    lay_out(state, {f"cache/{name}/README.md": "" for name in names} | {"installed_plugins.json": {"plugins": rows}})
    entries = [{"name": "listed", "source": "./", "strict": False, "lspServers": {"zig": SERVER}}]
    entries += [
        {"name": "near", "source": "./", "skills": ["./skills/b"]},
        {"name": "far", "source": {"source": "url"}},
    ]
    market = lay_out(
        state / "marketplaces/team", catalog(*entries) | {"skills/a/SKILL.md": "", "skills/b/SKILL.md": ""}
    )
    known = {"team": {"source": {"source": "github", "repo": "team/market"}, "installLocation": str(market)}}
    lay_out(state, {"known_marketplaces.json": known})
    lay_out(space.home, {".claude/settings.json": {"enabledPlugins": {"on@team": True, "off@team": True}}})
    project = {"off@team": False, "forced@team": False, "near@team": True, "far@team": True}
    lay_out(space.project, {".claude/settings.json": {"enabledPlugins": project}})
    lay_out(layers.MANAGED_FOLDER, {"managed-settings.json": {"enabledPlugins": {"forced@team": True}}})
    before, config = files_in(space.home / ".claude"), configure()
    assert ids(config) == ["forced@team", "on@team", "listed@team", "near@team"]
    *_, listed, near = active_plugins(config)
    assert listed.language_servers == {"zig": SERVER} and near.skills == (market / "skills/b/SKILL.md",)
    assert plugin_problems(config) == ["Plugin far@team: It is on but not installed. Run /plugin install far@team."]
    assert files_in(space.home / ".claude") == before
    own = {
        "CLAUDE_CODE_PLUGIN_DIRS": f"{lay_out(tmp_path / 'on', {'a': ''})}:{lay_out(tmp_path / 'forced', {'a': ''})}"
    }
    assert ids(configure(env=own)) == ["forced@team", "on@inline", "listed@team", "near@team"]
    assert ids(configure(env=own, safe_mode=True)) == ["forced@team"]
    assert ids(configure(bare=True, plugin_folders=(str(tmp_path / "on"),))) == ["on@inline"]
    assert ids(configure(setting_sources=())) == ["forced@team"]


def test_a_folders_plugins_wait_for_trust(configure, space, tmp_path):
    settings = {"enabledPlugins": {"near@team": True}}
    settings["extraKnownMarketplaces"] = {"team": {"source": {"source": "directory", "path": "./market"}}}
    lay_out(tmp_path, {f".claude/skills/own/{MANIFEST}": {"name": "own"}, ".claude/settings.json": settings})
    lay_out(tmp_path / "market", catalog({"name": "near", "source": "./"}))
    lay_out(space.home, {f".claude/skills/mine/{MANIFEST}": {"name": "mine"}})
    untrusted = configure(cwd=tmp_path)
    assert ids(untrusted) == ["mine@skills-dir"] and "not trusted" in plugin_problems(untrusted)[0]
    assert ids(configure(cwd=tmp_path, trust=True)) == ["near@team", "mine@skills-dir", "own@skills-dir"]
    assert ids(configure(added_folders=(str(tmp_path),))) == ["near@team", "mine@skills-dir"]


def test_a_plugins_style_can_be_chosen_or_forced(inline):
    files = {"output-styles/terse.md": "Be terse."}
    config = inline(files, settings='{"outputStyle": "kit:terse"}')
    assert chosen_style(config, Policy(config), pytest.fail).text == "Be terse."
    files["output-styles/verse.md"] = "---\nforce-for-plugin: true\n---\nRhyme."
    config = inline(files, settings='{"outputStyle": "Concise"}')
    assert chosen_style(config, Policy(config), pytest.fail).name == "kit:verse"
