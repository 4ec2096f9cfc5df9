"""A search's trace as a row of steps, each of which says what happened and why the next one follows."""

from dataclasses import dataclass

from mmice.explanation import Explanation, Level
from mmice.i18n import Translator
from mmice.text import apply
from mmice.views.diff import diff, masked
from mmice.views.edits import CONTEXT_WORDS, contrast_probability
from mmice.views.markup import Html, aside, badge, passage, row, stack, table
from mmice.views.probabilities import beside, exact


@dataclass(frozen=True)
class Step:
    round: int  # from 1
    levels: tuple[Level, ...]  # all that were tried in a row on one beam text
    position: int  # of this step among them

    @property
    def level(self) -> Level:
        return self.levels[self.position]


def steps(explanation: Explanation) -> list[Step]:
    found = []
    for number, round_ in enumerate(explanation.trace, 1):
        runs: list[list[Level]] = []
        for level in round_.levels:
            if not (runs and _continues(runs[-1][-1], level)):
                runs.append([])
            runs[-1].append(level)
        found += [Step(number, tuple(run), at) for run in runs for at in range(len(run))]
    return found


def _continues(previous: Level, level: Level) -> bool:
    return (level.stage, level.source) == (previous.stage, previous.source) and level.number > previous.number


def _rate(level: Level, t: Translator) -> str:
    # One word of a long text is less than 1%.
    return t.percent(level.rate, 1 if level.rate < 0.1 else 0)


def title(step: Step, t: Translator) -> str:
    return t(f"step.{step.level.stage}", round=step.round, level=step.level.number, rate=_rate(step.level, t))


def story(explanation: Explanation, at: int, t: Translator) -> str:
    """What step `at` found, and what the trace shows the search did next."""
    trace = steps(explanation)
    step, *later = trace[at:]
    level = step.level
    flips = sum(candidate.flipped for candidate in level.candidates)
    found = t("step.some" if flips else "step.none", count=flips, total=len(level.candidates))
    if level.stage == "prune" and not flips:
        found = t("step.needed")
    if not later:
        return f"{found} {t('next.end' if explanation.edits else 'next.end_without')}"
    following = later[0]
    if following.level.stage == "prune":
        key = "prune"
    elif following.round != step.round:
        key = "round"
    elif not following.position:
        tried = (one.level.source for one in trace[: at + 1] if one.round == step.round and one.level.stage == "mask")
        key = "again" if following.level.source in tried else "beam" if following.level.source else "original"
    elif flips and following.level.rate < level.rate:
        key = "less"
    elif not flips and following.level.rate > level.rate:
        key = "more"
    else:
        key = "level"
    return f"{found} {t(f'next.{key}', rate=_rate(following.level, t))}"


def source_text(explanation: Explanation, level: Level, t: Translator) -> Html:
    """The beam text with its masks, and how it differs from the original."""
    text, read = explanation.text, explanation.prediction.read
    so_far = passage(diff(text, level.source, read, CONTEXT_WORDS), css="small")
    if level.stage == "prune":
        return stack(aside(t("step.pruned")), so_far)
    # The unread part is known only for the original: changes move it.
    with_masks = masked(apply(text, level.source), level.masks, None if level.source else read, CONTEXT_WORDS)
    earlier = [aside(t("step.source")), so_far] if level.source else []
    caption = aside(t(f"step.masked_{explanation.options.search}"))
    return stack(*earlier, caption, passage(with_masks, css="scroll"))


def candidate_table(explanation: Explanation, level: Level, t: Translator) -> Html:
    """Every candidate of the level: flips first, nearest to the original on top, then the nearest misses."""
    ordered = sorted(level.candidates, key=lambda one: (not one.flipped, one.distance if one.flipped else -one.margin))
    metric = t.name("metrics", explanation.options.metric)
    label = explanation.contrast
    threshold = explanation.options.threshold or explanation.prediction.threshold(label)
    label += f" ({t('deployed.mark', threshold=exact(threshold, t))})" if threshold else ""
    return table(
        [t("step.candidate"), label, t("step.distance", metric=metric), t("step.result")],
        [
            [
                passage(diff(explanation.text, one.changes, context=CONTEXT_WORDS // 2), css="small"),
                beside(contrast_probability(explanation, one), threshold, t),
                t.number(one.distance, 3),
                row(badge(t("step.flipped"), "firm") if one.flipped else "", badge(t("step.kept")) if one.kept else ""),
            ]
            for one in ordered
        ],
    )
