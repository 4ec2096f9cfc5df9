"""Results and their trace. They save, load and render without the models."""

import json
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

lazy from pydantic import TypeAdapter

from mmice.constraints import Constraints
from mmice.errors import InputError
from mmice.limits import MAX_EXPLANATION_BYTES
from mmice.settings import Fixed, Options
from mmice.text import Change, Span, apply

FORMAT_VERSION = 2  # 2 added constraints, deployed thresholds and fixed parts; their defaults read format 1

Outcome = Literal["running", "found", "exhausted", "nothing_to_edit", "budget", "stopped"]
REASONS: dict[Outcome, str] = {
    "running": "The search is still running.",
    "exhausted": "None of the edits tried flips the prediction. Try the other search, or another contrast or editor.",
    "nothing_to_edit": "The text has no words that the editor could change. Try a text with words in it.",
    "budget": "The budget ran out before an edit flipped the prediction. Allow more time or model calls.",
    "stopped": "The search was stopped before an edit flipped the prediction.",
}


@dataclass(frozen=True)
class ModelInfo:
    name: str  # a hub name, or a folder's own name without its path
    fingerprint: str  # of the weights, the adapter's included
    trained: bool = False  # an editor that was taught labels, or a predictor with an adapter


@dataclass(frozen=True)
class Models:
    """The models behind a result."""

    preset: str | None
    predictor: ModelInfo
    editor: ModelInfo
    fluency: ModelInfo
    language: str
    max_tokens: int  # how much of a text the predictor reads; 0 for a function, which is given all of it
    embedder: ModelInfo | None = None  # for cosine and MAUVE, where it is not the editor
    reference_texts: int = 0  # the size of MAUVE's domain corpus; 0 compares with the original
    fixed: Fixed | None = None
    gradients: bool = True  # otherwise attribution comes from removing words


@dataclass(frozen=True)
class Prediction:
    labels: tuple[str, ...]
    multilabel: bool
    probabilities: tuple[float, ...]
    read: Span  # what the predictor reads of the text; the rest is never edited
    thresholds: tuple[float | None, ...] = ()  # as deployed, for each label; empty where none is set

    def ranked(self) -> list[str]:
        """The labels, most probable first."""
        return [self.labels[at] for at in sorted(range(len(self.labels)), key=lambda at: -self.probabilities[at])]

    def probability(self, label: str) -> float:
        return self.probabilities[self.labels.index(label)]

    def threshold(self, label: str) -> float | None:
        return self.thresholds[self.labels.index(label)] if self.thresholds else None

    def given(self) -> list[str]:
        """The model's answer, most probable first.

        Of classes, the most probable one that passes its threshold wins, or else the most probable that has none.
        """
        ranked = self.ranked()
        if self.multilabel:
            return [label for label in ranked if self.says(label)]
        if not self.thresholds:
            return ranked[:1]
        passing = [label for label in ranked if self.probability(label) > (self.threshold(label) or 1)]
        return (passing or [label for label in ranked if not self.threshold(label)])[:1]

    def says(self, label: str) -> bool:
        return self.probability(label) > (self.threshold(label) or 0.5) if self.multilabel else label in self.given()

    @property
    def default_contrast(self) -> str:
        """The runner-up class, or the most probable of several labels: of those that are on, if any is."""
        given = self.given()
        if self.multilabel:
            return (given or self.ranked())[0]
        return next(label for label in self.ranked() if label not in given)


@dataclass(frozen=True)
class Scores:
    """How far an edit lies from the original (0 is identical), and how it reads."""

    levenshtein: float  # characters
    words: float  # the same over words, as MiCE counts
    cosine: float
    mauve: float | None  # None where the text is too short to tell
    perplexity: float


@dataclass(frozen=True)
class Edit:
    text: str
    changes: tuple[Change, ...]  # on the original, in order
    probabilities: tuple[float, ...]  # of this text, scored alone
    margin: float  # log-odds past the boundary; positive when flipped
    distance: float  # under the metric that steered the search
    scores: Scores | None = None  # set by Explainer.measure


@dataclass(frozen=True)
class Candidate:
    """A whole text that the search had the predictor score."""

    changes: tuple[Change, ...]  # on the original
    probabilities: tuple[float, ...]
    margin: float
    distance: float
    flipped: bool
    kept: bool = False  # it was in the beam when its level ended


