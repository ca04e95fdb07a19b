import pytest

from tests.rig.calls import HOUR, MARK, TOOL, assistant, complaint, image, post, result, source, user, words

CALL = {"type": "tool_use", "id": "toolu_1", "name": "Read", "input": {}}
SEARCH = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {}}
SYSTEM = {"role": "system", "content": "news"}
DOCUMENT = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "x"}}
CITED = words() | {"citations": [{"type": "char_location"}]}
DEFERRED = TOOL | {"name": "Late", "defer_loading": True}
REFERENCE = result("toolu_1", [{"type": "tool_reference", "tool_name": "Late"}])
ADDITION = {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": TOOL}}
REMOVAL = {"type": "tool_removal", "tool": {"type": "tool_reference", "name": "Read"}}
BINDING = {"block_binding": {"prefix_mismatch_behavior": "drop_block"}}
OLD_VERSION = {"version": "2023-06-01"}


def pdf(pages):
    return source("document", "application/pdf", b"%PDF-1.4 /Type /Pages " + b"/Type /Page " * pages)


def history(*messages):
    return {"messages": list(messages)}


def answered(*blocks):
    return history(user(), assistant(CALL), user(*blocks))


def think(kind, **more):
    return {"thinking": {"type": kind, **more}}


def effort(level):
    return {"output_config": {"effort": level}}


def on(model):
    return {"model": model}


def beta(name):
    return {"beta": f"other-2025-01-01, {name}"}


# The complaint, a request that earns it, and the least change that makes the request valid.
CASES = [
    *((name, {name: 1}, OLD_VERSION) for name in ("temperature", "top_p", "top_k")),
    ("`document`", history(user(), assistant(DOCUMENT), user()), OLD_VERSION),
    ("citations", history(user(CITED)), history(user(), assistant(CITED), user())),
    ("surrogate", history(user(words("\udc80"))), history(user(words("😀")))),
    ("malformed", history({"role": "user"}), history(user())),
    ("prefill", history(user(), assistant()) | on("sonnet-4-6"), on("haiku-4-5")),
    ("prefill", history(user(), assistant()), history(user(), assistant(words(), SEARCH))),
    ("tool_choice", {"tool_choice": {"type": "any"}}, on("opus-5")),
    ("tool_choice", {"tool_choice": {"type": "tool", "name": "Read"}}, {"tool_choice": {"type": "auto"}}),
    ("tool names", {"tools": [TOOL | {"name": "a.b"}]}, {"tools": [TOOL | {"name": "a-b"}]}),
    ("tool names", {"tools": [TOOL, TOOL]}, {"tools": [TOOL, DEFERRED]}),
    ("not be deferred", {"tools": [DEFERRED]}, {"tools": [TOOL, DEFERRED]}),
    ("not found in tools", answered(REFERENCE), {"tools": [TOOL, DEFERRED]}),
    ("thinking.type", think("disabled") | on("opus-5-6"), on("sonnet-5")),
    ("thinking.type", think("disabled"), on("unheard-of")),
    ("thinking.type", think("adaptive") | on("haiku-4-5-20251001"), on("sonnet-4-6")),
    ("thinking.type", think("enabled", budget_tokens=1024) | on("opus-4-7"), on("opus-4-6")),
    ("thinking.type", think("between_tools"), on("sonnet-5-5")),
    ("or lower", think("between_tools") | effort("xhigh") | on("sonnet-5-5"), effort("high")),
    ("or lower", think("disabled") | effort("max") | on("opus-5"), on("sonnet-5")),
    ("effort `xhigh`", effort("xhigh") | on("opus-4-6"), effort("max")),
    ("effort `max`", effort("max") | on("opus-4-5"), effort("high")),
    ("effort `low`", effort("low") | on("haiku-4-5"), on("haiku-5-5")),
    ("budget", think("enabled", budget_tokens=1023) | on("opus-4-5"), think("enabled", budget_tokens=1024)),
    ("budget", think("enabled", budget_tokens=4096) | on("opus-4-5"), {"max_tokens": 4097}),
    ("display", think("adaptive", display="full"), think("adaptive", display="summarized")),
    ("max_tokens", {"max_tokens": 128_001}, {"max_tokens": 128_000}),
    ("max_tokens", {"max_tokens": 64_001} | on("haiku-4-5"), {"max_tokens": 64_000}),
    ("too long", {"system": "x" * 800_000} | on("haiku-4-5"), {"system": "x" * 799_000}),
    ("speed", {"speed": "fast"} | on("sonnet-5-5"), on("fable-5-2")),
    ("speed", {"speed": "fast"} | on("opus-4-7"), on("opus-4-6")),
    ("fast-mode", {"speed": "fast"}, beta("fast-mode-2026-02-01")),
    ("display-updates", think("adaptive", display="updates"), beta("thinking-display-updates-2026-08-18")),
    ("display-titles", think("adaptive", display="titles"), beta("thinking-display-titles-2026-12-01")),
    ("binding-controls", think("adaptive", **BINDING), beta("thinking-binding-controls-2026-08-01")),
    (
        "to be on",
        think("disabled", **BINDING) | on("haiku-5-5") | beta("thinking-binding-controls-2026-08-01"),
        think("adaptive", **BINDING),
    ),
    ("inline-tools", history(user(), SYSTEM | {"content": [REMOVAL]}), beta("inline-tools-2026-09-15")),
    (
        "inline-tools",
        history(user(), SYSTEM | {"content": [ADDITION]}) | beta("mid-conversation-tool-changes-2026-07-01"),
        beta("inline-tools-2026-09-15"),
    ),
    ("compact-", {"compaction": {"type": "summarize"}}, beta("compact-2026-09-04")),
    ("context-management", {"context_management": {"edits": []}}, beta("context-management-2025-06-27")),
    ("fallback", {"fallbacks": [{"model": "claude-opus-5"}]}, beta("server-side-fallback-2026-07-01")),
    ("resumption", {"resumption": {"type": "auto"}}, beta("resumption-2026-10-08")),
    ("advisor", {"tools": [{"type": "advisor_20260301", "name": "advisor"}]}, beta("advisor-tool-2026-03-01")),
    ("at least one message", history(), history(user())),
    ("non-empty", history(user(), assistant() | {"content": []}, user()), history(user(), user())),
    ("non-whitespace", history(user(words(" \n"))), history(user(words(" .")))),
    ("non-whitespace", {"system": [words("") | MARK]}, {"system": [words() | MARK]}),
    ("non-whitespace", answered(result("toolu_1", [words("")])), answered(result("toolu_1", ""))),
    ("unexpected role", history(user() | {"role": "tool"}), history(user())),
    ("role `system`", history(user(), SYSTEM) | on("sonnet-5"), on("opus-4-8")),
    ("must follow a user", history(SYSTEM, assistant(), user()), history(user(), SYSTEM, assistant(), user())),
    ("must follow a user", history(user(), assistant(), SYSTEM), history(user(), SYSTEM, SYSTEM)),
    ("must follow a user", history(user(), SYSTEM, user()), history(user(), user(), SYSTEM)),
    ("do not pair", answered(words()), answered(result("toolu_1") | {"is_error": True})),
    ("do not pair", answered(result("toolu_1"), result("toolu_2")), answered(result("toolu_1"))),
    ("do not pair", history(user(), assistant(CALL)) | on("haiku-4-5"), history(user(), assistant())),
    (
        "come first",
        answered(words(), result("toolu_1")),
        history(user(), assistant(CALL), user(result("toolu_1")), user()),
    ),
    ("must be unique", history(user(), *[assistant(CALL), user(result("toolu_1"))] * 2), answered(result("toolu_1"))),
    (
        "an object",
        history(user(), assistant(CALL | {"input": "{"}), user(result("toolu_1"))),
        answered(result("toolu_1")),
    ),
    (
        "must not be given",
        history(user(), assistant(SEARCH), user(result("srvtoolu_1"))),
        history(user(), assistant(SEARCH)),
    ),
    (
        "only tool_result",
        history(user(), assistant(SEARCH, CALL), user(result("toolu_1"), words())),
        history(user(), assistant(SEARCH, CALL), user(result("toolu_1"))),
    ),
    ("at most 4", history(user(*[words() | MARK] * 4)) | {"tools": [TOOL | MARK]}, {"tools": [TOOL]}),
    ("at most 4", history(user(*[words() | MARK] * 4, words())) | MARK, {"cache_control": None}),
    ("must be `5m`", {"cache_control": {"type": "ephemeral", "ttl": "2h"}}, HOUR),
    ("must not come after", {"system": [words() | MARK]} | HOUR, {"system": [words() | HOUR]} | MARK),
    ("on deferred", {"tools": [TOOL, DEFERRED | MARK]}, {"tools": [TOOL | MARK, DEFERRED]}),
    ("media type", history(user(image(media_type="image/jpeg"))), history(user(image()))),
    ("media type", history(user(source("document", "application/pdf", b"text"))), history(user(pdf(1)))),
    ("10 MB", history(user(image(padding=7_900_000))), history(user(image(padding=7_800_000)))),
    ("8000 pixels", history(user(image(8001))), history(user(image(8000)))),
    ("2000 pixels", answered(result("toolu_1", [image(2001)] * 21)), answered(result("toolu_1", [image(2001)] * 20))),
    ("too many images", history(user(*[image()] * 101)) | on("haiku-4-5"), on("haiku-5-5")),
    ("too many PDF pages", history(user(pdf(101))) | on("haiku-4-5"), on("haiku-5-5")),
]


@pytest.mark.parametrize(("expected", "request_", "repair"), CASES, ids=[case[0] for case in CASES])
def test_a_rule_refuses_a_request_and_passes_its_neighbour(api, expected, request_, repair):
    assert expected in (complaint(api, **request_) or "")
    assert complaint(api, **request_ | repair) is None
    assert len(api.refused) == 1


def test_an_oversized_request_is_a_413(api):
    api.max_request_bytes = 1000
    assert post(api, system="x" * 1000)["error"]["type"] == "request_too_large"
    assert complaint(api, system="x") is None


def test_the_window_can_be_narrowed(api):
    api.window = 100
    assert "prompt is too long" in complaint(api, system="x" * 400)
