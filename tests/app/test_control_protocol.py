"""The protocol in process, fed with messages that are almost right."""

import asyncio
import io
import json

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from piton.app.headless.following import Follower
from piton.app.headless.sdk.approver import Approver
from piton.app.headless.sdk.inbox import Inbox
from piton.app.headless.sdk.stream import Extras, StreamOutput
from piton.app.headless.sdk.wire import read_messages
from piton.engine.history.jsonl import encode
from piton.engine.hooks import commands
from piton.engine.session import Session
from tests.drivers import PATIENCE_SECONDS
from tests.effort import EFFORT
from tests.hook_writing import hooked, on
from tests.mutations import mutations_of
from tests.rig.scripted_api import text, tool

HOOKS = {"PreToolUse": [{"matcher": "Write", "timeout": 5, "hookCallbackIds": ["h"]}]}
# Without `agents`: a bad one ends the run with its cause, as it does in --agents.
OPTIONS = {"systemPrompt": ["Be brief."], "skills": ["a"]}
REQUESTS = [
    {"subtype": "initialize", "hooks": HOOKS, "appendSystemPrompt": "More.", "title": "T", **OPTIONS},
    {"subtype": "set_permission_mode", "mode": "default"},
    {"subtype": "set_model", "model": "sonnet"},
    {"subtype": "set_max_thinking_tokens", "max_thinking_tokens": 2000},
    {"subtype": "rename_session", "title": "T"},
    {"subtype": "rewind_files", "user_message_id": "u", "dry_run": True},
    {"subtype": "stop_task", "task_id": "t"},
    {"subtype": "mcp_toggle", "serverName": "s", "enabled": True},
    {"subtype": "mcp_set_servers", "servers": {"s": {"type": "unknown", "args": ["a"]}}},
]
LINES = [
    *({"type": "control_request", "request_id": "r", "request": request} for request in REQUESTS),
    {"type": "control_response", "response": {"subtype": "success", "request_id": "r", "response": {}}},
    {"type": "user", "uuid": "u", "message": {"role": "user", "content": [{"type": "text", "text": "Hi"}]}},
]
GRANT = {"type": "addRules", "rules": [{"toolName": "Read", "ruleContent": "a"}], "behavior": "allow"}
ANSWER = {
    "behavior": "allow",
    "updatedInput": {"file_path": "made", "content": "A."},
    "updatedPermissions": [GRANT | {"destination": "session"}],
    "hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": "C."},
}
LAST = {"type": "user", "uuid": "last", "message": {"content": "case-write"}}


async def converse(config, lines, answer):
    sent, ended = [], asyncio.Event()

    def write(message):
        sent.append(json.loads(encode(message).encode()))
        if message["type"] == "control_request":
            response = {"subtype": "success", "request_id": message["request_id"], "response": answer}
            send([{"type": "control_response", "response": response}])
        elif message.get("user_message_uuid") == "last":
            ended.set()

    def send(messages):
        read_messages(io.BytesIO("\n".join(map(json.dumps, messages)).encode()), lambda line: line and inbox.take(line))

    session = Session(config, attended=False)
    follower = Follower(session, output := StreamOutput(session, write, Extras(replays=True, hooks=True)))
    inbox = Inbox(session, follower, output, write)
    Approver(session, inbox.host.may_use_tool)
    send([*lines, LAST])
    try:
        async with asyncio.timeout(PATIENCE_SECONDS), asyncio.TaskGroup() as tasks:
            tasks.create_task(follower.follow())
            await ended.wait()
            inbox.take(None)
    finally:
        await session.close()
    return sent


@settings(max_examples=4 * EFFORT, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
@given(st.tuples(*map(mutations_of, LINES)), mutations_of(ANSWER))
def test_each_request_gets_a_plain_answer_and_the_session_goes_on(configure, api, lines, answer):
    api.scripts["write"] = [[tool("Write", file_path="made", content="A.")], [text("Done.")]]
    sent = asyncio.run(converse(configure(), lines, answer))
    responses = [message["response"] for message in sent if message["type"] == "control_response"]
    lines = json.loads(json.dumps(lines), parse_constant=str)
    asked = [
        line for line in lines if line.get("type") == "control_request" and isinstance(line.get("request_id"), str)
    ]
    assert len(responses) == len(asked)
    assert [response for response in responses if "Error: " in response.get("error", "")] == []
    assert [message["result"] for message in sent if message["type"] == "result"][-1] == "Done."


async def test_a_hooks_output_is_sent_as_it_comes_and_an_unknown_request_names_the_known(configure, api, monkeypatch):
    monkeypatch.setattr(commands, "PROGRESS_SECONDS", 0.01)
    api.scripts["write"] = [[text("Done.")]]
    asking = {"type": "control_request", "request_id": "r", "request": {"subtype": "get_settings"}}
    sent = await converse(configure(settings=hooked(Stop=on("echo one; sleep 0.3"))), [asking], {})
    said = [(message["subtype"], message.get("output")) for message in sent if "hook_id" in message]
    assert said == [("hook_started", None), ("hook_progress", "one\n"), ("hook_response", "one\n")]
    assert "no control request get_settings. It has: initialize" in sent[0]["response"]["error"]
