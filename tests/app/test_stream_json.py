"""The protocol as bytes, for what the SDK never sends."""

import base64
import io
import json
import subprocess
import sys
from contextlib import contextmanager

from PIL import Image

from piton.app.headless.sdk.wire import LONGEST_LINE_BYTES
from tests.drivers import PITON
from tests.rig.scripted_api import text, tool

STREAMS = ("--input-format", "stream-json", "--output-format", "stream-json")
APPROVER = """
import json
from mcp.server import MCPServer
server = MCPServer("guard")
@server.tool()
def approve(tool_name: str, input: dict, tool_use_id: str) -> str:
    return json.dumps({"behavior": "allow" if "yes" in input["command"] else "deny", "message": "Not so."})
server.run()
"""


@contextmanager
def running(space, api, *flags, **env):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([PITON, "-p", *flags], env=space.env(api.url) | env, cwd=space.project, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def user(content, **fields):
    return json.dumps({"type": "user", "message": {"role": "user", "content": content}, **fields}).encode()


def request(request_id, **fields):
    return json.dumps({"type": "control_request", "request_id": request_id, "request": fields}).encode()


def kinds(messages, *wanted):
    return [message for message in messages if message.get("subtype", message["type"]) in wanted]


def test_each_bad_line_costs_only_itself(space, api):
    api.scripts["a"] = [[tool("Bash", command="echo out; cat")], {"status": 529, "retry_after": 0}, [text("Done.")]]
    Image.new("RGB", (4, 4)).save(picture := io.BytesIO(), "PNG")
    source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(picture.getvalue()).decode()}
    lines = [
        b"\xef\xbb\xbf" + user("A fact. \ud800", shouldQuery=False, uuid="one"),
        b"",
        b'{"type": "user", "mess',
        b"[1]",
        b"[" * 100_000,
        b'"' + b"x" * LONGEST_LINE_BYTES + b'"',
        b'{"type": "novel"}',
        request("r1", subtype="novel"),
        request("r2", subtype="set_permission_mode", mode=3),
        user([{"type": "tool_result"}]),
        user("Again.", uuid="one"),
        user([{"type": "image", "source": source}, {"type": "text", "text": "/help case-a"}], client_composed=True),
    ]
    hooks = json.dumps({"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "echo seen"}]}]}})
    flags = ("--allowedTools", "Bash", "--include-hook-events", "--settings", hooks, "--session-mirror")
    with running(space, api, *STREAMS, *flags, CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS="1") as process:
        out, err = process.communicate(b"\r\n".join(lines), timeout=60)
    messages = list(map(json.loads, out.splitlines()))
    assert process.returncode == 1
    causes = ["Line 3 of", "not a JSON object", "Line 5 of", "over 50 MB", "type novel"]
    assert [cause in said for cause, said in zip(causes, err.decode().splitlines(), strict=True)] == [True] * 5
    responses = [message["response"] for message in kinds(messages, "control_response")]
    assert ["no control request novel" in responses[0]["error"], responses[1]["error"]] == [
        True,
        "The request's mode must be text.",
    ]
    results = kinds(messages, "success")
    assert [result["is_error"] for result in results] == [False, True, True, False]
    assert ("sent before" in results[2]["result"], results[3]["result"]) == (True, "Done.")
    assert [sent["content"][0]["type"] for sent in api.requests[0].body["messages"][:3]] == ["text", "text", "image"]
    assert api.requests[-1].tool_results()[0]["content"] == "out"
    assert [it["error"] for it in kinds(messages, "api_retry")] == ["overloaded"]
    assert [it["stdout"] for it in kinds(messages, "hook_response")] == ["seen\n"]
    assert [it["state"] for it in kinds(messages, "session_state_changed")][-2:] == ["running", "idle"]
    stored = list(map(json.loads, next(space.home.glob(".piton/projects/*/*.jsonl")).read_text().splitlines()))
    assert [row for it in kinds(messages, "transcript_mirror") for row in it["entries"]] == stored


def test_a_closed_pipe_ends_the_run_and_the_session_goes_on_with_a_permission_tool(space, api):
    api.scripts["a"] = [[text("Going."), tool("Bash", command="sleep 60")]]
    with running(space, api, *STREAMS, "--allowedTools", "Bash") as process:
        process.stdin.write(user("case-a") + b"\n")
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["subtype"] == "init"
        process.stdout.close()
        process.stdin.write(request("r", subtype="mcp_status") + b"\n")
        process.stdin.flush()
        assert (process.wait(30), process.stderr.read()) == (141, b"")

    api.scripts["b"] = [[tool("Bash", command="touch yes"), tool("Bash", command="touch no")], [text("Done.")]]
    servers = json.dumps({"mcpServers": {"guard": {"command": sys.executable, "args": ["-c", APPROVER]}}})
    flags = ("--permission-prompt-tool", "mcp__guard__approve", "--mcp-config", servers)
    with running(space, api, "case-b", "-c", "--output-format", "json", "--verbose", *flags) as process:
        init, *_, result = json.loads(process.communicate(timeout=60)[0])
    assert (result["result"], space.git("status", "--short")) == ("Done.", "?? yes\n")
    assert "mcp__guard__approve" not in init["tools"]
    assert "case-a" in str(api.requests[-1].body["messages"][0])


def test_a_conversation_accounts_for_each_message_and_keeps_its_guard_to_the_end(space, api):
    def until(kind, *lines):
        process.stdin.write(b"".join(line + b"\n" for line in lines))
        process.stdin.flush()
        seen = [json.loads(process.stdout.readline())]
        while kind not in (seen[-1]["type"], seen[-1].get("state")):
            seen.append(json.loads(process.stdout.readline()))
        return seen

    def decide(asked, decision):
        output = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": decision}}
        response = {"subtype": "success", "request_id": asked["request_id"], "response": output}
        return json.dumps({"type": "control_response", "response": response}).encode()

    watch = tool("Monitor", description="Watch", command="until [ -e go ]; do sleep 0.05; done; echo case-c")
    api.scripts |= {name: [[tool("Bash", command=f"touch {name}")], [text("Done.")]] for name in "ac"}
    api.scripts["b"] = [[watch], [text("Watching.")]]
    flags = ("--tools", "Bash,Monitor,Task", "--allowedTools", "Bash,Monitor")
    with running(space, api, *STREAMS, *flags, CLAUDE_CODE_SDK_READS_SESSION_STATE="1") as process:
        guard = request(
            "i", subtype="initialize", hooks={"PreToolUse": [{"matcher": "Bash", "hookCallbackIds": ["h"]}]}
        )
        seen = until("result", guard, user("/goal"))
        assert ("Agent" in kinds(seen, "init")[0]["tools"], "No goal" in seen[-1]["result"]) == (True, True)

        until("control_request", user("case-a", uuid="first"))
        late = (user("Too late.", priority="next", uuid="late"), user("/goal", priority="next", uuid="command"))
        seen = until("result", *late, request("stop", subtype="interrupt"))
        assert kinds(seen, "control_response")[0]["response"]["response"] == {"still_queued": ["late", "command"]}
        results = [seen[-1], *kinds(until("idle"), "success")]
        assert [result["user_message_uuids"] for result in results] == [["first"], ["late"], ["command"]]

        assert until("result", decide(until("control_request", user("case-a"))[-1], "defer"))[-1]["deferred_tool_use"]
        asked = until("control_request", user(""))[-1]
        result = until("result", user("And this.", priority="next", uuid="joined"), decide(asked, "allow"))[-1]
        assert (result["result"], result["user_message_uuid"]) == ("Done.", "joined")
        assert [it["status"] for it in kinds(until("result", user("/compact")), "status")] == ["compacting", None]

        until("result", user("case-b"))
        seen = until("control_response", request("r", subtype="reload_plugins"))
        assert (kinds(seen, "session_state_changed"), seen[-1]["response"]["response"]["error_count"]) == ([], 0)
        (space.project / "go").touch()
        until("control_request")
        process.communicate(timeout=60)
    assert space.git("status", "--short") == "?? a\n?? go\n"
