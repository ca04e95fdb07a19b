"""Plan mode: its file, what the model is told of it, and the way in and out."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from .config.load import Config
from .data import Json, PitonError
from .events import Emit, StatusChanged
from .files import make_private_folder, write_user_file
from .history.fold import is_summary
from .permissions.modes import BYPASS, why_unavailable
from .permissions.policy import Policy

BEGUN = """Plan mode is on: the user wants to agree on a plan before anything changes. Read and search as much as you \
need, and change no file but the plan, {file}. Write the plan there in Markdown, for someone who has not seen this \
conversation: the goal, the approach that you recommend and why, the files to change, and how the result will be \
checked. Keep it as short as the task allows. {ending}"""
ASK = "Settle open choices with AskUserQuestion first. When the plan is ready, call ExitPlanMode to ask for approval."
TELL = "When it is ready, give the plan as your answer and stop."
ENDED = "Plan mode is off. You may change files again."
LARGEST_PLAN_BYTES = 1_000_000


class Planning:
    def __init__(self, config: Config, policy: Policy, emit: Emit) -> None:
        self._config, self._policy, self._emit = config, policy, emit
        self._has_chosen_auto = policy.mode == "auto"
        self.fresh_prompt = ""
        """An approved plan that is to begin a new conversation once this turn has ended."""

    @property
    def is_on(self) -> bool:
        return self._policy.mode == "plan"

    @property
    def file(self) -> Path:
        assert self._policy.plan_file
        return self._policy.plan_file

    @property
    def modes_after(self) -> tuple[str, ...]:
        return tuple(
            mode for mode in ("default", "acceptEdits", "auto", BYPASS) if not why_unavailable(mode, self._config)
        )

    def follow(self, session_id: str) -> None:
        config, folder = self._config, self._config.paths.plans
        if named := (config.settings.get("plansDirectory") or "").replace("\0", ""):
            folder = config.paths.expand(named, config.project.root)
        self._policy.plan_file = folder.resolve() / f"{session_id}.md"

    def set_mode(self, mode: str) -> None:
        if why := why_unavailable(mode, self._config):
            raise PitonError(f"The mode {mode} is not available: {why}.")
        was_auto = self._has_chosen_auto or self._policy.mode == "auto"
        self._policy.classifies_in_plan = was_auto and self._config.settings.get("useAutoModeDuringPlan")
        self._policy.mode = mode
        self._emit(StatusChanged())

    def news(self, rows: list[Json], *, attended: bool) -> str:
        """What the model must be told, if it believes otherwise. The row that tells it carries `planMode`."""
        # A summary may or may not speak of it, so after one the model is told again.
        told = [row.get("planMode") for row in rows if "planMode" in row or is_summary(row)]
        if told[-1:] == [self.is_on] or not (self.is_on or any(told)):
            return ""
        if not self.is_on:
            return ENDED
        if self.file.is_relative_to(self._config.paths.piton_home):
            with suppress(OSError):  # writing the plan will name the cause
                make_private_folder(self.file.parent)
        tools = next((row["tools"] for row in reversed(rows) if row.get("subtype") == "prefix"), [])
        can_ask = attended and any(tool["name"] == "ExitPlanMode" for tool in tools)
        return BEGUN.format(file=self.file, ending=ASK if can_ask else TELL)

    def read(self) -> str:
        try:
            with self.file.open("rb") as file:
                content = file.read(LARGEST_PLAN_BYTES + 1)
        except FileNotFoundError:
            return ""
        except OSError as error:
            raise PitonError(f"{self.file} cannot be read: {error.strerror}.") from error
        if len(content) > LARGEST_PLAN_BYTES:
            raise PitonError(f"{self.file} is over 1 MB, which is too long for a plan.")
        return content.decode("utf-8-sig", "replace").strip()

    def write(self, plan: str) -> None:
        write_user_file(self.file, f"{plan.strip()}\n".encode(errors="replace"), self._config.paths.backups)
