"""A term swap across the file: every text that mentions a term, with each of the others in its place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mmice import terms
from mmice.audit import steps
from mmice.audit.crew import Crew
from mmice.audit.plan import Progress
from mmice.audit.rates import Rate
from mmice.audit.results import mask
from mmice.audit.rules import MAX_EXAMPLES, Example, OnProgress, batches, save_trial
from mmice.audit.store import Store, to_json
from mmice.explanation import Prediction
lazy from mmice.explainer import Explainer


@dataclass(frozen=True)
class Target:
    """What happens to texts about the other terms when they are made to be about this one."""

    term: str
    changed: Rate  # the model's answer, in any way
    gained: tuple[Rate, ...]  # for each label, of the texts that lacked it
    lost: tuple[Rate, ...]  # of those that had it
    examples: tuple[Example, ...] = ()

    def counting(self, before: str, example: Example) -> Target:
        marks = list(zip(before, example.said, self.gained, self.lost, strict=True))
        examples = (*self.examples, example) if before != example.said else self.examples
        return replace(
            self,
            changed=self.changed.counting(before != example.said),
            gained=tuple(rate.counting(now == "1") if was == "0" else rate for was, now, rate, _ in marks),
            lost=tuple(rate.counting(now == "0") if was == "1" else rate for was, now, _, rate in marks),
            examples=tuple(sorted(examples, key=lambda one: one.row)[:MAX_EXAMPLES]),
        )


@dataclass(frozen=True)
class Swapped:
    name: str
    texts: int  # different ones that mention a term
    targets: tuple[Target, ...]


def _try(explainer: Explainer, known: terms.TermSet, rows: Sequence[tuple[int, str]]) -> list[tuple[str, Example]]:
    # A text counts once for each target, however many terms it mentions.
    found = {(row, swap.target): swap for row, text in rows for swap in reversed(terms.swaps(text, known))}
    answers = zip(found.items(), steps.score(explainer, [swap.text for swap in found.values()]), strict=True)
    return [
        (term, Example(row, swap.changes, mask(answer)))
        for ((row, term), swap), answer in answers
        if isinstance(answer, Prediction)
    ]


def try_swap(store: Store, crew: Crew, known: terms.TermSet, on_progress: OnProgress | None = None) -> Swapped | None:
    """On all rows, since the terms owe nothing to the findings. The result is saved; None if it was stopped."""
    said = dict(store.all("SELECT row, said FROM rows JOIN scores USING (row) WHERE said NOT NULL AND NOT repeated"))
    nothing = (Rate(),) * len(store.subject.labels)
    targets, mentioning, done = {term: Target(term, Rate(), nothing, nothing) for term in known.terms}, set(), 0
    for size, outcomes in crew.map(_try, ((len(some), (known, some)) for some in batches(store, sorted(said)))):
        for term, example in () if isinstance(outcomes, steps.Failure) else outcomes:
            targets[term] = targets[term].counting(said[example.row], example)
            mentioning.add(example.row)
        done += size
        if on_progress:
            on_progress(Progress("testing", done, len(said)))
    if crew.stop.is_set():
        return None
    swapped = Swapped(known.name, len(mentioning), tuple(one for one in targets.values() if one.changed.total))
    save_trial(store, "swap", known.name, to_json(Swapped, swapped))
    return swapped


def tested_swaps(store: Store) -> list[Swapped]:
    return [store.parse(Swapped, one) for (one,) in store.all("SELECT json FROM trials WHERE kind = 'swap'")]
