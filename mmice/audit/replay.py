"""The reviewed texts as a regression suite for another model, or another version of the same one."""

from collections.abc import Mapping
from dataclasses import dataclass

from mmice.audit import review
from mmice.audit.rules import BATCH
from mmice.audit.store import Store
from mmice.errors import InputError
from mmice.tables import fold, listing
lazy from mmice.explainer import Explainer

# By whether the audited model was right, and whether the other one is.
RESULTS = {(True, False): "newly_wrong", (False, False): "still_wrong", (False, True): "fixed", (True, True): "right"}


@dataclass(frozen=True)
class Case:
    search: int
    line: int
    side: str  # "original" or "edit"
    label: str  # as the audited model names it
    deserved: bool
    result: str


def judged_labels(store: Store) -> list[str]:
    """The labels that the reviews speak of."""
    verdicts = store.all("SELECT original FROM reviews UNION SELECT edit FROM reviews")
    return sorted({store.subject.labels[aim.label] for (verdict,) in verdicts if (aim := review.claim(verdict))})


def replay(store: Store, explainer: Explainer, mapping: Mapping[str, str] | None = None) -> list[Case]:
    """A case for each text with a definite verdict. `mapping` gives the other model's name for a label."""
    labels = store.subject.labels
    renamed = {labels[store.subject.place(old)]: new for old, new in (mapping or {}).items()}
    theirs = {fold(label): label for label in explainer.labels}
    judged = []
    for (search,) in store.all("SELECT search FROM reviews JOIN searches USING (search) ORDER BY row, label"):
        item = review.item(store, search)
        texts = [item.text, *(edit.text for edit in item.explanation.edits[:1])] if item.explanation else []
        for side, text, verdict, right in zip(("original", "edit"), texts, item.verdicts, item.rights, strict=False):
            if aim := review.claim(verdict):
                judged.append((text, bool(right), (search, item.line, side, labels[aim.label], aim.switch_on)))
    if not judged:
        raise InputError(f"{store.path.name} has no reviewed texts to replay. Review some on the app's Audit page.")
    if unknown := [label for label in judged_labels(store) if fold(renamed.get(label, label)) not in theirs]:
        raise InputError(
            f"The other model has no label for {listing(unknown)}. Its labels are: {listing(explainer.labels)}. "
            "Match them with --map OLD=NEW."
        )
    cases = []
    for at in range(0, len(judged), BATCH):
        some = judged[at : at + BATCH]
        for (_, was_right, case), now in zip(some, explainer.predict_all([one[0] for one in some]), strict=True):
            is_right = now.says(theirs[fold(renamed.get(case[3], case[3]))]) == case[4]
            cases.append(Case(*case, RESULTS[was_right, is_right]))
    return cases
