"""/diff: choose a file, hear its changes, and revert one or all of them."""

from __future__ import annotations

from ...engine.change_data import ABSENT, Comparison, Source
from ...engine.data import PitonError, counted
from ...engine.session import Session
from ...widgets.subjects import short_path
from ..commands.changes import file_in_words, first_changes
from .dialogue import Dialogue
from .diffs import diff_speech
from .narrator import brief

OTHER, UNDO = "Compare something else", "Undo the last revert"


async def review(dialogue: Dialogue, session: Session) -> None:
    reviewer, cwd, reverts = session.reviewer, str(session.config.project.cwd), 0
    source, files = await first_changes(session)
    while True:
        choices: list[tuple[str, Comparison | str]] = [(file_in_words(file, cwd), file) for file in files]
        choices += [(UNDO, UNDO)] * bool(reverts) + [(OTHER, OTHER)]
        if not (picked := await dialogue.pick(f"{_label(source)}: {counted(len(files), 'file')} changed.", choices)):
            return
        try:
            if isinstance(picked, Comparison):
                reverts += await _review_file(dialogue, session, picked)
            elif picked == UNDO:
                dialogue.tell(f"Put back {short_path((await reviewer.undo_revert()).diff.path, cwd)}.")
                reverts -= 1
            else:
                source = await dialogue.pick("Compare what?", [(_label(it), it) for it in reviewer.sources()]) or source
        except PitonError as error:
            dialogue.say("Warning", str(error))
        files, _ = await reviewer.files(source)


async def _review_file(dialogue: Dialogue, session: Session, file: Comparison) -> bool:
    """Returns whether something was reverted."""
    dialogue.read_out(diff_speech(file.diff))
    is_new, hunks = file.change.before == ABSENT, file.diff.hunks if len(file.diff.hunks) > 1 else ()
    labels = [f"Revert change {at}, at line {hunk.first_changed_line}" for at, hunk in enumerate(hunks, 1)]
    labels.append("Delete this new file" if is_new else "Revert the whole file")
    if not (picked := await dialogue.numbers("Take anything back?", labels, optional=True)):
        return False
    await session.reviewer.revert(file, [*hunks, None][picked[0]])
    dialogue.tell("Deleted." if is_new else "Reverted.")
    return True


def _label(source: Source) -> str:
    return brief(source.label)
