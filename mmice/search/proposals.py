"""From one text to a short list of changes that move the predictor and read well."""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

import torch

from mmice.language import fold
from mmice.search.critic import size_cost
from mmice.search.fills import Suggester, Suggestion
from mmice.search.masks import Mask, Typesetter, is_small, is_word, masks_around, switches
from mmice.search.passage import MAX_WORD, Passages
from mmice.search.run import Run
from mmice.settings import GuidedSettings
from mmice.text import Change, Span, apply

_SHORT_WORDS = 28  # up to here, scoring the whole text costs little more than scoring a passage
_SWITCH = 3.0  # the pull of a small word where a finding is affirmed or denied
_NAMING_WORDS = 12  # of the attribution's best, asked alone whether they name the finding
_MIN_GAIN = 0.05  # log-odds
_FIRM = 4.0
# Costs, in nats.
_FIRST_FLAW = 5.0  # the most that the first round accepts
_FLAW_A_ROUND = 1.8
_SMALL_FLAW = 1.0  # small enough to stop looking
_IDLE = 4.5  # for a change whose words, taken alone, move the predictor no nearer
_NARROW = 1.5  # for a flip that only just clears the boundary
_ASTRAY = 3.0  # for trading one finding for another, or bringing one in while the text goes on denying it
_WIDE = 1.5  # for replacing several words
_UNLIKELY = 0.7  # for each nat by which a fill is implausible


@dataclass(frozen=True)
class Proposal:
    mask: Span
    change: Change
    gain: float  # in margin: an estimate, and a close one for a change that flips a short text
    cost: float


