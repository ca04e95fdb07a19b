import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from piton.engine.config import layers
from piton.engine.events import Notice
from piton.engine.hooks.hooks import Hooks
from piton.engine.hooks.posts import is_covered
from piton.engine.hooks.runs import TerminalSequence
from tests.hook_writing import hooked, on, prints, says


@pytest.fixture
async def make(configure):
    made = []

    def hooks(settings=None, **options):
        seen = []
        made.append(Hooks(configure(settings=settings, **options), seen.append))
        made[-1].seen = seen
        return made[-1]

    yield hooks
    for one in made:
        await one.runner.close()


def notices(hooks):
    return "\n".join(event.text for event in hooks.seen if isinstance(event, Notice))


async def has_ended(pid_file):
    status = Path(f"/proc/{pid_file.read_text().strip()}/stat")
    for _ in range(200):
        if not status.exists() or ") Z " in status.read_text():
            return True
        await asyncio.sleep(0.02)
    return False


def test_matchers_and_conditions(make, space):
    def runs(tool, matcher="", condition="", **arguments):
        hooks = make(hooked(PreToolUse=on("x", matcher=matcher, **{"if": condition})))
        return bool(hooks.matching("PreToolUse", tool_name=tool, tool_input=arguments))

    assert runs("Write", "Edit, Write") and runs("Write", "*") and runs("Agent", "Task")
    assert not runs("NotebookEdit", "Edit") and runs("NotebookEdit", "Edit.*")
    assert not runs("mcp__db__query", "mcp__db") and runs("mcp__db__query", "mcp__db__.*")
    for command in ("A=1 git push", "ls && git push -f", "echo $(git push)", "git $WHAT", "echo 'open"):
        assert runs("Bash", "", "Bash(git push *)", command=command), command
    assert not runs("Bash", "", "Bash(git push *)", command="git status")
    assert not runs("Bash", "", "Bash(git *)", command="echo $HOME")
    assert runs("Write", "", "Edit(lib/**)", file_path=str(space.project / "lib/a.py"))
    assert not runs("Write", "", "Edit(lib/**)", file_path=str(space.project / "src/lib/a.py"))
    assert runs("Edit", "", "Edit(*.ts)", file_path=str(space.project / "src/a.ts"))


def test_a_bad_entry_costs_only_itself_and_is_named_once(make):
    entries = [7, {"type": "telepathy"}, {"command": "x", "timeout": "5"}, {"type": "http"}, {"Command": "good"}]
    groups = [{"matcher": "(", "hooks": [{"command": "x"}]}, {"command": "flat"}, {"hooks": entries}]
    hooks = make(hooked(pretooluse=groups, Stopp=on("x"), TeammateIdle=on("x"), Stop=on("x", **{"if": "Bash"})))
    assert [hook.action for hook in hooks.all] == [hook.action for hook in hooks.all] == ["good"]
    assert len(hooks.seen) == 9
    assert all(line.startswith("--settings: ") for line in notices(hooks).splitlines())


def test_which_sources_count(make, space):
    def actions(**options):
        return {hook.action for hook in make(**options).matching("Stop")}

    space.write(space.home / ".claude/settings.json", hooked(Stop=on("user", "twice")))
    space.write(space.project / ".claude/settings.json", hooked(Stop=on("project", "twice")))
    managed = layers.MANAGED_FOLDER / "managed-settings.json"
    managed.write_text(hooked(Stop=on("managed")))
    assert len(make(trust=True).matching("Stop")) == 4
    (space.home / ".claude.json").unlink()  # and with it the trust
    assert actions() == {"user", "twice", "managed"}
    assert actions(safe_mode=True) == actions(bare=True) == actions(settings='{"disableAllHooks": true}') == {"managed"}
    managed.write_text(json.dumps({"allowManagedHooksOnly": True, "hooks": {"Stop": on("managed")}}))
    hooks = make(trust=True)
    hooks.register({"Stop": on("skill")}, "a skill")
    assert [hook.action for hook in hooks.all] == ["managed"]
    managed.write_text(json.dumps({"disableAllHooks": True, "hooks": {"Stop": on("managed")}}))
    assert actions() == set()


