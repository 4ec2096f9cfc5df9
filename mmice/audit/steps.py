"""The steps that need the models. Each takes an explainer and plain values, so it can run on any worker."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from threading import Event

lazy import torch

from mmice.audit.plan import Settings, Subject
from mmice.errors import InputError
from mmice.explanation import Explanation, Prediction
from mmice.text import SENTENCE_WORDS, changed_sentences, check_text, sentences
lazy from mmice.explainer import Explainer
lazy from mmice.metrics.minimality import mauve_distance


@dataclass(frozen=True)
class Failure:
    reason: str  # it never quotes the text

    @staticmethod
    def of(error: Exception) -> Failure:
        return Failure(str(error) if isinstance(error, InputError) else f"The model failed ({type(error).__name__}).")


@dataclass(frozen=True)
class Found:
    explanation: Explanation  # without its trace
    fluency: float | None  # the logarithm of the changed sentences' perplexity, after ÷ before


def describe(explainer: Explainer, language: str | None) -> Subject:
    """`language` is the file's, and counts where neither the user nor the preset states one."""
    stated = explainer.language or (explainer.preset and explainer.preset.language)
    models = (explainer if stated else replace(explainer, language=language)).info
    return Subject(explainer.labels, explainer.multilabel, explainer.thresholds, models)


def score(explainer: Explainer, texts: Sequence[str]) -> list[Prediction | Failure]:
    """One bad text does not fail the others."""
    try:
        for text in texts:
            check_text(text)
        found: list[Prediction | Failure] = [*explainer.predict_all(texts)]
    except Exception as error:  # a user's model can raise anything
        return [Failure.of(error)] if len(texts) == 1 else [score(explainer, [text])[0] for text in texts]
    not_a_number = Failure("The model's answer is not a number.")
    return [
        not_a_number if isinstance(one, Prediction) and math.isnan(sum(one.probabilities)) else one for one in found
    ]


def search(
    explainer: Explainer, text: str, contrast: str, settings: Settings, stop: Event | None = None
) -> Found | Failure:
    try:
        explanation = replace(explainer.explain(text, contrast, stop=stop, **asdict(settings)), trace=())
        if not explanation.edits:
            return Found(explanation, None)
        changed = changed_sentences(text, explanation.edits[0].changes)
        before, after = explainer.tools_for(text).fluency.perplexities(changed)
        return Found(explanation, math.log(after / before))
    except Exception as error:  # as above
        return Failure.of(error)


def embed(explainer: Explainer, language: str, pairs: Sequence[tuple[str, str]]) -> list[list[float]]:
    """The mean token vector of each original and then of its edit, all in one editor's space."""

    embedder = replace(explainer, language=language).embedder_for("")
    cut = [[span.of(text) for span in sentences(text, SENTENCE_WORDS)] or [" "] for pair in pairs for text in pair]
    distinct = list(dict.fromkeys(sentence for text in cut for sentence in text))
    vectors = dict(zip(distinct, embedder.vectors(distinct), strict=True))
    return [torch.cat([vectors[sentence] for sentence in text]).mean(0).nan_to_num().tolist() for text in cut]


def mauve(_: Explainer, vectors: list[list[float]]) -> float | None:
    """Between the originals and the edits of `embed`, with the authors' ten texts a bucket."""

    rows = torch.nn.functional.normalize(torch.tensor(vectors), dim=1)
    distance = mauve_distance(rows[::2], rows[1::2], max(2, round(len(rows) / 20)))
    return None if distance is None else 1 - distance
