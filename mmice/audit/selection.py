"""From a selection and the scores to the searches that are waiting."""

from collections import Counter
from collections.abc import Iterator
from functools import cache, partial

from mmice.audit.plan import Aim, Columns, Selection, Subject
from mmice.audit.store import Store
from mmice.errors import InputError


def selections(store: Store) -> tuple[Selection, ...]:
    return store.note("selections", tuple[Selection, ...]) or ()


def check(selection: Selection, subject: Subject, columns: Columns) -> None:
    if selection.kind == "mistakes" and not columns.gold:
        raise InputError("The model's mistakes are known only from gold labels. Name their column with --gold-column.")
    if selection.direction != "both" and not subject.multilabel:
        raise InputError("--direction is for multilabel models. Choose rows by their label with --label.")
    for label in selection.labels:
        subject.place(label)


def _aims(selection: Selection, subject: Subject, said: str, gold: str, contrast: int) -> list[Aim]:
    """What the selection asks of a row with that answer and those gold labels."""
    wanted = sorted(set(map(subject.place, selection.labels)))
    if _by_label(selection, subject):
        labels = wanted or list(range(len(said)))
    elif selection.kind == "none" or (wanted and said.find("1") not in wanted):
        labels = []
    else:
        labels = [max(gold.find("1"), 0) if selection.kind == "mistakes" else contrast]
    return [
        Aim(label, said[label] == "0")
        for label in labels
        if selection.direction != ("off" if said[label] == "0" else "on")
        and not (selection.kind == "mistakes" and gold[label] in ("?", said[label]))
    ]


def _by_label(selection: Selection, subject: Subject) -> bool:
    return subject.multilabel and selection.kind != "none" and selection != Selection("all", selection.size)


def chosen(store: Store, selection: Selection) -> Iterator[tuple[int, Aim]]:
    """In random order, so that results so far are a fair sample. Test rows come last, as they yield no findings."""
    aims, by_label = cache(partial(_aims, selection, store.subject)), _by_label(selection, store.subject)
    taken: Counter[tuple[int, bool] | None] = Counter()
    for row, said, gold, contrast in store.all(
        "SELECT row, said, gold, contrast FROM scores JOIN rows USING (row) WHERE said NOT NULL"
        " ORDER BY aside, draw, row"
    ):
        for aim in aims(said, gold, contrast):
            group = (aim.label, aim.switch_on) if by_label else None
            if taken[group] != selection.size:
                taken[group] += 1
                yield row, aim


def missing(store: Store, selection: Selection) -> list[tuple[int, Aim]]:
    """The searches that the selection would add."""
    known = set(store.all("SELECT row, label FROM searches"))
    return [(row, aim) for row, aim in chosen(store, selection) if (row, aim.label) not in known]


def ask(store: Store, selection: Selection) -> None:
    """Remember it, for the runner to carry out once the rows are scored."""
    check(selection, store.subject, store.plan.columns)
    with store.saving():
        if selection.kind != "none" and selection not in selections(store):
            store.set_note("selections", tuple[Selection, ...], (*selections(store), selection))
            store.set_note("finished", bool, False)


def queue(store: Store) -> None:
    for selection in selections(store):
        searches = [(row, aim.label, aim.switch_on) for row, aim in missing(store, selection)]
        with store.saving():
            store.many("INSERT INTO searches (row, label, switch_on) VALUES (?, ?, ?)", searches)
