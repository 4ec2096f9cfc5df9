"""The review queue: a person says which label each text deserves, and whether the model was right follows."""

from dataclasses import dataclass, replace

from mmice.audit.phrases import phrase
from mmice.audit.plan import Aim
from mmice.audit.results import explanation_of
from mmice.audit.store import Store
from mmice.errors import InputError
from mmice.explanation import Explanation, Prediction

UNSURE, GARBLED = "unsure", "garbled"
MAX_NOTE = 2_000
OUTCOMES = ("open", "right", "wrong_edit", "wrong_original", "wrong_both", UNSURE, GARBLED)
STATES = ("flipped", "unflipped", "failed")
ORDERS = {
    "file": "rows.row, searches.label",
    "random": "search",
    "smallest": "size IS NULL, size, search",
    "firmest": "certainty DESC, search",
    "clumsiest": "fluency DESC, search",
}


def deserves(label: int, has: bool = True) -> str:
    """The verdict that a text has the label or, for a multilabel model, that it lacks it."""
    return f"{'+' if has else '-'}{label}"


def claim(verdict: str | None) -> Aim | None:
    """What a verdict says of the text, if it says anything."""
    return Aim(int(verdict[1:]), verdict[0] == "+") if verdict and verdict not in (UNSURE, GARBLED) else None


@dataclass(frozen=True)
class Review:
    original: str | None = None  # verdicts: from `deserves`, UNSURE or GARBLED
    edit: str | None = None
    note: str = ""


@dataclass(frozen=True)
class Item:
    search: int
    row: int
    line: int
    name: str  # from the ID column
    text: str
    gold: str
    aside: bool
    explanation: Explanation | None
    error: str | None
    review: Review

    @property
    def predictions(self) -> list[Prediction]:
        """Of the original and, if there is one, the edit."""
        if not self.explanation:
            return []
        before = self.explanation.prediction
        return [before, *(replace(before, probabilities=edit.probabilities) for edit in self.explanation.edits[:1])]

    @property
    def verdicts(self) -> list[str | None]:
        return [self.review.original, self.review.edit][: len(self.predictions)]

    @property
    def rights(self) -> list[bool | None]:
        """Whether the model was right about each text; None where the review does not say."""
        claims = zip(self.predictions, map(claim, self.verdicts), strict=True)
        return [said.says(said.labels[aim.label]) == aim.switch_on if aim else None for said, aim in claims]

    @property
    def outcome(self) -> str:
        """A known mistake counts whatever is said of the other text."""
        verdicts, (original, edit, *_) = self.verdicts, [*self.rights, None, None]
        if not verdicts or None in verdicts:
            return "open"
        if False in (original, edit):
            return "wrong_both" if original is edit else "wrong_edit" if edit is False else "wrong_original"
        return next((one for one in (GARBLED, UNSURE) if one in verdicts), "right")


@dataclass(frozen=True)
class Filter:
    state: str | None = None
    outcome: str | None = None
    aim: Aim | None = None
    mistakes: bool = False  # against the gold labels
    words: str = ""  # in the text, the edit, the ID or the note
    order: str = "file"


def queue(store: Store, wanted: Filter) -> list[int]:
    """The finished searches that pass the filter."""
    tests, values = ["state != 'waiting'"], list[object]()
    for test, value in (("state = ?", wanted.state), ("coalesce(outcome, 'open') = ?", wanted.outcome)):
        if value:
            tests.append(test)
            values.append(value)
    if wanted.aim:
        tests.append("(label, switch_on) = (?, ?)")
        values += [wanted.aim.label, wanted.aim.switch_on]
    if wanted.mistakes:
        at = "label + 1" if store.subject.multilabel else "instr(said, '1')"
        tests.append(
            f"(SELECT substr(gold, {at}, 1) NOT IN ('?', substr(said, {at}, 1)) FROM scores WHERE row = rows.row)"
        )
    if words := phrase(wanted.words):
        tests.append(
            "(instr(written, ?) OR instr(lower(name), lower(?)) OR instr(lower(note), lower(?))"
            " OR (SELECT instr(words, ?) FROM words WHERE row = rows.row))"
        )
        values += [words, wanted.words.strip(), wanted.words.strip(), words]
    query = "SELECT search FROM searches JOIN rows USING (row) LEFT JOIN reviews USING (search)"
    return [one for (one,) in store.all(f"{query} WHERE {' AND '.join(tests)} ORDER BY {ORDERS[wanted.order]}", values)]


def item(store: Store, search: int) -> Item:
    found = store.all(
        "SELECT row, line, name, text, gold, aside, error, original, edit, coalesce(note, '') FROM searches"
        " JOIN rows USING (row) JOIN texts USING (row) LEFT JOIN reviews USING (search) WHERE search = ?",
        [search],
    )
    if not found:
        raise InputError(f"The audit has no search number {search}. An export as .csv lists them.")
    row, line, name, text, gold, aside, error, *review = found[0]
    return Item(search, row, line, name, text, gold, bool(aside), explanation_of(store, search), error, Review(*review))


def record(store: Store, search: int, review: Review) -> Item:
    """Save a review in place of any earlier one."""
    reviewed = replace(item(store, search), review=review)
    labels = range(len(store.subject.labels))
    allowed = {None, UNSURE, GARBLED, *(deserves(label, has) for label in labels for has in (True, False))}
    if not {review.original, review.edit} <= allowed:
        raise InputError("A verdict is one of the model's labels, unsure or garbled.")
    if len(review.note) > MAX_NOTE:
        raise InputError(f"A note can have up to {MAX_NOTE:,} characters. Shorten it.")
    values = [search, review.original, review.edit, review.note, reviewed.outcome]
    store.all("REPLACE INTO reviews VALUES (?, ?, ?, ?, ?)", values)
    return reviewed


def amend(store: Store, search: int, **fields: str | None) -> Item:
    """Change part of a review. A quick second key starts its change while the first one's is still running."""
    with store.saving():
        return record(store, search, replace(item(store, search).review, **fields))  # type: ignore[arg-type]


def marked(store: Store) -> tuple[int, ...]:
    """The searches that the user chose as examples for the report."""
    return store.note("examples", tuple[int, ...]) or ()


def mark(store: Store, search: int, chosen: bool) -> None:
    with store.saving():
        others = tuple(one for one in marked(store) if one != search)
        store.set_note("examples", tuple[int, ...], (*others, search) if chosen else others)


def outcomes(store: Store) -> dict[str, int]:
    """How many finished reviews came to each outcome."""
    counts = dict(store.all("SELECT outcome, count(*) FROM reviews GROUP BY 1"))
    return {outcome: counts[outcome] for outcome in OUTCOMES[1:] if outcome in counts}
