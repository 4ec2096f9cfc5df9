"""The versions that a user has made of one text, to go back and forth through."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from mmice.limits import MAX_CHARACTERS
from mmice.text import Change, apply, changes_between

MAX_DRAFTS = 30

Origin = Literal["original", "earlier", "edit", "typed", "switched", "word", "swap"]


@dataclass(frozen=True)
class Draft:
    """Changes on the original, some of which may be switched off."""

    origin: Origin
    changes: tuple[Change, ...] = ()
    off: frozenset[Change] = frozenset()

    @property
    def on(self) -> tuple[Change, ...]:
        return tuple(change for change in self.changes if change not in self.off)


class History:
    """Going back loses nothing: a new draft always goes at the end. Only the oldest are forgotten."""

    def __init__(self, original: str) -> None:
        self.original = original
        self.drafts = [Draft("original")]
        self.at = 0
        self.typing = False  # the last draft is still being typed, so the next key replaces it

    @property
    def draft(self) -> Draft:
        return self.drafts[self.at]

    @property
    def text(self) -> str:
        return self.text_of(self.draft)

    def text_of(self, draft: Draft) -> str:
        return apply(self.original, draft.on)

    def can_score(self, draft: Draft) -> bool:
        text = self.text_of(draft)
        return bool(text.strip()) and len(text) <= MAX_CHARACTERS

    def step(self, by: int) -> None:
        self.go(self.at + by)

    def go(self, at: int) -> None:
        self.at, self.typing = min(max(at, 0), len(self.drafts) - 1), False

    def start(self, changes: Iterable[Change]) -> None:
        """Take up an edit of the original, with all its changes on."""
        self._add(Draft("edit", tuple(sorted(changes))))

    def switch(self, change: Change, on: bool) -> None:
        if change in self.draft.changes:
            off = self.draft.off - {change} if on else self.draft.off | {change}
            self._add(Draft("switched", self.draft.changes, off))

    def write(self, text: str, origin: Origin) -> None:
        """Make this the text. A change that is off stays on offer, unless its place has been rewritten."""
        if text != self.text:
            self._add(self._written(text, origin))

    def type(self, text: str, paused: bool) -> None:
        """As `write`, but all that is typed up to a pause makes one draft."""
        if text != self.text:
            if self.typing:
                self.drafts[-1] = self._written(text, "typed")
            else:
                self.write(text, "typed")
                self.typing = True
        self.typing = self.typing and not paused

    def rebased(self, original: str) -> History:
        """The history for another original. If that is one of these versions, the others stay within reach."""
        history, texts = History(original), list(map(self.text_of, self.drafts))
        if original in texts:
            for draft, text in zip(self.drafts, texts, strict=True):
                if text != original:
                    history.write(text, "earlier" if draft.origin == "original" else draft.origin)
            history.go(0)
        return history

    def _written(self, text: str, origin: Origin) -> Draft:
        on = changes_between(self.original, text)
        off = frozenset(one for one in self.draft.off if all(one.end < new.start or new.end < one.start for new in on))
        return Draft(origin, tuple(sorted([*on, *off])), off)

    def _add(self, draft: Draft) -> None:
        if replace(draft, origin=self.draft.origin) != self.draft:
            self.drafts.append(draft)
            if len(self.drafts) > MAX_DRAFTS:
                del self.drafts[1]
            self.go(len(self.drafts) - 1)
