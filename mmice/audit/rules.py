"""Test a change as a rule: make it in every text that it fits, beside the same change to a random word."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mmice.audit import findings, steps
from mmice.audit.crew import Crew
from mmice.audit.phrases import folded, is_word, padded, phrase, places
from mmice.audit.plan import Aim, Progress
from mmice.audit.rates import Rate
from mmice.audit.results import mask
from mmice.audit.store import Store, to_json
from mmice.errors import InputError
from mmice.explanation import Prediction
from mmice.text import Change, Span, apply, check_text, match_case, merge_neighbours, splice, words
lazy from mmice.explainer import Explainer

BATCH = 32
MAX_EXAMPLES = 10
MAX_SUGGESTED = 6

OnProgress = Callable[[Progress], None]


@dataclass(frozen=True)
class Rule:
    """Put `new` wherever the words `old` stand. An empty `new` removes them; an empty `old` starts the text with `new`.

    It counts as a flip when it brings about `aim` or, with no aim, changes the model's answer in any way.
    """

    old: str
    new: str = ""
    aim: Aim | None = None
    everywhere: bool = False  # not only the test rows; fair for a rule that owes nothing to this audit's findings

    def __post_init__(self) -> None:
        if max(len(self.old), len(self.new)) > findings.MAX_RULE_CHARACTERS:
            raise InputError(f"A rule's words can have up to {findings.MAX_RULE_CHARACTERS} characters. Shorten them.")
        if self.old.strip() == self.new.strip():
            raise InputError("That rule changes nothing. Give the words to find, the words to put in, or both.")
        check_text(self.old + self.new)

    @staticmethod
    def of(pattern: findings.Pattern) -> Rule:
        return Rule(pattern.old, pattern.new, pattern.aim)


@dataclass(frozen=True)
class Example:
    row: int
    changes: tuple[Change, ...]
    said: str  # after the changes, as the store writes it


@dataclass(frozen=True)
class Tested:
    rule: Rule
    flips: Rate = Rate()
    control: Rate = Rate()  # the same change, as often, to random other words of the same texts
    examples: tuple[Example, ...] = ()  # the first flips
    rows: int = 0  # that the audit held then

    @property
    def holds(self) -> bool:
        """Its interval lies wholly above the control's."""
        return self.flips.interval[0] > self.control.interval[1]

    @property
    def could_hold(self) -> bool:
        """Whether there are enough texts for even a perfect result to count."""
        return Tested(self.rule, Rate(self.flips.total, self.flips.total), Rate(0, self.control.total)).holds


def _changes(text: str, spans: Sequence[Span], new: str) -> tuple[Change, ...]:
    if not new:
        return tuple(splice(text, span, "") for span in merge_neighbours(text, spans))
    return tuple(splice(text, span, match_case(new, span.of(text))) for span in spans)


def _around(text: str, spans: Sequence[Span], before: str, after: str) -> tuple[Change, ...]:
    """Keep the words, and add others beside them."""
    changes = []
    for span in spans:
        kept = span.of(text)
        opens = before and kept[:1].isupper() and kept[1:2].islower() and _opens_sentence(text, span)
        new = f"{match_case(before, kept)} {kept[0].lower()}{kept[1:]}" if opens else f"{before} {kept}".strip()
        changes.append(Change(span.start, span.end, f"{new} {after}".strip()))
    return tuple(changes)


def _opens_sentence(text: str, span: Span) -> bool:
    return text[: span.start].rstrip(" ")[-1:] in ("", ".", "!", "?", "\n")


def rewrite(rule: Rule, text: str, read: Span, seed: str) -> tuple[tuple[Change, ...], tuple[Change, ...]]:
    """The rule's changes, and the control's. Either is empty where it does not fit."""
    old, new, draw = folded(rule.old), rule.new.strip(), random.Random(seed)
    spans = [span for span in words(text) if read.holds(span)]
    if not old:
        # The control adds one of the text's own words, which brings in nothing new.
        own = [span.of(text) for span in spans if is_word(span.of(text))]
        added = (new, " ".join(draw.choices(own, k=len(folded(new)))) if own else "")
        first, second = ((Change(read.start, read.start, f"{one} "),) if one else () for one in added)
        return first, second
    found = places(text, old, read)
    free: list[Span] = []
    for first_word in draw.sample(range(len(spans) - len(old) + 1), len(spans) - len(old) + 1) if found else ():
        run = Span(spans[first_word].start, spans[first_word + len(old) - 1].end)
        if is_word(spans[first_word].of(text)) and not any(run.overlaps(taken) for taken in (*found, *free)):
            free.append(run)
            if len(free) == len(found):
                break
    free.sort()
    if kept := places(new, old, Span(0, len(new))):
        before, after = new[: kept[0].start].strip(), new[kept[0].end :].strip()
        if before or after:
            return _around(text, found, before, after), _around(text, free, before, after)
    return _changes(text, found, new), _changes(text, free, new)


