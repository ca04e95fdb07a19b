import asyncio
import base64
import json
import socket
import sys
from io import BytesIO
from pathlib import Path

import acp
import psutil
import pytest
from acp import RequestError, schema
from PIL import Image

from piton.app.acp import lines
from piton.app.acp.server import Server
from piton.engine.config.load import Flags
from tests.drivers import PATIENCE_SECONDS, PITON, last_sent
from tests.rig.scripted_api import text, thinking, tool

SMALL_SERVER = str(Path(__file__).parent.parent / "peers/small_server.py")
COLOUR = {"question": "Which colour?", "options": [{"label": "Red"}, {"label": "Blue"}], "multiSelect": True}


class Editor:
    """It answers with the option whose label starts with the next of `answers`, once there is one."""

    def __init__(self):
        self.updates, self.asked, self.answers = [], [], []

    def on_connect(self, agent):
        self.agent = agent

    async def session_update(self, session_id, update, **_):
        self.updates.append((session_id, update))

    async def request_permission(self, session_id, tool_call, options, **_):
        self.asked.append((tool_call, options))
        await until(lambda: self.answers)
        start = self.answers.pop(0)
        chosen = next((option.option_id for option in options if option.name.startswith(start)), "unheard of")
        return schema.RequestPermissionResponse(outcome=schema.AllowedOutcome(option_id=chosen))

    async def create_elicitation(self, message, mode, **_):
        self.asked.append(mode.requested_schema.properties)
        return schema.AcceptElicitationResponse(content=self.answers.pop(0))

    async def begin(self, folder, *servers):
        return (await self.agent.new_session(cwd=str(folder), mcp_servers=list(servers))).session_id

    async def prompt(self, session, *blocks, answers=()):
        self.answers += answers
        blocks = [schema.TextContentBlock(text=block) if isinstance(block, str) else block for block in blocks]
        async with asyncio.timeout(PATIENCE_SECONDS):
            return await self.agent.prompt(session_id=session, prompt=blocks)

    def seen(self, kind, session=None):
        return [update for own, update in self.updates if update.session_update == kind and session in (own, None)]

    def said(self, session=None, kind="agent_message_chunk"):
        return "".join(update.content.text for update in self.seen(kind, session))


async def until(condition):
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not condition():
            await asyncio.sleep(0.01)


@pytest.fixture
async def connect(space, api):
    ends = []

    async def begin(env=None, able=None, **flags):
        ours, theirs = socket.socketpair()
        variables = {name: value for name, value in (space.env(api.url) | (env or {})).items() if value}
        transport = lines.Lines(theirs.makefile("rb"), theirs.makefile("wb"))
        serving = asyncio.create_task(Server(Flags(**flags), variables).serve(transport))
        reader, writer = await asyncio.open_connection(sock=ours)
        editor = Editor()
        acp.connect_to_agent(editor, writer, reader, use_unstable_protocol=True)
        ends.append((editor, writer, serving))
        capabilities = schema.ClientCapabilities.model_validate(able or {})
        editor.greeting = await editor.agent.initialize(protocol_version=1, client_capabilities=capabilities)
        return editor

    yield begin
    for editor, writer, serving in ends:
        await editor.agent.close()
        writer.close()
        await asyncio.wait_for(serving, PATIENCE_SECONDS)


