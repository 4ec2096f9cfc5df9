"""From a selection and the scores to the searches that are waiting."""

from collections import Counter
from collections.abc import Iterator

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


def chosen(store: Store, selection: Selection) -> Iterator[tuple[int, Aim]]:
    """In random order, so that results so far are a fair sample. Test rows come last, as they yield no findings."""
    subject, taken = store.subject, Counter[Aim | None]()
    wanted = sorted(set(map(subject.place, selection.labels))) or range(len(subject.labels))
    each_label = subject.multilabel and (selection.labels or selection.kind != "all" or selection.direction != "both")
    query = "SELECT row, said, gold, contrast FROM scores JOIN rows USING (row) WHERE said NOT NULL"
    for row, said, gold, contrast in (
        store.all(f"{query} ORDER BY aside, draw, row") if selection.kind != "none" else ()
    ):
        if each_label:
            aims = [Aim(label, said[label] == "0") for label in wanted]
        elif subject.multilabel or not selection.labels or said.find("1") in wanted:
            label = gold.find("1") if selection.kind == "mistakes" else contrast
            aims = [Aim(label, said[label] == "0")] if label >= 0 else []
        else:
            aims = []
        for aim in aims:
            if selection.kind == "mistakes" and gold[aim.label] in ("?", said[aim.label]):
                continue
            group = aim if each_label else None
            if selection.direction != ("off" if aim.switch_on else "on") and taken[group] != selection.size:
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
