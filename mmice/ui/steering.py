"""What a user has locked, banned and already seen, as they put it."""

from dataclasses import dataclass, replace
from typing import Any

from mmice.explanation import Edit, Explanation
from mmice.text import Span, changes_between, word_list, words


@dataclass(frozen=True)
class Steering:
    locked: tuple[Span, ...] = ()  # words clicked in the text
    only: tuple[Span, ...] = ()
    phrases: tuple[str, ...] = ()  # locked wherever they occur
    patterns: tuple[str, ...] = ()
    banned: tuple[str, ...] = ()
    unlike: tuple[Edit, ...] = ()
    hold_others: bool = False

    @staticmethod
    def of(saved: Explanation) -> Steering:
        constraints = saved.options.constraints
        locked, only = (_words_in(saved.text, *spans) for spans in (constraints.locked, constraints.only))
        return Steering(locked, only, banned=constraints.banned, hold_others=saved.options.hold_others)

    def arguments(self) -> dict[str, Any]:
        """As `Explainer.explain` takes them."""
        return {
            "lock": self.locked + self.phrases,
            "lock_patterns": self.patterns,
            "only": self.only,
            "ban": self.banned,
            "unlike": self.unlike,
            "hold_others": self.hold_others,
        }

    def clicked(self, text: str, span: Span, mark: str) -> Steering:
        """Mark the span's words as `locked` or `only`, or unmark them if all are so marked. A word has one mark."""
        chosen = set(_words_in(text, span))
        marks = {name: set(getattr(self, name)) - chosen for name in ("locked", "only")}
        if not chosen <= set(getattr(self, mark)):
            marks[mark] |= chosen
        return replace(self, locked=tuple(sorted(marks["locked"])), only=tuple(sorted(marks["only"])))

    def banning(self, phrase: str) -> Steering:
        return replace(self, banned=tuple(dict.fromkeys((*self.banned, phrase))))

    def carried(self, old: str, new: str) -> Steering:
        """For another text. Clicked words stay marked if it is mostly the same text and they are still in it."""
        changes = changes_between(old, new) if self.locked or self.only else ()
        if 2 * sum(len(word_list(change.span.of(old))) for change in changes) > len(words(old)):
            return replace(self, locked=(), only=(), unlike=())

        def kept(spans: tuple[Span, ...]) -> tuple[Span, ...]:
            return tuple(
                span.shifted(sum(len(one.new) - (one.end - one.start) for one in changes if one.end <= span.start))
                for span in spans
                if not any(span.overlaps(one.span) for one in changes)
            )

        return replace(self, locked=kept(self.locked), only=kept(self.only), unlike=())


def _words_in(text: str, *spans: Span) -> tuple[Span, ...]:
    return tuple(word for word in words(text) if any(span.overlaps(word) for span in spans))