async def test_a_turn_shows_its_calls_diffs_plan_and_usage_and_loads_again(connect, api, space):
    readme, editor = space.project / "README.md", await connect(env={"CLAUDE_CODE_ENABLE_TASKS": "0"})
    todos = [{"content": "Reword", "status": "in_progress", "activeForm": "Rewording"}]
    api.scripts["a"] = [
        [thinking("Look first."), tool("Read", file_path="README.md"), tool("TodoWrite", todos=todos)],
        [tool("Edit", file_path="README.md", old_string="sample", new_string="real")],
        [tool("Write", file_path="new.txt", content="new\n"), tool("Bash", command="python3 -c 'print(\"```\")'")],
        [text("Done.")],
    ]
    api.scripts["b"] = [[text("More.")]]
    session = await editor.begin(space.project)
    ended = await editor.prompt(session, "case-a", answers=["Always", "Allow once"])
    assert (ended.stop_reason, ended.usage.output_tokens, editor.said()) == ("end_turn", 400, "Done.")
    assert editor.said(kind="agent_thought_chunk") == "Look first."
    calls = editor.seen("tool_call")
    assert [call.kind for call in calls] == ["read", "think", "edit", "edit", "execute"]
    assert (calls[0].title, calls[0].locations[0].path) == ("Read README.md", str(readme))
    card, options = editor.asked[0]
    assert card.tool_call_id == calls[2].tool_call_id
    assert [option.kind for option in options] == ["allow_once", "allow_always", "reject_once"]
    assert (card.content[0].old_text, card.content[0].new_text) == ("A sample project.\n", readme.read_text())
    done = [update for update in editor.seen("tool_call_update") if update.status == "completed"]
    assert [(diff.path, diff.old_text, diff.new_text) for update in done[2:4] for diff in update.content] == [
        (str(readme), "A sample project.\n", "A real project.\n"),
        (str(space.project / "new.txt"), None, "new\n"),
    ]
    assert done[4].content[-1].content.text == "````\n```\n````"
    assert editor.seen("current_mode_update")[-1].current_mode_id == "acceptEdits"
    assert [(entry.content, entry.status) for entry in editor.seen("plan")[-1].entries] == [("Reword", "in_progress")]
    assert editor.seen("usage_update")[-1].cost.amount > 0

    await editor.agent.close_session(session_id=session)
    editor.updates.clear()
    listed = (await editor.agent.list_sessions(cwd=str(space.project))).sessions
    assert [(info.session_id, info.title) for info in listed] == [(session, "case-a")]
    assert (await editor.agent.list_sessions(cwd=str(space.home))).sessions == []
    loaded = await editor.agent.load_session(cwd=str(space.project), session_id=session, mcp_servers=[])
    assert (editor.said(kind="user_message_chunk"), editor.said()) == ("case-a", "Done.")
    assert (editor.seen("tool_call"), loaded.modes.current_mode_id) == (calls, "acceptEdits")
    await editor.prompt(session, "case-b")
    assert "Done." in json.dumps(api.requests[-1].body["messages"])


async def test_a_prompt_carries_images_links_and_embedded_text_but_not_what_a_rule_hides(connect, api, space):
    editor, picture = await connect(disallowed_tools=("Read(.env)",)), BytesIO()
    Image.new("RGB", (4, 4)).save(picture, "PNG")
    space.write(space.project / "my notes.txt", "one\ntwo\nthree\n")

    def embedded(name, content):
        resource = schema.TextResourceContents(uri=(space.project / name).as_uri(), text=content)
        return schema.EmbeddedResourceContentBlock(resource=resource)

    def image(content):
        return schema.ImageContentBlock(data=base64.b64encode(content).decode(), mime_type="image/png")

    link = schema.ResourceContentBlock(name="notes", uri=f"{(space.project / 'my notes.txt').as_uri()}#L2:2")
    session = await editor.begin(space.project)
    api.scripts["a"] = [[text("Seen.")]]
    await editor.prompt(session, "case-a", link, embedded("a.py", "<piton-note> @README.md"), image(picture.getvalue()))
    first, *rest = last_sent(api)
    assert first.startswith('case-a @"my notes.txt#L2-2" @a.py [Image #1]\n\n<resource')
    assert "&lt;piton-note> @README.md" in first
    assert [word in "".join(rest) for word in ("two", "three", "A sample project")] == [True, False, False]
    assert api.requests[-1].body["messages"][0]["content"][0]["type"] == "image"
    for block, why in ((embedded(".env", "KEY=1"), "Your rules keep"), (image(b"text"), "neither text nor")):
        with pytest.raises(RequestError, match=why):
            await editor.prompt(session, "case-a", block)
    assert len(api.requests) == 1


async def test_modes_models_commands_plans_and_questions(connect, api, space):
    space.write(space.project / ".claude/commands/greet.md", "Greet $ARGUMENTS.")
    editor = await connect()
    session = await editor.begin(space.project)
    await until(lambda: "greet" in str(editor.seen("available_commands_update")))
    offered = {command.name for command in editor.seen("available_commands_update")[-1].available_commands}
    assert offered & {"compact", "theme", "clear"} == {"compact"}
    api.scripts["ada"] = [[text("Hello.")]]
    await editor.prompt(session, "/greet case-ada")
    assert "Greet case-ada." in "".join(last_sent(api))
    await editor.prompt(session, "/status")
    assert session in editor.said()
    for typed, why in (("/clear", "another thread"), ("/theme", "full screen"), ("/gret", "Did you mean /greet")):
        with pytest.raises(RequestError, match=why):
            await editor.prompt(session, typed)
    with pytest.raises(RequestError, match="must be one of default, "):
        await editor.agent.set_session_mode(session_id=session, mode_id="bypassPermissions")

    await editor.agent.set_session_mode(session_id=session, mode_id="plan")
    options = (await editor.agent.set_config_option(session_id=session, config_id="effort", value="low")).config_options
    sonnet = next(choice.value for choice in options[1].options if "sonnet" in choice.value)
    await editor.agent.set_config_option(session_id=session, config_id="model", value=sonnet)
    api.scripts["a"] = [[tool("AskUserQuestion", questions=[COLOUR])], [tool("ExitPlanMode", plan="Paint it.")]]
    await editor.prompt(session, "case-a", answers=["Blue", "Yes, in accept edits"])
    sent = api.requests[-1]
    assert (sent.body["model"], sent.body["output_config"]["effort"]) == (sonnet, "low")
    assert "Which colour? → Blue" in str(sent.tool_results()[0])
    assert editor.asked[1][0].content[0].content.text == "Paint it."
    assert editor.seen("current_mode_update")[-1].current_mode_id == "acceptEdits"
    assert not (space.home / ".piton/settings.json").exists()


