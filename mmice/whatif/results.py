"""The answers to what-if questions. They render without the models."""

from dataclasses import dataclass

from mmice.explanation import Prediction, Scores
from mmice.text import Change

MEASURES = ("levenshtein", "words", "cosine", "mauve", "perplexity")  # the fields of Scores; lower is better
_LEAST_SHIFT = 0.001  # of a smaller one, shares would be mostly rounding
_LARGEST_SHARE = 10  # changes that all but cancel each other would have shares of thousands of percent


def differs(before: Prediction, after: Prediction) -> bool:
    """Whether the model's answer is another, at its deployed thresholds."""
    return set(before.given()) != set(after.given())


@dataclass(frozen=True)
class Version:
    """A text made from the original, scored whole and alone."""

    text: str
    changes: tuple[Change, ...]  # on the original, in order
    prediction: Prediction
    flipped: bool  # the class is another, or some label is switched on or off

    @staticmethod
    def unchanged(text: str, prediction: Prediction) -> Version:
        return Version(text, (), prediction, False)


@dataclass(frozen=True)
class Shares:
    """How much of the shift in a label's probability each change accounts for: its Shapley value."""

    label: str
    changes: tuple[Change, ...]
    effects: tuple[float, ...]  # in probability; they add up to the whole shift
    exact: bool  # otherwise estimated from some of the orders in which the changes could be made

    @property
    def shift(self) -> float:
        return sum(self.effects)

    def share(self, change: Change) -> float | None:
        """Below 0 where the change pulls the other way. None where there is next to no shift to share."""
        least = max(_LEAST_SHIFT, max(map(abs, self.effects)) / _LARGEST_SHARE)
        return self.effects[self.changes.index(change)] / self.shift if abs(self.shift) >= least else None


@dataclass(frozen=True)
class Swapped:
    """The text with every mention of one term turned into another."""

    source: str
    target: str
    exchanged: bool  # the text has both, and they change places
    version: Version


@dataclass(frozen=True)
class Opinion:
    """One text as two predictors see it. Each `flipped` is against that predictor's own answer to the original."""

    first: Version
    second: Version


@dataclass(frozen=True)
class Entry:
    """A guess, or the search's edit."""

    version: Version
    scores: Scores
    reaches: bool  # it meets the search's goal: the contrast, the threshold and any held labels
    allowed: bool  # it keeps to the search's locks and bans


@dataclass(frozen=True)
class Contest:
    """Guesses beside the search's best edit, all judged and measured alike."""

    guesses: tuple[Entry, ...]
    search: Entry | None  # None where the search found no edit
    perplexity: float  # the original's

    def best(self, measure: str) -> list[Entry]:
        """Of the entries that count, all that share the lowest score."""
        entries = (one for one in (*self.guesses, self.search) if one and one.reaches and one.allowed)
        scored = [(score, one) for one in entries if (score := getattr(one.scores, measure)) is not None]
        lowest = min((score for score, _ in scored), default=None)
        return [one for score, one in scored if score == lowest]
