"""Reviewing changes: the sources that /diff compares, reverting parts of them, and comments for the agent."""

from __future__ import annotations

import asyncio
import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from pathlib import Path

from .agent import Agent
from .change_data import ABSENT, Change, Comment, Comparison, Source
from .changes.git_sources import GitSources
from .changes.undo import plan_undo, runs_by_path
from .changes.versions import write_changes
from .data import Hunk, PitonError
from .events import FilesChanged
from .history.hunks import unified_text, without_hunks
from .history.targets import prompt_targets


class Reviewer:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._git = GitSources(agent.config)
        self._reverts: list[list[Change]] = []

    def sources(self) -> list[Source]:
        """This session, git's two, then the turns that ran a writing step, newest first."""
        log = self._agent.log
        started = next((row["checkpoint"] for row in log.all_rows if "checkpoint" in row), None)
        sources = [Source("session", "This session", started or self._agent.recorder.now())]
        if self._agent.config.project.git_dir:
            sources += [Source("uncommitted", "Uncommitted"), Source("branch", "Branch")]
        prompts = prompt_targets(log, {})
        written = sorted(row["checkpoint"] for row in log.rows if "recorded" in row)
        turns = [
            Source("turn", f"Turn {number}: {prompt.text}", prompt.time, following.time if following else None)
            for number, (prompt, following) in enumerate(zip(prompts, [*prompts[1:], None], strict=False), 1)
        ]

        def has_written(turn: Source) -> bool:
            return bisect_right(written, turn.since) < (
                bisect_left(written, turn.until) if turn.until else len(written)
            )

        return [*sources, *filter(has_written, reversed(turns))]

    async def files(self, source: Source) -> tuple[list[Comparison], str]:
        """The files that differ, and what they are compared with where the source's label does not say."""
        recorder = self._agent.recorder

        def compared(changes: list[Change]) -> list[Comparison]:
            return self._agent.comparer.files(changes, recorder.store)

        if source.kind in ("session", "turn"):
            return await recorder.use(lambda: compared(self._recorded(source))), ""
        differing = await asyncio.to_thread(self._git.differing, source.kind == "branch")
        files = await recorder.use(lambda: compared(self._git.changes(differing, recorder.store)))
        return files, f"against {differing.base}"

    async def revert(self, file: Comparison, hunk: Hunk | None) -> None:
        """Take one hunk back, or the whole file."""
        recorder, change = self._agent.recorder, file.change

        def work() -> list[Change]:
            if hunk and change.before.kind == change.after.kind == "file":
                old, new = (recorder.store.get(version.digest) for version in (change.before, change.after))
                reverted = recorder.store.put(without_hunks(old, new, [hunk]))
                return self._take_back([change._replace(before=change.after._replace(digest=reverted))])
            if file.renamed_from:
                moved = [Change(file.renamed_from, change.before, ABSENT), change._replace(before=ABSENT)]
                return self._take_back(moved)
            return self._take_back([change])

        self._reverts.append(made := await recorder.use(work))
        self._tell("reverted a change", made)

    async def undo_revert(self) -> Comparison:
        """Returns what that changed."""
        if not self._reverts:
            raise PitonError("There is no revert to undo.")
        made = await self._agent.recorder.use(lambda: self._take_back(self._reverts[-1]))
        self._reverts.pop()
        self._tell("took back their revert", made)
        return self._agent.comparer.files(made, self._agent.recorder.store)[0]

    def _recorded(self, source: Source) -> list[Change]:
        """From the files as they would be without the agent's changes to the files as they are.

        That leaves hand edits out, so that reverting a hunk cannot take one along.
        """
        recorder = self._agent.recorder
        if not recorder.journal:
            raise PitonError(f"{recorder.problem}, so the agent's changes are not known.")
        changes = list(recorder.journal.changes(source.since, source.until, restores=False))
        if source.kind == "session":  # with the rewinds and reverts of those files
            paths = {change.path for change in changes}
            changes = [change for change in recorder.journal.changes(source.since) if change.path in paths]
        plan, runs = plan_undo(changes, recorder.store), runs_by_path(changes)

        def as_it_happened(path: str) -> Change:
            own = runs[path]
            return own[0]._replace(after=own[-1].after, uncertain=len(own) > 1 or own[0].uncertain)

        shown = [as_it_happened(path) for path in plan.missing]
        shown += [as_it_happened(path) for path, why in plan.uncovered.items() if why != "ignored"]
        for undoing in plan.undoings:
            back = undoing.restoring
            # Someone has written over these lines since, and theirs must not pass for the agent's.
            if undoing.conflicts:
                shown.append(as_it_happened(back.path))
            else:
                shown.append(back._replace(before=back.after, after=back.before))
        return shown

    def _take_back(self, changes: Sequence[Change]) -> list[Change]:
        recorder = self._agent.recorder
        plan = plan_undo(changes, recorder.store)
        if plan.uncovered or plan.missing:
            why = (
                f"it is not covered ({next(iter(plan.uncovered.values()))})"
                if plan.uncovered
                else "its snapshot is missing"
            )
            raise PitonError(f"Nothing was changed: {why}.")
        if not plan.undoings or any(undoing.conflicts for undoing in plan.undoings):
            raise PitonError("Nothing was changed: these lines have changed again since.")
        made = [undoing.restoring for undoing in plan.undoings]
        started = recorder.open_restore(made)
        failures = write_changes(made, recorder.store, self._agent.log.scratch)
        recorder.close_restore(started, made, failures)
        if len(failures) == len(made):
            raise PitonError(f"Nothing was changed: {next(iter(failures.values())).lower()}.")
        return [change for change in made if change.path not in failures]

    def _tell(self, deed: str, made: Sequence[Change]) -> None:
        agent = self._agent
        parts = []
        for file in agent.comparer.files(made, agent.recorder.store):
            path = file.diff.path
            if file.renamed_from:
                parts.append(f"{file.renamed_from} is now {path}.")
            elif file.change.after == ABSENT:
                parts.append(f"{path} is removed.")
            elif file.diff.hunks and agent.policy.readability(Path(file.change.path)) == "open":
                parts.append(f"{path} changed like this:\n{unified_text(file.diff.hunks)}")
            else:
                parts.append(f"{path} changed.")
        agent.tell("\n".join([f"While reviewing, the user {deed}. Respect that unless they say otherwise.", *parts]))
        agent.emit(FilesChanged())


def comments_message(comments: Sequence[Comment]) -> str:
    parts = ["Please address these review comments."]
    for comment in comments:
        quoted = "\n".join(comment.quoted)
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", quoted))])
        parts.append(f"{comment.path}, {comment.place}:\n{fence}diff\n{quoted}\n{fence}\n{comment.text}")
    return "\n\n".join(parts)