class Proposer:
    """Proposes changes to one text. Each call looks further than the one before, and returns all found so far.

    A fill passes ever dearer tests: the gradient, the predictor on its words alone, the predictor on its passage,
    and the fluency model.
    """

    def __init__(self, run: Run, text: str, settings: GuidedSettings) -> None:
        self._run, self._settings = run, settings
        self.passages = passages = Passages(text)
        self.short = len(passages.words) <= _SHORT_WORDS
        self._need = -run.margins([text])[0]
        indices = [passages.index(word.span.start) for word in run.attribution(text).ranked()]
        self._editable = range(min(indices, default=0), max(indices, default=-1) + 1)
        # A finding that is named and yet off has been denied. The gradient is often blind to that.
        named = run.telling if run.goal.multilabel else ()
        self._denied = [at for at in indices if fold(passages.word(at)) in named]
        self._constraints = run.constraints(text)
        indices = [at for at in indices if is_word(passages.word(at))]
        free = (at for at in indices if self._constraints.frees(text, passages.words[at]))
        self._named = self._naming(list(islice(free, _NAMING_WORDS)))
        ranked = dict.fromkeys(self._denied + self._named + indices)
        # The most telling words are places even when locked, since they can be denied or qualified from beside.
        self._places = [
            at for rank, at in enumerate(ranked) if rank < 2 or self._constraints.frees(text, passages.words[at])
        ]
        self._rank = {at: rank for rank, at in enumerate(self._places)}
        self._lexicon = run.editor.vocabulary.lexicon
        self._setter = Typesetter(passages, self._lexicon)
        self._suggester = Suggester(run, passages, self._setter, run.scorer.gradient(text, run.goal))
        self._calls = self._effort = 0
        self._switches: list[Mask] = []
        self._masked: set[Mask] = set()
        self._suggested: dict[Change, Suggestion] = {}
        self._alone: dict[str, float] = {}  # the margins of words with no context
        self._shifts: dict[Suggestion, float] = {}
        self._widest = _FIRM
        self._gains: dict[Suggestion, float] = {}
        self._swaps: set[Suggestion] = set()
        self._strains: dict[Suggestion, float] = {}

    def _naming(self, places: Sequence[int]) -> list[int]:
        """In a long text, the words that by themselves switch on the label that is to go off, strongest first."""
        goal = self._run.goal
        if self.short or goal.switch_on:
            return []
        alone = [self.passages.word(at).lower()[:MAX_WORD] for at in places]
        blank, *leads = goal.lead(self._run.scorer.estimates(["", *alone])).tolist()
        return [at for lead, at in sorted(zip(leads, places, strict=True)) if lead < min(0, blank - _FIRM)]

    def propose(self, patience: int) -> list[Proposal]:
        """`patience` counts the rounds that have failed: the more, the wider the look and the clumsier a change."""
        if not self._places:
            return []
        self._calls, self._effort = self._calls + 1, max(self._effort + 1, patience // 2 + 1)
        step = max(1, self._settings.fills * (self._effort + 1) // (6 if self.short else 3))
        self._suggest()
        run = self._run
        self._weigh((7 if run.scorer.predictor.has_gradients else 28) * step)  # no gradient has sifted those fills
        if run.telling and (run.goal.multilabel or run.editor.vocabulary.multilingual):
            # What is absent leaves attribution little to point at, so look where the label's own words belong.
            # Where a finding is denied, adding it is a last resort.
            adding = patience or not self._denied
            self._add(self._suggester.bring_in(self._places[: 2 * self._effort] if adding else (), self._editable))
            self._weigh(4 * step)
        allowed = _FIRST_FLAW + _FLAW_A_ROUND * (patience + self._effort - 1) / 2
        self._sift(step, allowed)
        return self._priced([one for one in self._strains if self._flaw(one) <= allowed])

    def _suggest(self) -> None:
        """Mask further places, and the best ones again with a longer reach."""
        self._run.scorer.charge()
        reach = min(self._calls, 3)
        places = self._places[: self._settings.places * self._effort * (2 if self.short else 3) // 2]
        if self._named and self._effort == 1:
            places = places[: len(self._named) + 2]
        masks, further = (masks_around(self.passages, places, far, self._editable) for far in (reach, reach + 2))
        if self._run.goal.multilabel:
            near = (mask for place in places[:reach] for mask in switches(self.passages, place, self._lexicon))
            self._switches = [mask for mask in near if mask.first in self._editable]
            masks = list(dict.fromkeys(masks + self._switches))
        masks = [mask for mask in masks if self._constraints.frees(self.passages.text, self._setter.span(mask))]
        again = masks[:2] if self._calls == reach else []
        masks = [mask for mask in masks if mask in again or mask not in self._masked]
        self._masked.update(masks)
        self._add(self._suggester.suggest(masks, further, reach, self._hints()) if masks else [])

    def _add(self, suggestions: Sequence[Suggestion]) -> None:
        for one in suggestions:
            if one.change not in self._suggested and self._constraints.allows(self.passages.text, [one.change]):
                self._suggested[one.change] = one

    def _hints(self) -> list[str]:
        """The words written so far that, alone, pass the goal furthest."""
        written = dict.fromkeys(one.words for one in self._shifts if one.words and self._alone.get(one.words, 0) > 0)
        return sorted(written, key=lambda words: -self._alone[words])[:3]

    def _weigh(self, count: int) -> None:
        """Have the predictor score the words that go out and come in, with no context."""
        fresh = [one for one in self._suggested.values() if one not in self._shifts]
        suggestions = _in_turn(fresh, lambda one: one.plausibility + max(one.pull, self._may_switch(one)), 0.4)[:count]
        pairs = list(map(self._phrases, suggestions))
        phrases = list(dict.fromkeys(phrase for pair in pairs for phrase in pair if phrase not in self._alone))
        leads = self._run.goal.lead(self._run.scorer.estimates(phrases))
        self._alone.update(zip(phrases, leads.tolist(), strict=True))
        for one, (old, new) in zip(suggestions, pairs, strict=True):
            self._shifts[one] = self._alone[new] - self._alone[old]
        self._widest = max([_FIRM, *self._shifts.values()])

    def _may_switch(self, one: Suggestion) -> float:
        small = one.mask in self._switches and is_small(one.words, self._lexicon)
        return _SWITCH if small else -math.inf

    def _phrases(self, one: Suggestion) -> tuple[str, str]:
        """What a change takes out and puts in. A small word, such as a negation, acts on those that follow it."""
        passages, scope = self.passages, range(0)
        old = [word[:MAX_WORD] for word in self._setter.old(one.mask).lower().split()]
        if is_small(" ".join([*old, one.words]), self._lexicon):
            reached = (place + 1 for place in self._places[: self._calls] if one.mask.first in passages.lead_up(place))
            scope = range(one.mask.end, min(max([one.mask.end + 3, *reached]), passages.sentence(one.mask.first).stop))
        following = [passages.word(at).lower()[:MAX_WORD] for at in scope]
        return " ".join([*old, *following]), " ".join([*one.words.split(), *following])

    def _sift(self, step: int, allowed: float) -> None:
        """Screen and read the most promising changes. Where that tells of a flip, stop at one that reads well."""
        wanted = self._run.options.n_edits
        local = self.short or self._run.goal.multilabel  # a finding is settled in its own passage
        for _ in range(3 if self.short else 2 if local else 1):
            waiting = [one for one in self._shifts if one not in self._gains and self._doubt(one) <= allowed + 1]
            self._screen(_in_turn(waiting, self._promise, 1.0)[: step if local else 2 * step])
            flipping = [one for one, gain in self._gains.items() if gain > self._need and local]
            self._criticise(flipping, allowed, 3 + wanted)
            flaws = {one: self._flaw(one) for one in flipping if one in self._strains}
            good = [one.mask for one, flaw in flaws.items() if flaw <= _SMALL_FLAW]
            if len(good) >= wanted and len(set(good)) >= min(wanted, 2):
                break
        if sum(flaw <= allowed for flaw in flaws.values()) < wanted:
            self._criticise([one for one, gain in self._gains.items() if gain > _MIN_GAIN], allowed, step)

    def _promise(self, one: Suggestion) -> float:
        shift = self._shifts[one] / self._widest
        return one.plausibility + 0.7 * one.pull + 7 * shift - 0.6 * math.log1p(self._place(one))

    def _place(self, suggestion: Suggestion) -> int:
        """The attribution's rank of the best word at or beside the change."""
        near = range(suggestion.mask.first - 1, suggestion.mask.end + 2)
        return min(self._rank.get(at, len(self._rank)) for at in near)

    def _doubt(self, one: Suggestion) -> float:
        """What counts against a change before the fluency model has read it."""
        # From 0 to 1: how surely it says something else, and does not just exploit a quirk.
        shift = self._shifts[one] / self._widest
        meaning = min(1, max(shift / 0.7, -shift / 2))  # under a negation, a word acts backwards
        sentence = self.passages.sentence(one.mask.first)
        elsewhere = bool(self._denied) and not any(at in sentence for at in self._denied)
        unlikely = max(-1.0, -one.plausibility - 0.5)
        astray = elsewhere or one in self._swaps
        return _UNLIKELY * unlikely + _IDLE * (1 - meaning) + _WIDE * (one.mask.width > 1) + _ASTRAY * astray

    def _flaw(self, one: Suggestion) -> float:
        return self._doubt(one) + self._strains[one]

    def _screen(self, suggestions: Sequence[Suggestion]) -> None:
        """Have the predictor score each change on its passage."""
        text, goal = self.passages.text, self._run.goal
        windows = [Span(0, len(text)) if self.short else self.passages.around(one.change.span) for one in suggestions]
        pairs = list(zip(windows, suggestions, strict=True))
        before = [] if self.short else list(dict.fromkeys(window.of(text) for window in windows))
        after = [apply(window.of(text), [one.change.shifted(-window.start)]) for window, one in pairs]
        logits = self._run.scorer.estimates([text, *before, *after])
        margin = goal.margin if self.short else goal.lead
        rows = dict(zip([text, *before, *after], logits, strict=True))
        for (window, one), passage in zip(pairs, after, strict=True):
            old, new = rows[window.of(text)], rows[passage]
            if goal.multilabel:
                was, now = goal.past_thresholds(old) > 0, goal.past_thresholds(new) > 0
                moved = was != now if goal.hold_others else now & ~was & (not goal.switch_on)
                if moved.index_fill(0, torch.tensor(goal.label), False).any():
                    self._swaps.add(one)
            # The whole of a long text shares only part of a passage's gain, and less at a less telling place.
            # A finding, though, is on wherever it is named.
            whole = self.short or (goal.multilabel and goal.switch_on)
            share = 1 if whole else 0.7 / (1 + 0.12 * self._place(one))
            gain = float(margin(new) - margin(old)) * share
            # Where a text has several reasons for its label, taking one away gains little until the others go too.
            hidden = 0.2 * max(self._shifts[one], 0) * (gain > -_MIN_GAIN)
            self._gains[one] = max(gain, min(gain + hidden, 0.9 * self._need))

    def _criticise(self, suggestions: Sequence[Suggestion], allowed: float, count: int) -> None:
        """Have the fluency model read the best of them."""

        def merit(one: Suggestion) -> float:
            reached = min(self._gains[one] / (self._need + 1), 1)
            return 4 * reached - self._doubt(one) - size_cost(self.passages.text, one.change)

        unread = [one for one in suggestions if one not in self._strains and self._doubt(one) <= allowed + 1]
        chosen = _in_turn(unread, merit, 0.7 if self._run.options.n_edits == 1 else 2.0)[:count]
        strains = self._run.critic.strains(self.passages, [one.change for one in chosen])
        self._strains.update(zip(chosen, strains, strict=True))

    def _priced(self, suggestions: Sequence[Suggestion]) -> list[Proposal]:
        """The chosen metric adds a nat for each change of the usual size."""
        text = self.passages.text
        by_window: dict[Span, list[Suggestion]] = {}
        for one in suggestions:
            by_window.setdefault(self.passages.around(one.change.span), []).append(one)
        sizes = {}
        for window, some in by_window.items():
            passage = window.of(text)
            edited = [apply(passage, [one.change.shifted(-window.start)]) for one in some]
            distances = self._run.ruler.of(passage).distances(self._run.options.metric, edited)
            sizes.update({one: distance * len(passage) for one, distance in zip(some, distances, strict=True)})
        usual = statistics.fmean(sizes.values()) if any(sizes.values()) else 1.0
        proposals = []
        for one in suggestions:
            narrow = _NARROW * (1 - min(max(self._gains[one] - self._need, 0) / _FIRM, 1)) * self.short
            cost = size_cost(text, one.change) + self._flaw(one) + narrow + sizes[one] / usual
            proposals.append(Proposal(self._setter.span(one.mask), one.change, self._gains[one], cost))
        return proposals


def _in_turn(suggestions: Sequence[Suggestion], merit: Callable[[Suggestion], float], wait: float) -> list[Suggestion]:
    """Best first, but a mask's later fills wait for other masks' first ones: the merit is only a guess."""
    order: dict[Suggestion, float] = {}
    seen: Counter[Mask] = Counter()
    for value, one in sorted(((merit(one), one) for one in suggestions), key=lambda pair: -pair[0]):
        order[one] = value - wait * seen[one.mask]
        seen[one.mask] += 1
    return sorted(order, key=lambda one: -order[one])
