import asyncio
import json
import sysconfig

import psutil
import pytest

from piton.engine.events import Notice, ToolFinished
from piton.engine.extensions.lsp import extension
from tests.drivers import last_sent
from tests.rig.plugins import lay_out
from tests.rig.scripted_api import tool

PYRIGHT = {"command": f"{sysconfig.get_path('scripts')}/basedpyright-langserver", "args": ["--stdio"]}
SHOP = "def total(price: int) -> int:\n    return price + old_fault\n\n\ndef cart() -> int:\n    return total(1)\n"


@pytest.fixture
def with_servers(work, tmp_path):
    def begin(servers, **options):
        entries = {end: server | {"extensionToLanguage": {f".{end}": "python"}} for end, server in servers.items()}
        return work(plugin_folders=(str(lay_out(tmp_path / "kit", {".lsp.json": entries})),), **options)

    return begin


def ask(operation, file="shop.py", line=1, character=5, **more):
    return tool("LSP", operation=operation, filePath=file, line=line, character=character, **more)


def answers(worker, count):
    return [event.view.body for event in worker.seen(ToolFinished)][-count:]


def started_by(space):
    return [each for each in psutil.process_iter(["cwd", "name"]) if each.info["cwd"] == str(space.project)]


async def test_a_real_server_answers_and_reports_only_what_an_edit_broke(with_servers, space, api, monkeypatch):
    monkeypatch.setattr(extension, "WAIT_SECONDS", 20)
    files = {
        "shop.py": SHOP,
        "secret.py": "from shop import total\n",
        "pyrightconfig.json": {"typeCheckingMode": "basic"},
    }
    lay_out(space.project, files)
    worker = with_servers({"py": PYRIGHT}, disallowed_tools=("Read(secret.py)",))
    await worker.does(tool("Read", file_path="shop.py"))
    [(_, server)] = worker.session.agent.extension(extension.LanguageServers)._servers.values()
    await server.show([])
    await asyncio.wait_for(server.checked([space.project / "shop.py"]), 60)
    for call, expected in (
        (ask("goToDefinition", line=6, character=13), "shop.py:1:5"),
        (ask("findReferences"), "shop.py:1:5\nshop.py:6:12"),
        (ask("hover"), "```python\n(function) def total(price: int) -> int\n```"),
        (ask("incomingCalls"), "shop.py:5:5 function cart"),
        (ask("outgoingCalls", line=5), "shop.py:1:5 function total"),
        (ask("workspaceSymbol", query="cart"), "shop.py:5:5 function cart"),
        (
            ask("documentSymbol"),
            "shop.py:1:5 function total\nshop.py:1:11 variable total.price\nshop.py:5:5 function cart",
        ),
    ):
        await worker.does(call)
        assert answers(worker, 1) == [expected]
    await worker.does(ask("documentSymbol", "secret.py"))
    assert worker.seen(ToolFinished)[-1].outcome == "refused"

    await worker.does(tool("Edit", file_path="shop.py", old_string="def total", new_string="new_fault\ndef total"))
    [told] = last_sent(api)
    assert 'shop.py:1:1 error: "new_fault" is not defined' in told and "old_fault" not in told
    await worker.does(tool("Edit", file_path="shop.py", old_string="new_fault\n", new_string=""))
    assert last_sent(api) == []
    await worker.session.close()
    assert started_by(space) == []


async def test_a_server_that_dies_hangs_or_writes_junk_costs_only_itself(with_servers, space, api, monkeypatch):
    monkeypatch.setattr(extension, "WAIT_SECONDS", 0.1)
    scripts = {"dies": "echo >> starts; echo no licence >&2", "junk": "sleep 99 & yes", "hangs": "sleep 99"}
    servers = {end: {"command": "sh", "args": ["-c", script], "maxRestarts": 1} for end, script in scripts.items()}
    servers |= {"slow": servers["hangs"] | {"startupTimeout": 50}, "gone": {"command": "no-such-server"}}
    lay_out(space.project, {f"a.{end}": "" for end in servers})
    worker = with_servers(servers)
    await worker.does(*(ask("hover", f"a.{end}") for end in ("dies", "junk", "slow", "gone", "txt")))
    said = "\n".join(answers(worker, 5))
    for words in ("dies has ended (no licence)", "not the protocol", "in 0.05 seconds", "not be started", "Use Grep"):
        assert words in said
    await worker.does(ask("hover", "a.dies"), tool("Write", file_path="b.hangs", content="x"), ask("hover", "a.dies"))
    assert (space.project / "starts").read_text() == "\n\n"
    assert sum("server dies" in notice.text for notice in worker.seen(Notice)) == 1
    await worker.session.close()
    assert psutil.wait_procs(started_by(space), timeout=5)[1] == []


async def test_the_tool_is_offered_only_with_a_server_which_waits_to_be_used(work, with_servers, api, space):
    for worker, is_offered in ((work(), False), (with_servers({"py": {"command": "touch", "args": ["ran"]}}), True)):
        await worker.does("true")
        assert ('"LSP"' in json.dumps(api.requests[-1].body["tools"])) == is_offered
    assert not (space.project / "ran").exists()
