"""Saving each score and each search as it finishes, with the counts that findings are made from."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence

import Levenshtein

from mmice.audit.phrases import folded, is_word, padded, phrase
from mmice.audit.steps import Failure, Found
from mmice.audit.store import Damaged, Store
from mmice.errors import InputError
from mmice.explanation import Explanation, Prediction
from mmice.text import Change

SMALL_SHARE, SMALL_WORDS = 0.05, 2  # an edit is small within either: MiCE's bound, and one for short texts
CHANCE_UNIT = 1_000_000  # whole numbers add up to the same in any order


def mask(prediction: Prediction) -> str:
    given = set(prediction.given())
    return "".join("1" if label in given else "0" for label in prediction.labels)


def save_scores(store: Store, rows: Sequence[tuple[int, str]], answers: Sequence[Prediction | Failure]) -> None:
    with store.saving():
        for (row, text), answer in zip(rows, answers, strict=True):
            if isinstance(answer, Failure):
                reason = answer.reason if text.strip() else "The row has no text."
                store.all("INSERT INTO scores (row, error) VALUES (?, ?)", [row, reason])
                continue
            long = answer.read.of(text).strip() != text.strip()
            contrast = answer.labels.index(answer.default_contrast)
            store.all("INSERT INTO scores VALUES (?, ?, ?, ?, NULL)", [row, mask(answer), contrast, long])
            store.all("INSERT INTO probabilities VALUES (?, ?)", [row, json.dumps(answer.probabilities)])


def save_search(store: Store, search: int, result: Found | Failure) -> None:
    with store.saving():
        if isinstance(result, Failure):
            store.all("UPDATE searches SET state = 'failed', error = ? WHERE search = ?", [result.reason, search])
            return
        explanation, small = result.explanation, False
        values: tuple[object, ...] = ("unflipped", None, None, None, None, None)
        if explanation.edits:
            edit, old = explanation.edits[0], folded(explanation.text)
            distance = Levenshtein.distance(old, folded(edit.text), score_hint=32)
            small = distance <= max(SMALL_WORDS, SMALL_SHARE * len(old))
            probability = edit.probabilities[explanation.prediction.labels.index(explanation.contrast)]
            certainty = probability if explanation.switch_on else 1 - probability
            written = padded(" ".join(change.new for change in edit.changes))
            values = ("flipped", distance / len(old), result.fluency, small, certainty, written)
        store.all(
            "UPDATE searches SET (state, size, fluency, small, certainty, written, switch_on) = (?, ?, ?, ?, ?, ?, ?)"
            " WHERE search = ?",
            [*values, explanation.switch_on, search],
        )
        store.all("INSERT INTO explanations VALUES (?, ?)", [search, explanation.to_json()])
        if store.one("SELECT NOT (aside OR repeated) FROM searches JOIN rows USING (row) WHERE search = ?", [search]):
            _count(store, search, explanation, small)


def _count(store: Store, search: int, explanation: Explanation, small: bool) -> None:
    text, aim = explanation.text, (explanation.prediction.labels.index(explanation.contrast), explanation.switch_on)
    changes = explanation.edits[0].changes if explanation.edits else ()
    uses = Counter(filter(is_word, folded(explanation.prediction.read.of(text))))
    old = Counter(word for change in changes for word in folded(change.span.of(text)) if is_word(word))
    new = Counter(word for change in changes for word in folded(change.new) if is_word(word))
    removed, inserted = (old - new, new - old) if small else (Counter(), Counter())
    moves = [("removed", word, "") for word in removed] + [("inserted", "", word) for word in inserted]
    moves += [("change", *pair) for pair in _phrases(text, changes)]
    rows = ((kind, *aim, before, after, search) for kind, before, after in moves)
    store.many("INSERT OR IGNORE INTO moves VALUES (?, ?, ?, ?, ?, ?)", rows)
    # The chance that an edit of this size, placed blindly, would remove the word from this text.
    spared = 1 - min(removed.total() / max(uses.total(), 1), 1)
    store.many(
        "INSERT INTO vocabulary VALUES (?, ?, ?, 1, ?, ?) ON CONFLICT (label, switch_on, word) DO UPDATE"
        " SET texts = texts + 1, uses = uses + excluded.uses, chance = chance + excluded.chance",
        ((*aim, word, count, round(CHANCE_UNIT * (1 - spared**count))) for word, count in uses.items()),
    )


def _phrases(text: str, changes: Sequence[Change]) -> Iterator[tuple[str, str]]:
    """Each change as old and new words. An insertion takes the next word along, which says where it goes."""
    for change in changes:
        old, new = phrase(change.span.of(text)), phrase(change.new)
        if new and not old:
            following, preceding = folded(text[change.end : change.end + 100]), folded(text[: change.start][-100:])
            if following and is_word(following[0]):
                old, new = following[0], f"{new} {following[0]}"
            elif preceding:
                old, new = preceding[-1], f"{preceding[-1]} {new}"
        if old != new:
            yield old, new


def explanation_of(store: Store, search: int) -> Explanation | None:
    """As it was saved, without its trace. None if the search is waiting or failed."""
    saved = store.one("SELECT json FROM explanations WHERE search = ?", [search])
    return None if saved is None else parse_explanation(store, saved)


def parse_explanation(store: Store, saved: str) -> Explanation:
    try:
        explanation = Explanation.from_json(saved)
    except InputError as error:
        raise (error if "newer version" in str(error) else Damaged(store.path)) from None
    if explanation.prediction.labels != store.subject.labels:
        raise Damaged(store.path)
    return explanation
