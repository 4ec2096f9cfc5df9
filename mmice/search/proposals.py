"""From one text to a short list of changes that move the predictor and read well."""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mmice.language import fold
from mmice.search.critic import Critic, size_cost
from mmice.search.fills import Mask, Suggester, Suggestion, is_word, masks_around
from mmice.search.passage import MAX_WORD, Passages
from mmice.search.run import Run
from mmice.search.tune import T
from mmice.settings import GuidedSettings
from mmice.text import Change, Span, apply

SHORT_WORDS = T("SHORT", 28)  # up to here, scoring the whole text costs little more than scoring a passage
_MIN_GAIN = 0.05
# Costs, in nats.
_FIRST_FLAW = T("CAP", 4.5)  # the most that the first round accepts
_FLAW_A_ROUND = T("RELAX", 1.5)
_SMALL_FLAW = T("GOOD", 1.0)
_IDLE = T("IDLE", 3.5)  # for a change whose words, taken alone, move the predictor no nearer
_NARROW = T("NARROW", 1.5)  # for a flip that only just clears the boundary
_UNLIKELY = T("DOUBT", 0.8)  # for each nat by which the editor doubts a fill
_FIRM = 4.0  # log-odds


@dataclass(frozen=True)
class Proposal:
    mask: Span
    change: Change
    gain: float  # in margin: exact for a short text, and otherwise an estimate from the passage
    cost: float


