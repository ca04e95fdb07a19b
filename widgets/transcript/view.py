"""The visible part of the conversation, with its selection and search matches."""

from __future__ import annotations

from rich.cells import split_graphemes
from textual.message import Message

from ...engine import events
from ...keybindings.keymap import Keymap
from ...themes.theme import Theme
from ..lines import Line, fill, fit
from ..pane import Page, rule
from ..panel import MARGIN, Panel
from ..viewport import Block, Position, Viewport
from .blocks import Detail, Foldable, Rest
from .conversation import Conversation, prompt_of
from .search import Search
from .selection import Selection
from .text import Point

FRAME_SECONDS = 1 / 20
# Text that comes faster than a row a frame cannot be read as it passes, so half as many frames do.
RUSHED_FRAME_SECONDS = 1 / 10
STREAMED = (events.TextStreamed, events.ThinkingStreamed, events.ToolOutput)
NEW_MESSAGES = (events.PromptAdded, events.ToolCalled)


class Transcript(Panel):
    FILLS = True

    class Followed(Message):
        """`unseen` has changed."""

    def __init__(self, theme: Theme, keymap: Keymap) -> None:
        super().__init__(theme, keymap)
        self.detail = Detail(lambda: keymap.hint("app:toggleTranscript", "shows all"))
        self.viewport = Viewport(follows=True)
        self.selection: Selection | None = None
        self.search: Search | None = None
        self.foot: Page | None = None
        """Transcript mode's hints and search field."""
        self.unseen: int | None = None
        """While the end is out of view, how many messages have come since."""
        self._conversation = Conversation(Block(), "", self.detail)
        self._focused = False
        self._seen = self._width = 0
        self._shown: list[tuple[Position, Line]] = []
        self._pinned: int | None = None
        self._frame_seconds, self._streamed = FRAME_SECONDS, 0

    def shorten_paths_in(self, cwd: str) -> None:
        self._conversation.cwd = cwd

    def begin(self, banner: Block, cwd: str) -> None:
        self._conversation = Conversation(banner, cwd, self.detail)
        self.viewport = Viewport(self._conversation.blocks, follows=self.viewport.follows)
        self.selection, self._shown = None, []
        self.redraw()

    def show(self, event: events.Event) -> None:
        if isinstance(event, events.ReplyDiscarded) or (self._focused and isinstance(event, NEW_MESSAGES)):
            self.selection = None  # its blocks may go
        if not self._conversation.take(event):
            return
        self._streamed += len(event.text) if isinstance(event, STREAMED) else 0
        self.redraw(self._frame_seconds if isinstance(event, STREAMED) else 0)

    def show_past(self, past: list[events.Event]) -> None:
        self._conversation.take_past(past)
        self.redraw()

    def blocks_of(self, past: list[events.Event]) -> list[Block]:
        """This changes nothing, so a thread may call it."""
        conversation = Conversation(Block(), self._conversation.cwd, self.detail)
        conversation.take_past(past)
        return conversation.blocks[1:]

    def put_after_banner(self, earlier: list[Block]) -> None:
        viewport, blocks = self.viewport, self._conversation.blocks
        if viewport.blocks is blocks and viewport.more_below and (top := viewport.top)[0]:
            viewport.scroll_to((top[0] + len(earlier), top[1]))
        blocks[1:1] = earlier
        self.selection, self._shown = None, []
        self.redraw()

    def set_view(self, *, unfolded: bool, focused: bool) -> None:
        """Also after a change to `detail`, or to the keys that the blocks name."""
        if (unfolded, focused) != (self.detail.unfolded, self._focused):
            self.selection = None
            for block in self._conversation.blocks:
                if isinstance(block, Foldable):
                    block.toggled = False
        self.detail.unfolded = unfolded
        for block in self._conversation.blocks:
            block.changed()
        if focused != self._focused:
            self._focused, self._shown = focused, []
            self.viewport.blocks = self._conversation.blocks
            self.viewport.to_end()
        self.redraw()

    def point_at(self, x: int, y: int) -> Point | None:
        """The nearest, for a place outside the text."""
        if not self._shown:
            return None
        position, row = self._shown[max(0, min(y, len(self._shown) - 1))]
        text = "".join(part for part, _ in row)
        room = x - MARGIN if y < len(self._shown) else self._width
        for start, _, size in split_graphemes(text)[0]:
            if (room := room - size) < 0:
                return (*position, start)
        return (*position, len(text))

    def is_clickable(self, y: int) -> bool:
        if y == 0 and self._pinned is not None:
            return True
        return (block := self._block_at(y)) is not None and block.folds and bool(self._shown[y][1])

    def click(self, y: int) -> None:
        if y == 0 and self._pinned is not None:
            self.viewport.put_near_top(self._pinned, 0)
        elif self.is_clickable(y) and (block := self._block_at(y)):
            self.viewport.hold(self.viewport.blocks.index(block))
            block.toggle()
        self.redraw()

    def to_prompt(self, step: int) -> None:
        """Bring the prompt before or after the top row there."""
        blocks, top = self.viewport.blocks, self.viewport.top
        others = range(top[0] + 1, len(blocks)) if step > 0 else range(top[0] - (top[1] == 0), -1, -1)
        if (found := next((at for at in others if prompt_of(blocks[at])), None)) is not None:
            self.viewport.put_near_top(found, 0)
        else:
            (self.viewport.to_end if step > 0 else self.viewport.to_top)()

    def lines(self, width: int) -> list[Line]:
        viewport, foot = self.viewport, self.foot.foot(width) if self.foot else []
        height = (self.size.height or self.app.size.height) - len(foot) - bool(foot)
        self._frame_seconds, self._streamed = RUSHED_FRAME_SECONDS if self._streamed > width else FRAME_SECONDS, 0
        if self._focused:
            viewport.blocks = self._conversation.last_turn()
        if width != self._width:  # its rows are other rows now
            self._width, self.selection = width, None
        self._shown = viewport.placed(width, height)
        rows = self.search.marked(viewport, self._shown) if self.search else [row for _, row in self._shown]
        if selection := self.selection:
            rows = [selection.marked(row, *at) for row, (at, _) in zip(rows, self._shown, strict=True)]
        self._follow()
        if self._pinned is not None:
            typed = [("↑ ", "bold claude"), (prompt_of(viewport.blocks[self._pinned]).strip(), "inactive")]
            rows[0] = fill(fit(typed, width), width, "on userMessageBackground")
        if foot:
            rows += [*([] for _ in range(height - len(rows))), rule(width), *foot]
        return rows

    def _block_at(self, y: int) -> Foldable | None:
        index = self._shown[y][0][0] if 0 <= y < len(self._shown) else len(self.viewport.blocks)
        block = next(iter(self.viewport.blocks[index : index + 1]), None)
        return block.head if isinstance(block, Rest) else block if isinstance(block, Foldable) else None

    def _follow(self) -> None:
        viewport, self._pinned, unseen = self.viewport, None, None
        if viewport.more_below:
            unseen, (index, row) = self._conversation.messages - self._seen, viewport.top
            if not (prompt_of(viewport.blocks[index]) and row <= 1) and len(self._shown) > 3:
                self._pinned = next((at for at in range(index, -1, -1) if prompt_of(viewport.blocks[at])), None)
        else:
            self._seen = self._conversation.messages
        if unseen != self.unseen:
            self.unseen = unseen
            self.post_message(self.Followed())
