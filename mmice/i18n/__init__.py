"""The interface's words, in English and Spanish.

A language is a folder of TOML catalogues, all of which are loaded. `[search] title = "…"` is
the key `search.title`. A key with `one` and `other` entries is chosen by its `count`.
"""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

LANGUAGES = {"en": "English", "es": "Español"}
DEFAULT_LANGUAGE = "en"


def language_of(locale: str | None) -> str:
    """The interface language for a locale such as `es-CL` or `es_ES.UTF-8`."""
    code = (locale or "").replace("_", "-").split("-")[0].lower()
    return code if code in LANGUAGES else DEFAULT_LANGUAGE


@cache
def catalogue(language: str) -> Mapping[str, str]:
    """Every phrase of a language, by its dotted key."""
    phrases: dict[str, str] = {}
    for file in (files(__name__) / language).iterdir():
        if file.name.endswith(".toml"):
            phrases.update(_flatten(tomllib.loads(file.read_text(encoding="utf-8"))))
    return phrases


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


@dataclass(frozen=True)
class Translator:
    """Phrases and numbers in one language. What it returns is plain text, not yet escaped."""

    language: str = DEFAULT_LANGUAGE

    def __call__(self, key: str, /, **values: object) -> str:
        phrases = catalogue(self.language)
        if key not in phrases and "count" in values:
            key += ".one" if values["count"] == 1 else ".other"
        return phrases[key].format(**values)

    def name(self, group: str, value: str) -> str:
        """The phrase for one of the library's values, or the value itself if it has none."""
        return catalogue(self.language).get(f"{group}.{value}", value)

    def number(self, value: float, decimals: int = 2) -> str:
        return f"{value:.{decimals}f}".replace(".", self("format.decimal"))

    def percent(self, share: float, decimals: int = 0) -> str:
        return self("format.percent", number=self.number(100 * share, decimals))

    def probability(self, value: float) -> str:
        """A percentage that rounding never turns into certainty, or into an exact tie."""
        if value > 0.999:
            return ">" + self.percent(0.999, 1)
        if value < 0.001:
            return "<" + self.percent(0.001, 1)
        delicate = value > 0.99 or value < 0.01 or abs(value - 0.5) < 0.01
        return self.percent(value, 1 if delicate else 0)

    def listing(self, items: Sequence[str]) -> str:
        """Items joined as "a, b and c"."""
        if len(items) < 2:
            return "".join(items)
        return self("format.list", first=", ".join(items[:-1]), last=items[-1])