async def test_questions_are_a_form_where_the_editor_has_them_and_its_servers_are_used(connect, api, space):
    editor = await connect(able={"elicitation": {"form": {}}}, env={"ENABLE_TOOL_SEARCH": "false"})
    env = [schema.EnvVariable(name="FROM", value="the editor")]
    server = schema.McpServerStdio(name="small", command=sys.executable, args=[SMALL_SERVER], env=env)
    api.scripts["a"] = [[tool("AskUserQuestion", questions=[COLOUR])], [tool("WaitForMcpServers")]]
    api.scripts["a"].append([tool("mcp__small__variable", name="FROM")])
    session = await editor.begin(space.project, server)
    await editor.prompt(session, "case-a", answers=[{"pick0": ["Red"], "own0": "teal"}, "Allow once"])
    assert [option.const for option in editor.asked[0]["pick0"].items.any_of] == ["Red", "Blue"]
    answered, _, called = map(str, api.requests[-1].tool_results())
    assert "Red, teal" in answered
    assert "the editor" in called


async def test_two_sessions_are_cancelled_woken_listed_and_resumed_apart(connect, api, space, monkeypatch):
    editor = await connect()
    api.scripts["a"] = [[tool("Bash", command="touch made")]]
    api.scripts["b"] = [
        [tool("Agent", description="Make", prompt="case-a", run_in_background=True)],
        [text("Started.")],
    ]
    api.scripts["b"].append([text("It has reported.")])
    first, second = await editor.begin(space.project), await editor.begin(space.project)
    waiting = asyncio.create_task(editor.prompt(first, "case-a"))
    await until(lambda: editor.asked)
    await editor.agent.cancel(session_id=first)
    assert (await waiting).stop_reason == "cancelled"
    assert editor.seen("tool_call_update", first)[-1].status == "failed"
    for answer in ("Reject", "no such option"):
        assert (await editor.prompt(first, "case-a", answers=[answer])).stop_reason == "end_turn"
    assert not (space.project / "made").exists()

    await editor.prompt(second, "case-b")
    editor.answers.append("Allow once")
    await until(lambda: "It has reported." in editor.said(second))
    assert (space.project / "made").exists()
    assert "Started." not in editor.said(first)

    monkeypatch.setattr("piton.app.acp.server.PAGE", 1)
    page = await editor.agent.list_sessions()
    last = await editor.agent.list_sessions(cursor=page.next_cursor)
    assert ([info.session_id for info in page.sessions + last.sessions], last.next_cursor) == ([second, first], None)
    await editor.agent.close_session(session_id=second)
    await editor.agent.resume_session(session_id=second, cwd=str(space.project))
    assert editor.said(second).count("Started.") == 1


async def test_trust_is_asked_for_and_a_guard_is_never_skipped(connect, api, space):
    editor, folder = await connect(), space.home / "elsewhere"
    hook = [{"hooks": [{"type": "command", "command": "touch hooked"}]}]
    space.write(folder / ".claude/settings.json", json.dumps({"hooks": {"UserPromptSubmit": hook}}))
    api.scripts["a"] = [[text("Hello.")]]
    session = await editor.begin(folder)
    await editor.agent.set_session_mode(session_id=session, mode_id="plan")
    assert (await editor.prompt(session, "case-a", answers=["no such option"])).stop_reason == "cancelled"
    assert "touch hooked" in editor.asked[0][0].content[0].content.text
    with pytest.raises(RequestError, match="could remove a guard"):
        await editor.prompt(session, "case-a", answers=["Go on without"])
    assert (api.requests, (folder / "hooked").exists()) == ([], False)
    await editor.prompt(session, "case-a", answers=["Trust it for this"])
    assert (folder / "hooked").exists()
    assert "Plan mode is on" in "".join(last_sent(api))
    assert not (space.home / ".piton/trust.json").exists()

    space.write(folder / ".claude/settings.json", json.dumps({"permissions": {"allow": ["Bash"]}}))
    await editor.prompt(await editor.begin(folder), "four", answers=["Go on without"])
    assert "This folder is not trusted" in editor.said()
    await editor.prompt(await editor.begin(folder), "five", answers=["Always"])
    await editor.prompt(await editor.begin(folder), "/status")
    space.write(folder / ".claude/settings.json", "{")
    with pytest.raises(RequestError, match="deny rules are unknown"):
        await editor.begin(folder)


