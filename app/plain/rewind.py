"""/rewind and /redo: choose a point, hear what restoring would do, choose how, and settle any conflict."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial

from ...engine.change_data import Preview, Target
from ...engine.compaction import Stretch
from ...engine.data import PitonError, counted
from ...engine.events import Notice
from ...engine.rewind import Choice
from ...engine.session import Session
from ...widgets.subjects import short_path, subject_of
from ..commands.changes import file_in_words
from .dialogue import Dialogue, Speech
from .diffs import diff_speech
from .narrator import brief

BRANCHES = {"rewind": "a rewind", "redo": "a redo", "clear": "/clear", "compact": "a compaction"}
CONFLICT_CHOICES = {
    "Keep what is there now": False,
    "Take the checkpoint's version": True,
    "Leave this whole file alone": None,
}


class Rewinding:
    def __init__(self, dialogue: Dialogue, session: Session, offer: Callable[[str, bool], None]) -> None:
        """`offer` gets text that the user may want to send again, and whether it may be a command."""
        self._dialogue, self._session, self._rewinder, self._offer = dialogue, session, session.rewinder, offer

    @property
    def _cwd(self) -> str:
        return str(self._session.config.project.cwd)

    async def rewind(self) -> None:
        if count := await self._rewinder.unfinished():
            question = f"Piton ended while it was restoring {counted(count, 'file')}."
            finish = await self._dialogue.choose(question, {"Finish the restore": True, "Undo it": False})
            return await self._rewinder.settle_unfinished(finish)
        if not (targets := await self._rewinder.tallied_targets()):
            raise PitonError("There is nothing to rewind yet.")
        return await self._choose(targets)

    async def redo(self) -> None:
        """At once, unless there is something to hear first."""
        if not (undone := self._rewinder.redo_target()):
            raise PitonError("There is no rewind to take back.")
        target, is_fresh = undone
        preview = await self._rewinder.preview(target)
        is_in_doubt = preview.head_moved or preview.errors or any(file.change.uncertain for file in preview.files)
        if is_fresh and not is_in_doubt:
            await self._restore(target, preview, Choice(is_redo=True))
        else:
            await self._act_on(target, is_redo=True)

    async def _choose(self, targets: Sequence[Target]) -> None:
        choices = [(self._label(target), target) for target in reversed(targets)]
        if target := await self._dialogue.pick("Go back to before what? The newest is first.", choices):
            await self._act_on(target)

    def _label(self, target: Target) -> str:
        if target.kind == "step":
            name = brief(f"{target.text} {subject_of(target.arguments or {}, self._cwd, target.text)}")
        else:
            name = ": ".join(filter(None, [BRANCHES.get(target.kind), brief(target.text)]))
        return f"{name}, {counted(target.tally.files, 'file')} changed" if target.tally and target.tally.files else name

    async def _act_on(self, target: Target, *, is_redo: bool = False) -> None:
        dialogue, preview = self._dialogue, await self._rewinder.preview(target)
        dialogue.say("Warning", "\n".join([*preview.errors, preview.head_moved]))
        dialogue.tell("\n".join(preview.notes))
        if preview.files:
            how = f"{dialogue.store(self._changes(preview))} reads how"
            dialogue.tell(f"Restoring the code would change {counted(len(preview.files), 'file')}. {how}.")
            dialogue.read_out(("File", file_in_words(file, self._cwd)) for file in preview.files)
        else:
            dialogue.tell("No file would change.")
        restore, choice = partial(self._restore, target, preview), Choice(is_redo=is_redo)
        has_code, row = preview.files and not preview.errors, target.own_row
        ways: list[tuple[object, str, Callable[[], Awaitable[None]]]] = [
            (has_code, "Restore code and conversation", partial(restore, choice)),
            (True, "Restore the conversation only", partial(restore, choice._replace(code=False))),
            (has_code, "Restore the code only", partial(restore, choice._replace(conversation=False))),
            (preview.files, "Restore chosen files only", partial(self._pick_files, target, preview)),
            (target.steps, "Choose one of this prompt's steps", partial(self._choose, target.steps)),
            (row, "Summarise from here", partial(self._summarise, Stretch(start=row))),
            (row, "Summarise up to here", partial(self._summarise, Stretch(until=row))),
        ]
        if act := await dialogue.pick("What should be done?", [(label, act) for holds, label, act in ways if holds]):
            await act()

    def _changes(self, preview: Preview) -> Iterator[Speech]:
        for file in preview.files:
            yield "File", short_path(file.diff.path, self._cwd)
            yield from diff_speech(file.diff)

    async def _summarise(self, stretch: Stretch) -> None:
        self._session.compact(stretch=stretch)

    async def _pick_files(self, target: Target, preview: Preview) -> None:
        labels = [short_path(file.diff.path, self._cwd) for file in preview.files]
        if picked := await self._dialogue.numbers("Which files?", labels, optional=True, several=True):
            left_out = {path for at, file in enumerate(preview.files) if at not in picked for path in file.paths}
            await self._restore(target, preview, Choice(conversation=False, left_out=left_out, picked=True))

    async def _restore(self, target: Target, preview: Preview, choice: Choice) -> None:
        if choice.code:
            choice = await self._settle(preview, choice._replace(shown=preview.changes))
        queued = self._session.drain_queue()  # it was written for a conversation that is ending
        self._dialogue.say("Not sent", "\n".join(queued))
        if await asyncio.shield(self._rewinder.restore(target, choice)):  # Ctrl+C must not leave it half done
            self._dialogue.say("Warning", "Files have changed since that preview, so nothing was restored.")
            await self._act_on(target, is_redo=choice.is_redo)
        elif not choice.is_redo:
            self._session.notify(Notice("/redo takes that back."))
            if choice.conversation and target.kind == "prompt":
                self._offer(target.text, target.is_shell)

    async def _settle(self, preview: Preview, choice: Choice) -> Choice:
        left_out, settled = set(choice.left_out), {}
        for conflict in (conflict for conflict in preview.conflicts if conflict.path not in left_out):
            told = "was changed again in the same place. Removed lines are there now; added ones are the checkpoint's."
            self._dialogue.say("Warning", f"{short_path(conflict.path, self._cwd)} {told}\n{conflict.diff.note}")
            self._dialogue.read_out(diff_speech(conflict.diff))
            if (wins := await self._dialogue.choose("Which should stay?", CONFLICT_CHOICES)) is None:
                left_out.add(conflict.path)
            settled[conflict.path, conflict.current] = bool(wins)
        return choice._replace(left_out=left_out, settled=settled)
