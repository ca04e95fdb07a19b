import pytest

from piton.engine.model.provider import ModelError
from tests.engine.model.servers import failure, sse

TOOLS = [{"name": "Read", "input_schema": {"type": "object"}}]
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
TEN_THOUSAND_TOKENS = {"type": "text", "text": "word " * 8000}
LISTING = {"/v1/models": {"data": [{"id": "qwen"}, {"id": "gemma"}]}}


@pytest.mark.parametrize(
    "pages",
    [
        {"/props": {"default_generation_settings": {"n_ctx": 40_000}}},
        {"/api/ps": {"models": [{"name": "qwen:latest", "context_length": 40_000}]}},
        {"/api/ps": {"models": []}, "/api/show": {"parameters": "top_k  20\nnum_ctx    40000"}},
        {"/v1/models": {"data": [{"id": "qwen", "max_model_len": 40_000}, {"id": "gemma"}, 7]}},
    ],
)
async def test_a_local_server_supplies_the_model_and_its_window(connect, server, pages):
    server.pages = LISTING | pages
    asker = connect()
    request = (await asker.ask()).request
    assert (request["model"], request["max_tokens"], asker.models.model.context) == ("qwen", 10_000, 40_000)
    assert [model.id for model in asker.models.offered()] == ["qwen", "gemma"]
    assert "window" not in asker.notices


async def test_a_prompt_that_ollama_cut_is_reported_and_the_next_is_not_sent(connect, server):
    server.pages = {"/api/ps": {"models": []}}
    asker = connect(model="qwen")
    assert (await asker.models.current()).context is None
    server.pages = {"/api/ps": {"models": [{"name": "qwen", "context_length": 4096}]}}
    await asker.ask(TEN_THOUSAND_TOKENS)
    assert all(words in asker.notices for words in ("4,096 tokens", "cut the prompt", "OLLAMA_CONTEXT_LENGTH"))
    with pytest.raises(ModelError) as raised:
        await asker.ask(TEN_THOUSAND_TOKENS)
    assert (raised.value.too_long, len(server.asked), asker.models.model.context) == (True, 1, 4096)


@pytest.mark.parametrize(("counted", "is_cut"), [(4096, True), (9000, False)])
async def test_a_silent_servers_count_shows_a_cut_and_the_window_is_asked_for(connect, server, counted, is_cut):
    server.replies = [sse(counted)]
    asker = connect(model="qwen")
    await asker.ask(TEN_THOUSAND_TOKENS)
    assert ("cut the prompt" in asker.notices, "/model qwen 32k" in asker.notices) == (is_cut, True)


@pytest.mark.parametrize(
    ("status", "words", "gone"),
    [
        (400, "registry/qwen does not support tools", "input_schema"),
        (500, "image input is not supported - hint: provide the mmproj", "base64"),
        (400, "cache_control: Extra inputs are not permitted", "cache_control"),
    ],
)
async def test_what_a_server_rejects_is_left_out_from_then_on(connect, server, status, words, gone):
    server.replies = [failure(status, words)]
    asker = connect(model="qwen")
    for _ in range(2):
        await asker.ask({"type": "tool_result", "tool_use_id": "t", "content": [IMAGE]}, tools=TOOLS)
    assert [gone in str(seen.body) for seen in server.asked] == [True, False, False]


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (400, "request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it"),
        (500, "Context size has been exceeded."),
        (400, "the input length exceeds the context length"),
        (400, "This model's maximum context length is 4096 tokens."),
    ],
)
async def test_each_servers_words_for_too_long(connect, server, status, words):
    server.replies = [failure(status, words)]
    with pytest.raises(ModelError) as raised:
        await connect(model="qwen").ask()
    assert (raised.value.too_long, words in raised.value.cause) == (True, True)
