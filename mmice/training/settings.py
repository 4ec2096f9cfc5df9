"""What a user can choose about training, and what they hear back while it runs."""

from dataclasses import dataclass
from typing import Literal

from mmice.errors import InputError
from mmice.settings import check_choice

DEFAULT_MINUTES = 15.0
PREDICTOR_BASE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
RECIPES = ("laptop", "thesis")
MASKS = ("combined", "inverse", "normal", "random")
LABEL_SOURCES = ("predicted", "gold")
PROMPT_LANGUAGES = ("en", "es")
MIN_TEXTS = 20
WORK_FOLDER = ".training"  # inside the preset, until it is finished


class Stopped(Exception):
    """Training was stopped. The same call takes it up again."""


def _check_minutes(minutes: float) -> None:
    if not 0 < minutes <= 100_000:
        raise InputError(f"The time to train for is a number of minutes above 0, not {minutes}.")


@dataclass(frozen=True)
class EditorTraining:
    minutes: float = DEFAULT_MINUTES  # at most; it stops sooner when the editor stops improving
    recipe: str = "laptop"
    masks: str | None = None  # default: combined; in the thesis recipe, inverse for multilabel and else normal
    labels: str = "predicted"
    prompt_language: str | None = None  # default: the texts' own, or English
    seed: int = 0

    def __post_init__(self) -> None:
        _check_minutes(self.minutes)
        check_choice("recipe", self.recipe, RECIPES)
        check_choice("way to mask", self.masks or MASKS[0], MASKS)
        check_choice("source of labels", self.labels, LABEL_SOURCES)
        check_choice("prompt language", self.prompt_language or "en", PROMPT_LANGUAGES)


@dataclass(frozen=True)
class PredictorTraining:
    minutes: float = DEFAULT_MINUTES
    base: str = PREDICTOR_BASE
    seed: int = 0

    def __post_init__(self) -> None:
        _check_minutes(self.minutes)


@dataclass(frozen=True)
class Point:
    step: int
    loss: float
    validation_loss: float | None = None


@dataclass(frozen=True)
class SampleFill:
    """It quotes a training text, so it is for the screen and never for a log or a saved model."""

    label: str
    masked: str
    fills: tuple[str, ...]


@dataclass(frozen=True)
class Progress:
    stage: Literal["preparing", "adapting", "training", "saving"]
    seconds: float  # of the budget, used so far; earlier runs of the same training count
    seconds_left: float  # at most
    curve: tuple[Point, ...] = ()
    samples: tuple[SampleFill, ...] = ()


@dataclass(frozen=True)
class LabelScore:
    label: str
    rows: int  # that have the label
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Report:
    """How well a predictor does on texts that it was not trained on."""

    rows: int
    accuracy: float  # for multilabel, the share of texts with every label right
    micro_f1: float
    labels: tuple[LabelScore, ...]

    def table(self) -> str:
        """In Markdown, which also reads well in a terminal."""
        lines = [f"| {s.label} | {s.rows} | {s.precision:.2f} | {s.recall:.2f} | {s.f1:.2f} |" for s in self.labels]
        summary = f"{self.rows} texts: accuracy {self.accuracy:.1%}, micro-F1 {self.micro_f1:.3f}."
        return "\n".join([summary, "", "| Label | Texts | Precision | Recall | F1 |", "|---|---|---|---|---|", *lines])
