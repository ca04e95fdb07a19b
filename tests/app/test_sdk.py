"""The published Agent SDK drives the installed command."""

import asyncio
import json

import claude_agent_sdk as sdk
import pytest

from tests.drivers import PATIENCE_SECONDS, PITON, last_sent
from tests.rig.scripted_api import text, thinking, tool

DONE = [text("Done.")]


@pytest.fixture
def options(space, api):
    def make(**given):
        return sdk.ClaudeAgentOptions(cli_path=PITON, cwd=space.project, env=space.env(api.url), **given)

    return make


async def turn(client, prompt):
    await client.query(prompt)
    async with asyncio.timeout(PATIENCE_SECONDS * 2):
        return [message async for message in client.receive_response()]


def of(kind, messages):
    return [message for message in messages if isinstance(message, kind)]


def results_in(api):
    return [str(result["content"]) for result in api.requests[-1].tool_results()]


async def test_a_client_streams_approves_hooks_serves_tools_and_rewinds(options, api, space):
    asked, hooked, waiting = [], [], asyncio.Event()

    async def may_use(name, given, context):
        asked.append((name, context))
        match given:
            case {"command": "touch asked"}:
                return sdk.PermissionResultAllow(updated_input={"command": "touch changed"})
            case {"command": "touch sneaky"}:
                return sdk.PermissionResultAllow(updated_input={"command": "rm README.md"})
            case {"command": "touch refused"}:
                return sdk.PermissionResultDeny(message="Not that one.")
            case {"command": "touch never"}:
                waiting.set()
                await asyncio.Event().wait()
            case {"questions": [question]}:
                return sdk.PermissionResultAllow(updated_input=given | {"answers": {question["question"]: "Tea"}})
        return sdk.PermissionResultAllow(updated_permissions=context.suggestions)

    async def guard(given, call_id, context):
        hooked.append((given["tool_input"], call_id))
        refusal = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "No reads."}
        return {"hookSpecificOutput": refusal}

    @sdk.tool("add", "Add", {"a": int, "b": int})
    async def add(given):
        return {"content": [{"type": "text", "text": f"sum {given['a'] + given['b']}"}]}

    choice = {"question": "Which?", "options": [{"label": "Tea"}, {"label": "Milk"}]}
    commands = [tool("Bash", command=f"touch {name}") for name in ("asked", "sneaky", "refused")]
    others = [tool("Read", file_path="README.md"), tool("AskUserQuestion", questions=[choice])]
    sums = [tool("mcp__calc__add", a=1, b=b) for b in (2, 3)]
    api.scripts |= {
        "a": [[thinking("Hm."), text("Looking."), *commands, *others, *sums], DONE],
        "b": [[tool("Bash", command="touch never")]],
        "c": [
            [tool("Agent", description="Write", prompt="case-d", subagent_type="scribe", run_in_background=False)],
            DONE,
        ],
        "d": [[text("Writing."), tool("Write", file_path="note", content="a\nb\n")], [text("Written.")]],
    }
    chosen = options(
        can_use_tool=may_use,
        hooks={"PreToolUse": [sdk.HookMatcher("Read", [guard])]},
        mcp_servers={"calc": sdk.create_sdk_mcp_server("calc", tools=[add])},
        agents={"scribe": sdk.AgentDefinition("Writes", "You write.")},
        disallowed_tools=["Bash(rm *)"],
        system_prompt="Be brief.",
        include_partial_messages=True,
        extra_args={"replay-user-messages": None},
    )
    async with sdk.ClaudeSDKClient(chosen) as client:
        messages = await turn(client, "case-a")
        init, result = of(sdk.SystemMessage, messages)[0].data, messages[-1]
        assert (init["subtype"], init["mcp_servers"]) == ("init", [{"name": "calc", "status": "connected"}])
        assert [block["text"] for block in api.requests[0].body["system"]] == ["Be brief."]
        deltas = (message.event.get("delta", {}) for message in of(sdk.StreamEvent, messages))
        assert "".join(delta.get("text", "") for delta in deltas) == "Looking.Done."
        kinds = [type(message.content[0]) for message in of(sdk.AssistantMessage, messages)]
        assert kinds == [sdk.ThinkingBlock, sdk.TextBlock, *[sdk.ToolUseBlock] * 7, sdk.TextBlock]
        assert (result.result, result.num_turns, len(result.permission_denials)) == ("Done.", 2, 3)
        made = [name for name in ("asked", "changed", "refused", "README.md") if (space.project / name).exists()]
        assert made == ["changed", "README.md"]
        expected = ["", "deny rule", "Not that one.", "No reads.", "Tea", "sum 3", "sum 4"]
        assert [said in got for said, got in zip(expected, results_in(api), strict=True)] == [True] * 7
        assert [name for name, _ in asked] == [*["Bash"] * 3, "AskUserQuestion", "mcp__calc__add"]
        calls = [message.content[0].id for message in of(sdk.AssistantMessage, messages)[2:-1]]
        assert (asked[0][1].tool_use_id, hooked[0][1]) == (calls[0], calls[3])

        await client.query("case-b")
        await waiting.wait()
        await client.interrupt()
        assert [message async for message in client.receive_response()][-1].subtype == "error_during_execution"

        await client.set_model("haiku")
        await client.set_permission_mode("acceptEdits")
        messages = await turn(client, "case-c")
        assert "haiku" in api.requests[-1].body["model"]
        started, ended = of(sdk.TaskStartedMessage, messages)[0], of(sdk.TaskNotificationMessage, messages)[0]
        inner = [message for message in of(sdk.AssistantMessage, messages) if message.parent_tool_use_id]
        assert [(it.parent_tool_use_id, it.content[0].name) for it in inner] == [(started.tool_use_id, "Write")]
        assert (ended.status, (space.project / "note").exists()) == ("completed", True)

        await client.rewind_files(of(sdk.UserMessage, messages)[0].uuid)
        assert [(space.project / name).exists() for name in ("note", "changed", "never")] == [False, True, False]
        with pytest.raises(Exception, match="no user message"):
            await client.rewind_files("unknown")
        assert (await client.get_mcp_status())["mcpServers"][0]["tools"][0]["name"] == "add"
        assert (await client.get_context_usage())["totalTokens"] > 1000
        assert "scribe" in [agent["name"] for agent in (await client.get_server_info())["agents"]]
        assert "no command /nonsense" in (await turn(client, "/nonsense"))[-1].result
        assert (await turn(client, "/clear"))[-1].session_id != result.session_id


