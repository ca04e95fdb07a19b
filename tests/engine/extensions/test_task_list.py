import json

from piton.engine.events import TurnEnded
from piton.engine.extensions.task_list.items import Items
from tests.rig.scripted_api import text, tool


def create(subject, **fields):
    return tool("TaskCreate", subject=subject, description=f"About {subject}", **fields)


def update(key, **fields):
    return tool("TaskUpdate", taskId=key, **fields)


def results(worker):
    return [row["toolUseResult"] for row in worker.session.log.rows if "toolUseResult" in row]


def listing(worker):
    return Items(worker.session.log).listing()


async def test_items_are_made_linked_changed_and_deleted(work):
    worker = work()
    await worker.does(
        *(
            create("Parse", metadata={"a": 1, "b": 2}),
            create("Test"),
            update("1", addBlocks=["2"], metadata={"a": None}),
        ),
        *(
            update(2, status="in_progress", owner="me"),
            update("1", addBlockedBy=["2"]),
            update("9", status="completed"),
        ),
        *(tool("TaskGet", taskId="1"), tool("TaskList"), update("2", status="deleted"), create("Ship")),
    )
    made, _, _, started, circular, unknown, got, listed, _, last = results(worker)
    assert (made, last["task"]["id"]) == ({"task": {"id": "1", "subject": "Parse"}}, "3")
    assert (started["statusChange"], started["openBlockers"]) == ({"from": "pending", "to": "in_progress"}, ["1"])
    assert ("wait for each other" in circular, unknown["success"]) == (True, False)
    assert (got["task"]["blocks"], got["task"]["blockedBy"]) == (["2"], [])
    assert listed["tasks"][1] == {
        "id": "2",
        "subject": "Test",
        "status": "in_progress",
        "owner": "me",
        "blockedBy": ["1"],
    }
    assert listing(worker) == "#1 [pending] Parse\n#3 [pending] Ship"
    assert Items(worker.session.log).all["1"]["metadata"] == {"b": 2}


async def test_the_list_follows_a_rewind_a_resume_and_a_compaction(work, api):
    worker = work()
    await worker.does(create("Parse"))
    await worker.restores(await worker.does(update("1", status="completed"), create("Test")))
    await worker.session.close()
    resumed = work(resume=True)
    assert listing(resumed) == "#1 [pending] Parse"
    api.scripts["aside"] = [[text("<summary>Work began.</summary>")]]
    resumed.session.compact()
    await resumed.until(TurnEnded)
    await resumed.does("true")
    assert json.dumps(api.requests[-1].body["messages"]).count("#1 [pending] Parse") == 1


async def test_hooks_can_refuse_a_creation_and_a_completion(work):
    refuse = [{"hooks": [{"type": "command", "command": "grep -q Bad && { echo no way >&2; exit 2; }; true"}]}]
    worker = work(settings=json.dumps({"hooks": {"TaskCreated": refuse, "TaskCompleted": refuse}}))
    await worker.does(create("Bad"), create("Good"), update("1", status="completed", subject="Bad"))
    assert ["no way" in str(result) for result in results(worker)] == [True, False, True]
    assert listing(worker) == "#1 [pending] Good"


async def test_todowrite_takes_their_place_under_its_variable(work, api):
    worker = work(env={"CLAUDE_CODE_ENABLE_TASKS": "0"})
    a, b = ({"content": name, "status": "pending", "activeForm": f"Doing {name}"} for name in "ab")
    await worker.does(tool("TodoWrite", todos=[a, b]), tool("TodoWrite", todos=[b]))
    assert (results(worker)[1], listing(worker)) == ({"oldTodos": [a, b], "newTodos": [b]}, "#1 [pending] b")
    assert "TaskCreate" not in [offered["name"] for offered in api.requests[0].body["tools"]]
