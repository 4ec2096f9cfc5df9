"""An explanation's answer: its edits as cards, or the nearest miss and what to try."""

from mmice.explanation import Candidate, Edit, Explanation
from mmice.i18n import Translator
from mmice.views.diff import diff, diff_legend
from mmice.views.markup import Html, aside, badge, note, passage, row, stack, tag
from mmice.views.probabilities import bars
from mmice.views.sentence import summary

CLEAR, FIRM = 0.75, 0.95
CONTEXT_WORDS = 12


def contrast_probability(explanation: Explanation, edit: Edit | Candidate) -> float:
    return edit.probabilities[explanation.prediction.labels.index(explanation.contrast)]


def firmness(explanation: Explanation, edit: Edit) -> str:
    """How sure the model is of its new answer: `narrow`, `clear` or `firm`."""
    probability = contrast_probability(explanation, edit)
    certainty = probability if explanation.switch_on else 1 - probability
    return "firm" if certainty >= FIRM else "clear" if certainty >= CLEAR else "narrow"


def firmness_badge(explanation: Explanation, edit: Edit, t: Translator) -> Html:
    if edit.margin <= 0:
        return badge(t("firmness.miss"))
    kind = firmness(explanation, edit)
    return badge(t(f"firmness.{kind}"), kind, t("firmness.hint", clear=t.percent(CLEAR), firm=t.percent(FIRM)))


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
        ),
        stack(
            row(firmness_badge(explanation, edit, t), diff_legend(t) if main else ""),
            bars(explanation.prediction, t, edit.probabilities, explanation.contrast),
        ),
    )


def answer(explanation: Explanation, t: Translator) -> Html:
    """Everything found so far, best first."""
    if not explanation.edits:
        return no_edit(explanation, t)
    best, *others = explanation.edits
    return stack(
        tag("h3", "heading", t("explain.best")),
        edit_card(explanation, best, t, main=True),
        tag("h3", "heading", t("explain.others")) if others else "",
        *(edit_card(explanation, edit, t) for edit in others),
        aside(t("explain.caveat")),
    )


def no_edit(explanation: Explanation, t: Translator) -> Html:
    if explanation.outcome == "running":
        return stack()
    advice = [t(f"outcome.{explanation.outcome}")]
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
    return cost if threshold is None else f"{cost} {t('explain.threshold', threshold=t.probability(threshold))}"
