"""The questions that can be put about one text."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from threading import Event

from mmice import terms
from mmice.errors import InputError
from mmice.explanation import Edit, Explanation, Prediction
from mmice.text import Change, Span, apply, changes_between, check_text, words
from mmice.whatif.results import Contest, Entry, Opinion, Shares, Swapped, Version, differs
from mmice.whatif.shapley import MAX_EXACT, Subset, shapley
lazy from mmice.constraints import find
lazy from mmice.explainer import Explainer
lazy from mmice.predictor.base import label_index
lazy from mmice.predictor.goal import Goal
lazy from mmice.whatif.alternatives import alternatives

Edited = str | Edit | Version | Iterable[Change]  # the new text, or changes on the original

ALTERNATIVES = 12
MAX_ALTERNATIVES = 50
MAX_REPLACED_WORDS = 4
MAX_CHANGES = 200  # to share a shift among; each takes two passes of the predictor
MAX_SWAPS = 200
_BATCH_CHARACTERS = 6_000  # between looks at `stop`


class Interrupted(Exception):
    """`stop` was set. Part of an answer would mislead, so there is none."""


class WhatIf:
    """What a predictor would say if this text were different. Answers are judged at the deployed thresholds.

    `label` is the one whose probability is followed: by default, the contrast that `explain` would choose.
    """

    def __init__(self, explainer: Explainer, text: str, label: str | None = None, stop: Event | None = None) -> None:
        self.explainer, self.text, self._stop = explainer, text, stop
        self.original = Version.unchanged(text, explainer.predict(text))
        wanted = self.original.prediction.default_contrast if label is None else label
        self.label = explainer.labels[label_index(explainer.labels, wanted)]

    def score(self, edited: Edited) -> Version:
        """The answer to another text, or to some of an edit's changes."""
        changes = self._changes(edited)
        text = apply(self.text, changes)
        if text == self.text:
            return self.original
        self._heed_stop()
        predicted = self.explainer.predict(text)
        return Version(text, changes, predicted, differs(self.original.prediction, predicted))

    def score_all(self, edits: Iterable[Edited]) -> list[Version]:
        return list(map(self.score, edits))

    def shares(self, edited: Edited) -> Shares:
        """Each change's part in the shift of the label's probability."""
        changes = self._changes(edited)
        if len(changes) > MAX_CHANGES:
            raise InputError(f"There are {len(changes):,} changes, and shares are given for up to {MAX_CHANGES}.")

        def chances(subsets: Sequence[Subset]) -> list[float]:
            texts = [apply(self.text, (changes[at] for at in subset)) for subset in subsets]
            return [one.probability(self.label) for one in self._in_batches(texts)]

        return Shares(self.label, changes, tuple(shapley(len(changes), chances)), len(changes) <= MAX_EXACT)

    def alternatives(self, word: str | Span, count: int = ALTERNATIVES) -> list[Version]:
        """What the editor would write in place of a word or short phrase, those that move the label most first.

        A word given as a string is taken where it first occurs.
        """

        if not (isinstance(count, int) and 1 <= count <= MAX_ALTERNATIVES):
            raise InputError(f"Ask for 1 to {MAX_ALTERNATIVES} alternatives, not {count!r}.")
        changes = alternatives(self.explainer, self.text, self._place(word), self.label, count)
        versions = [self.score([change]) for change in changes if apply(self.text, [change]).strip()]
        on = self.original.prediction.says(self.label)
        return sorted(versions, key=lambda one: one.prediction.probability(self.label), reverse=not on)

    def swaps(self, term_set: str | terms.TermSet) -> list[Swapped]:
        """The text with each term that it mentions swapped for each other term of a set, or of a bundled list."""
        if isinstance(term_set, str):
            term_set = terms.load(term_set, self.explainer.language_of(self.text))
        found = terms.swaps(self.text, term_set)
        if len(found) > MAX_SWAPS:
            raise InputError(f"That makes {len(found):,} swaps, and the limit is {MAX_SWAPS}. Use a shorter list.")
        return [Swapped(one.source, one.target, one.exchanged, self.score(one.changes)) for one in found]

    def second_opinion(self, other: Explainer, edits: Iterable[Edited]) -> list[Opinion]:
        """Both predictors' answers to the original, and then to each edit. Their labels need not be the same."""
        first = [self.original, *self.score_all(edits)]
        return list(map(Opinion, first, WhatIf(other, self.text, stop=self._stop).score_all(first), strict=True))

    def contest(self, explanation: Explanation, guesses: Iterable[Edited]) -> Contest:
        """Guesses beside the search's best edit, held to the same goal and scored by the same metrics."""

        if explanation.text != self.text:
            raise InputError("The explanation is of another text. Explain this one first.")
        self.explainer.check_own(explanation)
        options = explanation.options
        goal = Goal.of(explanation.prediction, explanation.contrast, options.threshold, options.hold_others)
        limits = replace(options.constraints, unlike=())  # a guess may repeat an edit that was seen
        versions = self.score_all([*guesses, *explanation.edits[:1]])
        original, *scores = self.explainer.scores(self.text, [self.text, *(one.text for one in versions)])
        entries = [
            Entry(
                version,
                measured,
                float(goal.margin(self.explainer.predictor.logits([version.text])[0])) > 0,
                limits.allows(self.text, version.changes),
            )
            for version, measured in zip(versions, scores, strict=True)
        ]
        search = entries.pop() if explanation.edits else None
        return Contest(tuple(entries), search, original.perplexity)

    def _changes(self, edited: Edited) -> tuple[Change, ...]:
        if isinstance(edited, str):
            check_text(edited)
            return changes_between(self.text, edited)
        if isinstance(edited, Edit | Version):
            if apply(self.text, edited.changes) != edited.text:
                raise InputError("That edit is of another text. Pass an edit of this one, or only its new text.")
            return edited.changes
        changes = tuple(sorted(edited))
        edges = [0, *(edge for change in changes for edge in (change.start, change.end)), len(self.text)]
        if any(first > second for first, second in pairwise(edges)):
            raise InputError("The changes overlap, or lie outside the text. Give changes on the original text.")
        return changes

    def _place(self, word: str | Span) -> Span:
        found = find(self.text, [word])
        if not found:
            raise InputError("That word is not in the text. Give a whole word, as the text has it.")
        if sum(map(found[0].holds, words(self.text))) > MAX_REPLACED_WORDS:
            raise InputError(f"Alternatives are for up to {MAX_REPLACED_WORDS} words at a time. Choose fewer.")
        return found[0]

    def _in_batches(self, texts: Sequence[str]) -> list[Prediction]:
        size, predicted = max(1, _BATCH_CHARACTERS // max(map(len, texts))), []
        for at in range(0, len(texts), size):
            self._heed_stop()
            predicted += self.explainer.predict_all(texts[at : at + size])
        return predicted

    def _heed_stop(self) -> None:
        if self._stop and self._stop.is_set():
            raise Interrupted