@dataclass(frozen=True)
class Level:
    """One mask rate, tried on one text of the beam.

    In a "prune" level the guided search undoes each change of a flipping `source` in turn: it has no masks,
    and its rate and bounds are 0.
    """

    source: tuple[Change, ...]  # the beam text, as changes on the original
    number: int  # from 1, starting again for each beam text
    low: float  # the bounds, and the rate chosen between them, as shares of the source's words
    high: float
    rate: float
    masks: tuple[Span, ...]  # on the beam text; an empty span is a place to insert
    candidates: tuple[Candidate, ...]
    stage: Literal["mask", "prune"] = "mask"

    @property
    def flipped(self) -> bool:
        return any(candidate.flipped for candidate in self.candidates)


@dataclass(frozen=True)
class Round:
    levels: tuple[Level, ...]


@dataclass(frozen=True)
class Explanation:
    text: str
    prediction: Prediction
    contrast: str
    switch_on: bool  # False when a multilabel predictor's label is to be switched off
    edits: tuple[Edit, ...]  # confirmed flips, best first
    outcome: Outcome  # why the search ended
    nearest_miss: Edit | None  # only when there are no edits
    trace: tuple[Round, ...]
    options: Options
    models: Models
    calls: int  # texts and passages that the predictor was asked about
    seconds: float
    pool: tuple[Edit, ...] = ()  # the flipping candidates with their scores; set by Explainer.measure and compare
    steered_by: tuple[str, ...] = ()  # the metrics whose searches fed the pool
    perplexity: float | None = None  # the original's
    format_version: int = FORMAT_VERSION

    @property
    def reason(self) -> str | None:
        """Why there is no edit, and what to try."""
        if self.edits:
            return None
        steered = self.options.hold_others or self.options.constraints != Constraints()
        return REASONS[self.outcome] + (" Fewer locks, bans or held labels may allow one." if steered else "")

    def moved(self, edit: Edit) -> list[str]:
        """The labels of a multilabel predictor, besides the contrast, that the edit switches on or off."""
        before, after = self.prediction, replace(self.prediction, probabilities=edit.probabilities)
        others = (label for label in before.labels if label != self.contrast and before.multilabel)
        return [label for label in others if before.says(label) != after.says(label)]

    def best(self, metric: str) -> Edit | None:
        """The pool's nearest edit under a metric, with ties going to the fewest characters changed."""
        scored = [
            (getattr(edit.scores, metric), edit.scores.levenshtein, at)
            for at, edit in enumerate(self.pool)
            if edit.scores and getattr(edit.scores, metric) is not None
        ]
        return self.pool[min(scored)[-1]] if scored else None

    def to_json(self) -> str:
        return _adapter().dump_json(self).decode()

    @staticmethod
    def from_json(saved: str | bytes) -> Explanation:
        if len(saved) > MAX_EXPLANATION_BYTES:
            raise InputError(f"A saved explanation is at most {MAX_EXPLANATION_BYTES >> 20} MB. Choose another file.")
        try:
            parsed = json.loads(saved)
            json.dumps(parsed, allow_nan=False, ensure_ascii=False).encode()  # no NaN, and no half of a character
            version = parsed["format_version"]
            result = None if version > FORMAT_VERSION else _adapter().validate_python(parsed)
        except ValueError, KeyError, TypeError, RecursionError:
            # Not chained: the parser's own message quotes the file, and so the user's text.
            raise InputError(_DAMAGED) from None
        if result is None:
            raise InputError(f"This explanation has format {version}, from a newer version. Update mmice to open it.")
        if not result._is_consistent():
            raise InputError(_DAMAGED)
        return replace(result, format_version=FORMAT_VERSION)

    def _is_consistent(self) -> bool:
        labels = self.prediction.labels
        edits = [*self.edits, *self.pool, *filter(None, [self.nearest_miss])]
        candidates = [one for round_ in self.trace for level in round_.levels for one in level.candidates]
        scored: list[Prediction | Edit | Candidate] = [self.prediction, *edits, *candidates]
        sources = [level.source for round_ in self.trace for level in round_.levels]
        changes = [*sources, *(edit.changes for edit in edits), *(one.changes for one in candidates)]
        spans = [self.prediction.read, *(change.span for some in changes for change in some)]
        return (
            self.contrast in labels
            and (self.outcome != "found" or bool(self.edits))
            and all(0 <= span.start <= span.end <= len(self.text) for span in spans)
            and len(self.prediction.thresholds) in (0, len(labels))
            and all(one is None or 0 < one < 1 for one in self.prediction.thresholds)
            and all(len(one.probabilities) == len(labels) for one in scored)
            and all(0 <= probability <= 1 for one in scored for probability in one.probabilities)
            and all(apply(self.text, edit.changes) == edit.text for edit in edits)
        )


_DAMAGED = "This is not a saved explanation, or it is damaged. Choose a JSON file that mmice wrote."


@cache
def _adapter() -> TypeAdapter[Explanation]:
    return TypeAdapter(Explanation)
