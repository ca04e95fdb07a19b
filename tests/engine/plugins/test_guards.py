import json
import shutil

import pytest

from piton.engine.config.offers import folder_offers
from piton.engine.data import Access
from piton.engine.permissions.policy import Policy
from tests.rig.plugins import MANIFEST, lay_out


def test_a_plugins_secrets_are_hidden_and_its_folder_is_protected(configure, space):
    config = configure(plugin_folders=(str(lay_out(space.project / "kit", {"a": ""})),), mode="acceptEdits")
    assert Policy(config).hides(config.paths.plugin_secrets)
    assert Policy(config).decide("Write", Access("write", str(space.project / "kit/a"))).verdict == "ask"


def test_the_trust_question_names_a_folders_plugins_and_marketplaces(configure, space):
    known = {"extraKnownMarketplaces": {"team": {"source": {"source": "github", "repo": "team/market"}}}}
    lay_out(space.project, {f".claude/skills/own/{MANIFEST}": {}, ".claude/settings.json": known})
    offers = folder_offers(configure().paths, configure().project)
    assert offers == [("marketplace team", "github team/market"), ("plugin", ".claude/skills/own")]


async def test_a_plugin_can_name_the_main_agent(work, api, tmp_path):
    files = {"settings.json": {"agent": "lead"}, "agents/lead.md": "---\ndescription: Leads\n---\nYou lead."}
    await work(plugin_folders=(str(lay_out(tmp_path / "kit", files)),)).does("true")
    assert "You lead." in json.dumps(api.requests[-1].body["system"])


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
async def test_a_sandboxed_command_can_read_an_installed_plugin(work, api, space):
    lay_out(space.home / ".piton", {"plugins/cache/script": "of the plugin"})
    await work(settings='{"sandbox": {"enabled": true}}').does("cat ~/.piton/plugins/cache/script")
    assert "of the plugin" in json.dumps(api.requests[-1].body["messages"][-1])
