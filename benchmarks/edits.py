"""Studies that compare ways of explaining the same texts."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from benchmarks.figures import header, line, mean_and_interval
from mmice import Explainer, Explanation, ThesisSettings
from mmice.checkpoint import Checkpoint
from mmice.editor.loading import default_editor
from mmice.metrics.fluency import CausalFluency
from mmice.metrics.minimality import levenshtein, word_levenshtein
from mmice.settings import METRICS
from mmice.text import changed_sentences

# Readers that take no part in any search.
JUDGES = {"en": "openai-community/gpt2"}
OTHER_JUDGE = "HuggingFaceTB/SmolLM2-135M-Instruct"
# As Polyjuice does: a few rewrites of random places, none of them chosen by the predictor.
BLIND = {"search": "thesis", "attribution": "random", "settings": ThesisSettings(1, 1, max_rate=0.3, samples=3)}

Arms = Iterator[tuple[str, Explainer, dict[str, Any]]]


@dataclass(frozen=True)
class Bench:
    explainer: Explainer
    models: dict[str, Any]
    texts: Sequence[str]
    corpus: Sequence[str]  # the file's other texts
    search: str
    other_editors: Sequence[str]

    def with_editor(self, name: str) -> Explainer:
        chosen: dict[str, Any] = {"editor": name, "language": self.explainer.info.language}
        return Explainer.load(**self.models | chosen)

    def untrained(self) -> Explainer:
        preset = self.explainer.preset
        own = self.models["editor"] or (preset and preset.editor and preset.locate(preset.editor))
        return self.with_editor(Checkpoint.open(own).base_name if own else default_editor(self.explainer.info.language))

    @cached_property
    def _judge(self) -> CausalFluency:
        language = self.explainer.info.language
        return CausalFluency(Checkpoint.open(JUDGES.get(language, OTHER_JUDGE)), language)

    def _perplexity_rise(self, result: Explanation) -> float:
        """The log of the changed sentences' perplexity, after over before."""
        old, new = self._judge.perplexities(changed_sentences(result.text, result.edits[0].changes))
        return math.log(new / old)

    def table(self, study: str) -> Iterator[str]:
        yield header(f"{len(self.texts)} texts", "Flips, %", "Words, %", "Characters, %", "Perplexity ×", "Seconds")
        for name, explainer, options in STUDIES[study](self):
            options = {"search": self.search, **options}
            explainer.explain(self.texts[-1], max_calls=20, **options)  # warms up
            results = [explainer.explain(text, **options) for text in self.texts]
            found = [result for result in results if result.edits]
            pairs = [(result.text, result.edits[0].text) for result in found]
            yield line(
                name,
                mean_and_interval([100.0 * bool(result.edits) for result in results], "{:.0f}".format),
                mean_and_interval([100 * word_levenshtein(*pair) for pair in pairs], "{:.1f}".format),
                mean_and_interval([100 * levenshtein(*pair) for pair in pairs], "{:.1f}".format),
                mean_and_interval(list(map(self._perplexity_rise, found)), lambda rise: f"{math.exp(rise):.2f}"),
                mean_and_interval([result.seconds for result in results], "{:.2f}".format),
            )


def searches(bench: Bench) -> Arms:
    yield "guided", bench.explainer, {"search": "guided"}
    yield "thesis", bench.explainer, {"search": "thesis"}
    yield "blind", bench.untrained(), BLIND


def masking(bench: Bench) -> Arms:
    for method in ("normal", "inverse", "random"):
        yield method, bench.explainer, {"attribution": method}


def metrics(bench: Bench) -> Arms:
    for metric in METRICS:
        yield metric, bench.explainer, {"metric": metric}
    if bench.corpus:
        yield "mauve, domain corpus", bench.explainer.with_reference(bench.corpus), {"metric": "mauve"}


def editors(bench: Bench) -> Arms:
    for explainer in (bench.explainer, bench.untrained()):
        yield explainer.info.editor.name, explainer, {}
    for name in bench.other_editors:
        explainer = bench.with_editor(name)
        yield explainer.info.editor.name, explainer, {}


STUDIES: dict[str, Callable[[Bench], Arms]] = {study.__name__: study for study in (searches, masking, metrics, editors)}
