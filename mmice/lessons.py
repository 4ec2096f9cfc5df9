"""Saved explanations to teach with. Each makes a claim, which is checked when it is made and when it is opened."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from pathlib import Path

from pydantic import TypeAdapter

from mmice.attribution import Attribution
from mmice.errors import InputError
from mmice.explanation import Explanation
from mmice.limits import MAX_EXPLANATION_BYTES
from mmice.presets import resources
from mmice.settings import METRICS, ThesisSettings
from mmice.storage import private_folder, write_whole
from mmice.text import word_list
lazy from mmice.explainer import Explainer

TOP_WORDS = 3
MAX_WORDS = 80  # a class cannot read more off a screen
_METHODS = ("normal", "inverse")
# At the thesis's own 55%, one round flips almost any text that fits on a screen.
_SPARING = ThesisSettings(max_rate=0.15)


@dataclass(frozen=True)
class Evidence:
    """What a lesson needs that an explanation does not hold."""

    attributions: tuple[Attribution, ...] = ()  # normal, then inverse
    curves: tuple[tuple[tuple[float, float], ...], ...] = ()  # for each: (share of words removed, probability)


@dataclass(frozen=True)
class Lesson:
    kind: str
    explanation: Explanation
    evidence: Evidence = Evidence()

    @property
    def holds(self) -> bool:
        """Whether it shows what its kind claims."""
        return bool(self.explanation.edits) and KINDS[self.kind].holds(self)


def top_words(attribution: Attribution) -> list[str]:
    return [word.span.of(attribution.text) for word in attribution.ranked()[:TOP_WORDS]]


def _takes_rounds(lesson: Lesson) -> bool:
    """The thesis search, with nothing flipping before the last of several rounds."""
    flips = [any(level.flipped for level in round_.levels) for round_ in lesson.explanation.trace]
    return lesson.explanation.options.search == "thesis" and len(flips) > 1 and flips[-1] and not any(flips[:-1])


def _rank_differently(attributions: Sequence[Attribution]) -> bool:
    """Another word comes first, and of their top three they share at most one. Punctuation would teach little."""
    if tuple(one.method for one in attributions) != _METHODS:
        return False
    normal, inverse = ([word.casefold() for word in top_words(one)] for one in attributions)
    plain = len(set(normal)) == len(set(inverse)) == TOP_WORDS and all(word[:1].isalnum() for word in normal + inverse)
    return plain and normal[0] != inverse[0] and len(set(normal) & set(inverse)) <= 1


def _attributions_disagree(lesson: Lesson) -> bool:
    attributions, curves = lesson.evidence.attributions, lesson.evidence.curves
    own = all(one.text == lesson.explanation.text for one in attributions) and len(curves) == len(attributions)
    return own and _rank_differently(attributions)


def _metrics_disagree(lesson: Lesson) -> bool:
    """Each metric steered a search, and two of them each score their own choice strictly better than the other's."""
    picks = {metric: edit.scores for metric in METRICS if (edit := lesson.explanation.best(metric))}
    if not set(lesson.explanation.steered_by) == set(picks) == set(METRICS):
        return False

    def prefers_own(own: str, other: str) -> bool:
        theirs = getattr(picks[other], own)
        return theirs is not None and getattr(picks[own], own) < theirs

    return any(prefers_own(one, other) and prefers_own(other, one) for one, other in combinations(METRICS, 2))


def _try_rounds(explainer: Explainer, text: str) -> Lesson:
    return Lesson("rounds", explainer.explain(text, search="thesis", settings=_SPARING))


def _try_attributions(explainer: Explainer, text: str) -> Lesson | None:
    attributions = explainer.attributions(text, methods=_METHODS)
    if not _rank_differently(attributions):
        return None
    curves = tuple(tuple(explainer.removal_curve(one)) for one in attributions)
    return Lesson("attributions", explainer.explain(text, n_edits=3), Evidence(tuple(attributions), curves))


def _try_metrics(explainer: Explainer, text: str) -> Lesson:
    return Lesson("metrics", explainer.compare(explainer.explain(text, n_edits=3)))


@dataclass(frozen=True)
class Kind:
    claim: str
    attempt: Callable[[Explainer, str], Lesson | None]
    holds: Callable[[Lesson], bool]


KINDS = {
    "rounds": Kind("the thesis search needs several rounds", _try_rounds, _takes_rounds),
    "attributions": Kind("normal and inverse attribution disagree", _try_attributions, _attributions_disagree),
    "metrics": Kind("the metrics pick different edits", _try_metrics, _metrics_disagree),
}


def make(
    explainer: Explainer, kind: str, texts: Sequence[str], on_text: Callable[[int], None] = lambda number: None
) -> Lesson | None:
    """The first of the texts that bears the claim out, or None."""
    for number, text in enumerate(texts, 1):
        if text.strip() and len(word_list(text)) <= MAX_WORDS:
            on_text(number)
            lesson = KINDS[kind].attempt(explainer, text)
            if lesson and lesson.holds:
                return lesson
    return None


def save(lesson: Lesson, folder: Path) -> Path:
    """The file is a saved explanation with one more key, so whatever opens those opens it."""
    evidence = TypeAdapter(Evidence).dump_python(lesson.evidence, mode="json")
    saved = json.loads(lesson.explanation.to_json()) | {"evidence": evidence}
    path = private_folder(folder) / f"{lesson.kind}.json"
    write_whole(path, json.dumps(saved, ensure_ascii=False, separators=(",", ":")).encode() + b"\n")
    return path


def load(path: Path) -> Lesson:
    advice = "Make it again with mmice lessons."
    try:
        with path.open("rb") as file:
            lesson = _parse(path.stem, file.read(MAX_EXPLANATION_BYTES + 1))
    except OSError as error:
        raise InputError(f"Cannot open the lesson {path.name}: {error.strerror}. {advice}") from None
    except InputError:
        raise
    except ValueError, KeyError:
        raise InputError(f"The lesson {path.name} is damaged. {advice}") from None
    if lesson.kind not in KINDS or not lesson.holds:
        raise InputError(f"The lesson {path.name} does not show what its name claims. {advice}")
    return lesson


@lru_cache(maxsize=2 * len(KINDS))
def _parse(kind: str, content: bytes) -> Lesson:
    explanation = Explanation.from_json(content)
    return Lesson(kind, explanation, TypeAdapter(Evidence).validate_python(json.loads(content)["evidence"]))


def shelf(home: Path) -> dict[str, dict[str, Path]]:
    """By kind and then by set: the bundled lessons, and those in the user's data folder, which replace them."""
    roots = resources() / "sample_data" / "lessons", home / "lessons"
    return {
        kind: {path.parent.name: path for root in roots for path in sorted(root.glob(f"*/{kind}.json"))}
        for kind in KINDS
    }
