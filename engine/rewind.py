"""Going back: the points to return to, and restoring one.

Restoring code takes back every change after a moment, earlier restores included. So a redo, or a return to an
abandoned branch, is the same operation aimed at the moment before a rewind.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from .agent import Agent
from .change_data import Change, Preview, Target, Version
from .changes.versions import current_version, write_changes
from .data import Json, PitonError, counted
from .events import FilesChanged, Notice
from .history.targets import branch_targets, is_head, prompt_targets, redo_target
from .tasks import stop_all

if TYPE_CHECKING:
    from .rewind_preview import Previewer

MOST_PATHS_TOLD = 100


class Choice(NamedTuple):
    code: bool = True
    conversation: bool = True
    left_out: Collection[str] = ()
    settled: Mapping[tuple[str, Version], bool] = {}
    """For each conflict as it was shown, whether the checkpoint's lines win."""
    shown: Collection[Change] | None = None
    """The preview's changes. Nothing is restored that the user did not see there."""
    is_redo: bool = False
    picked: bool = False
    """The files were chosen one by one, which is the way to restore the rest when some snapshots are gone."""


class Restore(NamedTuple):
    """One that is decided and written down."""

    started: int
    changes: Sequence[Change]
    move: Json | None


class Rewinder:
    def __init__(self, agent: Agent, paused: Callable[[bool], AbstractAsyncContextManager[None]]) -> None:
        """`paused` stops the turn, and with True the background commands, and holds new turns back."""
        self._agent, self._paused = agent, paused

    @cached_property
    def _previewer(self) -> Previewer:
        from .rewind_preview import Previewer  # not for the first paint

        return Previewer(self._agent)

    def targets(self) -> list[Target]:
        """Branches that were left, then the conversation's prompts, each oldest first."""
        journal = self._agent.recorder.journal
        begun = (
            {entry["step"]: entry["time"] for entry in journal.entries if entry["kind"] == "begin"} if journal else {}
        )
        return [*branch_targets(self._agent.log), *prompt_targets(self._agent.log, begun)]

    @property
    def records(self) -> bool:
        return not self._agent.recorder.problem

    def redo_target(self) -> tuple[Target, bool] | None:
        return redo_target(self._agent.log)

    async def tallied_targets(self) -> list[Target]:
        """The same, with what each prompt and step changed."""
        recorder = self._agent.recorder

        def tallied(targets: Sequence[Target], end: int | None) -> list[Target]:
            untils = [*(target.time for target in targets[1:]), end]
            return [
                target._replace(
                    tally=self._previewer.tally(target.time, until), steps=tuple(tallied(target.steps, until))
                )
                for target, until in zip(targets, untils, strict=False)
            ]

        await recorder.prepare()
        targets = self.targets()
        branches = [target for target in targets if target.kind != "prompt"]
        return branches + await recorder.use(lambda: tallied(targets[len(branches) :], None))

    async def preview(self, target: Target) -> Preview:
        return await self._agent.recorder.use(lambda: self._previewer.preview(target, self._previewer.plan(target)))

    async def restore(self, target: Target, choice: Choice) -> Preview | None:
        """If a conflict is open or the preview is out of date, nothing changes and a new preview is returned."""
        agent = self._agent
        async with self._paused(choice.code):
            if choice.conversation:
                agent.log_of(target.session_id).path_to(target.row)  # fails before any file is touched
            await stop_all(task for task in agent.tasks.running if task.kind == "agent")  # even if the code stays
            outcome = await agent.recorder.use(lambda: self._decide(target, choice))
            if isinstance(outcome, Preview):
                return outcome
            await self._carry_out(outcome)
        return None

    async def unfinished(self) -> int:
        """The number of files in a restore that was cut short, if there is one."""
        recorder = self._agent.recorder
        return await recorder.use(lambda: len(entry["changes"]) if (entry := self._unfinished()) else 0)

    async def settle_unfinished(self, finish: bool) -> None:
        recorder = self._agent.recorder

        def undo(started: int, changes: Sequence[Change]) -> dict[str, str]:
            made = [change for change in changes if current_version(change.path, recorder.store) != change.before]
            back = [change._replace(before=change.after, after=change.before) for change in made]
            failures = write_changes(back, recorder.store, self._agent.log.scratch)
            recorder.close_restore(started, changes, [c.path for c in changes if c.path not in failures])
            return failures

        async with self._paused(True):
            if not (entry := await recorder.use(self._unfinished)):
                return
            if finish:
                await self._carry_out(Restore(entry["time"], entry["changes"], entry.get("move")))
            else:
                failures = await recorder.use(lambda: undo(entry["time"], entry["changes"]))
                self._report("The interrupted restore was undone.", failures)

    async def _carry_out(self, restore: Restore) -> None:
        """It counts as unfinished until the conversation has moved too, or there would be nothing to redo."""
        agent, recorder, (started, changes, move) = self._agent, self._agent.recorder, restore
        failures = await recorder.use(lambda: write_changes(changes, recorder.store, agent.log.scratch))
        if move:
            agent.move(move["cause"], move["to"], move["mark"])
            if move["note"]:
                agent.tell(move["note"])
        if changes:
            await recorder.use(lambda: recorder.close_restore(started, changes, failures))
        self._report(_summary(move, failures), failures)

    def _unfinished(self) -> Json | None:
        recorder = self._agent.recorder
        entry = recorder.journal and recorder.journal.last("restore", "restored")
        if not entry or entry["kind"] != "restore":
            return None
        mark = entry.get("move") and entry["move"]["mark"]["checkpoint"]
        if not any(is_head(row) and row["checkpoint"] == mark for row in self._agent.log.all_rows):
            return entry
        # The conversation moves last, so all that a kill left undone is to write the end down.
        left = [c.path for c in entry["changes"] if current_version(c.path, recorder.store) == c.before]
        recorder.close_restore(entry["time"], entry["changes"], left)
        return None

    def _decide(self, target: Target, choice: Choice) -> Preview | Restore:
        agent, recorder, plan = self._agent, self._agent.recorder, self._previewer.plan(target)
        changes: list[Change] = []
        if choice.code:
            if (errors := self._previewer.errors(target, plan.missing)) and not (choice.picked and recorder.journal):
                raise PitonError(f"{' '.join(errors)} Nothing was changed.")
            for undoing in plan.undoings:
                path, current = undoing.keeping[:2]
                if path in choice.left_out:
                    continue
                is_unseen = choice.shown is not None and undoing.restoring not in choice.shown
                if is_unseen or (undoing.conflicts and (path, current) not in choice.settled):
                    return self._previewer.preview(target, plan)
                changes.append(undoing.restoring if choice.settled.get((path, current)) else undoing.keeping)
            changes = _without_idle_folders([c for c in changes if c.before != c.after], choice.left_out)
            for change in changes:
                if change.after.digest:
                    self._require(change)
        restored = {change.path: change for change in changes}
        stay = [u.restoring for u in plan.undoings if restored.get(u.restoring.path) != u.restoring]
        move = {
            "cause": "redo" if choice.is_redo else "rewind",
            "to": [target.session_id, target.row] if choice.conversation else None,
            "mark": recorder.mark(),
            "note": self._note(changes, stay, choice),
            "files": [file.change.path for file in agent.comparer.files(changes, recorder.store)],
        }
        return Restore(recorder.open_restore(changes, move) if changes else 0, changes, move)

    def _require(self, change: Change) -> None:
        try:
            self._agent.recorder.store.get(change.after.digest)
        except PitonError as error:
            raise PitonError(f"{self._previewer.named([change.path])}: {error}. Nothing was changed.") from error

    def _note(self, restored: Sequence[Change], staying: Sequence[Change], choice: Choice) -> str:
        """What the model could not know from the conversation that it is left with."""
        if choice.conversation:
            changes, lead = staying, "The user rewound this conversation, but these files keep changes made later"
        else:
            changes, lead = restored, "The user restored these files to an earlier state, undoing the changes since"
        verbs = {} if choice.conversation else {"absent": " (removed)"}
        names = [
            self._previewer.short(c.path) + verbs.get(c.after.kind, "") for c in changes if "folder" not in c.kinds
        ]
        more = [f"and {len(names) - MOST_PATHS_TOLD} more"] if len(names) > MOST_PATHS_TOLD else []
        return (
            f"{lead}: {', '.join(names[:MOST_PATHS_TOLD] + more)}. Read them before relying on them." if names else ""
        )

    def _report(self, message: str, failures: dict[str, str]) -> None:
        self._agent.emit(Notice(message))
        for names in self._previewer.by_reason({path: reason.lower() for path, reason in failures.items()}):
            self._agent.emit(Notice(f"Left as it was: {names}.", "warning"))
        self._agent.emit(FilesChanged())


def _summary(move: Json | None, failures: Collection[str]) -> str:
    if not move:
        return "The interrupted revert was finished."
    files = sum(path not in failures for path in move["files"])
    what = " and ".join([counted(files, "file")] * bool(files) + ["the conversation"] * bool(move["to"]))
    return f"{'Brought back' if move['cause'] == 'redo' else 'Restored'} {what or 'nothing'}."


def _without_idle_folders(changes: list[Change], left_out: Collection[str]) -> list[Change]:
    """A folder is neither made nor removed for the sake of files that are left out."""
    files = [change.path for change in changes if "folder" not in change.kinds]

    def is_idle(change: Change) -> bool:
        inside = change.path + "/"
        if change.kinds != {"folder", "absent"}:
            return False
        is_needed = change.after.kind == "folder" and any(path.startswith(inside) for path in files)
        return any(path.startswith(inside) for path in left_out) and not is_needed

    return [change for change in changes if not (left_out and is_idle(change))]
