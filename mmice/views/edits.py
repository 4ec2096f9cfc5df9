"""An explanation's answer: its edits as cards, or the nearest miss and what to try."""

from dataclasses import replace

from mmice.explanation import Candidate, Edit, Explanation, Prediction
from mmice.i18n import Translator
from mmice.views.diff import diff, diff_legend
from mmice.views.markup import Html, aside, badge, join, note, passage, row, stack, tag
from mmice.views.probabilities import bars, exact, some
from mmice.views.sentence import summary

CLEAR, FIRM = 0.75, 0.95
CONTEXT_WORDS = 12


def contrast_probability(explanation: Explanation, edit: Edit | Candidate) -> float:
    return edit.probabilities[explanation.prediction.labels.index(explanation.contrast)]


def firmness(explanation: Explanation, edit: Edit) -> str:
    """How sure the model is of its new answer: `narrow`, `clear` or `firm`."""
    after = replace(explanation.prediction, probabilities=edit.probabilities)
    certainty = _certainty(after, explanation.contrast)
    certainty = certainty if explanation.switch_on else 1 - certainty
    return "firm" if certainty >= FIRM else "clear" if certainty >= CLEAR else "narrow"


def _certainty(prediction: Prediction, label: str) -> float:
    """The label's probability, with the odds scaled so that each deployed threshold lies at a half."""

    def past(label: str) -> float:
        probability, threshold = prediction.probability(label), prediction.threshold(label) or 0.5
        return probability * (1 - threshold) / (probability * (1 - threshold) + (1 - probability) * threshold)

    if prediction.multilabel or prediction.threshold(label) or not prediction.thresholds:
        return past(label)
    # A class with no threshold wins by leading the others that have none, while the rest stay below theirs.
    gated = [other for other in prediction.labels if prediction.threshold(other)]
    free = sum(prediction.probability(other) for other in prediction.labels if other not in gated)
    return min([prediction.probability(label) / (free or 1), *(1 - past(other) for other in gated)])


def others_moved(explanation: Explanation, edit: Edit, t: Translator) -> Html:
    """Which other labels of a multilabel model the edit switches. That it switches none is said too."""
    before, moved = explanation.prediction, explanation.moved(edit)
    if not before.multilabel or len(before.labels) == 1:
        return join()
    if not moved:
        return aside(t("moved.none"))
    ways = {way: [label for label in moved if before.says(label) == (way == "off")] for way in ("on", "off")}
    return tag("p", "moved", " ".join(t(f"moved.{way}", labels=some(one, t)) for way, one in ways.items() if one))


def firmness_badge(explanation: Explanation, edit: Edit, t: Translator) -> Html:
    if edit.margin <= 0:
        return badge(t("firmness.miss"))
    kind = firmness(explanation, edit)
    hint = t("firmness.hint", clear=t.percent(CLEAR), firm=t.percent(FIRM))
    hint += f" {t('firmness.deployed')}" if explanation.prediction.thresholds else ""
    return badge(t(f"firmness.{kind}"), kind, hint)


def edit_card(explanation: Explanation, edit: Edit, t: Translator, main: bool = False) -> Html:
    """The sentence, diff and probabilities. The main card has the whole text, the others only what they change."""
    size = "" if main else "small"
    changed = diff(explanation.text, edit.changes, explanation.prediction.read, None if main else CONTEXT_WORDS)
    return tag(
        "section",
        "card best" if main else "card",
        stack(
            tag("p", f"sentence {size}", summary(explanation, edit, t.language)),
            passage(changed, css=size),
            others_moved(explanation, edit, t),
        ),
        stack(
            row(firmness_badge(explanation, edit, t), diff_legend(t) if main else ""),
            bars(explanation.prediction, t, edit.probabilities, explanation.contrast),
        ),
    )


def opening(explanation: Explanation, t: Translator) -> Html:
    """What comes before the edits: a heading, and what a flip does and does not mean."""
    heading = t("explain.more") if explanation.options.constraints.unlike else t("explain.best")
    return tag("div", "opening", tag("h3", "heading", heading), aside(t("explain.caveat")))


def answer(explanation: Explanation, t: Translator) -> Html:
    """Everything found so far, best first."""
    if not explanation.edits:
        return no_edit(explanation, t)
    best, *others = explanation.edits
    return stack(
        opening(explanation, t),
        edit_card(explanation, best, t, main=True),
        tag("h3", "heading", t("explain.others")) if others else "",
        *(edit_card(explanation, edit, t) for edit in others),
    )


def no_edit(explanation: Explanation, t: Translator) -> Html:
    if explanation.outcome == "running":
        return stack()
    constraints = explanation.options.constraints
    limited = constraints.locked or constraints.only or constraints.banned
    outcome = explanation.outcome
    if outcome == "exhausted" and constraints.unlike:
        return stack(note(t("outcome.no_more"), "warning"))
    advice = [t("outcome.all_locked" if limited and outcome == "nothing_to_edit" else f"outcome.{outcome}")]
    if limited and outcome == "exhausted":
        advice.append(t("outcome.fewer_locks"))
    if explanation.options.hold_others and explanation.prediction.multilabel:
        advice.append(t("outcome.held"))
    if explanation.options.threshold is not None:
        advice.append(t("outcome.less_firm"))
    parts = [note(" ".join(advice), "warning")]
    if miss := explanation.nearest_miss:
        parts += [tag("h3", "heading", t("explain.nearest_miss")), edit_card(explanation, miss, t, main=True)]
    return stack(*parts)


def effort(explanation: Explanation, t: Translator) -> str:
    cost = t(
        "explain.effort",
        search=t.name("searches", explanation.options.search),
        calls=explanation.calls,
        seconds=t.number(explanation.seconds, 1),
    )
    threshold = explanation.options.threshold
    return cost if threshold is None else f"{cost} {t('explain.threshold', threshold=exact(threshold, t))}"
