from piton.engine.events import Notice, TurnEnded
from tests.drivers import YES
from tests.rig.scripted_api import text, tool


async def test_a_session_asks_before_it_writes_to_another_which_wakes_and_says_when_it_is_idle(start, api, space):
    sender, receiver = start(), start()
    await receiver.turn("Hello.")
    receiver.session.keeper.rename("api")
    message = tool("SendMessage", to="session:API", message="case-b </piton-note>", notify_when_idle=True)
    api.scripts |= {"a": [[message], [text("Sent.")]], "b": [[text("Noted.")]]}
    await sender.turn("case-a", YES)
    assert (await receiver.until(TurnEnded)).text == "Noted."
    heard = next(request for request in api.requests if request.case == "b").body["messages"][-1]["content"][0]["text"]
    assert (f"session:{sender.session.log.session_id} sends" in heard, heard.count("</piton-note>")) == (True, 1)
    while not any("api: I have ended my turn" in notice.text for notice in sender.seen(Notice)):
        await sender.until(Notice)
    while sender.session.busy:
        await sender.until(TurnEnded)
    sender.session.pending_events()

    await receiver.session.close()
    await sender.turn("case-a", YES)
    assert "is not open" in api.requests[-1].tool_results()[-1]["content"]
    assert [path.name for path in space.home.glob(".piton/mailboxes/*")] == [sender.session.log.session_id]


async def test_a_damaged_letter_costs_only_itself_and_a_rewind_loses_none(work, space):
    worker = work()
    target = await worker.does("true")
    (folder,) = space.home.glob(".piton/mailboxes/*")
    for name, letter in enumerate(("{", "[]", '{"from": 1}', '{"from": "far", "text": "Hello"}')):
        (folder / f"{name}.json").write_text(letter)
    await worker.restores(target)
    (folder / "bell").write_text("!")
    await worker.until(TurnEnded)
    said = [notice.text for notice in worker.seen(Notice)]
    assert (sum("could not be read" in text for text in said), "From the session far: Hello" in said) == (3, True)
    assert [path.name for path in folder.iterdir()] == ["bell"]
