"""Words as an audit counts and looks them up: in lower case, with one space between them."""

from collections.abc import Sequence

from mmice.errors import InputError
from mmice.language import fold
from mmice.text import Span, word_list, words


def folded(text: str) -> list[str]:
    return [fold(word) for word in word_list(text)]


def phrase(text: str) -> str:
    return " ".join(folded(text))


def padded(text: str) -> str:
    """One text holds another as whole words exactly when its padded form holds the other's."""
    return f" {phrase(text)} "


def pattern(term: str) -> str:
    """What to look for in a padded text. A final * stands for any ending."""
    if not phrase(term.strip().removesuffix("*")):
        raise InputError("A term is empty. Write a word or phrase.")
    return padded(term.strip()[:-1]).rstrip() if term.strip().endswith("*") else padded(term)


def is_word(token: str) -> bool:
    """As against a mark of punctuation. An emoji is a word."""
    return any(map(str.isalnum, token)) or token >= "\u2600"


def places(text: str, wanted: Sequence[str], read: Span) -> list[Span]:
    """Where the words stand in a row, in the part that the model reads, without overlaps."""
    spans = [span for span in words(text) if read.holds(span)]
    keys, size = [fold(span.of(text)) for span in spans], len(wanted)
    found: list[Span] = []
    for at in range(len(keys) - size + 1):
        if keys[at : at + size] == list(wanted) and not (found and spans[at].start < found[-1].end):
            found.append(Span(spans[at].start, spans[at + size - 1].end))
    return found
