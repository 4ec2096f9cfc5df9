"""Gather fills for masks, from the editor and the field's usage, ranked by what the gradient expects of them."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import regex
import torch

from mmice.editor.base import Cloze, Fill
from mmice.editor.usage import Usage
from mmice.language import fold
from mmice.linear import rough
from mmice.predictor.base import Gradient
from mmice.search.masks import Mask, Typesetter, is_appended, is_small, is_word
from mmice.search.passage import Passages
from mmice.search.run import Run
from mmice.text import Change

_KEPT = 400  # fills of one request
_AKIN = 0.3  # the kinship from which a label's word and another make sense in each other's place
_NUMBERS = ("0", "1", "2", "3", "5", "8", "9", "10")
# The rest are in nats.
_PULL = 1.5  # for each standard deviation of expected effect
_MAX_PULL = 4.5
_LIKENESS = 6.0  # times the cosine with the word that it replaces, up to a half
_HOPELESS = -11.0
_DELETED = -4.0  # the log-probabilities of fills that no editor has judged
_BROUGHT_IN = _NUMBER = -3.0
_APPENDED = -1.5
_UNSEEN = 2.0  # what a usual word loses because the editor did not think of it
_STRANGER, _KIN = 3.0, 4.5  # lost by any replacement, and won back by one that keeps the same company
_FORCED = 5.0  # lost by a label's word that is traded with no kin of it, or pushed in where it does not belong

# Each fill's likeness to the words that it replaces, and its expected effect.
Rater = Callable[[Sequence[Fill]], tuple[list[float], list[float]]]


@dataclass(frozen=True)
class Suggestion:
    mask: Mask
    change: Change
    words: str  # those that it writes
    plausibility: float  # its log-probability, raised if it is like what it replaces or usual in the field
    pull: float  # the effect that the gradient expects


class Suggester:
    """Suggests changes to one text."""

    def __init__(self, run: Run, passages: Passages, setter: Typesetter, gradient: Gradient) -> None:
        self._run, self._passages, self._setter, self._gradient = run, passages, setter, gradient
        self._slope = run.goal.sign * gradient.slope
        # Effects are told in standard deviations of what ordinary words would do at the most sensitive place.
        ordinary = run.scorer.predictor.word_vectors(list(islice(run.editor.vocabulary.lexicon, 200, 4000, 32)))
        steepest = self._slope[self._slope.norm(dim=-1).argsort()[-1:]].sum(0)
        self._unit = float((ordinary @ steepest).std()) or 1.0

    def suggest(
        self, masks: Sequence[Mask], further: Sequence[Mask], reach: int, hints: Sequence[str]
    ) -> list[Suggestion]:
        """The editor fills `masks`. The field's usage, which costs nothing to ask, may fill `further` ones too."""
        editor, goal = self._run.editor, self._run.goal
        prompt = editor.prompt(goal.name, goal.switch_on) if editor.info.trained else ""
        if hints and not prompt:  # an untrained editor knows no labels, but takes up words that it has just read
            prompt = f"({', '.join(hints)})"
        # A multilingual editor spells a field's words in pieces and seldom finds them, so the field's usage helps.
        usage = editor.usage if editor.vocabulary.multilingual else None
        every = list(dict.fromkeys([*masks, *(further if usage else ())]))
        rate = self._rater(every)
        fills = self._written([self._setter.cloze(mask, prompt) for mask in masks], rate, reach)
        fills += [fill for at, mask in enumerate(masks) for fill in own_fills(at, self._setter.old(mask))]
        if usage:
            judged = {(fill.cloze, fill.words.lower()) for fill in fills}
            fills += [fill for fill in self._usual_fills(usage, every) if (fill.cloze, fill.words) not in judged]
        return self._suggestions(every, fills, rate)

    def bring_in(self, places: Sequence[int], editable: range) -> list[Suggestion]:
        """The words that tell of the goal's label: where the field would write them, or after a place's sentence."""
        usage, telling, passages = self._run.editor.usage, self._run.telling, self._passages
        if not usage:
            return []
        placed: list[tuple[Mask, str, float]] = []
        for at in (at for at in editable if is_word(passages.word(at - 1))):  # after a mark, any word would seem to fit
            for mask in (Mask(at, at), Mask(at, at + 1))[: 1 + is_word(passages.word(at))]:
                before, after = self._setter.neighbours(mask)
                at_home = (one for one in telling if usage.has(before, one) and (mask.width or usage.has(one, after)))
                placed += [(mask, word, _BROUGHT_IN) for word in at_home]
        for end in dict.fromkeys(passages.sentence(place).stop for place in places):
            closed = passages.closing(end)
            if end <= editable.stop and self._run.goal.multilabel:
                placed += [(Mask(end, end), one, _APPENDED) for word in telling for one in usage.statements(word)]
            elif end <= editable.stop and is_word(passages.word(closed - 1)):
                placed += [(Mask(closed, closed), one, _APPENDED) for word in telling for one in usage.asides(word)]
        number = {mask: at for at, mask in enumerate(dict.fromkeys(mask for mask, *_ in placed))}
        fills = [Fill(number[mask], words, log_p) for mask, words, log_p in placed]
        return self._suggestions([*number], fills, self._rater([*number])) if fills else []

    def _written(self, clozes: Sequence[Cloze], rate: Rater, reach: int) -> list[Fill]:
        """The editor's fills. Most passages are the same from one round to the next, and are filled only once."""
        known = self._run.fills
        new = [at for at, cloze in enumerate(clozes) if (cloze, reach) not in known]

        def appeal(fills: Sequence[Fill]) -> list[float]:
            return list(map(operator.add, *rate([replace(fill, cloze=new[fill.cloze]) for fill in fills]), strict=True))

        with rough():
            written = self._run.editor.propose([clozes[at] for at in new], appeal, reach) if new else []
        known.update({(clozes[at], reach): [] for at in new})
        for fill in written:
            known[clozes[new[fill.cloze]], reach].append(fill)
        return [Fill(at, fill.words, fill.log_p) for at, cloze in enumerate(clozes) for fill in known[cloze, reach]]

    def _usual_fills(self, usage: Usage, masks: Sequence[Mask]) -> Iterator[Fill]:
        for at, mask in enumerate(masks):
            before, after = self._setter.neighbours(mask)
            for word, log_p in usage.fillers(before, self._setter.old(mask), after):
                yield Fill(at, word, log_p - _UNSEEN)

    def _rater(self, masks: Sequence[Mask]) -> Rater:
        predictor, editor = self._run.scorer.predictor, self._run.editor
        old = list(map(self._setter.old, masks))
        slopes = torch.stack([self._slope_at(mask) for mask in masks])
        old_vectors, old_meanings = predictor.word_vectors(old), editor.phrase_vectors(old)
        replaces = torch.tensor([bool(words) for words in old])

        def rate(fills: Sequence[Fill]) -> tuple[list[float], list[float]]:
            if not fills:
                return [], []
            distinct = {words: row for row, words in enumerate(dict.fromkeys(fill.words for fill in fills))}
            at, rows = [fill.cloze for fill in fills], [distinct[fill.words] for fill in fills]
            effects = (predictor.word_vectors([*distinct]) @ slopes.T - (old_vectors * slopes).sum(-1)) / self._unit
            cosines = (editor.phrase_vectors([*distinct]) @ old_meanings.T).clamp(max=0.5) * replaces
            return (_LIKENESS * cosines[rows, at]).tolist(), (_PULL * effects[rows, at]).clamp(max=_MAX_PULL).tolist()

        return rate

    def _slope_at(self, mask: Mask) -> torch.Tensor:
        """An inserted word is expected to act as it would in its neighbour's place, but less surely."""
        first = min(mask.first, len(self._passages.words) - 1)
        span = self._setter.span(Mask(first, max(mask.end, first + 1)))
        rows = [at for at, token in enumerate(self._gradient.tokens) if token.overlaps(span)]
        return self._slope[rows].sum(0) / max(len(rows), 1) * (1 if mask.width else 0.7)

    def _suggestions(self, masks: Sequence[Mask], fills: Sequence[Fill], rate: Rater) -> list[Suggestion]:
        fills = [fill for fill in fills if fill.log_p > _HOPELESS]
        rated = sorted(zip(fills, *rate(fills), strict=True), key=lambda one: -one[0].log_p - one[1] - one[2])
        fitting = (one for one in rated if self._setter.fits(masks[one[0].cloze], one[0].words))
        found: dict[Change, Suggestion] = {}
        for fill, likeness, pull in islice(fitting, _KEPT):
            mask = masks[fill.cloze]
            change = self._setter.change(mask, fill.words)
            if change not in found:
                plausibility = fill.log_p + likeness + self._at_home(mask, fill.words)
                found[change] = Suggestion(mask, change, fill.words.lower(), plausibility, pull)
        return list(found.values())

    def _at_home(self, mask: Mask, new: str) -> float:
        """How much more usual in the editor's field the new words are than the old."""
        editor, old = self._run.editor, self._setter.old(mask)
        if not editor.usage or is_appended(new):
            return 0.0
        before, after = self._setter.neighbours(mask)
        gain = min(editor.usage.fit(before, new, after), 4) - 0.3 * min(editor.usage.fit(before, old, after), 3) - 1
        if not (new and editor.vocabulary.multilingual):  # whose embeddings say little of likeness
            return gain
        if old:
            kinship = editor.usage.kinship(old.split()[-1], new.split()[-1])
            gain += _KIN * min(max((kinship - 0.15) / 0.35, 0), 1) - _STRANGER
            forced = kinship < _AKIN
        else:  # any noun can follow an article, so what comes next must vouch for it
            forced = is_small(before, editor.vocabulary.lexicon) and not editor.usage.has(new.split()[-1], after)
        telling = editor.usage.telling.get(self._run.goal.name, ())
        return gain - _FORCED * (forced and any(word in telling for word in fold(f"{old} {new}").split()))


def own_fills(cloze: int, old: str) -> Iterator[Fill]:
    """What editors do not offer: deleting the words, and another number in a number's place."""
    if old:
        yield Fill(cloze, "", _DELETED)
    if number := regex.match(r"\d+", old):
        first, rest = number[0], old[number.end() :]
        nearby = [first[:-2] + f"{(int(first[-2:]) + step) % 100:02}" for step in (1, 10, 90)]
        yield from (Fill(cloze, other + rest, _NUMBER) for other in (_NUMBERS if len(first) < 3 else nearby))
