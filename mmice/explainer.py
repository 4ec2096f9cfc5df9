"""The library's front door: load models, then predict, attribute, explain and compare."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event

from torch import Tensor

from mmice.attribution import Attribution
from mmice.checkpoint import Checkpoint
from mmice.constraints import Constraints
from mmice.errors import InputError
from mmice.explanation import Edit, Explanation, Models, Outcome, Prediction, Scores
from mmice.hub import OnDownload
from mmice.language import check_language, detect
from mmice.metrics.embedding import Embedder
from mmice.metrics.minimality import Ruler, levenshtein, reference_sample, word_levenshtein
from mmice.predictor.attribute import attribute
from mmice.predictor.base import Predictor, label_index, prediction, probabilities
from mmice.predictor.function import Function, FunctionPredictor
from mmice.predictor.goal import Goal
from mmice.predictor.loading import load_predictor
from mmice.presets import Preset, model_in
from mmice.search import guided, thesis
from mmice.search.critic import Critic
from mmice.search.run import Run
from mmice.search.scorer import Halt, Scorer
from mmice.settings import (
    ATTRIBUTIONS,
    DEFAULT_SEARCH,
    METRICS,
    SEARCHES,
    SETTINGS,
    Fixed,
    GuidedSettings,
    Options,
    ThesisSettings,
    check_choice,
    check_threshold,
    default_attribution,
)
from mmice.text import Span, apply, check_text, without
from mmice.workshop import Tools, Workshop

REMOVAL_RATES = (0.0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.55)
POOL_SIZE = 12  # flipping candidates scored from each search, besides its edits

OnUpdate = Callable[[Explanation], None]


@dataclass(frozen=True, eq=False)
class Explainer:
    """A predictor with the models that explain it. It holds no state of a run, so threads can share it."""

    predictor: Predictor
    workshop: Workshop
    preset: Preset | None = None
    language: str | None = None  # as the user stated it; otherwise each text's is detected
    embedder: Embedder | None = None
    reference: Tensor | None = None
    reference_texts: int = 0
    thresholds: tuple[float | None, ...] = ()  # as deployed, for each label; empty where none is set
    fixed: Fixed | None = None

    @classmethod
    def load(
        cls,
        preset: str | Path | None = None,
        *,
        predictor: str | Path | Function | None = None,
        editor: str | Path | None = None,
        language: str | None = None,
        labels: Sequence[str] | None = None,
        multilabel: bool | None = None,
        fluency: str | Path | None = None,
        on_download: OnDownload | None = None,
    ) -> Explainer:
        """Load a preset by name or folder (default: `reviews`), or a predictor: a hub name, folder or function."""
        if language:
            check_language(language)
        if preset and predictor:
            raise InputError("Name a preset or a predictor, not both.")
        classifier: Predictor
        if callable(predictor):
            classifier, chosen = FunctionPredictor(predictor, labels, multilabel), None
        else:
            classifier, _, chosen = load_predictor(preset, predictor, labels, multilabel, on_download)
        own_editor = chosen.locate(chosen.editor) if chosen and chosen.editor else None
        named = model_in(editor, "editor") if editor else own_editor
        workshop = Workshop(named, bool(editor), str(fluency) if fluency else None, on_download)
        explainer = cls(classifier, workshop, chosen, language)
        if chosen or editor or language:  # otherwise the first text decides which editor to fetch
            workshop.tools(explainer._usual_language)
        if chosen and chosen.thresholds:  # by place, since the labels may have been given other names
            names = dict(zip(chosen.labels or classifier.labels, classifier.labels, strict=False))
            return explainer.with_thresholds({names.get(name, name): one for name, one in chosen.thresholds.items()})
        return explainer

    def with_thresholds(self, thresholds: Mapping[str, float | None]) -> Explainer:
        """The same models, answering as they are deployed: a label is given above its threshold. None unsets one."""
        row = list(self.thresholds or [None] * len(self.labels))
        for label, threshold in thresholds.items():
            if threshold is not None:
                check_threshold(threshold)
            row[label_index(self.labels, label)] = threshold
        return replace(self, thresholds=tuple(row) if any(row) else ())

    def given(self, fixed: Fixed | str | None) -> Explainer:
        """The same models, reading each text with a part that is never edited. Options become the labels."""
        if fixed is None:
            return self
        if self.fixed:
            raise InputError("This explainer already has a fixed part. Start from the one that was loaded.")
        fixed = Fixed(fixed) if isinstance(fixed, str) else fixed
        thresholds = () if fixed.options else self.thresholds
        return replace(self, predictor=self.predictor.given(fixed), fixed=fixed, thresholds=thresholds)

    def with_reference(
        self, texts: Sequence[str] = (), embedder: str | Path | None = None, on_download: OnDownload | None = None
    ) -> Explainer:
        """The same models, with MAUVE measuring closeness to a domain corpus, or with another embedding model."""
        texts = [text for text in texts if text.strip()]
        language = self.language_of(" ".join(texts[:20]))
        own = Embedder.load(Checkpoint.open(embedder, on_download)) if embedder else None
        used = own or Embedder.of(self.workshop.tools(language).editor)
        sample = reference_sample(used, texts) if texts else None
        return replace(self, embedder=used, reference=sample, reference_texts=len(texts))

    @property
    def labels(self) -> tuple[str, ...]:
        return self.predictor.labels

    @property
    def multilabel(self) -> bool:
        return self.predictor.multilabel

    @property
    def info(self) -> Models:
        """The models used for texts in the usual language. It loads the editor if no text has yet."""
        return self._models(self._usual_language)

    @property
    def _usual_language(self) -> str:
        return self.language or (self.preset and self.preset.language) or "en"

    def language_of(self, text: str) -> str:
        return self.language or detect(text, self.preset.language if self.preset else None)

    def _models(self, language: str) -> Models:
        tools = self.workshop.tools(language)
        return Models(
            self.preset.name if self.preset else None,
            self.predictor.info,
            tools.editor.info,
            tools.fluency.info,
            language,
            self.predictor.max_tokens,
            self.embedder.info if self.embedder else None,
            self.reference_texts,
            self.fixed,
            self.predictor.has_gradients,
        )

    def tools_for(self, text: str) -> Tools:
        """The editor and fluency model for the text's language."""
        return self.workshop.tools(self.language_of(text))

    def embedder_for(self, text: str) -> Embedder:
        return self.embedder or Embedder.of(self.tools_for(text).editor)

    def _ruler(self, text: str, read: Span, language: str) -> Ruler:
        return Ruler(text, read.end, self.embedder or Embedder.of(self.workshop.tools(language).editor), self.reference)

    def predict(self, text: str) -> Prediction:
        return self.predict_all([text])[0]

    def predict_all(self, texts: Sequence[str]) -> list[Prediction]:
        for text in texts:
            check_text(text)
        rows = zip(texts, self.predictor.logits(texts), strict=True)
        return [prediction(self.predictor, text, logits, self.thresholds) for text, logits in rows]

    def scores(self, text: str, edited: Sequence[str]) -> list[Scores]:
        """How far each edited text lies from the original, and how it reads."""
        check_text(text)
        read, language = self.predictor.read(text), self.language_of(text)
        return self._scores(text, edited, read, language, self._ruler(text, read, language))[1]

    def _scores(
        self, text: str, edited: Sequence[str], read: Span, language: str, ruler: Ruler
    ) -> tuple[float, list[Scores]]:
        """The original's perplexity, and each edit's scores."""
        parts = [one[: len(one) - (len(text) - read.end)] for one in (text, *edited)]
        perplexity, *perplexities = self.workshop.tools(language).fluency.perplexities(parts)
        rows = zip(edited, ruler.cosine(edited), ruler.mauve(edited), perplexities, strict=True)
        return perplexity, [
            Scores(levenshtein(text, one), word_levenshtein(text, one), cosine, mauve, fluency)
            for one, cosine, mauve, fluency in rows
        ]

    def attributions(
        self, text: str, label: str | None = None, methods: Sequence[str] = ("normal", "inverse"), seed: int = 0
    ) -> list[Attribution]:
        """Score the text's words for a label (default: the most probable). Plain methods share one gradient."""
        for method in methods:
            check_choice("attribution", method, ATTRIBUTIONS)
        predicted = self.predict(text)
        index = label_index(self.labels, predicted.ranked()[0] if label is None else label)
        on = predicted.says(self.labels[index])
        return attribute(self.predictor, text, index, on, methods, random.Random(seed))

    def attribute(self, text: str, label: str | None = None, method: str = "inverse", seed: int = 0) -> Attribution:
        return self.attributions(text, label, [method], seed)[0]

    def removal_curve(
        self, attribution: Attribution, rates: Sequence[float] = REMOVAL_RATES
    ) -> list[tuple[float, float]]:
        """The label's probability as the top words are taken out: (share really removed, probability)."""
        removed = list(dict.fromkeys(tuple(attribution.top(rate)) for rate in rates))
        logits = self.predictor.logits([without(attribution.text, spans) for spans in removed])
        chances = probabilities(logits, self.multilabel)[:, label_index(self.labels, attribution.label)].tolist()
        return [(len(spans) / max(len(attribution.words), 1), p) for spans, p in zip(removed, chances, strict=True)]

    def explain(
        self,
        text: str,
        contrast: str | None = None,
        *,
        search: str = DEFAULT_SEARCH,
        attribution: str | None = None,
        metric: str = "levenshtein",
        n_edits: int = 1,
        lock: Sequence[str | Span] = (),
        lock_patterns: Sequence[str] = (),
        only: Sequence[str | Span] = (),
        ban: Sequence[str] = (),
        unlike: Sequence[Edit] = (),
        threshold: float | None = None,
        hold_others: bool = False,
        seed: int = 0,
        settings: ThesisSettings | GuidedSettings | None = None,
        max_calls: int | None = None,
        max_seconds: float | None = None,
        on_update: OnUpdate | None = None,
        stop: Event | None = None,
    ) -> Explanation:
        """Find small edits that give the text the contrast label. Finding none is a result, not an error.

        `on_update` gets the result so far after each level. A budget, or setting `stop`, returns the best so far.
        """
        check_text(text)
        check_choice("search", search, SEARCHES)
        if any(apply(text, edit.changes) != edit.text for edit in unlike):
            raise InputError("The edits to differ from are of another text. Pass edits of this one.")
        settings = settings or SETTINGS[search]()
        options = Options(
            search,
            attribution or default_attribution(search == "thesis", self.multilabel),
            metric,
            n_edits,
            threshold,
            seed,
            max_calls,
            max_seconds,
            thesis=settings if isinstance(settings, ThesisSettings) else None,
            guided=settings if isinstance(settings, GuidedSettings) else None,
            constraints=Constraints.of(text, lock, lock_patterns, only, ban, [edit.changes for edit in unlike]),
            hold_others=hold_others,
        )
        return self._search(self.start(text, contrast, options, stop), on_update)

    def start(self, text: str, contrast: str | None, options: Options, stop: Event | None = None) -> Run:
        """Everything that a search of this text works with."""
        language = self.language_of(text)
        tools = self.workshop.tools(language)
        scorer = Scorer(self.predictor, options, stop)
        predicted = prediction(self.predictor, text, scorer.alone(text), self.thresholds)
        goal = Goal.of(predicted, contrast, options.threshold, options.hold_others)
        ruler = self._ruler(text, predicted.read, language)
        return Run(text, predicted.read, goal, options, scorer, tools.editor, Critic(tools.fluency), ruler)

    def _search(self, run: Run, on_update: OnUpdate | None) -> Explanation:
        text, options, models = run.text, run.options, self._models(self.language_of(run.text))

        def so_far(outcome: Outcome) -> Explanation:
            edits = run.edits()
            if outcome == "exhausted":
                outcome = "found" if edits else "exhausted" if run.candidates else "nothing_to_edit"
            miss = None if edits or outcome == "running" else run.nearest_miss()
            return Explanation(
                text, run.goal.original, run.goal.name, run.goal.switch_on, edits, outcome, miss, run.trace, options,
                models, run.scorer.calls, run.scorer.seconds,
            )  # fmt: skip

        settings = options.settings
        steps = thesis.search(run, settings) if isinstance(settings, ThesisSettings) else guided.search(run, settings)
        try:
            for _ in steps:
                if on_update:
                    on_update(so_far("running"))
        except Halt as halt:
            return so_far(halt.outcome)
        return so_far("exhausted")

    def measure(self, explanation: Explanation) -> Explanation:
        """Add each edit's score under all three metrics and fluency, and pool the flipping candidates."""
        self.check_own(explanation)
        run = self.start(explanation.text, explanation.contrast, explanation.options)
        return self._pooled(explanation, [explanation], run)

    def compare(
        self, explanation: Explanation, on_update: OnUpdate | None = None, stop: Event | None = None
    ) -> Explanation:
        """Repeat the search steered by each of the other metrics, and pool and measure what all of them found."""
        self.check_own(explanation)
        searches = [explanation]
        run = self.start(explanation.text, explanation.contrast, explanation.options, stop)
        for metric in METRICS:
            if metric != explanation.options.metric and not (stop and stop.is_set()):
                searches.append(self._search(run.steered_by(metric), on_update))
        return self._pooled(explanation, searches, run)

    def check_own(self, explanation: Explanation) -> None:
        """Refuse an explanation that this predictor, as deployed here, did not give."""
        if explanation.models.predictor.fingerprint != self.predictor.info.fingerprint:
            raise InputError(
                f"This explanation was made with other weights ({explanation.models.predictor.name}) than those "
                f"loaded ({self.predictor.info.name}). Load that model, or explain the text again."
            )
        if (explanation.models.fixed, explanation.prediction.thresholds) != (self.fixed, self.thresholds):
            raise InputError("This explanation was made with other thresholds or another fixed part. Explain it again.")

    def _pooled(self, explanation: Explanation, searches: Sequence[Explanation], run: Run) -> Explanation:
        text, language, options = explanation.text, explanation.models.language, explanation.options
        goal, ruler = run.goal, run.ruler
        pool = {edit.text: edit for one in reversed(searches) for edit in one.edits}
        for one in searches:
            levels = (level for round_ in one.trace for level in round_.levels)
            flipping = {c.changes: c for level in levels for c in level.candidates if c.flipped}.values()
            for candidate in sorted(flipping, key=lambda candidate: candidate.distance)[:POOL_SIZE]:
                edited = apply(text, candidate.changes)
                if edited not in pool:
                    logits = run.scorer.alone(edited)  # as for every flip that we report
                    row = tuple(probabilities(logits, self.multilabel).tolist())
                    pool[edited] = Edit(edited, candidate.changes, row, float(goal.margin(logits)), candidate.distance)
        texts, read = [edited for edited, edit in pool.items() if edit.margin > 0], explanation.prediction.read
        perplexity, scores = self._scores(text, texts, read, language, ruler)
        rows = zip(texts, ruler.distances(options.metric, texts), scores, strict=True)
        scored = {edited: replace(pool[edited], distance=distance, scores=one) for edited, distance, one in rows}
        return replace(
            explanation,
            edits=tuple(scored[edit.text] for edit in explanation.edits),
            pool=tuple(scored.values()),
            steered_by=tuple(one.options.metric for one in searches if one is explanation or one.outcome != "stopped"),
            perplexity=perplexity,
        )
