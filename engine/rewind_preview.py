"""What a restore would do and what it cannot, in the words and figures that the user is shown. It changes no file."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence

from .agent import Agent
from .change_data import Conflict, Preview, Tally, Target
from .changes.git_head import movement_since
from .changes.undo import Plan, plan_undo, runs_by_path
from .data import Json, counted

MOST_NAMED_PATHS = 8
NOT_UNDONE = "No rewind undoes commits, pushes, network requests or changes outside the working directories."


class Previewer:
    """What reads the journal or the store blocks, and belongs inside `Recorder.use`."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent

    def tally(self, since: int, until: int | None) -> Tally | None:
        recorder = self._agent.recorder
        if not recorder.journal:
            return None
        runs = runs_by_path(recorder.journal.changes(since, until, restores=False)).values()
        changes = [own[0]._replace(after=own[-1].after) for own in runs]
        covered = [change for change in changes if "uncovered" not in change.kinds]
        return Tally.of(self._agent.comparer.files(covered, recorder.store))

    def plan(self, target: Target) -> Plan:
        recorder = self._agent.recorder
        return plan_undo(recorder.journal.changes(target.time) if recorder.journal else (), recorder.store)

    def errors(self, target: Target, missing: Sequence[str]) -> list[str]:
        recorder = self._agent.recorder
        if not recorder.journal:
            return [f"{recorder.problem}, so code cannot be restored."]
        begun = {entry["time"] for entry in recorder.journal.entries if entry["kind"] == "begin"}
        errors = [f"The snapshot of {self.named(missing)} is missing."] if missing else []
        if lost := sum(row["recorded"] and row["checkpoint"] not in begun for row in self._steps_since(target)):
            errors.append(f"The snapshots of {counted(lost, 'step')} are missing, perhaps by cleanupPeriodDays.")
        return errors

    def preview(self, target: Target, plan: Plan) -> Preview:
        agent, recorder = self._agent, self._agent.recorder
        conflicts = [
            Conflict(
                mine.path,
                mine.before,
                agent.comparer.files([theirs._replace(before=mine.after)], recorder.store)[0].diff,
            )
            for mine, theirs in (undoing for undoing in plan.undoings if undoing.conflicts)
        ]
        head_moved, commits = movement_since(target.git_head, agent.config.project)
        notes = [commits] if commits else []
        notes += (f"Changed, but not covered: {names}." for names in self.by_reason(plan.uncovered))
        notes += self._gaps(target, plan, recorder.journal.entries) if recorder.journal else ()
        changes = [undoing.restoring for undoing in plan.undoings]
        files = agent.comparer.files(changes, recorder.store)
        return Preview(files, conflicts, notes, self.errors(target, plan.missing), head_moved, frozenset(changes))

    def by_reason(self, reasons: Mapping[str, str]) -> list[str]:
        return [
            f"{self.named([path for path in reasons if reasons[path] == reason])} ({reason})"
            for reason in dict.fromkeys(reasons.values())
        ]

    def named(self, paths: Sequence[str]) -> str:
        nearest = sorted(paths, key=lambda path: (path.count("/"), path))[:MOST_NAMED_PATHS]
        names = ", ".join(self.short(path) + "/" * os.path.isdir(path) for path in nearest)
        return names + (f" and {len(paths) - len(nearest):,} more" if len(paths) > len(nearest) else "")

    def short(self, path: str) -> str:
        return path.removeprefix(f"{self._agent.config.project.cwd}/")

    def _gaps(self, target: Target, plan: Plan, journal: Sequence[Json]) -> Iterator[str]:
        if unrecorded := sum(not row["recorded"] for row in self._steps_since(target)):
            yield f"{counted(unrecorded, 'step')} ran without snapshots, and will not be undone."
        if late := [path for entry in journal if entry["time"] > target.time for path in entry.get("late", ())]:
            yield f"Piton was killed in a step. Changed much later, and so left as yours: {self.named(late)}."
        begun = (entry for entry in journal if entry["kind"] == "begin" and entry["time"] >= target.time)
        if any("before" not in entry or "anywhere" in entry for entry in begun):  # a command ran
            if gaps := {path: why for path, why in self._agent.recorder.gaps().items() if path not in plan.uncovered}:
                yield f"Not covered: {'; '.join(self.by_reason(gaps))}."
            yield NOT_UNDONE

    def _steps_since(self, target: Target) -> list[Json]:
        logs = {self._agent.log, self._agent.log_of(target.session_id)}
        return [row for log in logs for row in log.all_rows if "recorded" in row and row["checkpoint"] >= target.time]
