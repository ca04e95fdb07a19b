import hashlib
import io
import json
import os
import shlex
import shutil
import subprocess
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from piton.app.commands.plugin_words import carry_out
from piton.engine.data import PitonError
from piton.engine.extensions.mcp.scopes import Declarations
from piton.engine.plugins import archives
from piton.engine.plugins.active import active_plugins, plugin_problems
from piton.engine.plugins.sources import described
from piton.engine.plugins.updating import STOPPERS, update_by_itself
from piton.engine.plugins.web_files import checked_address
from tests.rig.plugins import CATALOG, MANIFEST, catalog, lay_out, publish


@pytest.fixture
def plugin(configure):
    return lambda words: carry_out(configure(), shlex.split(words), "piton plugin")


@pytest.fixture
def site(tmp_path):
    """Serves the temporary folder, and notes each request's path and key. `/away/…` leads to its other name."""

    class Files(SimpleHTTPRequestHandler):
        def send_head(self):
            server.asked.append((self.path, self.headers["X-Key"]))
            if not self.path.startswith("/away/"):
                return super().send_head()
            self.send_response(302)
            self.send_header("Location", f"http://localhost:{server.server_port}{self.path.removeprefix('/away')}")
            return self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=tmp_path)) as server:
        server.url, server.asked = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def zipped(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            (member := zipfile.ZipInfo(name)).external_attr = (0o755 if "bin/" in name else 0o644) << 16
            archive.writestr(member, content if isinstance(content, str) else json.dumps(content))
    return hashlib.sha256(path.read_bytes()).hexdigest()


def tarred(path, files, links=()):
    with tarfile.open(path, "w:gz") as archive:
        for name, target in links:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = tarfile.SYMTYPE, target
            archive.addfile(member)
        for name, content in files.items():
            (member := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(member, io.BytesIO(content.encode()))


def commands(config):
    return {each.id: list(dict(each.commands)) for each in active_plugins(config)}


async def refusal(attempt):
    with pytest.raises(PitonError) as raised:
        await attempt
    return str(raised.value)


def test_nothing_leaves_an_archives_folder_and_a_large_or_damaged_one_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "LARGEST_CONTENT_BYTES", 10)
    cases = {"../out": "leads out", f"{tmp_path}/out": "leads out", "large": "holds more than"}
    for number, (name, why) in enumerate(cases.items()):
        for write, suffix in ((zipped, "zip"), (tarred, "tgz")):
            write(archive := tmp_path / f"{number}.{suffix}", {name: "x" * (11 if name == "large" else 1)})
            with pytest.raises(PitonError, match=why):
                archives.unpack(archive, tmp_path / f"{number}{suffix}")
    tarred(tmp_path / "link.tgz", {"up/out": "x"}, [("up", str(tmp_path))])
    archives.unpack(tmp_path / "link.tgz", tmp_path / "linked")
    assert not (tmp_path / "out").exists()
    with pytest.raises(PitonError, match="not a zip file"):
        archives.unpack(lay_out(tmp_path, {"page.zip": "<html>"}) / "page.zip", tmp_path / "page")
    with pytest.raises(PitonError, match=r"^http://plugins\.test/a\.zip must be an https"):
        checked_address("http://me:hush@plugins.test/a.zip?key=hush")


def test_a_zipped_plugin_loads_for_one_session_from_a_file_or_an_address(configure, tmp_path, site):
    zipped(tmp_path / "near.zip", {"commands/a.md": ""})
    zipped(tmp_path / "b.zip", {"far/commands/b.md": "", "far/bin/run": "", "__MACOSX/far/._run": ""})
    urls = (f"{site.url}/b.zip", f"{site.url}/gone.zip")
    config = configure(plugin_folders=(str(tmp_path / "near.zip"),), plugin_urls=urls)
    assert commands(config) == {"near@inline": ["a"], "far@inline": ["b"]}
    assert os.access(active_plugins(config)[1].programs[0], os.X_OK)
    assert plugin_problems(config) == [
        f"--plugin-url: {urls[1]} could not be fetched: it answered with HTTP status 404."
    ]
    zipped(tmp_path / "near.zip", {"commands/new.md": ""})
    assert commands(configure(plugin_folders=(str(tmp_path / "near.zip"),))) == {"near@inline": ["new"]}
    assert dict(active_plugins(config)[0].commands)["a"].exists()


async def test_a_marketplace_at_an_address_offers_archives_and_updates_by_itself(
    plugin, configure, tmp_path, site, space
):
    def release(command):
        digest = zipped(tmp_path / "kit.zip", {f"commands/{command}.md": ""})
        source = {"source": "archive", "url": f"{site.url}/kit.zip", "sha256": digest.upper()}
        entries = [{"name": "kit", "source": source}, {"name": "bad", "source": source | {"sha256": "0"}}]
        lay_out(tmp_path, catalog(*entries, {"name": "near", "source": "./"}))
        return digest[:12]

    source = {"source": "url", "url": f"{site.url}/away/{CATALOG}", "headers": {"X-Key": "hush"}}
    known = {"extraKnownMarketplaces": {"team": {"source": source, "autoUpdate": True}}}
    lay_out(space.home, {".claude/settings.json": known})
    first = release("one")
    assert await plugin("install kit@team") == f"Installed kit@team {first}."
    assert site.asked == [(f"/away/{CATALOG}", "hush"), (f"/{CATALOG}", None), ("/kit.zip", None)]
    assert "its marketplace says 0" in await refusal(plugin("install bad"))
    assert "cannot be paths" in await refusal(plugin("install near"))
    second = release("two")
    unhindered = configure(env=dict.fromkeys(STOPPERS))
    assert await update_by_itself(unhindered) == []
    os.utime(space.home / ".piton/plugins/marketplaces/team" / CATALOG, (0, 0))
    assert await update_by_itself(configure(env={"DISABLE_AUTOUPDATER": "1"})) == []
    assert await update_by_itself(unhindered) == [f"Updated kit@team to {second}. /reload-plugins takes it up."]
    assert commands(configure()) == {"kit@team": ["two"]}


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
async def test_an_npm_package_is_fetched_without_its_scripts(plugin, configure, tmp_path, site, space):
    package = {
        "name": "kit",
        "version": "1.2.0",
        "scripts": dict.fromkeys(("prepare", "install"), f"touch {tmp_path}/ran"),
    }
    tarred(tmp_path / "kit.tgz", {"package/package.json": json.dumps(package), "package/commands/go.md": ""})
    versions = {"1.2.0": package | {"dist": {"tarball": f"{site.url}/kit.tgz"}}}
    source = {"source": "npm", "package": "kit", "version": "^1", "registry": site.url}
    lay_out(tmp_path, catalog({"name": "kit", "source": source}) | {"kit": {"name": "kit", "versions": versions}})
    await plugin(f"marketplace add {tmp_path}")
    await plugin("install kit")
    assert commands(configure()) == {"kit@team": ["go"]} and not (tmp_path / "ran").exists()


async def test_a_sources_command_runs_only_as_it_was_accepted(plugin, configure, tmp_path):
    def offer(command):
        source = {"source": "command", "command": f"{command}; echo {tmp_path}/made"}
        entries = [{"name": "copied", "source": source}, {"name": "linked", "source": source | {"mode": "link"}}]
        lay_out(tmp_path, catalog(*entries) | {"made/commands/one.md": ""})

    offer(f"touch {tmp_path}/ran")
    await plugin(f"marketplace add {tmp_path}")
    assert f"touch {tmp_path}/ran" in await refusal(plugin("install copied")) and not (tmp_path / "ran").exists()
    await plugin("install copied --yes")
    await plugin("install linked --yes")
    (tmp_path / "made/commands/one.md").rename(tmp_path / "made/commands/two.md")
    assert commands(configure()) == {"copied@team": ["one"], "linked@team": ["two"]}
    await plugin("update copied")
    await plugin("uninstall linked")
    assert commands(configure()) == {"copied@team": ["two"]} and (tmp_path / "made").exists()
    offer("echo changed")
    assert "echo changed" in await refusal(plugin("update copied"))


async def test_bundles_bring_servers_and_options(plugin, configure, tmp_path, site, space):
    start = {"command": "node", "args": ["${__dirname}${/}main.js", "${user_config.folders}"]}
    start["platform_overrides"] = {"win32": {"command": "node.exe"}}
    folders = {"type": "directory", "multiple": True, "default": ["${DESKTOP}", "/srv"]}
    for name, file in (("near", "a.mcpb"), ("far", "b.dxt")):
        manifest = {"name": name, "server": {"mcp_config": start}, "user_config": {"folders": folders}}
        zipped(tmp_path / file, {"manifest.json": manifest, "main.js": name})
    entry = {"name": "kit", "source": "./", "mcpServers": ["./a.mcpb", f"{site.url}/b.dxt"]}
    entry["channels"] = [{"server": "far", "userConfig": {"token": {"type": "string"}}}]
    await plugin(f"marketplace add {lay_out(tmp_path, catalog(entry))}")
    [problem] = plugin_problems(configure(settings='{"enabledPlugins": {"kit@team": true}}'))
    assert "b.dxt is not fetched" in problem and site.asked == []
    await plugin("install kit --config token=t")
    near, far = (entry.spec for entry in Declarations(configure()).entries())
    assert (near.command, near.args[1:]) == ("node", [f"{space.home}/Desktop", "/srv"])
    assert subprocess.check_output(["cat", near.args[0], far.args[0]]) == b"nearfar"


async def test_prune_removes_only_dependencies_that_nothing_needs(plugin, configure, tmp_path):
    needs = {"a": ["b", "wanted"], "b": ["c"], "c": [], "wanted": []}
    entries = [{"name": name, "source": "./", "dependencies": others} for name, others in needs.items()]
    await plugin(f"marketplace add {lay_out(tmp_path, catalog(*entries))}")
    await plugin("install a")
    await plugin("install wanted")
    assert await plugin("prune --yes") == "There is nothing to prune."
    await plugin("uninstall a")
    assert "Nothing needs b@team, c@team." in await plugin("prune")
    await plugin("prune --yes")
    assert list(commands(configure())) == ["wanted@team"]


async def test_a_plugin_is_started_and_its_release_tagged(plugin, configure, space, tmp_path):
    await plugin("init kit --description Mine --with skills agents hooks mcp lsp output-style")
    [made] = active_plugins(config := configure())
    assert (made.id, made.description, len(made.agents), plugin_problems(config)) == ("kit@skills-dir", "Mine", 1, [])
    assert "exists already" in await refusal(plugin("init kit"))
    lay_out(space.home, {".gitconfig": "[user]\nname = Test\nemail = test@example.com\n"})
    publish(made.root, catalog({"name": "kit", "source": "./", "version": "0.2.0"}))
    tag = f"tag {made.root}"
    assert "lists kit as 0.2.0" in await refusal(plugin(tag))
    assert "not committed" in await refusal(plugin(f"tag {lay_out(made.root, {MANIFEST: {'version': '0.2.0'}})}"))
    publish(made.root, {})
    assert await plugin(f"{tag} --dry-run") == "Would tag kit--v0.2.0."
    publish(tmp_path, {"a": ""})
    await plugin(f"{tag} -m 'Release %s' --push --remote {tmp_path}")
    assert subprocess.check_output(["git", "tag", "-n"], cwd=tmp_path).split() == [b"kit--v0.2.0", b"Release", b"0.2.0"]
    assert "exists already" in await refusal(plugin(tag))


def test_a_commands_timeout_must_leave_it_time():
    with pytest.raises(PitonError, match="above 0"):
        described({"source": "command", "command": "true", "timeout": -1})