async def test_a_query_is_resumed_at_a_message_with_a_schema_and_another_prompt(options, api):
    async def prompts():
        for words in ("case-a first", "case-a second"):
            yield {"type": "user", "message": {"role": "user", "content": words}}

    api.scripts |= {
        "a": [DONE],
        "b": [[text("Seven.")], [tool("StructuredOutput", n="7")], [tool("StructuredOutput", n=7)]],
    }
    preset = {"type": "preset", "preset": "claude_code", "append": "Rhyme.", "exclude_dynamic_sections": True}
    first = [message async for message in sdk.query(prompt=prompts(), options=options(system_prompt=preset))]
    assert [message.result for message in of(sdk.ResultMessage, first)] == ["Done.", "Done."]
    assert api.requests[0].body["system"][1]["text"] == "Rhyme."
    assert "Working directory" in json.dumps(api.requests[0].body["messages"])

    schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    chosen = options(
        resume=first[-1].session_id,
        resume_session_at=of(sdk.AssistantMessage, first)[0].uuid,
        output_format={"type": "json_schema", "schema": schema},
        tools=[],
    )
    result = [message async for message in sdk.query(prompt="case-b", options=chosen)][-1]
    assert (result.session_id, result.structured_output) == (first[-1].session_id, {"n": 7})
    sent = api.requests[-1].body
    assert ("first" in json.dumps(sent), "second" in json.dumps(sent["messages"])) == (True, False)
    assert ("system" in sent, [offered["name"] for offered in sent["tools"]]) == (False, ["StructuredOutput"])
    assert ("not of type 'integer'" in results_in(api)[0], last_sent(api)) == (True, [])
