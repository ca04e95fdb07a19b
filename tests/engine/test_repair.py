import base64
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from piton.engine.data import Paste, Submission
from piton.engine.events import Notice
from piton.engine.history.sent import conversation_of
from tests.rig.prompt import Prompt
from tests.rig.rules import pairing
from tests.rig.scripted_api import text, thinking, tool


def image(width):
    Image.new("1", (width, 1)).save(file := io.BytesIO(), "PNG")
    return Paste(1, base64.b64encode(file.getvalue()).decode(), "image/png")


async def damaged(start, api, damage):
    api.scripts["a"] = [[thinking(f"Step {n}."), tool("Glob", pattern="*")] for n in range(2)] + [[text("Done.")]]
    driver = start()
    await driver.turn("case-a")
    await driver.session.close()
    path = driver.session.log.path
    path.write_text(damage(path.read_text(), api.requests[-1].tool_results()))
    return start(resume=True)


@pytest.mark.parametrize(
    ("damage", "told"),
    [
        (lambda log, _: log.replace('"signature":"', '"signature":"x'), "thinking was left out"),
        (lambda log, _: log.replace("Working directory", "Another prompt"), "thinking was left out"),
        (lambda log, results: log.replace(results[1]["tool_use_id"], results[0]["tool_use_id"]), "turned into text"),
    ],
)
async def test_a_rejected_history_is_repaired_and_stays_so(start, api, damage, told):
    driver = await damaged(start, api, damage)
    assert (await driver.turn("next")).reason == "completed"
    assert told in driver.seen(Notice)[-1].text
    assert len(api.refused) == 1
    api.refused.clear()
    await driver.session.close()
    assert (await start(resume=True).turn("case-a")).reason == "completed"


async def test_only_the_image_that_was_rejected_is_left_out(start, api):
    api.scripts["a"] = [[thinking("Hm."), text("Seen.")]]
    driver = start()
    await driver.turn(Submission("case-a", (image(10),)))
    assert (await driver.turn(Submission("case-a", (image(9000),)))).reason == "completed"
    sent = json.dumps(api.requests[-1].body["messages"])
    assert [sent.count(word) for word in ('"image"', "[image left out]", "signature")] == [1, 1, 1]
    api.refused.clear()


async def test_a_rejection_that_is_not_about_the_history_changes_nothing(work, api):
    worker = work()
    await worker.does("true")
    api.scripts["a"] = [{"status": 400, "message": "thinking.type `adaptive` is not supported on this model"}]
    assert (await worker.turn("case-a")).reason == "api_error"
    assert "tool_result" in await worker.next_request()


async def test_repairs_come_to_an_end(work, api):
    worker = work()
    await worker.does("true")
    api.scripts["a"] = [{"status": 400, "message": "messages.1: bad image, signature and tool_use"}] * 9
    assert (await worker.turn("case-a")).reason == "api_error"
    assert sum(request.case == "a" for request in api.requests) == 2
    assert "tool_result" in await worker.next_request()


def row(role, *blocks):
    return {"type": role, "uuid": "", "message": {"content": list(blocks)}}


STEPS = [
    one
    for step in "abc"
    for one in (
        row("user", {"type": "text", "text": "Go."}),
        row("assistant", *({"type": "tool_use", "id": step + n, "name": "Glob", "input": {}} for n in "12")),
        *(row("user", {"type": "tool_result", "tool_use_id": step + n, "content": "x"}) for n in "12"),
    )
]


@given(st.lists(st.sampled_from(range(len(STEPS))), unique=True))
def test_calls_and_results_pair_whichever_rows_are_lost_or_moved(kept):
    rows = [{"type": "system", "subtype": "prefix", "system": [], "tools": []}, *(STEPS[at] for at in kept)]
    body = {"model": "claude-opus-5-5", "max_tokens": 1, "messages": conversation_of(rows, "Well?").messages}
    assert list(pairing(Prompt(body, {}, 10**6))) == []
