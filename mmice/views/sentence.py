"""One plain sentence about an edit. Every claim in it is read off the probabilities and the changes."""

from collections.abc import Sequence
from dataclasses import replace

from mmice.explanation import Edit, Explanation
from mmice.i18n import DEFAULT_LANGUAGE, Translator
from mmice.text import Change, words
from mmice.views.probabilities import beside, exact

# Past these, spelling the changes out is harder to read than the diff.
MAX_CHANGES = 3
MAX_CHARACTERS = 60


def summary(explanation: Explanation, edit: Edit, language: str = DEFAULT_LANGUAGE) -> str:
    """What the model says of the text, and what it says after the edit, which may be a miss. Plain text."""
    t = Translator(language)
    before, label, threshold = explanation.prediction, explanation.contrast, explanation.options.threshold
    after = replace(before, probabilities=edit.probabilities)
    deployed, was, now = before.threshold(label), before.probability(label), after.probability(label)
    if edit.margin <= 0:
        switched = before.says(label) != after.says(label)
        form = "held" if switched and explanation.options.hold_others and explanation.moved(edit) else "miss"
    elif before.says(label) == after.says(label):
        form = "threshold"  # a threshold can be crossed while the model's answer stays
    elif before.multilabel:
        form = "on" if after.says(label) else "off"
    else:
        form = "class" if before.given() else "first"
    return t(
        f"sentence.{form}",
        predicted="".join(before.given()[:1]),
        contrast=label,
        changes=describe_changes(explanation.text, edit.changes, t),
        before=beside(was, deployed or threshold, t),
        after=beside(now, threshold or deployed, t),
        threshold=exact(threshold or deployed or 0.5, t),
    )


def describe_changes(text: str, changes: Sequence[Change], t: Translator) -> str:
    """All the changes in words, or else only their number: never some of them."""
    longest = max((max(change.end - change.start, len(change.new)) for change in changes), default=0)
    if not changes or len(changes) > MAX_CHANGES or longest > MAX_CHARACTERS:
        return t("change.counted", count=len(changes))
    return t.listing([_describe(text, change, t) for change in changes])


def _describe(text: str, change: Change, t: Translator) -> str:
    old, new = (" ".join(phrase.split()) for phrase in (change.span.of(text), change.new))
    if old == new:
        return t("change.spacing")
    repeated = sum(text.startswith(old, word.start) for word in words(text)) > 1
    place = _place(text, change, t) if not old or repeated else ""
    return t(
        "change.replace" if old and new else "change.insert" if new else "change.delete", old=old, new=new, place=place
    )


def _place(text: str, change: Change, t: Translator) -> str:
    """Where a change is, by its neighbour."""
    following = next((word.of(text) for word in words(text) if word.start >= change.end), "")
    preceding = next((word.of(text) for word in reversed(words(text)) if word.end <= change.start), "")
    for key, neighbour in (("change.before", following), ("change.after", preceding)):
        if neighbour[:1].isalnum() and len(neighbour) <= MAX_CHARACTERS:
            return t(key, word=neighbour)
    return "" if following else t("change.at_end")
