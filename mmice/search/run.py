"""What the searches share: one run's goal, candidates, beam and trace."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import torch

from mmice.attribution import Attribution
from mmice.constraints import Constraints
from mmice.editor.base import Cloze, Editor, Fill
from mmice.explanation import Candidate, Edit, Level, Round
from mmice.metrics.minimality import Ruler, levenshtein
from mmice.predictor.base import probabilities
from mmice.predictor.goal import Goal
from mmice.search.critic import Critic
from mmice.search.scorer import Scorer
from mmice.settings import Options
from mmice.text import Span, changes_between


@dataclass(frozen=True)
class Bounds:
    low: float
    high: float
    rate: float


class Run:
    """All the state of one search. A search is a generator over a Run that yields after each level."""

    def __init__(
        self,
        text: str,
        read: Span,
        goal: Goal,
        options: Options,
        scorer: Scorer,
        editor: Editor,
        critic: Critic,
        ruler: Ruler,
    ) -> None:
        self.text, self.read, self.goal, self.options = text, read, goal, options
        self.scorer, self.editor, self.critic, self.ruler = scorer, editor, critic, ruler
        self.random = random.Random(options.seed)
        self.generator = torch.Generator().manual_seed(options.seed)
        self.candidates: dict[str, Candidate] = {}
        self.fills: dict[tuple[Cloze, int], list[Fill]] = {}  # what the editor has proposed, by cloze and reach
        self.flips: list[str] = []  # what the search offers as its answer so far, best first
        self._rounds: list[list[Level]] = []

    def steered_by(self, metric: str) -> Run:
        """A new search under another metric. What the models have said does not depend on that, and is shared."""
        options, scorer = replace(self.options, metric=metric), self.scorer.afresh()
        run = Run(self.text, self.read, self.goal, options, scorer, self.editor, self.critic, self.ruler)
        run.fills = self.fills
        return run

    @property
    def telling(self) -> Sequence[str]:
        """The field's words that speak for a label that is to be reached, where the editor's training found any."""
        return self.editor.usage.telling.get(self.goal.name, ()) if self.editor.usage and self.goal.switch_on else ()

    def attribution(self, text: str) -> Attribution:
        """Of a beam text's editable words. A deletion may pull unread text into view, but never into reach."""
        editable = Span(self.read.start, len(text) - (len(self.text) - self.read.end))
        return self.scorer.attribution(text, self.goal, self.random).within(editable)

    def constraints(self, text: str) -> Constraints:
        """On a beam text. They only spare work: `check` holds every candidate to those on the original."""
        return self.options.constraints.after(changes_between(self.text, text))

    def margins(self, texts: Sequence[str]) -> list[float]:
        return self.goal.margin(self.scorer.logits(texts)).tolist()

    def check(self, texts: Iterable[str]) -> list[str]:
        """Score whole edited texts and note them as candidates. Returns those that are allowed, each once."""
        changes = {text: changes_between(self.text, text) for text in texts if text != self.text and text.strip()}
        edited = [text for text in changes if self.options.constraints.allows(self.text, changes[text])]
        logits = self.scorer.logits(edited)
        rows = zip(
            edited,
            probabilities(logits, self.goal.multilabel).tolist(),
            self.goal.margin(logits).tolist(),
            self.ruler.distances(self.options.metric, edited),
            strict=True,
        )
        for text, row, margin, distance in rows:
            self.candidates[text] = Candidate(changes[text], tuple(row), margin, distance, margin > 0)
        return edited

    def flipped(self, texts: Iterable[str]) -> list[str]:
        return [text for text in texts if self.candidates[text].flipped]

    def size(self, text: str) -> tuple[float, float]:
        return self.candidates[text].distance, levenshtein(self.text, text)

    def nearest_goal(self, texts: Iterable[str], count: int) -> list[str]:
        """A beam: the texts nearest to the goal, and of equals the nearest to the original."""
        return sorted(dict.fromkeys(texts), key=lambda text: (-self.candidates[text].margin, self.size(text)))[:count]

    def begin_round(self) -> None:
        self._rounds.append([])

    def record(
        self,
        source: str,
        number: int,
        bounds: Bounds,
        masks: Iterable[Span],
        texts: Sequence[str],
        beam: Sequence[str],
        stage: Literal["mask", "prune"] = "mask",
    ) -> None:
        candidates = tuple(replace(self.candidates[text], kept=text in beam) for text in texts)
        changes, spans = changes_between(self.text, source), tuple(sorted(set(masks)))
        self._rounds[-1].append(Level(changes, number, bounds.low, bounds.high, bounds.rate, spans, candidates, stage))

    @property
    def trace(self) -> tuple[Round, ...]:
        return tuple(Round(tuple(levels)) for levels in self._rounds if levels)

    def edit(self, text: str) -> Edit:
        """A candidate, scored again on its own."""
        logits, candidate = self.scorer.alone(text), self.candidates[text]
        row = tuple(probabilities(logits, self.goal.multilabel).tolist())
        return Edit(text, candidate.changes, row, float(self.goal.margin(logits)), candidate.distance)

    def edits(self) -> tuple[Edit, ...]:
        """The best flips that hold when scored alone."""
        confirmed: dict[str, Edit] = {}
        for text in self.flips:
            if len(confirmed) < self.options.n_edits and text.lower() not in confirmed:
                edit = self.edit(text)
                confirmed |= {text.lower(): edit} if edit.margin > 0 else {}
        return tuple(confirmed.values())

    def nearest_miss(self) -> Edit | None:
        missed = (text for text, candidate in self.candidates.items() if not candidate.flipped)
        return next((edit for edit in map(self.edit, self.nearest_goal(missed, 1)) if edit.margin <= 0), None)
