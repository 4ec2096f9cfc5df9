"""Mask places in a text and gather the editor's fills, ranked by what the gradient expects of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import regex
import torch

from mmice.editor.base import Cloze, Fill
from mmice.language import fold
from mmice.predictor.base import Gradient
from mmice.search.passage import Passages
from mmice.search.run import Run
from mmice.search.tune import T
from mmice.text import Change, Span, match_case, splice

_PULL = T("PULL", 1.5)  # nats for each standard deviation of expected effect
_MAX_PULL = T("MAXPULL", 3.0)
_LIKENESS = T("LIKE", 6.0)  # nats for a word as close as can be to the one that it replaces
_EVERYDAY_ZIPF = 3.5
_NUMBERS = ("0", "1", "2", "3", "5", "8", "9", "10")


@dataclass(frozen=True)
class Mask:
    """The words first..end of the text; with none, the place before word `first`."""

    first: int
    end: int


@dataclass(frozen=True)
class Suggestion:
    mask: Mask
    change: Change
    words: str  # those that it writes
    log_p: float  # the editor's
    likeness: float  # to the words that it replaces, in nats
    unusual: float  # how much less at home it is in the editor's field than what it replaces, in nats
    pull: float  # the effect that the gradient expects, in nats

    @property
    def plausibility(self) -> float:
        return self.log_p + self.likeness - T("USAGE", 1.0) * self.unusual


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
        and (mask.end - mask.first < 2 or passages.text[passages.words[mask.first].end] == " ")
    ]


def is_word(word: str) -> bool:
    return bool(regex.match(r"[@#]?\w|\p{Extended_Pictographic}", word))


class Suggester:
    """Suggests changes to one text."""

    def __init__(self, run: Run, passages: Passages, gradient: Gradient) -> None:
        self._run, self._passages, self._gradient = run, passages, gradient
        self._slope = run.goal.sign * gradient.slope
        # Effects are told in standard deviations of what ordinary words would do at the most sensitive place.
        ordinary = run.scorer.predictor.word_vectors(list(islice(run.editor.vocabulary.lexicon, 200, 4000, 32)))
        steepest = self._slope[self._slope.norm(dim=-1).argsort()[-1:]].sum(0)
        self._unit = float((ordinary @ steepest).std()) or 1.0

    def span(self, mask: Mask) -> Span:
        spans = self._passages.words
        return Span(
            spans[mask.first].start, spans[mask.end - 1].end if mask.end > mask.first else spans[mask.first].start
        )

    def suggest(self, masks: Sequence[Mask], further: Sequence[Mask], reach: int, hints: Sequence[str]) -> list[Suggestion]:
        """The editor fills `masks`. The field's usage, which costs nothing to ask, fills `further` ones too."""
        run, text = self._run, self._passages.text
        prompt = run.editor.prompt(run.goal.name, run.goal.switch_on) if run.editor.info.trained else ""
        if hints and not prompt:  # an untrained editor knows no labels, but takes up words that it has just read
            prompt = f"({', '.join(hints)})"
        clozes = [self._cloze(mask, prompt) for mask in masks]
        masks = list(dict.fromkeys([*masks, *further]))
        old = [self.span(mask).of(text) for mask in masks]
        slopes = torch.stack([self._slope_at(mask) for mask in masks])
        old_vectors, old_meanings = run.scorer.predictor.word_vectors(old), run.editor.phrase_vectors(old)
        replaces = torch.tensor([bool(words) for words in old])

        def rate(fills: Sequence[Fill]) -> tuple[list[float], list[float]]:
            """Each fill's likeness to the words that it replaces, and its expected effect."""
            if not fills:
                return [], []
            at, new = [fill.cloze for fill in fills], [fill.words for fill in fills]
            effect = ((run.scorer.predictor.word_vectors(new) - old_vectors[at]) * slopes[at]).sum(-1) / self._unit
            likeness = (run.editor.phrase_vectors(new) * old_meanings[at]).sum(-1).clamp(max=0.5) * replaces[at]
            return (_LIKENESS * likeness).tolist(), (_PULL * effect.clamp(max=_MAX_PULL)).tolist()

        fills = run.editor.propose(clozes, lambda some: [sum(pair) for pair in zip(*rate(some), strict=True)], reach)
        fills += [fill for at, words in enumerate(old[: len(clozes)]) for fill in _own_fills(at, words)]
        judged = {(fill.cloze, fill.words.lower()) for fill in fills}
        fills += [fill for fill in self._usual_fills(masks) if (fill.cloze, fill.words) not in judged]
        fills = [fill for fill in fills if self._fits(masks[fill.cloze], old[fill.cloze], fill.words)]
        found: dict[Change, Suggestion] = {}
        for fill, likeness, pull in zip(fills, *rate(fills), strict=True):
            mask = masks[fill.cloze]
            change = self.change(mask, fill.words)
            if change not in found or fill.log_p > found[change].log_p:
                unusual = self._unusual(mask, fill.words)
                found[change] = Suggestion(mask, change, fill.words.lower(), fill.log_p, likeness, unusual, pull)
        return list(found.values())

    def _neighbours(self, mask: Mask) -> tuple[str, str]:
        return self._passages.word(mask.first - 1) or ".", self._passages.word(mask.end) or "."

    def _usual_fills(self, masks: Sequence[Mask]) -> Iterator[Fill]:
        usage = self._run.editor.usage
        for at, mask in enumerate(masks if usage else ()):
            assert usage
            yield from (Fill(at, word, log_p - T("UNSEEN", 2.0)) for word, log_p in usage.fillers(*self._neighbours(mask)))

    def _unusual(self, mask: Mask, new: str) -> float:
        usage, (before, after) = self._run.editor.usage, self._neighbours(mask)
        if not usage:
            return 0.0
        old = usage.fit(before, self.span(mask).of(self._passages.text), after)
        return T("BASEFIT", 1.0) + min(old, T("OLDFIT", 3.0)) * T("OLDW", 0.3) - min(usage.fit(before, new, after), T("NEWFIT", 4.0))

    def homes(self, words: Sequence[str], editable: range, count: int) -> list[Mask]:
        """The places in the whole text where the field would most readily write one of those words."""
        usage = self._run.editor.usage
        masks = [Mask(at, at + width) for at in editable for width in (0, 1) if not width or is_word(self._passages.word(at))]
        fits = {}
        for mask in masks if usage and words else ():
            assert usage
            before, after = self._neighbours(mask)
            fits[mask] = max(usage.fit(before, word, after) for word in words)
        return sorted((mask for mask in fits if fits[mask] > 1), key=lambda mask: -fits[mask])[:count]

    def _slope_at(self, mask: Mask) -> torch.Tensor:
        """An inserted word is expected to act as it would in its neighbour's place, but less surely."""
        span = self.span(Mask(mask.first, max(mask.end, mask.first + 1)))
        rows = [at for at, token in enumerate(self._gradient.tokens) if token.overlaps(span)]
        return self._slope[rows].sum(0) / max(len(rows), 1) * (1 if mask.end > mask.first else 0.7)

    def _yields_capital(self, mask: Mask) -> bool:
        """Whether the mask goes in before a word whose capital only marks the start of its sentence."""
        word = self._passages.word(mask.first)
        opens = mask.first == mask.end and self._passages.opens_sentence(mask.first)
        return opens and word.istitle() and len(word) > 1 and self._run.editor.vocabulary.is_word(word)

    def _cloze(self, mask: Mask, prompt: str) -> Cloze:
        span = self.span(mask)
        window = self._passages.around(span)
        passage, gap = window.of(self._passages.text), span.shifted(-window.start)
        if self._yields_capital(mask):
            passage = passage[: gap.start] + passage[gap.start].lower()[0] + passage[gap.start + 1 :]
        if passage.isupper():  # editors have seen little text in capitals
            passage = "".join(letter.lower()[0] for letter in passage)
        return Cloze(passage, (gap,), prompt)

    def _fits(self, mask: Mask, old: str, new: str) -> bool:
        passages, parts = self._passages, fold(new).split()
        if any(len(part) == 1 and self._run.editor.vocabulary.lexicon.get(part, 7) < 6 for part in parts):
            return False  # a stray letter
        kept = fold(old).split()
        if fold(new) == fold(old) or (len(kept) > 1 and parts and (parts[0] == kept[0] or parts[-1] == kept[-1])):
            return False  # a narrower mask gives that
        if new != new.lower() and not (passages.opens_sentence(mask.first) or old[:1].isupper()):
            return False  # most likely a name
        line = [fold(passages.word(mask.first - 1)), *parts, fold(passages.word(mask.end))]
        return all(word != following for word, following in zip(line, line[1:], strict=False))

    def change(self, mask: Mask, new: str) -> Change:
        """Put the words in, with the capitals and spaces that the place calls for."""
        passages, span = self._passages, self.span(mask)
        text, old, following = passages.text, span.of(passages.text), passages.word(mask.end)
        opens, cased = passages.opens_sentence(mask.first), new[:1] + new[1:].lower()
        if self._yields_capital(mask):
            return splice(text, passages.words[mask.first], f"{cased[:1].upper()}{cased[1:]} {following.lower()}")
        if not new and opens and old[:1].isupper() and following.islower():
            return splice(text, self.span(Mask(mask.first, mask.end + 1)), following.capitalize())
        # Capitals are copied from a word that is shouted, but not from an abbreviation or a name.
        model = old or following
        shouted = passages.around(span).of(text).isupper() or (model.isupper() and self._is_everyday(model))
        return splice(text, span, new.upper() if shouted else match_case(cased, model[:1] if opens else ""))

    def _is_everyday(self, words: str) -> bool:
        known = self._run.editor.vocabulary.lexicon
        return len(words) > 2 and all(known.get(word, 0) >= _EVERYDAY_ZIPF for word in fold(words).split())


def _own_fills(cloze: int, old: str) -> Iterator[Fill]:
    """What editors do not offer: deleting the words, and another number in a number's place."""
    if old:
        yield Fill(cloze, "", T("DELP", -5.0))
    number = regex.match(r"\d+", old)
    if number:
        first, rest = number[0], old[number.end() :]
        others = (
            _NUMBERS
            if len(first) < 3
            else [first[:-2] + f"{(int(first[-2:]) + step) % 100:02}" for step in (1, 10, 90)]
        )
        yield from (Fill(cloze, other + rest, -3.0) for other in others)