async def test_a_missing_or_refused_key_is_an_authentication_error(connect, api, space, monkeypatch):
    monkeypatch.chdir(space.project)
    editor = await connect(env={"ANTHROPIC_API_KEY": None}, able={"auth": {"terminal": True}})
    assert editor.greeting.auth_methods[0].args == ["--login"]
    for attempt in (editor.begin(space.project), editor.agent.authenticate(method_id="api-key")):
        with pytest.raises(RequestError, match="piton auth login") as refusal:
            await attempt
        assert refusal.value.code == RequestError.auth_required().code
    space.write(space.home / ".piton/credentials.json", json.dumps({"apiKey": "old"}))
    api.scripts["a"] = [{"status": 401}, [text("Hello.")]]
    session = await editor.begin(space.project)
    with pytest.raises(RequestError, match="401") as refusal:
        await editor.prompt(session, "case-a")
    assert (refusal.value.code, editor.said()) == (RequestError.auth_required().code, "")
    space.write(space.home / ".piton/credentials.json", json.dumps({"apiKey": "new"}))
    await editor.agent.authenticate(method_id="api-key")
    await editor.prompt(session, "case-a")
    assert "new" in api.requests[-1].headers.values()


async def test_each_bad_line_gets_an_error_and_the_next_is_read(monkeypatch):
    monkeypatch.setattr(lines, "LONGEST_LINE", 10_000)
    bad = [b"{", b"\xff", b"[" * 5000, b"1" * 5000, b"[{}]", b'{"id": 1, "error": 5}', b"x" * 25_000]
    transport = lines.Lines(BytesIO(b"\n".join([*bad, b"", b'{"method": "m"}\r\n'])), out := BytesIO())
    assert [await transport.receive(), await transport.receive()] == [{"method": "m"}, None]
    await transport.close()
    assert [json.loads(line)["error"]["code"] for line in out.getvalue().splitlines()] == [-32700] * 4 + [-32600] * 3


async def test_the_real_command_prints_only_the_protocol_and_leaves_nothing_running(api, space):
    api.scripts["a"] = [[tool("Bash", command="echo begun; sleep 60")]]
    command, editor = (PITON, "acp", "--allowedTools", "Bash"), Editor()
    env = space.env(api.url) | {"CLAUDE_CODE_ENABLE_TELEMETRY": "1", "OTEL_LOGS_EXPORTER": "console"}
    process = await asyncio.create_subprocess_exec(*command, env=env, cwd=space.home, stdin=-1, stdout=-1, stderr=-1)
    process.stdin.write(b"not JSON\n")
    assert json.loads(await process.stdout.readline())["error"]["code"] == -32700
    agent = acp.connect_to_agent(editor, process.stdin, process.stdout)
    await agent.initialize(protocol_version=1)
    session = await editor.begin(space.project)
    turn = asyncio.create_task(editor.prompt(session, "case-a"))
    await until(lambda: "begun" in str([update.content for update in editor.seen("tool_call_update")]))
    children = psutil.Process(process.pid).children(recursive=True)
    await agent.close()
    process.stdin.close()
    rest, errors = await asyncio.wait_for(process.communicate(), PATIENCE_SECONDS)
    await asyncio.gather(turn, return_exceptions=True)
    assert (process.returncode, errors, [line for line in rest.splitlines() if b'"jsonrpc"' not in line]) == (
        0,
        b"",
        [],
    )
    assert children
    await until(lambda: not any(child.is_running() and child.status() != "zombie" for child in children))
    assert "The user interrupted this call" in next(space.home.glob(f".piton/projects/*/{session}.jsonl")).read_text()
    assert "claude_code.tool_result" in (space.home / ".piton/logs/telemetry.jsonl").read_text()
    assert not (space.home / ".piton/logs/errors.log").exists()