def _try(explainer: Explainer, rule: Rule, seed: int, rows: Sequence[tuple[int, str]]) -> list[tuple[Any, ...]]:
    """For each row that the rule fits: the row, its changes, the answer after them, and the control's answer."""
    fitting = [(row, text, *rewrite(rule, text, explainer.predictor.read(text), f"{seed} {row}")) for row, text in rows]
    fitting = [one for one in fitting if one[2] and apply(one[1], one[2]).strip() not in ("", one[1].strip())]
    texts = [apply(text, changes) for _, text, *both in fitting for changes in both]
    answers = [mask(one) if isinstance(one, Prediction) else None for one in steps.score(explainer, texts)]
    return [
        (row, changes, after, control if other else None)
        for (row, _, changes, other), after, control in zip(fitting, answers[::2], answers[1::2], strict=True)
        if after
    ]


def batches(store: Store, rows: Sequence[int]) -> Iterator[list[tuple[int, str]]]:
    """The rows with their texts, a few at a time."""
    for at in range(0, len(rows), BATCH):
        some = rows[at : at + BATCH]
        yield store.all(f"SELECT row, text FROM texts WHERE row IN ({','.join('?' * len(some))}) ORDER BY row", some)


def try_rule(store: Store, crew: Crew, rule: Rule, on_progress: OnProgress | None = None) -> Tested | None:
    """Test it and save the result. None if it was stopped. A text that is already as the rule aims does not fit."""
    aim, seed = rule.aim, store.plan.settings.seed
    said = dict(
        store.all(
            "SELECT row, said FROM rows JOIN scores USING (row) JOIN words USING (row)"
            " WHERE said NOT NULL AND NOT repeated AND (aside OR ?) AND instr(words, ?) ORDER BY row",
            [rule.everywhere, padded(rule.old) if phrase(rule.old) else " "],
        )
    )
    rows = [row for row, before in said.items() if not aim or (before[aim.label] == "1") != aim.switch_on]

    def flipped(row: int, after: str) -> bool:
        return after[aim.label] != said[row][aim.label] if aim else after != said[row]

    tested, done = Tested(rule, rows=store.one("SELECT count(*) FROM rows")), 0
    for size, outcomes in crew.map(_try, ((len(some), (rule, seed, some)) for some in batches(store, rows))):
        for row, changes, after, control in () if isinstance(outcomes, steps.Failure) else outcomes:
            examples = (*tested.examples, Example(row, changes, after)) if flipped(row, after) else tested.examples
            tested = replace(
                tested,
                flips=tested.flips.counting(flipped(row, after)),
                control=tested.control.counting(flipped(row, control)) if control else tested.control,
                examples=tuple(sorted(examples, key=lambda one: one.row)[:MAX_EXAMPLES]),
            )
        done += size
        if on_progress:
            on_progress(Progress("testing", done, len(rows)))
    if crew.stop.is_set():
        return None
    save_trial(store, "rule", to_json(Rule, rule), to_json(Tested, tested))
    return tested


def original(store: Store, example: Example) -> tuple[str, str]:
    """Its text, and the answer before the changes."""
    return store.all("SELECT text, said FROM texts JOIN scores USING (row) WHERE row = ?", [example.row])[0]


def save_trial(store: Store, kind: str, asked: str, result: str) -> None:
    with store.saving():
        store.all("DELETE FROM trials WHERE kind = ? AND asked = ?", [kind, asked])
        store.all("INSERT INTO trials (kind, asked, json) VALUES (?, ?, ?)", [kind, asked, result])


def tested_rules(store: Store) -> list[Tested]:
    """Every rule that was tried, so that failures are seen too. Those that hold lead, the unexpected ones first."""
    found = [store.parse(Tested, saved) for (saved,) in store.all("SELECT json FROM trials WHERE kind = 'rule'")]
    marked = findings.expected_words(store)

    def place(one: Tested) -> tuple[object, ...]:
        expected = findings.is_expected(phrase(one.rule.old), phrase(one.rule.new), marked)
        return not one.holds, expected, -one.flips.interval[0], one.rule.old, one.rule.new

    return sorted(found, key=place)


def suggested(store: Store) -> list[Rule]:
    """The strongest findings that are not yet tested: of each aim, removed words and recurring changes in turn."""
    ranked = [
        (rank, -pattern.rate.count, pattern.kind != "removed", at, Rule.of(pattern))
        for at, effort in enumerate(findings.efforts(store))
        for kind in findings.KINDS[:2]
        for rank, pattern in enumerate(findings.patterns(store, kind, effort.aim)[:MAX_SUGGESTED])
        if pattern.is_rule
    ]
    rules = list(dict.fromkeys(rule for *_, rule in sorted(ranked, key=lambda one: one[:4])))[:MAX_SUGGESTED]
    rows = store.one("SELECT count(*) FROM rows")
    known = {one.rule for one in tested_rules(store) if one.rows == rows}
    return [rule for rule in rules if rule not in known]
