"""What the editor would write in a word's place. The fills are the guided search's own."""

from dataclasses import replace
from itertools import chain, zip_longest

from mmice.explainer import Explainer
from mmice.predictor.goal import Goal
from mmice.search.fills import Suggester, Suggestion
from mmice.search.masks import Mask, Typesetter
from mmice.search.passage import Passages
from mmice.search.run import Run
from mmice.settings import GuidedSettings, Options
from mmice.text import Change, Span

_OPTIONS = Options("guided", "combined", "levenshtein", 1, None, 0, None, None, guided=GuidedSettings())
_REACH = 2
_STRAIN = 0.7  # the weight of how much worse the passage reads, against the editor's own liking


def alternatives(explainer: Explainer, text: str, span: Span, label: str, count: int) -> list[Change]:
    """The span's words removed and then, by turns, fills written against the model's answer and in line with it."""
    predicted = explainer.predict(text)
    # A class that the model already gives is left by way of the runner-up.
    contrast = label if predicted.multilabel or not predicted.says(label) else None
    run = explainer.start(text, contrast, _OPTIONS)
    passages = Passages(text)
    setter = Typesetter(passages, run.editor.vocabulary.lexicon)
    mask = Mask(passages.index(span.start), passages.index(span.end))
    gradient = run.scorer.gradient(text, run.goal)
    slope = run.goal.sign * gradient.slope

    def written(run: Run, pull: float) -> list[Suggestion]:
        pulled = replace(gradient, slope=pull * run.goal.sign * slope)
        found = Suggester(run, passages, setter, pulled).suggest([mask], [], _REACH, [])
        likely = sorted(found, key=lambda one: -one.plausibility - one.pull)[:count]
        strains = dict(zip(likely, run.critic.strains(passages, [one.change for one in likely]), strict=True))
        return sorted(likely, key=lambda one: _STRAIN * strains[one] - one.plausibility - one.pull)

    away = written(run, 1)
    run.goal = _staying(run.goal)
    by_turns = filter(None, chain.from_iterable(zip_longest(away, written(run, 0))))
    # Leaving the words out is always worth knowing about, however badly it reads.
    return list(dict.fromkeys([setter.change(mask, ""), *(one.change for one in by_turns)]))[:count]


def _staying(goal: Goal) -> Goal:
    """The goal that prompts the editor with the answer that the text already has."""
    if goal.multilabel:
        return replace(goal, switch_on=not goal.switch_on)
    original = goal.original
    return replace(goal, label=original.labels.index((original.given() or original.ranked())[0]))
