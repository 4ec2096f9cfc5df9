"""What an audit is of, and what it is asked to do."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from mmice.choice import ModelChoice
from mmice.constraints import Constraints
from mmice.errors import InputError
from mmice.explanation import Models, Prediction
from mmice.presets import preset_folders
from mmice.settings import DEFAULT_SEARCH, METRICS, SEARCHES, check_choice
from mmice.text import Span

TEST_SHARE = 1 / 3  # of the rows, set aside before any finding is looked for
KINDS = ("all", "sample", "mistakes", "none")
DIRECTIONS = ("off", "on", "both")


@dataclass(frozen=True)
class Columns:
    """Which of the file's columns are which. `mapping` pairs gold names with the model's labels."""

    text: str | None = None
    id: str | None = None  # None takes the column called "id", if there is one; "" takes none
    gold: tuple[str, ...] = ()
    mapping: tuple[tuple[str, str | None], ...] = ()


@dataclass(frozen=True)
class Settings:
    """Arguments of `Explainer.explain`. The seed also chooses the test rows and the samples."""

    search: str = DEFAULT_SEARCH
    metric: str = METRICS[0]
    seed: int = 0
    max_calls: int | None = None
    hold_others: bool = False
    lock: tuple[str, ...] = ()
    lock_patterns: tuple[str, ...] = ()
    ban: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_choice("search", self.search, SEARCHES)
        check_choice("metric", self.metric, METRICS)
        if not 0 <= self.seed < 2**63:
            raise InputError(f"The seed must be a whole number, 0 or more, not {self.seed}.")
        if self.max_calls is not None and self.max_calls < 1:
            raise InputError(f"max_calls must be above 0, not {self.max_calls}.")
        Constraints.of("", self.lock, self.lock_patterns, (), self.ban, ())  # or a bad pattern would fail every row


@dataclass(frozen=True)
class Selection:
    """Which rows to explain. Selections add up, and no row is searched twice toward the same label.

    With a multilabel model, `labels` are switched in `direction`, and `size` counts for each label and direction.
    Otherwise `labels` keeps the rows that the model gives one of them. Empty means every label, except that
    explaining all rows then switches only each row's most probable one.
    """

    kind: str = "all"
    size: int | None = None  # at most; a sample needs it
    labels: tuple[str, ...] = ()
    direction: str = "both"

    def __post_init__(self) -> None:
        check_choice("selection", self.kind, KINDS)
        check_choice("direction", self.direction, DIRECTIONS)
        if (self.size is None and self.kind == "sample") or (self.size is not None and self.size < 1):
            raise InputError("Give the sample's size, 1 or more, with --size.")


@dataclass(frozen=True)
class Subject:
    """The models as they were loaded. Two audits of equal subjects would get the same answers."""

    labels: tuple[str, ...]
    multilabel: bool
    thresholds: tuple[float | None, ...]
    models: Models

    def prediction(self, probabilities: tuple[float, ...], read: Span) -> Prediction:
        return Prediction(self.labels, self.multilabel, probabilities, read, self.thresholds)

    def place(self, label: str) -> int:
        """A label's index, by its name in any letter case."""
        for same in (str.__eq__, lambda one, other: one.casefold() == other.casefold()):
            for at, name in enumerate(self.labels):
                if same(name, label):
                    return at
        raise InputError(f"The model has no label {label!r}. Its labels are: {', '.join(self.labels[:20])}.")

    def named(self, mask: str) -> list[str]:
        """The labels that are on in a row of the store."""
        return [label for label, mark in zip(self.labels, mask, strict=True) if mark == "1"]

    @property
    def identity(self) -> tuple[object, ...]:
        """Without the names, since a model's folder can be moved."""
        models = self.models
        weights = (models.predictor.fingerprint, models.editor.fingerprint, models.fluency.fingerprint)
        return self.labels, self.multilabel, self.thresholds, models.fixed, models.language, weights


@dataclass(frozen=True)
class Plan:
    file: str  # its name alone
    digest: str  # of its rows, however they were saved
    columns: Columns
    others: tuple[str, ...]  # the columns to group by
    settings: Settings
    subject: Subject
    choice: ModelChoice | None  # None for a loaded explainer, and for a function: a file never says what to run
    created: str


def storable(choice: ModelChoice | None) -> ModelChoice | None:
    """The choice as an audit keeps it, so that it works from any folder."""

    def whole(name: str | None) -> str | None:
        return str(Path(name).expanduser().resolve()) if name and Path(name).expanduser().is_dir() else name

    if not choice or choice.function:
        return None
    preset = choice.preset if choice.preset in preset_folders() else whole(choice.preset)
    return replace(choice, preset=preset, predictor=whole(choice.predictor), editor=whole(choice.editor))


@dataclass(frozen=True, order=True)
class Aim:
    """What a search or a rule tries to bring about. Only a multilabel model has labels to switch off."""

    label: int
    switch_on: bool


Stage = Literal["loading", "scoring", "explaining", "measuring", "testing"]


@dataclass(frozen=True)
class Progress:
    stage: Stage
    done: int = 0
    total: int = 0
    seconds_left: float | None = None
