"""Rules, grants and the sandbox, as a session applies them."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from piton.engine.config import layers
from piton.engine.data import PitonError
from piton.engine.events import Answer, Notice, PermissionAsked
from tests.drivers import ALWAYS, NO, YES
from tests.rig.scripted_api import tool


def sandbox(**options):
    return json.dumps({"sandbox": {"enabled": True, **options}})


def manage(content, name="managed-settings.json"):
    (layers.MANAGED_FOLDER / name).parent.mkdir(exist_ok=True)
    (layers.MANAGED_FOLDER / name).write_text(json.dumps(content))


@pytest.fixture
async def confining(work):
    async def begin(**options):
        worker = work(allowed_tools=(), settings=sandbox(**options))
        if problem := await worker.session.gate.sandbox.problem():
            pytest.skip(problem)
        return worker

    return begin


async def test_an_edited_rule_is_saved_and_ends_when_it_leaves_the_file(work, space):
    worker, file = work(allowed_tools=()), space.project / ".claude/settings.local.json"
    await worker.does("make one", "make two", answers=[Answer(True, True, rules=("Bash(make *)",))])
    assert json.loads(file.read_text()) == {"permissions": {"allow": ["Bash(make *)"]}}
    file.write_text("{}")
    worker.session.config.reload_settings()
    await worker.does("make two", answers=[YES])


async def test_a_broken_save_keeps_the_deny_rules(work, api, space):
    file = space.home / ".claude/settings.json"
    file.write_text('{"permissions": {"deny": ["Bash(touch *)"]}}')
    worker = work()
    file.write_text('{"permissions": {"deny": ["Bash(touch *)"]')
    worker.session.config.reload_settings()
    await worker.does("touch made")
    assert "the deny rule Bash(touch *) from ~/.claude/settings.json" in api.requests[-1].tool_results()[0]["content"]


async def test_managed_settings_outrank_flags_and_name_what_cannot_be_enforced(start):
    manage({"model": "haiku", "permissions": {"defaultMode": "plan"}, "futureGuard": [{}]})
    manage({"permissions": {"defaultMode": "dontAsk", "futureLimit": 1}}, "managed-settings.d/10-team.json")
    session = start(model="opus", mode="acceptEdits", setting_sources=()).session
    assert (session.model.name, session.policy.mode) == ("Haiku 5.5", "dontAsk")
    said = " ".join(warning.text for warning in session.warnings())
    assert "sets futureGuard, which Piton cannot enforce" in said
    assert "sets permissions.futureLimit, which" in said


@pytest.mark.parametrize("passed", [False, True])
async def test_commands_get_the_api_key_only_if_the_user_says_so(work, api, space, passed):
    space.write(space.project / ".claude/settings.json", '{"passApiKeyToCommands": true}')
    await work(settings=json.dumps({"passApiKeyToCommands": passed or None})).does("env")
    assert ("sk-ant" in api.requests[-1].tool_results()[0]["content"]) == passed


async def test_a_sandboxed_command_runs_unasked_and_leaving_the_sandbox_asks(confining, space, api):
    worker, outside = await confining(excludedCommands=["mkdir *"]), space.home / "outside"
    escaping = tool("Bash", command=f"touch {outside}", dangerouslyDisableSandbox=True)
    await worker.does("touch inside", f'python3 -c \'open("{outside}", "w")\'')
    assert ((space.project / "inside").exists(), outside.exists()) == (True, False)
    assert "dangerouslyDisableSandbox" in api.requests[0].body["tools"][6]["input_schema"]["properties"]
    await worker.does(escaping, f"mkdir {outside}.d", answers=[YES, YES])
    assert sorted(path.name for path in space.home.glob("outside*")) == ["outside", "outside.d"]
    assert all("outside the sandbox" in question.caution for question in worker.seen(PermissionAsked))


async def test_the_escape_hatch_can_be_closed(confining, space):
    command = f'python3 -c \'open("{space.home}/outside", "w")\''
    await (await confining(allowUnsandboxedCommands=False)).does(
        tool("Bash", command=command, dangerouslyDisableSandbox=True)
    )
    assert not (space.home / "outside").exists()


@pytest.mark.parametrize(("answer", "reached"), [(ALWAYS, True), (NO, False)])
async def test_an_unlisted_host_asks(confining, api, space, answer, reached):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\nreached")

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        fetch = f"import urllib.request as r; print(r.urlopen('http://localhost:{server.server_port}').read())"
        await (await confining()).does(f'no_proxy= NO_PROXY= python3 -c "{fetch}"', answers=[answer])
        server.shutdown()
    assert ("b'reached'" in api.requests[-1].tool_results()[0]["content"]) == reached
    assert (space.project / ".claude/settings.local.json").exists() == reached


async def test_a_sandbox_that_cannot_start_is_named_and_grants_nothing(work, space):
    space.write(broken := space.home / "bin/bwrap", "#!/bin/sh\necho no namespaces >&2; exit 1")
    broken.chmod(0o755)
    manage({"sandbox": {"bwrapPath": str(broken)}})
    options = {"allowed_tools": ()}
    worker = work(settings=sandbox(), **options)
    await worker.does("touch made", answers=[YES])
    assert "The sandbox cannot start" in worker.seen(Notice)[0].text
    await work(settings=sandbox(allowUnsandboxedCommands=False), **options).does("rm made")
    assert (space.project / "made").exists()
    with pytest.raises(PitonError, match="failIfUnavailable"):
        await work(settings=sandbox(failIfUnavailable=True), **options).session.check_sandbox()
