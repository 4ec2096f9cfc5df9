import re
from dataclasses import fields
from pathlib import Path
from string import Formatter

import pytest

import mmice
from mmice.explanation import REASONS
from mmice.i18n import Translator, catalogue, language_of
from mmice.presets import resources
from mmice.settings import ATTRIBUTIONS, METRICS, SEARCHES, GuidedSettings, ThesisSettings

PACKAGE = Path(mmice.__file__).parent
PAGES = sorted((resources() / "pages").glob("*.py"))


def placeholders(language: str) -> dict[str, set[str]]:
    phrases = catalogue(language).items()
    return {key: {name for _, name, *_ in Formatter().parse(phrase) if name} for key, phrase in phrases}


def test_both_languages_have_the_same_phrases_with_the_same_blanks() -> None:
    assert placeholders("es") == placeholders("en")


def test_every_phrase_that_the_code_names_exists() -> None:
    source = "".join(path.read_text(encoding="utf-8") for path in [*PACKAGE.rglob("*.py"), *PAGES])
    named = set(re.findall(r'\bt\(\s*"([\w.]+)"', source))
    assert "explain.best" in named
    assert {key for key in named if not {key, f"{key}.other"} & catalogue("en").keys()} == set()


def test_every_choice_that_the_library_offers_has_a_name() -> None:
    offered = {
        "searches": SEARCHES,
        "metrics": METRICS,
        "metric_help": METRICS,
        "attributions": ATTRIBUTIONS,
        "attribution_help": [method.partition("-")[0] for method in ATTRIBUTIONS],
        "outcome": REASONS.keys() - {"running"},
        "setting": [field.name for field in fields(ThesisSettings) + fields(GuidedSettings)],
        "page": [page.stem.partition("_")[2].lower() for page in PAGES],
    }
    assert {f"{group}.{name}" for group, names in offered.items() for name in names} - catalogue("en").keys() == set()


@pytest.mark.parametrize(("locale", "language"), [("es-CL", "es"), ("es_ES.UTF-8", "es"), ("fr", "en"), (None, "en")])
def test_the_language_follows_the_locale(locale: str | None, language: str) -> None:
    assert language_of(locale) == language


@pytest.mark.parametrize(
    ("value", "shown"), [(0.97, "97%"), (0.9996, ">99.9%"), (0.996, "99.6%"), (0.504, "50.4%"), (1e-5, "<0.1%")]
)
def test_rounding_never_makes_a_probability_certain(value: float, shown: str) -> None:
    assert Translator("en").probability(value) == shown
