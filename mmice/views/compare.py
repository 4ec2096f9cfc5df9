"""The best edit under each minimality metric."""

from collections.abc import Iterator

from mmice.explanation import Edit, Explanation
from mmice.i18n import Translator
from mmice.settings import METRICS
from mmice.views.diff import diff
from mmice.views.edits import CONTEXT_WORDS, contrast_probability, firmness_badge, others_moved
from mmice.views.markup import Html, aside, facts, passage, row, stack, tag
from mmice.views.probabilities import beside


def winners(explanation: Explanation) -> dict[str, Edit]:
    """By metric, leaving out one that cannot judge this text."""
    return {metric: edit for metric in METRICS if (edit := explanation.best(metric))}


def agreement(explanation: Explanation, t: Translator) -> str:
    """Which metrics pick the same edit."""
    groups: dict[str, list[str]] = {}
    for metric, edit in winners(explanation).items():
        groups.setdefault(edit.text, []).append(t.name("metrics", metric))
    largest = max(groups.values(), key=len, default=[])
    if len(explanation.pool) == 1:
        return t("compare.only_one")
    key = "agree" if len(groups) == 1 else "differ" if len(largest) == 1 else "partly"
    verdict = t(f"compare.{key}", metrics=t.listing(largest), count=len(explanation.pool))
    return " ".join([verdict, *_ties(explanation, t)])


def _ties(explanation: Explanation, t: Translator) -> Iterator[str]:
    """Levenshtein breaks the other metrics' ties, so agreeing with it then means little."""
    for metric, best in winners(explanation).items():
        scores = [getattr(edit.scores, metric) for edit in explanation.pool if edit.scores]
        tied = scores.count(getattr(best.scores, metric))
        if tied > 1 and metric != "levenshtein":
            yield t("compare.tie", metric=t.name("metrics", metric), count=tied)


def metric_cards(explanation: Explanation, t: Translator, by_character: bool = False) -> Html:
    return tag("div", "columns", *(_card(explanation, metric, t, by_character) for metric in METRICS))


def _card(explanation: Explanation, metric: str, t: Translator, by_character: bool) -> Html:
    heading = stack(tag("h3", "heading", t.name("metrics", metric)), aside(t(f"metric_help.{metric}")))
    edit = explanation.best(metric)
    if edit is None or edit.scores is None:
        return tag("section", "panel", heading, aside(t("compare.too_short_long")))
    rows = []
    for name in ("levenshtein", "words", "cosine", "mauve"):
        score = getattr(edit.scores, name)
        shown = t("compare.too_short") if score is None else t.number(score, 4)
        rows.append((t.name("metrics", name), tag("span", "on" if name == metric else "", shown)))
    perplexities = [t.number(one, 0) for one in (explanation.perplexity, edit.scores.perplexity) if one is not None]
    threshold = explanation.prediction.threshold(explanation.contrast)
    probability = beside(contrast_probability(explanation, edit), threshold, t)
    changed = diff(explanation.text, edit.changes, explanation.prediction.read, CONTEXT_WORDS, by_character)
    return tag(
        "section",
        "panel",
        heading,
        passage(changed, css="characters" if by_character else ""),
        stack(
            row(firmness_badge(explanation, edit, t), aside(f"{explanation.contrast}: {probability}")),
            others_moved(explanation, edit, t),
        ),
        facts([*rows, (t("metrics.perplexity"), " → ".join(perplexities))]),
    )
