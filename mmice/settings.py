"""What a user can choose about a search."""

from dataclasses import dataclass, fields

from mmice.constraints import Constraints
from mmice.errors import InputError
from mmice.text import check_text

SEARCHES = ("guided", "thesis")
DEFAULT_SEARCH = "guided"
METRICS = ("levenshtein", "cosine", "mauve")
ATTRIBUTIONS = ("normal", "inverse", "combined", "normal-integrated", "inverse-integrated", "normal-l1", "random")
MAX_EDITS = 20
MAX_OPTIONS = 20


def check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"There is no {name} {value!r}. Choose one of: {', '.join(choices)}.")


def check_threshold(threshold: object) -> None:
    if not (isinstance(threshold, int | float) and 0 < threshold < 1):
        raise InputError(f"A threshold is a probability between 0 and 1, such as 0.9, not {threshold}.")


def default_attribution(thesis: bool, multilabel: bool) -> str:
    return ("inverse" if multilabel else "normal") if thesis else "combined"


def _check_numbers(settings: ThesisSettings | GuidedSettings) -> None:
    for field in fields(settings):
        value = getattr(settings, field.name)
        if field.type is int and not (isinstance(value, int) and 1 <= value <= 1000):
            raise InputError(f"{field.name} must be a whole number from 1 to 1000, not {value!r}.")
        if field.type is float and not (isinstance(value, int | float) and 0 < value <= 1):
            raise InputError(f"{field.name} must be above 0 and at most 1, not {value!r}.")


@dataclass(frozen=True)
class ThesisSettings:
    """The MMiCE search, with the values of Benoit Cea's thesis and code."""

    rounds: int = 3
    levels: int = 4
    max_rate: float = 0.55
    samples: int = 15
    beam: int = 3
    top_k: int = 30
    top_p: float = 0.95
    linear: bool = False  # raise the mask rate in equal steps until a fill flips, in place of bisecting
    early_stop: bool = True

    def __post_init__(self) -> None:
        _check_numbers(self)


@dataclass(frozen=True)
class GuidedSettings:
    """The guided search. Each round that fails looks at more places and more fills than the one before."""

    rounds: int = 12
    places: int = 4  # words looked at in the first round
    fills: int = 16  # fills tried on their passage in the first round
    beam: int = 2

    def __post_init__(self) -> None:
        _check_numbers(self)


SETTINGS: dict[str, type[ThesisSettings | GuidedSettings]] = {"guided": GuidedSettings, "thesis": ThesisSettings}


@dataclass(frozen=True)
class Fixed:
    """The part of an input that is never edited: a pair's other text, or a question with its options."""

    text: str
    options: tuple[str, ...] = ()
    first: bool = False  # it goes before the editable text

    def __post_init__(self) -> None:
        object.__setattr__(self, "options", tuple(self.options))
        if self.options and not 2 <= len(set(self.options)) == len(self.options) <= MAX_OPTIONS:
            raise InputError(f"A question needs from 2 to {MAX_OPTIONS} options, all different.")
        for part in (self.text, *self.options):
            if not (isinstance(part, str) and part.strip()):
                raise InputError("The fixed text, or one of the options, is empty. Write it in.")
            check_text(part)


@dataclass(frozen=True)
class Options:
    """Everything, besides the text, contrast and models, that decides which edits come back."""

    search: str
    attribution: str
    metric: str
    n_edits: int
    threshold: float | None
    seed: int
    max_calls: int | None
    max_seconds: float | None
    thesis: ThesisSettings | None = None
    guided: GuidedSettings | None = None
    constraints: Constraints = Constraints()
    hold_others: bool = False

    def __post_init__(self) -> None:
        check_choice("search", self.search, SEARCHES)
        check_choice("attribution", self.attribution, ATTRIBUTIONS)
        check_choice("metric", self.metric, METRICS)
        if not (isinstance(self.n_edits, int) and 1 <= self.n_edits <= MAX_EDITS):
            raise InputError(f"n_edits must be a whole number from 1 to {MAX_EDITS}, not {self.n_edits!r}.")
        if not (isinstance(self.seed, int) and 0 <= self.seed < 2**63):
            raise InputError(f"The seed must be a whole number, 0 or more, not {self.seed!r}.")
        if self.threshold is not None:
            check_threshold(self.threshold)
        for name, limit in (("max_calls", self.max_calls), ("max_seconds", self.max_seconds)):
            if limit is not None and not limit > 0:
                raise InputError(f"{name} must be above 0, not {limit}.")
        if getattr(self, self.search) is None:
            raise InputError(f"Those settings are not for the {self.search} search. Pass the search that they suit.")

    @property
    def settings(self) -> ThesisSettings | GuidedSettings:
        return getattr(self, self.search)
