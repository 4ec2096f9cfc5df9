"""From one text to a short list of changes that move the predictor and read well."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from mmice.search.critic import Critic, size_cost
from mmice.search.fills import Suggester, Suggestion, is_word, masks_around
from mmice.search.passage import Passages
from mmice.search.run import Run
from mmice.search.tune import T
from mmice.settings import GuidedSettings
from mmice.text import Change, Span, apply

SHORT_WORDS = T("SHORT", 28)  # up to here, scoring the whole text costs little more than scoring a passage
_MIN_GAIN = 0.05
_FIRST_STRAIN = T("CAP", 4.5)  # the most that the first round accepts
_GOOD_STRAIN = T("GOOD", 1.5)


@dataclass(frozen=True)
class Proposal:
    mask: Span
    change: Change
    gain: float  # in margin: exact for a short text, and otherwise an estimate from the passage
    cost: float


class Proposer:
    """Proposes changes to one text. Each call looks further than the one before, and returns all found so far."""

    def __init__(self, run: Run, critic: Critic, text: str, settings: GuidedSettings) -> None:
        self._run, self._critic, self._settings = run, critic, settings
        self.passages = passages = Passages(text)
        self.short = len(passages.words) <= SHORT_WORDS
        self._need = -run.margins([text])[0]
        scored = run.attribution(text).ranked()
        indices = [passages.index(word.span.start) for word in scored]
        self._editable = range(min(indices, default=0), max(indices, default=-1) + 1)
        self._places = [at for at in indices if is_word(passages.word(at))]
        self._rank = {at: rank for rank, at in enumerate(self._places)}
        self._suggester = Suggester(run, passages, run.scorer.gradient(text, run.goal)) if self._places else None
        self._calls = 0
        self._gains: dict[Suggestion, float] = {}
        self._strains: dict[Suggestion, float] = {}

    def propose(self, patience: int) -> list[Proposal]:
        """`patience` counts the rounds that have failed: the more, the clumsier a change may be."""
        if not self._suggester:
            return []
        self._calls += 1
        self._run.scorer.charge()
        reach = min(self._calls, 3)
        count = self._settings.places * self._calls * (1 if self.short else 2)
        masks = masks_around(self.passages, self._places[:count], reach, self._editable)
        tried = {one.change for one in self._gains}
        waiting = _in_turn([one for one in self._suggester.suggest(masks, reach) if one.change not in tried])
        allowed, wanted = _FIRST_STRAIN + T("RELAX", 1.0) * patience, self._run.options.n_edits
        step = self._settings.fills // 2 * self._calls * (1 if self.short else 2)
        for start in range(0, (3 if self.short else 2) * step, step):
            self._screen(waiting[start : start + step])
            self._criticise([one for one in self._gains if self._gains[one] > self._need], 3 + wanted)
            good = [one for one, strain in self._strains.items() if strain <= _GOOD_STRAIN]
            if self.short and sum(self._gains[one] > self._need for one in good) >= wanted:
                break
        else:
            self._criticise([one for one, gain in self._gains.items() if gain > _MIN_GAIN], step * 3 // 4)
        return self._priced([one for one, strain in self._strains.items() if strain <= allowed])

    def _screen(self, suggestions: Sequence[Suggestion]) -> None:
        """Have the predictor score each change on its passage."""
        text = self.passages.text
        windows = [Span(0, len(text)) if self.short else self.passages.around(one.change.span) for one in suggestions]
        pairs = list(zip(windows, suggestions, strict=True))
        before = list(dict.fromkeys(window.of(text) for window in windows))
        after = [apply(window.of(text), [one.change.shifted(-window.start)]) for window, one in pairs]
        margins = dict(zip(before + after, self._run.margins(before + after), strict=True))
        for (window, one), passage in zip(pairs, after, strict=True):
            self._gains[one] = (margins[passage] - margins[window.of(text)]) * (1 if self.short else self._weight(one))

    def _weight(self, suggestion: Suggestion) -> float:
        """How much of a passage's gain the whole text is expected to share."""
        near = range(suggestion.mask.first - 1, suggestion.mask.end + 2)
        rank = min(self._rank.get(at, len(self._rank)) for at in near)
        return T("SHARE", 0.7) / (1 + rank * T("DECAY", 0.12))

    def _criticise(self, suggestions: Sequence[Suggestion], count: int) -> None:
        """Have the fluency model read the best of them, sharing its time among the places."""
        order = sorted(
            (one for one in suggestions if one not in self._strains),
            key=lambda one: -(min(self._gains[one], self._need + 1) + T("PLAUS", 0.5) * one.plausibility),
        )
        turn = {one: sum(other.mask == one.mask for other in order[:at]) // 2 for at, one in enumerate(order)}
        chosen = sorted(order, key=turn.__getitem__)[:count]
        strains = self._critic.strains(self.passages, [one.change for one in chosen])
        for one, strain in zip(chosen, strains, strict=True):
            self._strains[one] = strain + T("DOUBT", 0.3) * max(0.0, -one.plausibility - 4)

    def _priced(self, suggestions: Sequence[Suggestion]) -> list[Proposal]:
        assert self._suggester
        text = self.passages.text
        distances = []
        for one in suggestions:
            window = self.passages.around(one.change.span)
            passage = window.of(text)
            edited = apply(passage, [one.change.shifted(-window.start)])
            distances.append(
                self._run.ruler.of(passage).distances(self._run.options.metric, [edited])[0] * len(passage)
            )
        usual = statistics.fmean(distances) if any(distances) else 1.0
        return [
            Proposal(
                self._suggester.span(one.mask),
                one.change,
                self._gains[one],
                size_cost(text, one.change) + max(self._strains[one], -1) + T("METRIC", 1.0) * distance / usual,
            )
            for one, distance in zip(suggestions, distances, strict=True)
        ]


def _in_turn(suggestions: Sequence[Suggestion]) -> list[Suggestion]:
    """Best first, but a mask's later fills wait for other masks' first ones: the gradient is only a guess."""
    order, seen = {}, dict.fromkeys((one.mask for one in suggestions), 0)
    for one in sorted(suggestions, key=lambda one: -one.promise):
        order[one] = one.promise - T("TURN", 0.6) * seen[one.mask]
        seen[one.mask] += 1
    return sorted(order, key=lambda one: -order[one])
