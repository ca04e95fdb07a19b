"""A scripted reply as the API sends it: a whole message, or its stream of events."""

import json
import time
import uuid
from collections.abc import Iterator

from tests.rig.prompt import Json
from tests.rig.seals import Thoughts, open_server_calls, server_call_id, server_result

OUTPUT_TOKENS = 100
CALLS = ("tool_use", "server_tool_use")
SCRIPT_KEYS = ("chunk", "pause", "raw")


def sealed_blocks(script: list[Json], thoughts: Thoughts) -> Iterator[Json]:
    prompt = thoughts.prompt
    shown = (prompt.thinking.get("display") or prompt.model.default_display) != "omitted"
    yield from map(server_result, open_server_calls([b for role, b in prompt.blocks if role == "assistant"]))
    running: list[Json] = []
    for block in script:
        if block["type"] not in CALLS:
            yield from map(server_result, running)
            running.clear()
        match block["type"]:
            case "thinking":
                words = block["thinking"] if shown else ""
                yield block | {"thinking": words, "signature": thoughts.sign(words)}
            case "redacted_thinking":
                yield block | {"data": thoughts.sign("")}
            case "tool_use":
                yield block | {"id": thoughts.tool_id()}
            case "server_tool_use":
                running.append(block | {"id": server_call_id(block)})
                yield running[-1]
            case _:
                yield block


def build_message(reply: Json, thoughts: Thoughts, input_usage: Json) -> Json:
    """The finished message. Its blocks still hold the script's pacing."""
    prompt = thoughts.prompt
    content = list(sealed_blocks(reply["blocks"], thoughts))
    stop = "tool_use" if any(block["type"] == "tool_use" for block in content) else "end_turn"
    usage = input_usage | {"output_tokens": OUTPUT_TOKENS if prompt.body["max_tokens"] else 0}
    if any(block["type"] == "advisor_tool_result" for block in content):  # the model runs twice, and both count
        advisor = next(tool["model"] for tool in prompt.tools if tool["name"] == "advisor")
        own = usage | {"type": "message"}
        advice = {"type": "advisor_message", "model": advisor, "input_tokens": prompt.tokens, "output_tokens": 1000}
        usage = {name: 2 * count for name, count in usage.items() if isinstance(count, int)}
        usage["iterations"] = [own, advice, own]
    if prompt.body.get("speed"):
        usage["speed"] = "fast" if prompt.fast else "standard"
    message = {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": prompt.body["model"],
        "content": content,
        "stop_reason": reply.get("stop") or stop,
        "stop_sequence": None,
        "stop_details": reply.get("stop_details"),
        "usage": usage,
    }
    if thoughts.dropped:
        drop = {"type": "thinking_dropped", "reason": "prefix_binding_mismatch"}
        message["input_transformations"] = [drop | {"path": path} for path in thoughts.dropped]
    return message


def on_the_wire(block: Json) -> Json:
    return {key: value for key, value in block.items() if key not in SCRIPT_KEYS}


def whole(message: Json) -> Json:
    return message | {"content": [on_the_wire(block) for block in message["content"]]}


def start_and_deltas(block: Json) -> tuple[Json, list[Json]]:
    def pieces(kind: str, key: str, words: str, usual_size: int) -> list[Json]:
        size = block.get("chunk") or max(1, usual_size)
        return [{"type": kind, key: words[at : at + size]} for at in range(0, len(words), size)]

    start = on_the_wire(block)
    if block["type"] == "text":
        return start | {"text": ""}, pieces("text_delta", "text", block["text"], 40)
    if block["type"] == "thinking":
        deltas = pieces("thinking_delta", "thinking", block["thinking"], len(block["thinking"]))
        deltas.append({"type": "signature_delta", "signature": block["signature"]})
        return start | {"thinking": "", "signature": ""}, deltas
    if block["type"] in CALLS:
        arguments = block.get("raw", json.dumps(block["input"]))
        return start | {"input": {}}, pieces("input_json_delta", "partial_json", arguments, len(arguments) // 3 + 1)
    return start, []


def events(message: Json) -> Iterator[Json]:
    ending = {key: message[key] for key in ("stop_reason", "stop_sequence", "stop_details")}
    output_tokens = message["usage"]["output_tokens"]
    usage = message["usage"] | {"output_tokens": min(1, output_tokens)}
    yield {"type": "message_start", "message": message | dict.fromkeys(ending) | {"content": [], "usage": usage}}
    for index, block in enumerate(message["content"]):
        start, deltas = start_and_deltas(block)
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
            if block.get("pause"):
                time.sleep(block["pause"])
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": output_tokens}}
    yield {"type": "message_stop"}
