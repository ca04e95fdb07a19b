"""Review comments, kept until they are sent."""

from __future__ import annotations

from ...engine.change_data import Comment
from ...widgets.diff.pages import FilePage
from ...widgets.diff.unified import Row
from ...widgets.subjects import short_path
from .viewing import Asking


class Comments:
    def __init__(self, cwd: str) -> None:
        self._cwd = cwd
        self._by_file: dict[tuple[object, str], dict[tuple[int, int], Comment]] = {}

    def of(self, source: object, path: str) -> dict[tuple[int, int], Comment]:
        """Line numbers differ between sources, so each has its own."""
        return self._by_file.setdefault((source, path), {})

    def all(self) -> list[Comment]:
        return [comments[place] for comments in self._by_file.values() for place in sorted(comments)]

    def clear(self) -> None:
        for comments in self._by_file.values():
            comments.clear()

    def write(self, page: FilePage, asking: Asking) -> None:
        """On the selected lines. An existing comment is edited, and emptying it removes it."""
        viewer = page.viewer
        if not (rows := viewer.selection()):
            page.message = ("Move to a line to comment on it.", "warning")
            return
        key, quoted = (rows[-1].old, rows[-1].new), tuple(row.sign + row.text for row in rows)
        comment = Comment(short_path(viewer.diff.path, self._cwd), _place(rows), quoted, "")
        if (old := viewer.comments.get(key)) and viewer.anchor is None:
            comment = old

        def keep(text: str) -> None:
            viewer.comments.pop(key, None)
            if text:
                viewer.comments[key] = comment._replace(text=text)
            viewer.anchor = None
            viewer.restyle()

        asking.ask(page, f"Comment on {comment.place}", old.text if old else "", keep)


def _place(rows: list[Row]) -> str:
    present = [row.new for row in rows if row.sign != "-"]
    first, *_, last = 2 * (present or [row.old for row in rows])
    return ("" if present else "removed ") + (f"line {first}" if first == last else f"lines {first}-{last}")