class Proposer:
    """Proposes changes to one text. Each call looks further than the one before, and returns all found so far.

    A fill passes ever dearer tests: the gradient, the predictor on its words alone, the predictor on its passage,
    and the fluency model.
    """

    def __init__(self, run: Run, critic: Critic, text: str, settings: GuidedSettings) -> None:
        self._run, self._critic, self._settings = run, critic, settings
        self.passages = passages = Passages(text)
        self.short = len(passages.words) <= SHORT_WORDS
        self._need = -run.margins([text])[0]
        indices = [passages.index(word.span.start) for word in run.attribution(text).ranked()]
        self._editable = range(min(indices, default=0), max(indices, default=-1) + 1)
        self._places = [at for at in indices if is_word(passages.word(at))]
        self._rank = {at: rank for rank, at in enumerate(self._places)}
        self._suggester = Suggester(run, passages, run.scorer.gradient(text, run.goal))
        self._calls = 0
        self._masked: set[Mask] = set()
        self._suggested: dict[Change, Suggestion] = {}
        self._alone: dict[str, float] = {}  # the margins of words with no context
        self._shifts: dict[Suggestion, float] = {}
        self._widest = _FIRM
        self._gains: dict[Suggestion, float] = {}
        self._strains: dict[Suggestion, float] = {}

    def propose(self, patience: int) -> list[Proposal]:
        """`patience` counts the rounds that have failed: the more, the clumsier a change may be."""
        if not self._places:
            return []
        self._calls += 1
        self._suggest()
        allowed, wanted = _FIRST_FLAW + _FLAW_A_ROUND * (patience + self._calls - 1) / 2, self._run.options.n_edits
        step = max(1, self._settings.fills * (self._calls + 1) // (6 if self.short else 3))
        self._weigh(T("WEIGH", 7) * step)
        if self._run.goal.multilabel and self._run.goal.switch_on:
            # What is absent leaves attribution little to point at. So look where the telling words belong.
            self._fill(self._suggester.homes(self._telling(6), self._editable, T("HOMES", 4) * self._calls), (), 2)
            self._weigh(3 * step)
        for _ in range(T("BATCHES", 3) if self.short else 1):
            waiting = [one for one in self._shifts if one not in self._gains and self._doubt(one) <= allowed]
            self._screen(_in_turn(waiting, self._promise, T("TURN2", 1.0))[: step if self.short else 2 * step])
            flipping = [one for one, gain in self._gains.items() if gain > self._need]
            self._criticise(flipping, allowed, T("READ", 3) + wanted if self.short else 0)
            if sum(self._flaw(one) <= _SMALL_FLAW for one in flipping if one in self._strains) >= wanted:
                break
        if not self.short or sum(self._flaw(one) <= allowed for one in flipping if one in self._strains) < wanted:
            self._criticise([one for one, gain in self._gains.items() if gain > _MIN_GAIN], allowed, step)
        return self._priced([one for one in self._strains if self._flaw(one) <= allowed])

    def _suggest(self) -> None:
        """Mask further places, and the best ones again with a longer reach."""
        self._run.scorer.charge()
        reach = min(self._calls, 3)
        count = self._settings.places * self._calls * (2 if self.short else T("LONGP", 3)) // 2
        masks = masks_around(self.passages, self._places[:count], reach, self._editable)
        again = masks[: T("AGAIN", 2)] if self._calls == reach else []
        further = masks_around(self.passages, self._places[:count], reach + 2, self._editable)
        self._fill([mask for mask in masks if mask in again or mask not in self._masked], further, reach)

    def _fill(self, masks: Sequence[Mask], further: Sequence[Mask], reach: int) -> None:
        self._masked.update(masks)
        for one in self._suggester.suggest(masks, further, reach, self._telling(3)) if masks else []:
            self._suggested.setdefault(one.change, one)

    def _telling(self, count: int) -> list[str]:
        """The words written so far that, alone, pass the goal furthest."""
        written = dict.fromkeys(one.words for one in self._shifts if one.words and self._alone.get(one.words, 0) > 0)
        return sorted(written, key=lambda words: -self._alone[words])[:count]

    def _weigh(self, count: int) -> None:
        """Have the predictor score the words that go out and come in, with no context."""
        fresh = [one for one in self._suggested.values() if one not in self._shifts]
        suggestions = _in_turn(fresh, lambda one: one.plausibility + one.pull, T("TURN", 0.4))[:count]
        pairs = list(map(self._phrases, suggestions))
        phrases = list(dict.fromkeys(phrase for pair in pairs for phrase in pair if phrase not in self._alone))
        self._alone.update(zip(phrases, self._run.margins(phrases), strict=True))
        for one, (old, new) in zip(suggestions, pairs, strict=True):
            self._shifts[one] = self._alone[new] - self._alone[old]
        self._widest = max([_FIRM, *self._shifts.values()])

    def _phrases(self, one: Suggestion) -> tuple[str, str]:
        """What a change takes out and puts in. A small word, such as a negation, acts on those that follow it."""
        passages, known = self.passages, self._run.editor.vocabulary.lexicon
        old = self._suggester.span(one.mask).of(passages.text).lower()
        small = all(known.get(word, 0) >= T("SMALLZ", 5.5) for word in fold(f"{old} {one.words}").split())
        scope = range(one.mask.end, min(one.mask.end + 3, passages.sentence(one.mask.first).stop)) if small else ()
        following = [passages.word(at).lower()[:MAX_WORD] for at in scope]
        return " ".join([*old.split(), *following]), " ".join([*one.words.split(), *following])

    def _meaning(self, one: Suggestion) -> float:
        """From 0 to 1: how surely the change says something else, and does not just exploit a quirk."""
        shift = self._shifts[one] / self._widest
        return min(1, max(shift / T("FULL", 0.7), -shift * T("BACK", 0.5)))  # under a negation, a word acts backwards

    def _promise(self, one: Suggestion) -> float:
        place = -T("PLACE", 0.6) * math.log1p(self._place(one))
        return one.plausibility + place + T("PULL2", 0.7) * one.pull + T("MEAN", 5.0) * self._shifts[one] / self._widest

    def _doubt(self, one: Suggestion) -> float:
        """What counts against a change before the fluency model has read it."""
        return (
            _UNLIKELY * max(-1.0, -one.plausibility - T("FREE", 0.5))
            + _IDLE * (1 - self._meaning(one))
            + T("WIDE", 1.5) * (one.mask.end - one.mask.first > 1)
        )

    def _flaw(self, one: Suggestion) -> float:
        return self._doubt(one) + self._strains[one]

    def _screen(self, suggestions: Sequence[Suggestion]) -> None:
        """Have the predictor score each change on its passage."""
        text = self.passages.text
        windows = [Span(0, len(text)) if self.short else self.passages.around(one.change.span) for one in suggestions]
        pairs = list(zip(windows, suggestions, strict=True))
        before = [] if self.short else list(dict.fromkeys(window.of(text) for window in windows))
        after = [apply(window.of(text), [one.change.shifted(-window.start)]) for window, one in pairs]
        margins = {text: -self._need} | dict(zip(before + after, self._run.margins(before + after), strict=True))
        for (window, one), passage in zip(pairs, after, strict=True):
            # The whole of a long text shares only part of a passage's gain, and less at a less telling place.
            share = 1 if self.short else T("SHARE", 0.7) / (1 + self._place(one) * T("DECAY", 0.12)) * (1 + T("GP", 0.0) * max(one.pull, 0))
            self._gains[one] = (margins[passage] - margins[window.of(text)]) * share

    def _place(self, suggestion: Suggestion) -> int:
        """The attribution's rank of the best word at or beside the change."""
        near = range(suggestion.mask.first - 1, suggestion.mask.end + 2)
        return min(self._rank.get(at, len(self._rank)) for at in near)

    def _criticise(self, suggestions: Sequence[Suggestion], allowed: float, count: int) -> None:
        """Have the fluency model read the best of them."""

        def merit(one: Suggestion) -> float:
            reached = min(self._gains[one] / (self._need + 1), 1)
            return T("REACHED", 4.0) * reached - self._doubt(one) - size_cost(self.passages.text, one.change)

        unread = [one for one in suggestions if one not in self._strains and self._doubt(one) <= allowed + 1]
        chosen = _in_turn(unread, merit, T("TURN3", 0.7))[:count]
        strains = self._critic.strains(self.passages, [one.change for one in chosen])
        self._strains.update(zip(chosen, strains, strict=True))

    def _priced(self, suggestions: Sequence[Suggestion]) -> list[Proposal]:
        text = self.passages.text
        distances = []
        for one in suggestions:
            window = self.passages.around(one.change.span)
            passage = window.of(text)
            edited = apply(passage, [one.change.shifted(-window.start)])
            distance = self._run.ruler.of(passage).distances(self._run.options.metric, [edited])[0]
            distances.append(distance * len(passage))
        usual = statistics.fmean(distances) if any(distances) else 1.0
        proposals = []
        for one, distance in zip(suggestions, distances, strict=True):
            narrow = _NARROW * (1 - min(max(self._gains[one] - self._need, 0) / _FIRM, 1)) * self.short
            cost = (
                size_cost(text, one.change)
                + max(self._flaw(one), T("FLOOR", -5.0))
                + narrow
                + T("METRIC", 2.0) * distance / usual
            )
            proposals.append(Proposal(self._suggester.span(one.mask), one.change, self._gains[one], cost))
        return proposals


def _in_turn(suggestions: Sequence[Suggestion], merit: Callable[[Suggestion], float], wait: float) -> list[Suggestion]:
    """Best first, but a mask's later fills wait for other masks' first ones: the merit is only a guess."""
    order: dict[Suggestion, float] = {}
    seen: Counter[Mask] = Counter()
    for value, one in sorted(((merit(one), one) for one in suggestions), key=lambda pair: -pair[0]):
        order[one] = value - wait * seen[one.mask]
        seen[one.mask] += 1
    return sorted(order, key=lambda one: -order[one])
