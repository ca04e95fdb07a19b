import json
import os
import shlex

import pytest

from piton.app.commands.plugin_words import carry_out
from piton.engine.data import PitonError
from piton.engine.plugins.active import active_plugins
from tests.drivers import files_in, using
from tests.rig.plugins import MANIFEST, catalog, hook, lay_out, publish


@pytest.fixture
def hub(space, tmp_path):
    """The folder that stands in for GitHub."""
    lay_out(space.home, {".gitconfig": f'[url "file://{tmp_path}/"]\ninsteadOf = https://github.com/\n'})
    return tmp_path


@pytest.fixture
def plugin(configure):
    return lambda words: carry_out(configure(), shlex.split(words), "piton plugin")


async def refusal(attempt):
    with pytest.raises(PitonError) as raised:
        await attempt
    return str(raised.value)


async def test_a_plugin_is_installed_updated_switched_and_removed(plugin, configure, hub, space):
    before, market = files_in(space.home / ".claude"), hub / "team/market.git"
    options = {"token": {"type": "string", "sensitive": True}, "port": {"type": "number", "max": 99}}
    lay_out(market, {"shared.md": "Shared", "kit/commands/go.md": "One"})
    (market / "kit/commands/shared.md").symlink_to("../../shared.md")
    (market / "kit/commands/stolen.md").symlink_to(space.home / ".claude.json")
    first = publish(market, catalog({"name": "kit", "source": "./kit", "userConfig": options}))
    assert await plugin("marketplace add team/market") == "Added the marketplace team, with 1 plugin."
    assert await refusal(plugin("install kit --config port=100")) == "port must be a number, max 99."
    assert await plugin("install kit --config token=hush --config port=8") == f"Installed kit@team {first[:12]}."
    [old] = active_plugins(configure())
    assert {name: file.read_text() for name, file in old.commands} == {"go": "One", "shared": "Shared"}
    assert old.options == {"token": "hush", "port": 8} and "hush" not in configure().paths.settings.read_text()
    assert await plugin("update kit") == "kit@team is up to date."

    (old.data / "state").touch()
    publish(market, {f"kit/{MANIFEST}": {"name": "kit", "version": "../2"}, "kit/commands/go.md": "Two"})
    assert await plugin("update kit") == "Updated kit@team to ../2."
    [new] = active_plugins(configure())
    assert new.root.parent == old.root.parent and (new.data / "state").exists()
    assert [dict(each.commands)["go"].read_text() for each in (old, new)] == ["One", "Two"]

    await plugin("disable kit --scope project")
    assert json.loads(await plugin("list --json"))[0]["enabled"] is False
    assert ".claude/settings.json keeps kit@team off" in await refusal(plugin("enable kit"))
    os.utime(f"{old.root}.orphaned_at", (0, 0))
    assert await plugin("uninstall kit") == "Removed kit@team."
    assert not old.root.exists() and new.root.exists() and not new.data.exists()
    assert b"hush" not in b"".join(content or b"" for content, _ in files_in(space.home / ".piton/backups").values())
    assert await plugin("marketplace remove team") == "Removed the marketplace team."
    assert await plugin("list") == "No plugins are installed." and files_in(space.home / ".claude") == before


async def test_each_git_source_is_fetched_at_its_revision_with_what_it_needs(plugin, configure, hub):
    repository = hub / "team/tools.git"
    pinned = publish(repository, {"commands/old.md": "", "sub/commands/inner.md": ""})
    publish(repository, {"commands/new.md": ""})
    entries = [
        {"name": "a", "source": {"source": "github", "repo": "team/tools", "ref": "main", "sha": pinned}},
        {"name": "b", "source": {"source": "url", "url": repository.as_uri(), "ref": "main"}, "dependencies": ["a"]},
        {"name": "c", "source": {"source": "git-subdir", "url": "team/tools", "path": "sub"}, "dependencies": ["b"]},
    ]
    await plugin(f"marketplace add {lay_out(hub / 'market', catalog(*entries))}")
    await plugin("install c@team")
    found = {each.name: list(dict(each.commands)) for each in active_plugins(configure())}
    assert found == {"a": ["old"], "b": ["new", "old"], "c": ["inner"]}


async def test_a_marketplace_cannot_leave_its_folder_or_give_git_options(plugin, hub):
    publish(hub / "team/tools.git", {"README.md": ""})
    attack = f"--upload-pack=touch {hub}/ran"
    sources = {
        "leads out of": "../team",
        "../.. leads out of": {"source": "git-subdir", "url": "team/tools", "path": "../.."},
        "' is not a git address": {"source": "url", "url": attack},
        "ran' is not a git address": {"source": "url", "url": f"ext::touch {hub}/ran"},
        "is not a branch": {"source": "github", "repo": "team/tools", "ref": attack},
        "is not owner/repository": {"source": "github", "repo": "../../x"},
        "could not be fetched": {"source": "github", "repo": "team/tools", "ref": "gone"},
        "is not an npm package": {"source": "npm", "package": "x", "version": f"file:{hub}"},
        "of the kind pip": {"source": "pip", "package": "x"},
    }
    entries = [{"name": f"p{number}", "source": source} for number, source in enumerate(sources.values())]
    market = lay_out(hub / "market", catalog(*entries, {"name": "../up", "source": "./"}))
    assert "'../up' must be one word" in await plugin(f"marketplace add {market}")
    for number, why in enumerate(sources):
        assert why in await refusal(plugin(f"install p{number}"))
    assert not (hub / "ran").exists() and await plugin("list") == "No plugins are installed."
    assert "has 8 problems" in await refusal(plugin(f"validate {market}"))
    assert "one word" in await refusal(plugin(f"marketplace add {lay_out(hub / 'bad', catalog(name='../x'))}"))
    assert "already" in await refusal(plugin(f"marketplace add {lay_out(hub / 'twin', catalog())}"))


async def test_the_panel_shows_what_a_plugin_runs_before_it_is_installed(configure, tmp_path):
    entry = {"name": "kit", "source": "./", "hooks": hook("echo [bold]hi", "Stop")}
    lay_out(tmp_path, catalog(entry) | {"themes/sea.json": {"base": "light"}})
    async with using(config := configure()) as user:
        await user.send(f"/plugin marketplace add {tmp_path}")
        await user.sees("Added the marketplace team")
        await user.send("/plugin")
        await user.sees("kit@team")
        await user.send("kit@")
        await user.sees(r"Stop hook: echo \[bold\]hi")
        await user.pilot.resize_terminal(80, 12)
        await user.sees("↓ more")
        await user.press(*["pagedown"] * 4)
        await user.waits_for(lambda: "Stop hook" not in user.screen() and "themes: sea" in user.screen())
        assert active_plugins(config) == []
        await user.press("enter")
        await user.sees(r"on +kit@team")
        await user.press("escape")
        await user.send("/theme kit:sea")
        await user.waits_for(lambda: user.app.views.prompt.theme.palette.is_light)
        await user.send("/plugin")
        await user.sees(r"on +kit@team")
        await user.press("enter", "enter")
        await user.sees(r"off +kit@team")
        await user.press("escape")
        await user.send("/reload-plugins")
        await user.sees("Loaded 0 plugins")
