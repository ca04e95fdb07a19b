"""Long pastes and images in a draft. Each is one character there, so every edit, vim's too, takes it whole."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import accumulate

from ...engine.data import Paste, PitonError

# The end of the last private-use plane, which no font in use draws from.
FIRST, LAST = 0x10F000, 0x10FFFD
CHIP = re.compile(f"([{chr(FIRST)}-{chr(LAST)}])")
LABEL = re.compile(r"\[(?:Pasted text|Image|Expired paste) #(\d{1,9})(?: \+\d+ lines)?\]")


class Chips:
    def __init__(self) -> None:
        self._pastes: dict[str, Paste] = {}
        self._labels: dict[str, str] = {}

    def add(self, content: str, media_type: str = "") -> str:
        """Returns its character. The same content gets the same one."""
        if known := next((chip for chip, paste in self._pastes.items() if paste.content == content), None):
            return known
        number = max((paste.number for paste in self._pastes.values()), default=0) + 1
        return self.keep(Paste(number, content, media_type))

    def keep(self, paste: Paste) -> str:
        if FIRST + len(self._pastes) > LAST:
            raise PitonError("This session holds too many pastes. Restart Piton with --continue.")
        chip = chr(FIRST + len(self._pastes))
        self._pastes[chip], self._labels[chip] = paste, paste.label
        return chip

    def label(self, character: str) -> str | None:
        return self._labels.get(character)

    def within(self, text: str) -> list[Paste]:
        return [self._pastes[chip] for chip in sorted((chip for chip in self._pastes if chip in text), key=text.find)]

    def labelled(self, text: str) -> str:
        return CHIP.sub(lambda found: self._labels.get(found[0], found[0]), text) if self.within(text) else text

    def expanded(self, text: str) -> str:
        """Each paste gives its text, and each image its label."""

        def content(found: re.Match[str]) -> str:
            paste = self._pastes.get(found[0])
            return found[0] if not paste else paste.label if paste.media_type else paste.content

        return CHIP.sub(content, text)

    def spans(self, text: str) -> tuple[tuple[int, int], ...]:
        """Where each long paste lies once the text is expanded."""
        ends = list(accumulate(len(self.expanded(part)) for part in CHIP.split(text)))
        chips = zip(CHIP.findall(text), ends[::2], ends[1::2], strict=False)
        return tuple(
            (start, end)
            for chip, start, end in chips
            if start < end and chip in self._pastes and not self._pastes[chip].media_type
        )

    def collapsed(self, text: str) -> str:
        """The reverse, for a draft that comes back from an editor, the queue or a rewind."""
        for chip, paste in sorted(self._pastes.items(), key=lambda item: -len(item[1].content)):
            if paste.content:
                text = text.replace(paste.label if paste.media_type else paste.content, chip)
        return text

    def restored(self, labelled: str, pastes: Iterable[Paste]) -> str:
        """A prompt from the history, whose numbers may be taken by now."""
        chips = {str(paste.number): self.add(paste.content, paste.media_type) for paste in pastes}
        return LABEL.sub(lambda found: chips.get(found[1], found[0]), labelled)
