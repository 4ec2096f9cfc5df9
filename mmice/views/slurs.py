"""Mask slurs, for a screen that a room can see. No list can be complete. A mask keeps the text's length."""

from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import regex

from mmice.views.markup import Html

MASK = "•"
_SPELLINGS = {"a": "aá4@", "e": "eé3", "i": "ií1!", "o": "oó0", "u": "uúü", "s": "s5$"}
_PLAIN = str.maketrans("áéíóú", "aeiou")
_LONGEST = 40
_WORD = regex.compile(r"[\p{L}\d$](?:[\p{L}\p{M}\d$]|[@!](?=\p{L}))*")
_TAG = regex.compile(r"(<[^>]*>)")
_INLINE = regex.compile(r"</?(?:span|del|ins|mark)\b")
_TOOLTIP = regex.compile(r'(?<= (?:title|aria-label)=")[^"]*')


def _spelt(word: str) -> str:
    """A letter may be drawn out, as people do to get past filters."""
    runs = regex.findall(r"((.)\2*)", word.translate(_PLAIN))
    return "".join(
        rf"(?:[{_SPELLINGS.get(letter, letter)}]\p{{M}}?){{{len(run)},{len(run) + 8}}}" for run, letter in runs
    )


@cache
def _pattern() -> regex.Pattern[str]:
    lines = (files(__package__) / "slurs.txt").read_text(encoding="utf-8").splitlines()
    listed = [word for line in lines if not line.startswith("#") for word in line.split()]
    return regex.compile("|".join(_spelt(form) for word in listed for form in (word, _plural(word))), regex.IGNORECASE)


def patterns() -> dict[str, str | int]:
    """For the browser. Both expressions keep to what JavaScript reads the same way."""
    return {"word": _WORD.pattern, "slur": _pattern().pattern, "longest": _LONGEST}


def _plural(word: str) -> str:
    if word.endswith("y"):
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("ch", "ón", "al", "z")) else "s")


@lru_cache(maxsize=4096)
def _is_slur(word: str) -> bool:
    return len(word) <= _LONGEST and bool(_pattern().fullmatch(word))


def _places(text: str) -> Iterator[int]:
    """The characters to hide: all of a slur but its first."""
    for word in _WORD.finditer(text):
        if _is_slur(word[0]):
            yield from range(word.start() + 1, word.end())


def _hide(text: str, places: set[int]) -> str:
    return "".join(MASK if at in places else letter for at, letter in enumerate(text)) if places else text


def mask_text(text: str) -> str:
    return _hide(text, set(_places(text)))


def mask_html(html: Html) -> Html:
    """A view's markup. A word may lie across tags, as in a heatmap of tokens or a diff of characters."""
    html = Html(_TOOLTIP.sub(lambda value: mask_text(value[0]), html))
    places: set[int] = set()
    for skipped in (None, "del", "ins"):
        offsets = list(_reading(html, skipped))
        text = "".join(html[at] for at in offsets)
        places.update(offsets[at] for at in _places(text))
    return Html(_hide(html, places))


def _reading(html: str, skipped: str | None) -> Iterator[int]:
    """The offsets of the text with one side of a diff `skipped`. With neither, every tag ends a word."""
    at, hidden = 0, False
    for part in _TAG.split(html):
        if not part.startswith("<"):
            yield from range(at, at if hidden else at + len(part))
        elif skipped and _INLINE.match(part):
            hidden = part.startswith(f"<{skipped}") or (hidden and part != f"</{skipped}>")
        else:
            yield at  # its bracket stands between the words
        at += len(part)


def mask_chart(value: Any) -> Any:
    """Every string in a figure's dictionary."""
    if isinstance(value, str):
        return mask_text(value)
    if isinstance(value, dict):
        return {key: part if key == "bdata" else mask_chart(part) for key, part in value.items()}
    if isinstance(value, list | tuple) or getattr(value, "dtype", None) == "object":
        return [mask_chart(part) for part in value]
    return value
