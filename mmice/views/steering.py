"""The conditions that a search was given: a fixed part, locks, bans and held labels."""

from collections.abc import Sequence

from mmice.explanation import Explanation
from mmice.i18n import Translator
from mmice.settings import Fixed
from mmice.text import Span, merge_neighbours
from mmice.views.markup import Html, aside, badge, join, passage, row, stack, tag

MAX_PHRASES = 8
MAX_CHARACTERS = 40


def phrases_at(text: str, spans: Sequence[Span]) -> list[str]:
    return [span.of(text) for span in merge_neighbours(text, spans)]


def limits(
    locked: Sequence[str], only: Sequence[str], banned: Sequence[str], held: bool, t: Translator, seen: int = 0
) -> Html:
    """One line, which is empty if nothing limits the search."""
    groups = {"locked": locked, "chosen": only, "banned": banned}
    parts = [_group(kind, list(dict.fromkeys(phrases)), t) for kind, phrases in groups.items() if phrases]
    parts += [badge(t("steer.held"))] if held else []
    parts += [badge(t("steer.unlike", count=seen))] if seen else []
    return tag("div", "row limits", *parts) if parts else join()


def _group(kind: str, phrases: Sequence[str], t: Translator) -> Html:
    short = [one if len(one) <= MAX_CHARACTERS else f"{one[:MAX_CHARACTERS]}…" for one in phrases[:MAX_PHRASES]]
    more = t("prediction.others", count=len(phrases) - len(short)) if len(phrases) > len(short) else ""
    return row(aside(t(f"steer.{kind}")), *(tag("span", f"phrase {kind}", one) for one in short), more)


def fixed_part(fixed: Fixed, t: Translator) -> Html:
    name = "question" if fixed.options else "before" if fixed.first else "after"
    return stack(aside(t(f"fixed.shown_{name}")), passage(fixed.text, css="small fixed"))


def conditions(explanation: Explanation, t: Translator) -> Html:
    """For a reader who did not put the question."""
    text, constraints, fixed = explanation.text, explanation.options.constraints, explanation.models.fixed
    locked, only = phrases_at(text, constraints.locked), phrases_at(text, constraints.only)
    held = explanation.options.hold_others and explanation.prediction.multilabel
    return join(
        fixed_part(fixed, t) if fixed else "",
        limits(locked, only, constraints.banned, held, t, len(constraints.unlike)),
    )