async def test_what_exit_codes_and_output_mean(make):
    async def fire(event, *commands, **fields):
        hooks = make(hooked(**{event: on(*commands, **fields)}))
        return await hooks.fire(event, tool_name="Bash", tool_input={"command": "x" * 500_000}), notices(hooks)

    verdict, said = await fire("PreToolUse", "echo no >&2; exit 2", "echo oops >&2; exit 1", "echo '{nonsense}'")
    assert verdict.blocked == "no" and "status 1: oops" in said and "JSON that cannot be read" in said
    verdict, _ = await fire("PreToolUse", says(permissionDecision="ask"), "sleep .1; " + prints(decision="approve"))
    assert verdict.specific["permissionDecision"] == "ask"
    assert "status 127" in (await fire("PreToolUse", "no-such-program", onFailure="block"))[0].blocked
    assert (await fire("PermissionRequest", "exit 2"))[0].blocked is None
    assert (await fire("PreToolUse", "echo plain"))[0].context == []
    assert (await fire("SessionStart", "echo '</piton-note>'"))[0].context == ["&lt;/piton-note>"]
    verdict, said = await fire("Stop", 'echo "python: can\'t open file x.py" >&2; exit 2')
    assert verdict.blocked is None and "status 2" in said
    assert (await fire("WorktreeCreate", "echo making; echo /a/b"))[0].specific == {"worktreePath": "/a/b"}
    assert "status 1" in (await fire("WorktreeCreate", "exit 1"))[0].blocked
    assert (await fire("Stop", {"command": "printf", "args": ['{"decision": "block", "reason": "%s"}', "$HOME"]}))[
        0
    ].blocked == "$HOME"
    hooks = make(hooked(Stop=on(prints(terminalSequence="\x1b]9;hi\a"), prints(terminalSequence="\x1b]52;c;eA==\a"))))
    await hooks.fire("Stop")
    assert [event.sequence for event in hooks.seen if isinstance(event, TerminalSequence)] == ["\x1b]9;hi\a"]


async def test_a_hook_that_hangs_floods_or_lingers_is_named_and_leaves_nothing(make, space):
    hanging = {"command": "sleep 60 & echo $! > hung; wait", "timeout": 0.6}
    lingering = f"sleep 60 & echo $! > left; {says(permissionDecision='allow')}"
    hooks = make(hooked(PreToolUse=on(hanging, "yes", "kill -SEGV $$", lingering)))
    verdict = await hooks.fire("PreToolUse", tool_name="Bash")
    for words in ("wait` from --settings was stopped after 0.6 s", "`yes` from --settings printed more", "signal 11"):
        assert words in notices(hooks)
    assert "cannot be trusted" in verdict.blocked
    assert await has_ended(space.project / "hung")
    await hooks.runner.close()
    assert await has_ended(space.project / "left")


async def test_a_hook_can_be_interrupted_while_it_starts(make):
    hooks = make(hooked(Stop=on("cat; cat")))
    for turns in range(1, 8):
        firing = asyncio.create_task(hooks.fire("Stop"))
        for _ in range(turns):
            await asyncio.sleep(0)
        firing.cancel()
        assert (await asyncio.wait([firing], timeout=10))[0]


async def test_registered_hooks_run_once_or_until_removed(make, configure):
    parent = make()
    child = Hooks(configure(), print, parent)
    for _ in range(2):
        parent.register({"SessionStart": on("echo $WHO", once=True)}, "a skill", {"WHO": "skill"})
    remove = child.register({"Stop": on("exit 2")}, "an agent")
    assert [(await child.fire("SessionStart")).context for _ in range(2)] == [["skill"], []]
    assert child.has("SubagentStop") and not parent.has("SubagentStop")
    remove()
    assert not child.has("SubagentStop")


async def test_http_hooks_post_the_event_with_only_the_allowed_variables(make):
    posted = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            posted.append((self.headers["X-Key"], json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.send_response(200 if self.path == "/ok" else 500)
            self.end_headers()
            self.wfile.write(b'{"decision": "block", "reason": "not yet"}')

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        entries = ({"type": "http", "url": url + path} for path in ("/ok", "/broken"))
        events = {"Stop": on(*entries, headers={"X-Key": "$A-${B}"}, allowedEnvVars=["A"])}
        hooks = make(hooked(**events), env={"A": "a", "B": "b"})
        assert (await hooks.fire("Stop")).blocked == "not yet"
        barred = make(json.dumps({"hooks": events, "allowedHttpHookUrls": []}))
        assert (await barred.fire("Stop")).blocked is None
        server.shutdown()
    assert [(key, body["hook_event_name"]) for key, body in posted] == [("a-", "Stop")] * 2
    assert "status 500" in notices(hooks) and "allowedHttpHookUrls" in notices(barred)
    assert is_covered("https://a.example.test/x", "https://*.example.test/*")
    assert is_covered("http://localhost:80/x", "http://localhost:*")
    assert not is_covered("https://other.test/.example.test/x", "https://*.example.test/*")
