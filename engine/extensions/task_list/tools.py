"""The four tools that work on single items, and TodoWrite, which replaces the whole list."""

from __future__ import annotations

from graphlib import CycleError, TopologicalSorter
from typing import Literal

from pydantic import ConfigDict, Field

from ...agent import Agent
from ...data import Json, ToolView, counted
from ...tools.base import FreeTool, InputT, ToolContext, ToolError, ToolInput, ToolResult
from .items import Items, new_item

Status = Literal["pending", "in_progress", "completed"]


class ListTool(FreeTool[InputT]):
    def __init__(self, agent: Agent) -> None:
        self._agent = agent

    async def _fire(self, event: str, item: Json) -> None:
        fields = {"task_id": item["id"], "task_subject": item["subject"], "task_description": item["description"]}
        if (reason := (await self._agent.hooks.fire(event, **fields)).blocked) is not None:
            raise ToolError(f"A {event} hook refused it, so the list is unchanged: {reason}")


class CreateInput(ToolInput):
    subject: str = Field(min_length=1)
    description: str = ""
    activeForm: str | None = Field(None, description='Shown while in progress: "Fixing the parser".')
    metadata: Json | None = None


class TaskCreate(ListTool[CreateInput]):
    name = "TaskCreate"
    description = "Add an item to your task list, which the user sees. Use it for work of three or more steps."
    input_model = CreateInput

    async def run(self, args: CreateInput, context: ToolContext) -> ToolResult:
        items = Items(self._agent.log)
        item = new_item(key := items.next_id, **args.model_dump(exclude_none=True))
        await self._fire("TaskCreated", item)
        items.write({key: item})
        output = {"task": {"id": key, "subject": args.subject}}
        return ToolResult(f"Created #{key}.", output, ToolView(f"#{key} {args.subject}"))


class GetInput(ToolInput):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    taskId: str


class TaskGet(ListTool[GetInput]):
    name = "TaskGet"
    description = "Read one item of the task list."
    input_model = GetInput

    async def run(self, args: GetInput, context: ToolContext) -> ToolResult:
        items = Items(self._agent.log)
        if not (item := items.all.get(args.taskId)):
            return ToolResult(f"There is no task #{args.taskId}.", {"task": None}, ToolView("not found"))
        task = {name: item[name] for name in ("id", "subject", "description", "status", "blockedBy")}
        task["blocks"] = [key for key, other in items.all.items() if args.taskId in other["blockedBy"]]
        text = "\n".join(map(str, filter(None, (items.line(item), item["description"], item.get("metadata")))))
        return ToolResult(text, {"task": task}, ToolView(f"#{args.taskId} {item['subject']}"))


class TaskListing(ListTool[ToolInput]):
    name = "TaskList"
    description = "Read the task list."
    input_model = ToolInput

    async def run(self, args: ToolInput, context: ToolContext) -> ToolResult:
        items = Items(self._agent.log)
        tasks = [
            {name: item[name] for name in ("id", "subject", "status", "owner") if name in item}
            | {"blockedBy": items.open_blockers(item)}
            for item in items.all.values()
        ]
        return ToolResult(items.listing() or "No tasks.", {"tasks": tasks}, ToolView(counted(len(tasks), "task")))


class UpdateInput(GetInput):
    status: Literal[Status, "deleted"] | None = None
    subject: str | None = None
    description: str | None = None
    activeForm: str | None = None
    owner: str | None = None
    addBlocks: list[str] | None = None
    addBlockedBy: list[str] | None = None
    metadata: Json | None = None


class TaskUpdate(ListTool[UpdateInput]):
    name = "TaskUpdate"
    description = "Change an item of the task list: in_progress when you start it, completed as soon as it is done."
    input_model = UpdateInput

    async def run(self, args: UpdateInput, context: ToolContext) -> ToolResult:
        items, key = Items(self._agent.log), args.taskId
        known = items.all
        if missing := [k for k in (key, *(args.addBlocks or ()), *(args.addBlockedBy or ())) if k not in known]:
            error = f"There is no task #{missing[0]}. The list:\n{items.listing() or '(empty)'}"
            output = {"success": False, "taskId": key, "updatedFields": [], "error": error}
            return ToolResult(error, output, ToolView("not found"), is_error=True)
        changed = _changes(known, args)
        old, new = known[key], changed[key]
        if new["status"] == "completed" and old["status"] != "completed":
            await self._fire("TaskCompleted", new)
        items.write(changed | ({key: None} if args.status == "deleted" else {}))
        fields = [name for name in new if new[name] != old.get(name)] + ["blocks"] * bool(args.addBlocks)
        output: Json = {"success": True, "taskId": key, "updatedFields": fields}
        if "status" in fields:
            output["statusChange"] = {"from": old["status"], "to": new["status"]}
        if blockers := items.open_blockers(new):
            output["openBlockers"] = blockers
        summary = f"#{key} {new['subject']}: {new['status'].replace('_', ' ')}"
        return ToolResult(items.line(new), output, ToolView(summary))


def _changes(known: dict[str, Json], args: UpdateInput) -> dict[str, Json]:
    key = args.taskId
    item = known[key] | args.model_dump(exclude_none=True, exclude={"taskId", "addBlocks", "addBlockedBy", "metadata"})
    if args.metadata:
        item["metadata"] = {k: v for k, v in (item.get("metadata", {}) | args.metadata).items() if v is not None}
    changed = {key: item}
    for waiting, blockers in ((key, args.addBlockedBy or []), *((other, [key]) for other in args.addBlocks or ())):
        was = changed.get(waiting, known[waiting])
        changed[waiting] = was | {"blockedBy": list(dict.fromkeys([*was["blockedBy"], *blockers]))}
    try:
        TopologicalSorter({k: each["blockedBy"] for k, each in (known | changed).items()}).prepare()
    except CycleError:
        raise ToolError("Those tasks would wait for each other, so the list is unchanged.") from None
    return changed


class Todo(ToolInput):
    content: str
    status: Status
    activeForm: str = ""


class TodosInput(ToolInput):
    todos: list[Todo]


class TodoWrite(ListTool[TodosInput]):
    name = "TodoWrite"
    description = """\
Replace your task list, which the user sees. Use it for work of three or more steps. Keep one item in_progress, and \
mark it completed as soon as it is done. `activeForm` is shown meanwhile: "Fixing the parser"."""
    input_model = TodosInput

    async def run(self, args: TodosInput, context: ToolContext) -> ToolResult:
        items = Items(self._agent.log)
        old = [
            {"content": item["subject"], "status": item["status"], "activeForm": item.get("activeForm", "")}
            for item in items.all.values()
        ]
        new = {
            str(number): new_item(str(number), todo.content, status=todo.status, activeForm=todo.activeForm)
            for number, todo in enumerate(args.todos, 1)
        }
        items.write(dict.fromkeys(items.all) | new)
        done = sum(todo.status == "completed" for todo in args.todos)
        output = {"oldTodos": old, "newTodos": args.model_dump()["todos"]}
        return ToolResult("The list is updated.", output, ToolView(f"{done} of {len(new)} done"))
