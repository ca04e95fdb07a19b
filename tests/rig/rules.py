"""Why the real API would answer 400. Each rule yields its complaints about a prompt."""

import json
import re
from itertools import groupby, pairwise

from tests.rig.cache import LIFETIMES
from tests.rig.prompt import THINKING, Prompt
from tests.rig.seals import open_server_calls, server_block_is_intact

STRICT_VERSION = "2026-10-21"


def encoding(prompt):
    try:
        json.dumps(prompt.body, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        yield "the request body is not valid JSON: lone surrogate"


def sizes(prompt):
    if not 0 <= (asked := prompt.body["max_tokens"]) <= prompt.model.max_output:
        yield f"max_tokens: {asked} > {prompt.model.max_output}, which is the maximum allowed number of output tokens"
    if prompt.tokens > prompt.window:
        yield f"prompt is too long: {prompt.tokens} tokens > {prompt.window} maximum"


def api_version(prompt):
    if prompt.version < STRICT_VERSION:
        return
    yield from (f"`{name}` is not supported" for name in ("temperature", "top_p", "top_k") if name in prompt.body)
    for role, block in prompt.blocks:
        if role == "assistant" and block["type"] == "document":
            yield "`document` blocks are not allowed in assistant messages"
        if role == "user" and block["type"] == "text" and block.get("citations"):
            yield "text with citations is not allowed in user messages"


def tools(prompt):
    names = [tool["name"] for tool in prompt.tools if "name" in tool]
    if len(set(names)) != len(names) or not all(re.fullmatch(r"[\w-]{1,128}", name, re.A) for name in names):
        yield "tool names must be unique and match [a-zA-Z0-9_-]{1,128}"
    if prompt.tools and all(tool.get("defer_loading") for tool in prompt.tools):
        yield "at least one tool must not be deferred"
    for reference in prompt.of_type("tool_reference"):
        if reference["tool_name"] not in names:
            yield f"tool reference `{reference['tool_name']}` not found in tools"
    if (prompt.body.get("tool_choice") or {}).get("type") in ("any", "tool") and not prompt.model.forced_tools:
        yield "tool_choice: `any` and `tool` are not supported on this model"


def thinking_and_effort(prompt):
    kind, model = prompt.thinking["type"], prompt.model
    if kind not in model.thinking:
        yield f"thinking.type `{kind}` is not supported on this model"
    if prompt.effort and prompt.effort not in model.efforts:
        yield f"effort `{prompt.effort}` is not supported on this model"
    if kind == model.up_to_high and prompt.effort in ("xhigh", "max"):
        yield f"thinking.type `{kind}` needs effort `high` or lower"
    if kind == "enabled" and not 1024 <= prompt.thinking.get("budget_tokens", 0) < prompt.body["max_tokens"]:
        yield "thinking.budget_tokens must be at least 1024 and below max_tokens"
    if prompt.thinking.get("display") not in (None, "summarized", "omitted", "updates", "titles"):
        yield "thinking.display is not a known value"
    if kind == "disabled" and prompt.thinking.get("block_binding"):
        yield "thinking.block_binding needs thinking to be on"


def fast_mode(prompt):
    if prompt.fast and prompt.model.fast == "no":
        yield "speed `fast` is not supported on this model"


def betas(prompt):
    body, thinking = prompt.body, prompt.thinking
    changes = prompt.of_type("tool_addition", "tool_removal")
    features = (
        (prompt.fast and prompt.model.fast == "beta", "fast-mode-2026-02-01"),
        (thinking.get("display") == "updates", "thinking-display-updates-2026-08-18"),
        (thinking.get("display") == "titles", "thinking-display-titles-2026-12-01"),
        (thinking.get("block_binding"), "thinking-binding-controls-2026-08-01"),
        (changes, "inline-tools-2026-09-15", "mid-conversation-tool-changes-2026-07-01"),
        (any(change["tool"]["type"] == "tool_definition" for change in changes), "inline-tools-2026-09-15"),
        (body.get("compaction"), "compact-2026-09-04"),
        (body.get("context_management"), "context-management-2025-06-27", "compact-2026-01-12"),
        (body.get("fallbacks"), "server-side-fallback-2026-07-01", "server-side-fallback-2026-06-01"),
        (body.get("resumption"), "resumption-2026-10-08"),
        (any(tool.get("type") == "advisor_20260301" for tool in prompt.tools), "advisor-tool-2026-03-01"),
    )
    for used, *accepted in features:
        if used and not set(accepted) & set(prompt.betas):
            yield f"this request needs the header `anthropic-beta: {accepted[0]}`"


def empty_content(prompt):
    if not prompt.messages:
        yield "messages: at least one message is required"
    for n, message in enumerate(prompt.body["messages"]):
        if not message["content"] and not message.get("output_config"):
            yield f"messages.{n}: messages must have non-empty content"
    # A command may well print only a blank line, so a result given as a string is exempt.
    listed = [part.block for part in prompt.parts if part.section != "tools"]
    listed += [b for r in prompt.of_type("tool_result") if isinstance(r.get("content"), list) for b in r["content"]]
    if any(block["type"] == "text" and not block["text"].strip() for block in listed):
        yield "text content blocks must contain non-whitespace text"


def roles(prompt):
    order = [role for role, _ in prompt.messages]
    if unknown := set(order) - {"user", "assistant", "system"}:
        yield f"unexpected role {unknown.pop()!r}"
    if "system" in order and not prompt.model.system_role:
        yield "role `system` is not supported in messages on this model"
    if {(None, "system"), ("assistant", "system"), ("system", "user")} & set(pairwise([None, *order])):
        yield "a `system` message must follow a user message, and must not be followed by one"
    role, blocks = prompt.messages[-1]
    paused = any(block["type"] == "server_tool_use" for block in blocks)
    if role == "assistant" and not paused and not prompt.model.prefill:
        yield "this model does not support prefill: the conversation must end with a user message"


def pairing(prompt):
    awaited, server_calls = [], []
    for role, messages in groupby(prompt.messages, key=lambda message: message[0]):
        blocks = [block for _, content in messages for block in content]
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        if any(call.startswith("srvtoolu_") for call in results):
            yield "a server tool call must not be given a tool_result"
        if sorted(results) != sorted(awaited):
            yield f"tool_use ids {awaited} do not pair with tool_result ids {results}"
        if any(block["type"] != "tool_result" for block in blocks[: len(results)]):
            yield "tool_result blocks must come first in their message"
        if role == "assistant":
            server_calls = open_server_calls([*server_calls, *blocks])
        elif role == "user" and server_calls and len(blocks) > len(results):
            yield "while a server tool call is open, the next message may hold only tool_result blocks"
        awaited = [block["id"] for block in blocks if block["type"] == "tool_use"]
    if awaited:
        yield f"tool_use ids {awaited} do not pair with tool_result ids []"


def calls(prompt):
    made = prompt.of_type("tool_use")
    if len({call["id"] for call in made}) != len(made):
        yield "tool_use ids must be unique"
    if not all(isinstance(call["input"], dict) for call in made):
        yield "tool_use.input must be an object"
    if not all(map(server_block_is_intact, prompt.of_type("server_tool_use", "web_search_tool_result"))):
        yield "server tool blocks must be sent back intact, encrypted_content included"
    if prompt.of_type("advisor_tool_result") and not any(tool["name"] == "advisor" for tool in prompt.tools):
        yield "advisor_tool_result blocks need the advisor tool"


def cache_markers(prompt):
    ttls = [ttl for part in prompt.parts for ttl in part.ttls]
    if len(ttls) > 4:
        yield f"at most 4 blocks may carry cache_control; found {len(ttls)}"
    if not set(ttls) <= set(LIFETIMES):
        yield "cache_control.ttl must be `5m` or `1h`"
    if ("5m", "1h") in pairwise(ttls):
        yield "a cache_control with ttl `1h` must not come after one with ttl `5m`"
    if any(block.get("cache_control") for block in prompt.of_type(*THINKING)):
        yield "cache_control is not allowed on thinking blocks"
    if any(tool.get("cache_control") and tool.get("defer_loading") for tool in prompt.tools):
        yield "cache_control is not allowed on deferred tools"


def media(prompt):
    most = 600 if prompt.model.context >= 1_000_000 else 100
    images = len(prompt.of_type("image"))
    side = 2000 if images > 20 else 8000
    if images > most:
        yield f"too many images: {images} > {most}"
    if (pages := sum(item.pages for item in prompt.media)) > most:
        yield f"too many PDF pages: {pages} > {most}"
    for item in prompt.media:
        if item.actual_type != item.declared_type:
            yield f"the data is not a supported file of media type {item.declared_type}"
        if not item.pages and item.encoded_size > 10 * 2**20:
            yield f"image exceeds 10 MB maximum: {item.encoded_size} bytes"
        if item.longest_side > side:
            yield f"image dimensions exceed the maximum of {side} pixels"


PARAMETER_RULES = (encoding, api_version, tools, thinking_and_effort, fast_mode, betas)
CONTENT_RULES = (empty_content, roles, pairing, calls, cache_markers, media, sizes)


def refusal(prompt: Prompt) -> str | None:
    return next((why for rule in PARAMETER_RULES + CONTENT_RULES for why in rule(prompt)), None)
