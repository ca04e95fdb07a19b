"""The list as the log has it. A row of the subtype `task_list` holds the items that changed; null deletes one."""

from __future__ import annotations

from collections.abc import Mapping

from ...data import Json
from ...history.log import SessionLog


class Items:
    def __init__(self, log: SessionLog) -> None:
        self._log = log
        self._ever: dict[str, Json | None] = {}
        for row in log.rows:
            if row.get("subtype") == "task_list":
                self._ever |= row["items"]

    @property
    def all(self) -> dict[str, Json]:
        return {key: item for key, item in self._ever.items() if item}

    @property
    def next_id(self) -> str:
        return str(len(self._ever) + 1)

    def write(self, changed: Mapping[str, Json | None]) -> None:
        self._ever |= self._log.append("system", subtype="task_list", items=changed)["items"]

    def open_blockers(self, item: Json) -> list[str]:
        blockers = ((key, self._ever.get(key)) for key in item["blockedBy"])
        return [key for key, blocker in blockers if blocker and blocker["status"] != "completed"]

    def line(self, item: Json) -> str:
        owner = f" ({item['owner']})" if item.get("owner") else ""
        blockers = ", ".join(f"#{key}" for key in self.open_blockers(item))
        return f"#{item['id']} [{item['status']}] {item['subject']}{owner}{f' (after {blockers})' * bool(blockers)}"

    def listing(self) -> str:
        return "\n".join(map(self.line, self.all.values()))


def new_item(key: str, subject: str, **fields: object) -> Json:
    return {"id": key, "subject": subject, "description": "", "status": "pending", "blockedBy": [], **fields}
