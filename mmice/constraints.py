"""What an edit may not do: locks, bans, and edits already seen."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import regex

from mmice.errors import InputError
from mmice.text import Change, Span, apply, merge_neighbours, words

_NUMBER = r"\d+(?:[.,]\d+)?"
_UNIT = r"(?:[mcdkµμn]?(?:m[23²³]?|g|l|mol)|cc|mmHg|[UH]{2}|UI|IU|lbs?|oz|ft|°[CF]?|%|(?:mil[il]+|cent[ií])met\w+)"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary|rero)?|mar(?:ch|zo)?|apr(?:il)?|mayo?|jun(?:e|io)?|jul(?:y|io)?|aug(?:ust)?"
    r"|sep?t?(?:ember|iembre)|sept?|oct(?:ober|ubre)?|nov(?:ember|iembre)?|dec(?:ember)?"
    r"|ene(?:ro)?|abr(?:il)?|ago(?:sto)?|dic(?:iembre)?)"
)
_DAY, _YEAR = r"\d{1,2}(?:st|nd|rd|th)?", r"(?:,?\ (?:del?\ )?\d{4})"
PATTERNS = {
    "measurements": rf"(?i)(?<![\w.,]){_NUMBER}(?:\s?[x×–-]\s?{_NUMBER}){{0,2}}\s?{_UNIT}(?:/\w+)?(?!\w)",
    "dates": rf"""(?ix)\b(?: \d{{1,4}}([/.-])\d{{1,2}}\1\d{{1,4}} | \d{{1,2}}/\d{{4}} | (?:19|20)\d\d
        | {_DAY}\ (?:de\ |of\ )?{_MONTH}\b{_YEAR}? | {_MONTH}\.?(?:\ {_DAY}\b{_YEAR}?|{_YEAR}) )\b""",
    "handles": r"(?<!\w)[@#]\w+",
    # A few words and a colon that open a line, a line in capitals, or capitals and a colon anywhere.
    "headings": r"(?m)^[ \t]*\K(?:\p{L}++(?: \p{L}++){0,3}:|\p{Lu}{2}[\p{Lu}\p{M} ]{0,60}(?=\r?\n))"
    r"|\b\p{Lu}[\p{Lu}\p{M}]++(?: [\p{Lu}\p{M}]++){0,3}:",
}
MAX_PHRASES = 1000
_PATTERN_SECONDS = 1
_SPACED = r"[^\W\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"  # a letter of a script that puts spaces between words


@lru_cache(maxsize=4096)
def _plain(character: str) -> str:
    parts = unicodedata.normalize("NFD", character.casefold().replace("’", "'"))
    return "".join(part for part in parts if not unicodedata.combining(part))


def _whole_words(text: str, found: Iterable[Span]) -> tuple[Span, ...]:
    spans = words(text)
    whole = set()
    for span in found:
        first = bisect_right(spans, span.start, key=lambda word: word.end)
        end = bisect_left(spans, span.end, key=lambda word: word.start)
        if first < end:
            whole.add(Span(spans[first].start, spans[end - 1].end))
    return tuple(sorted(whole))


def _occurrences(text: str, phrases: Sequence[str]) -> list[Span]:
    """Whatever the capitals, accents and spacing."""
    wanted = [parts for phrase in phrases if (parts := "".join(map(_plain, phrase)).split())]
    if not wanted:
        return []
    letters = list(map(_plain, text))
    plain, origins = "".join(letters), [at for at, some in enumerate(letters) for _ in some]
    found = []
    for parts in wanted:
        opening, closing = (
            guard if regex.match(_SPACED, edge) else ""
            for guard, edge in ((f"(?<!{_SPACED})", parts[0][0]), (f"(?!{_SPACED})", parts[-1][-1]))
        )
        matches = regex.finditer(opening + r"\s+".join(map(regex.escape, parts)) + closing, plain, overlapped=True)
        found += [Span(origins[match.start()], origins[match.end() - 1] + 1) for match in matches]
    return found


def _listed(items: object) -> list:
    """One phrase counts as a list of one, and not of its letters."""
    listed = list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]
    if len(listed) > MAX_PHRASES:
        raise InputError(f"There are {len(listed):,} locks or bans, and the limit is {MAX_PHRASES:,}. Use a pattern.")
    return listed


def find(text: str, places: Sequence[str | Span]) -> tuple[Span, ...]:
    """The whole words that each span covers, and those of every occurrence of each phrase."""
    places = _listed(places)
    spans = [place for place in places if not isinstance(place, str)]
    if not all(isinstance(span, Span) and 0 <= span.start < span.end <= len(text) for span in spans):
        raise InputError("Name words by a phrase, or by a Span that lies within the text.")
    return _whole_words(text, spans + _occurrences(text, [place for place in places if isinstance(place, str)]))


def find_patterns(text: str, patterns: Sequence[str]) -> tuple[Span, ...]:
    """The whole words that match: each pattern is one of PATTERNS by name, or a regular expression."""
    found: list[Span] = []
    for pattern in _listed(patterns):
        try:
            matches = regex.finditer(PATTERNS.get(pattern, pattern), text, timeout=_PATTERN_SECONDS)
            found += [Span(*match.span()) for match in matches if match[0]]
        except regex.error, TypeError, TimeoutError:
            raise InputError(
                "A lock's pattern is not a regular expression, or it takes too long. "
                f"Correct it, or choose from: {', '.join(PATTERNS)}."
            ) from None
    return _whole_words(text, found)


def touch(first: Change, second: Change) -> bool:
    return first.start <= second.end + 1 and second.start <= first.end + 1


def alike(first: Change, second: Change) -> bool:
    """Whether two changes write the same word, in one form or another, alone or with others."""
    shorter, longer = sorted(("".join(map(_plain, one.new)).strip() for one in (first, second)), key=len)
    within = bool(shorter) and f" {shorter} " in f" {longer} "
    return shorter == longer or within or (len(shorter) > 3 and longer.startswith(shorter[:-1]))


def repeats(changes: Sequence[Change], earlier: Sequence[Change]) -> bool:
    """Whether an edit holds all of an earlier one."""
    return all(any(touch(one, other) and alike(one, other) for one in changes) for other in earlier)


def _moved(span: Span, changes: Sequence[Change]) -> Span:
    """Where a span lies after changes that do not cut across its ends."""
    growth = [(one, len(one.new) - (one.end - one.start)) for one in changes]
    return Span(
        span.start + sum(by for one, by in growth if one.end <= span.start),
        span.end + sum(by for one, by in growth if one.start < span.end),
    )


@dataclass(frozen=True)
class Constraints:
    """On one text."""

    locked: tuple[Span, ...] = ()
    only: tuple[Span, ...] = ()  # if there are any, changes lie in them, and new words may go right beside them
    banned: tuple[str, ...] = ()
    unlike: tuple[tuple[Change, ...], ...] = ()

    @staticmethod
    def of(
        text: str,
        lock: Sequence[str | Span],
        lock_patterns: Sequence[str],
        only: Sequence[str | Span],
        ban: Sequence[str],
        unlike: Iterable[Sequence[Change]],
    ) -> Constraints:
        free, banned = find(text, only), tuple(_listed(ban))
        if only and not free:
            raise InputError("None of the words that may change is in the text. Check their spelling.")
        if not all(isinstance(phrase, str) for phrase in banned):
            raise InputError("A ban is a word or a phrase.")
        locked = tuple(sorted({*find(text, lock), *find_patterns(text, lock_patterns)}))
        return Constraints(locked, merge_neighbours(text, free), banned, tuple(filter(None, map(tuple, unlike))))

    def frees(self, text: str, span: Span) -> bool:
        """Whether the span may be rewritten or, if it is empty, written into."""
        if any(span.overlaps(lock) for lock in self.locked):
            return False
        return not self.only or any(
            not (text[span.start : free.start] + text[free.end : span.end]).strip() for free in self.only
        )

    def allows(self, text: str, changes: Sequence[Change]) -> bool:
        if not all(self.frees(text, one.span) for one in changes) or any(repeats(changes, one) for one in self.unlike):
            return False
        if not self.banned:
            return True
        edited, reach, shift = apply(text, changes), 2 * max(map(len, self.banned)) + 16, 0
        for change in sorted(changes):
            written = Span(change.start, change.start + len(change.new)).shifted(shift)
            shift += len(change.new) - (change.end - change.start)
            start = max(written.start - reach, 0)
            nearby = _occurrences(edited[start : written.end + reach], self.banned)
            if any(one.shifted(start).overlaps(written) for one in nearby):
                return False
        return True

    def after(self, changes: Sequence[Change]) -> Constraints:
        """The same locks and bans, on the text with those allowed changes made."""
        if not changes:
            return self
        locked, only = (tuple(_moved(span, changes) for span in spans) for spans in (self.locked, self.only))
        return replace(self, locked=locked, only=only, unlike=())
