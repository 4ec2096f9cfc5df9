"""Where the guided search masks, and how words go into a mask's place with the right capitals and spaces."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import regex

from mmice.editor.base import Cloze
from mmice.language import fold
from mmice.search.passage import Passages
from mmice.text import Change, Span, match_case, splice

_EVERYDAY_ZIPF = 3.5
_SMALL_WORD_ZIPF = 5.5
_LETTER_WORD_ZIPF = 6.0  # "a" and "y" are words; a rarer letter is a fragment
_STOPS = frozenset(".!?…:")
_TAG = regex.compile(r"[@#]|https?://|www\.")


@dataclass(frozen=True)
class Mask:
    """The words first..end of the text; with none, the place before word `first`."""

    first: int
    end: int

    @property
    def width(self) -> int:
        return self.end - self.first


def is_word(word: str) -> bool:
    return bool(regex.match(r"[@#]?\w|\p{Extended_Pictographic}", word))


def is_appended(fill: str) -> bool:
    """Whether it is an aside or a whole sentence. Only those bring their own marks."""
    return fill.startswith(", ") or fill.endswith(" .")


def masks_around(passages: Passages, places: Sequence[int], reach: int, editable: range) -> list[Mask]:
    """Each place itself; and for the first few, the words and gaps nearby, where a negation or a qualifier goes."""
    masks = [Mask(place, place + 1) for place in places]
    for rank, place in enumerate(places[: 2 * reach]):
        sentence = passages.sentence(place)
        near = [Mask(place, place)]
        if rank < reach:
            near += [Mask(place - 1, place), Mask(place - 1, place + 1), Mask(place - 1, place - 1)]
        if rank < reach - 1:
            near += [Mask(place + 1, place + 1), Mask(place, place + 2), Mask(place - 2, place - 1)]
            near += [Mask(place - back, place - back) for back in (2, 3)]
        masks += [mask for mask in near if sentence.start <= mask.first and mask.end <= sentence.stop]
    return [
        mask
        for mask in dict.fromkeys(masks)
        if mask.first in editable
        and mask.end <= editable.stop
        and all(is_word(passages.word(at)) for at in range(mask.first, mask.end))
        and (mask.width < 2 or passages.text[passages.words[mask.first].end] == " ")
    ]


def is_small(words: str, lexicon: dict[str, float]) -> bool:
    """Whether they are all among the few hundred words that carry the language's grammar."""
    return all(lexicon.get(word, 0) >= _SMALL_WORD_ZIPF for word in fold(words).split())


def switches(passages: Passages, place: int, lexicon: dict[str, float]) -> list[Mask]:
    """Where a word is affirmed or denied: the start of the lead-up to it, and the small words there."""
    lead_up = passages.lead_up(place)
    small = [Mask(at, at + 1) for at in lead_up if is_small(passages.word(at), lexicon)]
    return [Mask(lead_up.start, lead_up.start), *small[:2]]


class Typesetter:
    """Turns one text's masks into clozes for the editor, and their fills into changes."""

    def __init__(self, passages: Passages, lexicon: dict[str, float]) -> None:
        self._passages, self._lexicon = passages, lexicon

    def span(self, mask: Mask) -> Span:
        spans = self._passages.words
        start = spans[mask.first].start if mask.first < len(spans) else spans[-1].end
        return Span(start, spans[mask.end - 1].end if mask.width else start)

    def old(self, mask: Mask) -> str:
        return self.span(mask).of(self._passages.text)

    def neighbours(self, mask: Mask) -> tuple[str, str]:
        return self._passages.word(mask.first - 1) or ".", self._passages.word(mask.end) or "."

    def cloze(self, mask: Mask, prompt: str) -> Cloze:
        span = self.span(mask)
        window = self._passages.around(span)
        passage, gap = window.of(self._passages.text), span.shifted(-window.start)
        if self._yields_capital(mask):
            passage = passage[: gap.start] + passage[gap.start].lower()[0] + passage[gap.start + 1 :]
        if passage.isupper():  # editors have seen little text in capitals
            passage = "".join(letter.lower()[0] for letter in passage)
        return Cloze(passage, (gap,), prompt)

    def fits(self, mask: Mask, new: str) -> bool:
        """Whether a fill is worth looking at."""
        old, parts = self.old(mask), fold(new).split()
        if any(len(part) == 1 and self._lexicon.get(part, _LETTER_WORD_ZIPF) < _LETTER_WORD_ZIPF for part in parts):
            return False
        kept = fold(old).split()
        if parts and any(map(_TAG.match, kept)):
            return False  # no plain word reads well in such a place
        if parts == kept or (len(kept) > 1 and parts and (parts[0] == kept[0] or parts[-1] == kept[-1])):
            return False  # a narrower mask gives that
        if new != new.lower() and not (self._passages.opens_sentence(mask.first) or old[:1].isupper()):
            return False  # most likely a name
        before, after = map(fold, self.neighbours(mask))
        return all(word != following for word, following in pairwise([before, *parts, after]) if word != ".")

    def change(self, mask: Mask, new: str) -> Change:
        passages, span, old = self._passages, self.span(mask), self.old(mask)
        text, following = passages.text, passages.word(mask.end)
        opens, cased = passages.opens_sentence(mask.first), new[:1] + new[1:].lower()
        if is_appended(new):
            return self._appended(mask, new)
        if self._yields_capital(mask):
            return splice(text, passages.words[mask.first], f"{cased[:1].upper()}{cased[1:]} {following.lower()}")
        if not new and opens and old[:1].isupper() and following.islower():
            return splice(text, self.span(Mask(mask.first, mask.end + 1)), following.capitalize())
        if passages.around(span).of(text).isupper() or self._is_shouted(old):
            return splice(text, span, new.upper())
        return splice(text, span, match_case(cased, (old or following)[:1] if opens else ""))

    def _appended(self, mask: Mask, new: str) -> Change:
        """An aside, or a sentence of its own, which keeps to the line of the word before it."""
        last = self._passages.words[mask.first - 1]
        if new.startswith(","):
            shouted = self._passages.around(last).of(self._passages.text).isupper()
            return Change(last.end, last.end, new.upper() if shouted else new)
        marks = map(self._passages.word, range(self._passages.closing(mask.first), mask.first))
        stop = "." if _STOPS.isdisjoint(marks) else ""
        return Change(last.end, last.end, f"{stop} {new.removesuffix(' .').capitalize()}.")

    def _yields_capital(self, mask: Mask) -> bool:
        """Whether the mask goes in before a word whose capital only marks the start of its sentence."""
        word = self._passages.word(mask.first)
        opens = not mask.width and self._passages.opens_sentence(mask.first)
        return opens and word.istitle() and len(word) > 1 and fold(word) in self._lexicon

    def _is_shouted(self, words: str) -> bool:
        """In capitals, and yet no abbreviation or name."""
        least = _EVERYDAY_ZIPF + (len(words) <= 3)  # many short abbreviations are common too
        everyday = all(self._lexicon.get(word, 0) >= least for word in fold(words).split())
        return words.isupper() and len(words) > 2 and everyday
