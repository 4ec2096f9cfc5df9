"""Undo every change that an edit can do without."""

from collections.abc import Generator, Iterator, Sequence

from mmice.search.critic import Critic
from mmice.search.passage import Passages
from mmice.search.run import Bounds, Run
from mmice.text import Change, apply, changes_between, words

_BETWEEN = 1  # words; the fluency model cannot tell whether changes further apart need each other for grammar
_HARMLESS = 1.5  # nats of strain


def prune(run: Run, text: str, doubtful: Sequence[Change]) -> Generator[None, None, str]:
    """Returns a flipping text in which no change can be undone without losing the flip or the grammar."""
    number, needed = 0, set[Change]()
    while True:
        tried: list[str] = []
        smaller = None
        # Each change dropped means that all must be tried again, so those that have proved needed go last.
        changes = sorted(
            changes_between(run.text, text),
            key=lambda one: (one in needed, doubtful.index(one) if one in doubtful else len(doubtful)),
        )
        for change, undone, entangled in _undoings(run.text, changes):
            tried += run.check([undone])
            if run.flipped(tried[-1:]) == [undone] and not (entangled and _jars(run.critic, text, undone)):
                smaller = undone
                break
            needed.add(change)
        if tried:
            number += 1
            run.record(text, number, Bounds(0, 0, 0), (), tried, [smaller or text], "prune")
            yield
        if not smaller:
            return text
        text = smaller


def _undoings(original: str, changes: Sequence[Change]) -> Iterator[tuple[Change, str, bool]]:
    """The text with one change undone, or one end of a longer change; and whether another change lies near."""
    for change in changes:
        others = [other for other in changes if other != change]
        gaps = (original[min(change.end, other.end) : max(change.start, other.start)] for other in others)
        near = any(len(words(gap)) <= _BETWEEN for gap in gaps)
        if others:
            yield change, apply(original, others), near
        for part in _parts(original, change):
            yield change, apply(original, [*others, part]), True


def _parts(original: str, change: Change) -> Iterator[Change]:
    old, new = words(change.span.of(original)), words(change.new)
    if len(old) > 1 and len(new) > 1:
        yield Change(change.start + old[1].start, change.end, change.new[new[1].start :])
        yield Change(change.start, change.start + old[-2].end, change.new[: new[-2].end])


def _jars(critic: Critic, text: str, undone: str) -> bool:
    return sum(critic.strains(Passages(text), changes_between(text, undone))) > _HARMLESS
