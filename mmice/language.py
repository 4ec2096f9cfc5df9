"""Which language a text is in, and which words that language has. The word counts are wordfreq's."""

import unicodedata
from collections.abc import Sequence
from functools import cache

import wordfreq

from mmice.errors import InputError
from mmice.text import word_list

DETECTED = ("en", "es", "pt", "fr", "it", "de")
MIN_ZIPF = 2.0  # once in ten million words; below that, word counts are mostly names and typing slips
_UNKNOWN_ZIPF = 2.0
_HEAD_START = 4.0  # a text must be ten thousand times likelier in another language to count as that one


def check_language(language: str) -> None:
    known = sorted(wordfreq.available_languages("small"))
    if language not in known:
        raise InputError(f"There is no word list for the language {language!r}. Choose one of: {', '.join(known)}.")


@cache
def lexicon(language: str, size: str = "best") -> dict[str, float]:
    """The language's words in lower case, commonest first, each with its Zipf frequency."""
    bands = wordfreq.get_frequency_list(language, size)[: round((9 - MIN_ZIPF) * 100) + 1]
    return {word: 9 - at / 100 for at, band in enumerate(bands) for word in band if word.replace("'", "").isalpha()}


def fold(word: str) -> str:
    """A word as the lexicon spells it."""
    return unicodedata.normalize("NFC", word).casefold().replace("’", "'")


def usual_language(texts: Sequence[str]) -> str | None:
    """The language of a collection, from texts all over it, or None where it cannot be told."""
    try:
        return detect(" ".join(text[:100] for text in texts[:: len(texts) // 40 + 1]))
    except InputError:
        return None


def detect(text: str, expected: str | None = None) -> str:
    """The text's language; a text too short to tell is in the `expected` one, or else English."""
    found = [fold(word) for word in word_list(text[:4000]) if word[0].isalpha()]
    totals = {}
    for language in dict.fromkeys((expected or "en", *DETECTED)):
        known = lexicon(language, "small")
        totals[language] = sum(known.get(word, _UNKNOWN_ZIPF) - _UNKNOWN_ZIPF for word in found)
    if sum(not word.isascii() for word in found) > 3 and not any(totals.values()):
        raise InputError("The text's language is not one that can be told by itself. State it, as in --language ru.")
    for favoured in ("en", "es"):
        totals[favoured] += _HEAD_START
    if expected:
        totals[expected] += _HEAD_START
    return max(totals, key=totals.__getitem__)
