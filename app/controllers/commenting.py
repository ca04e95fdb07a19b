"""Review comments, kept until they are sent."""

from __future__ import annotations

from ...engine.change_data import Comment, Comparison
from ...widgets.diff.layout import counterpart_of, rows_with_context
from ...widgets.diff.pages import FilePage
from ...widgets.diff.unified import Row
from ...widgets.diff.viewer import WHOLE_FILE
from ...widgets.subjects import short_path
from .viewing import Asking


class Comments:
    def __init__(self, cwd: str) -> None:
        self.cwd = cwd
        self._by_file: dict[tuple[object, str], dict[tuple[int, int], Comment]] = {}
        self._rows: dict[Comment, list[Row]] = {}

    def of(self, source: object, path: str) -> dict[tuple[int, int], Comment]:
        """Line numbers differ between sources, so each has its own."""
        return self._by_file.setdefault((source, path), {})

    def all(self) -> list[Comment]:
        return [comments[place] for comments in self._by_file.values() for place in sorted(comments)]

    def clear(self) -> None:
        for comments in self._by_file.values():
            comments.clear()

    def follow(self, source: object, file: Comparison) -> None:
        """Keep each comment on its lines when the file changes. One whose lines are gone moves to the nearest."""
        if not (comments := self._by_file.get((source, file.change.path))):
            return
        rows = rows_with_context(file.diff, file.lines, dict.fromkeys(range(len(file.diff.hunks) + 1), WHOLE_FILE))
        in_hunks = [row for row in rows if row.hunk is not None]
        old = list(comments.values())
        comments.clear()
        for comment in old:
            before = self._rows[comment]
            if last := counterpart_of(before[-1], rows):
                down = (last.old - before[-1].old, last.new - before[-1].new)
                before = [row._replace(old=row.old + down[0], new=row.new + down[1]) for row in before]
                comment = comment._replace(place=_place(before))
            else:
                last = min(in_hunks, key=lambda row, at=before[-1].old: abs(row.old - at), default=before[-1])
                comment = comment._replace(place=f"{_place(before)} of an earlier version")
            key = (last.old, last.new)
            while key in comments:  # two have come to one row
                key = (key[0] + 1, key[1] + 1)
            comments[key], self._rows[comment] = comment, before

    def write(self, page: FilePage, asking: Asking) -> None:
        """On the selected lines. An existing comment is edited, and emptying it removes it."""
        viewer = page.viewer
        if not (rows := viewer.selection()):
            page.message = ("Move to a line to comment on it.", "warning")
            return
        key, quoted = (rows[-1].old, rows[-1].new), tuple(row.sign + row.text for row in rows)
        comment = Comment(short_path(viewer.diff.path, self.cwd), _place(rows), quoted, "")
        if (old := viewer.comments.get(key)) and viewer.anchor is None:
            comment = old

        def keep(text: str) -> None:
            viewer.comments.pop(key, None)
            if text:
                viewer.comments[key] = comment._replace(text=text)
                self._rows[viewer.comments[key]] = self._rows.get(comment, rows)
            viewer.anchor = None
            viewer.restyle()

        asking.ask(page, f"Comment on {comment.place}:", old.text if old else "", keep)


def _place(rows: list[Row]) -> str:
    present = [row.new for row in rows if row.sign != "-"]
    first, *_, last = 2 * (present or [row.old for row in rows])
    return ("" if present else "removed ") + (f"line {first}" if first == last else f"lines {first}-{last}")
