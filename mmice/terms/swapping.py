"""Put one term in another's place, in the same grammatical form and with the same capitals."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import regex

from mmice.language import fold
from mmice.terms import grammar
from mmice.terms.sets import Form, TermSet
from mmice.text import Change, Span, apply, match_case, word_list, words

_NUMBER = regex.compile(r"(?<!\w)\d{1,3}(?!\d)")
_POSSESSIVE = regex.compile(r"(?<=\w)['’]s$", regex.IGNORECASE)
_OPENS_SENTENCE = regex.compile(r"(?<=(?:^|[.!?…\n])[\s\"“‘'(¿¡]{0,9})")
_SHORT = 4  # letters. In so short a word an accent tells words apart: él and el, mamá and mama
_LOOK_BACK = 3  # words, for a determiner that shows the gender


@dataclass(frozen=True)
class Swap:
    """Every mention of `source` turned into `target`. Where the text has both, they change places."""

    source: str
    target: str
    changes: tuple[Change, ...]
    text: str
    exchanged: bool = False


@dataclass(frozen=True)
class _Mention:
    first: int  # the index of its first word
    span: Span
    term: str
    slot: dict[str, Form]


def swaps(text: str, terms: TermSet) -> list[Swap]:
    """The text with each term that it mentions swapped for each of the others. Empty if it mentions none."""
    reader = _Reader(text, terms)
    mentions = list(reader.mentions())
    present = list(dict.fromkeys(mention.term for mention in mentions))
    found: dict[str, Swap] = {}
    for source, target in ((source, target) for source in present for target in terms.terms if source != target):
        into = {source: target, target: source}
        moves = [(mention, mention.slot.get(into[mention.term])) for mention in mentions if mention.term in into]
        # Swapping only some of the mentions would make a text about neither term.
        if all(form for _, form in moves):
            changes = tuple(change for mention, form in moves if form for change in reader.rewrite(mention, form))
            edited = apply(text, changes)
            found.setdefault(edited, Swap(source, target, changes, edited, target in present))
    return [swap for edited, swap in found.items() if edited != text]


def _key(word: str) -> str:
    """A word as it is looked up: any number is the same, and people leave accents out."""
    word = _NUMBER.sub("0", fold(_POSSESSIVE.sub("", word)))
    return word if len(word) <= _SHORT else regex.sub("[\u0301\u0308]", "", unicodedata.normalize("NFD", word))


@lru_cache(maxsize=32)
def _index(terms: TermSet) -> dict[tuple[str, ...], list[tuple[str, dict[str, Form]]]]:
    index: dict[tuple[str, ...], list[tuple[str, dict[str, Form]]]] = {}
    for slot in terms.slots:
        for term, form in slot.items():
            index.setdefault(tuple(map(_key, word_list(form.words))), []).append((term, slot))
    return index


def _number_in(phrase: str) -> int:
    return int(found[0]) if (found := _NUMBER.search(phrase)) else 0


class _Reader:
    def __init__(self, text: str, terms: TermSet) -> None:
        self._text, self._terms, self._spans = text, terms, words(text)

    def _word(self, at: int) -> str:
        return fold(self._spans[at].of(self._text)) if 0 <= at < len(self._spans) else ""

    def mentions(self) -> Iterator[_Mention]:
        """From left to right, the longest form first."""
        index = _index(self._terms)
        keys = [_key(span.of(self._text)) for span in self._spans]
        lengths = sorted(set(map(len, index)), reverse=True)
        at = 0
        while at < len(keys):
            ends = (at + length for length in lengths if at + length <= len(keys))
            readings = ((end, self._choose(at, end, index.get(tuple(keys[at:end]), []))) for end in ends)
            end, mention = next((one for one in readings if one[1]), (at + 1, None))
            if mention:
                yield mention
            at = end

    def _choose(self, first: int, end: int, listed: list[tuple[str, dict[str, Form]]]) -> _Mention | None:
        """A word may be several forms at once. Its neighbours decide, and then the list's order."""
        listed = [(term, slot) for term, slot in listed if self._fits(slot[term], first, end)]
        if not listed:
            return None
        written = _POSSESSIVE.sub("", self._text[self._spans[first].start : self._spans[end - 1].end])
        feminine = self._is_feminine(first)

        def misfit(reading: tuple[str, dict[str, Form]]) -> tuple[int, bool, bool, bool]:
            form = reading[1][reading[0]]
            years = abs(_number_in(form.words) - _number_in(written))
            return years, not form.leads, not form.follows, form.feminine != feminine

        start = self._spans[first].start
        return _Mention(first, Span(start, start + len(written)), *min(listed, key=misfit))

    def _fits(self, form: Form, first: int, end: int) -> bool:
        if form.follows:
            return grammar.is_to_be(self._word(first - 1))
        return not form.leads or grammar.can_be_described(self._word(end))

    def _is_feminine(self, at: int) -> bool:
        for word in map(self._word, range(at - 1, at - 1 - _LOOK_BACK, -1)):
            if not word.isalpha():
                break
            if (feminine := grammar.gender_of(word)) is not None:
                return feminine
        return len(self._word(at - 1)) > _SHORT and self._word(at - 1).endswith(("a", "as"))

    def rewrite(self, mention: _Mention, form: Form) -> Iterator[Change]:
        old, listed = mention.span.of(self._text), mention.slot[mention.term].words
        yield from self._articles(mention, form)
        if old.isupper() and len(old) > 1 and not listed.isupper():
            new = form.words.upper()
        elif old.islower() and not listed.islower():
            new = form.words.lower()
        elif listed[0].islower() or _OPENS_SENTENCE.match(self._text, mention.span.start):
            new = match_case(form.words, old[0])
        else:
            new = form.words  # the old word's capital was its own, as in "Muslim"
        if new != old:
            yield Change(mention.span.start, mention.span.end, new)

    def _articles(self, mention: _Mention, form: Form) -> list[Change]:
        """The changes that keep the words before a term in agreement with it."""
        at = mention.first - 1
        if self._terms.language == "en" and self._word(at) in ("a", "an"):
            return self._replaced(at, at, grammar.article_for(form.words), mention)
        changes: list[Change] = []
        if form.feminine is None or form.feminine == mention.slot[mention.term].feminine:
            return changes
        while grammar.gender_of(self._word(at)) is not None:
            # "de la" becomes "del".
            first = at - (grammar.gender_of(f"{self._word(at - 1)} {self._word(at)}") is not None)
            determiner = " ".join(map(self._word, range(first, at + 1)))
            changes[:0] = self._replaced(first, at, grammar.in_gender(determiner, form.feminine), mention)
            at = first - 1
        return changes

    def _replaced(self, first: int, last: int, new: str, mention: _Mention) -> list[Change]:
        span = Span(self._spans[first].start, self._spans[last].end)
        old = span.of(self._text)
        if _index(self._terms).keys() & {(_key(self._word(at)),) for at in (first, last)}:
            return []  # the list has its own say about this word
        cased = new.upper() if (old + mention.span.of(self._text)).isupper() else match_case(new, old)
        return [] if fold(old) == new else [Change(span.start, span.end, cased)]
