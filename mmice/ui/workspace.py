"""What one browser tab is working on. It follows the user from page to page."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mmice.choice import ModelChoice
from mmice.errors import InputError
from mmice.explanation import Edit, Explanation, Prediction
from mmice.presets import Preset, Sample, load_preset, preset_folders
from mmice.settings import DEFAULT_SEARCH, Fixed, GuidedSettings, ThesisSettings
from mmice.ui import startup
from mmice.ui.jobs import Job
from mmice.ui.shelf import SHELF
from mmice.ui.steering import Steering
from mmice.views.edits import CLEAR, FIRM

ANY_FLIP = 0.5
FIRMNESS = (ANY_FLIP, CLEAR, FIRM, 0.99)  # how sure the model must be of its new answer
N_EDITS = 3
KEPT_RESULTS = 8  # of each kind


class Results:
    """A tab's recent jobs, by kind and question, so that no rerun repeats one."""

    def __init__(self) -> None:
        self._jobs: dict[str, dict[Hashable, Job[Any]]] = {}

    def get(self, kind: str, question: Hashable, start: Callable[[], Job[Any]]) -> Job[Any]:
        """The job that answers the question. Unfinished ones of its kind are no longer wanted, and stop."""
        jobs = self._jobs.setdefault(kind, {})
        job = jobs.pop(question, None)
        for old, other in list(jobs.items()):
            if not other.done or other.incomplete:
                jobs.pop(old).cancel()
        jobs[question] = job = job or start()
        if len(jobs) > KEPT_RESULTS:
            del jobs[next(iter(jobs))]
        return job

    def drop(self, unwanted: Callable[[Job[Any]], bool]) -> None:
        """Stop and forget those jobs, so that asking again starts them afresh."""
        for jobs in self._jobs.values():
            for question in [question for question, job in jobs.items() if unwanted(job)]:
                jobs.pop(question).cancel()


def known_preset(name: str | None, home: Path | None = None) -> Preset | None:
    """A preset by name only, since the name may come from an uploaded file."""
    return preset_at(preset_folders(home).get(name or ""))


def preset_at(place: str | Path | None) -> Preset | None:
    """A preset that the app itself chose, by name or folder. A damaged one counts as none."""
    try:
        return load_preset(place) if place else None
    except InputError:
        return None


@dataclass
class Workspace:
    language: str
    home: Path | None = None  # on a shared server, the visitor's own data folder
    models: ModelChoice = field(default_factory=startup.models)  # with their thresholds and fixed part
    used: dict[str, ModelChoice] = field(default_factory=dict)  # by source, as they last worked; the latest last
    text: str = ""
    contrast: str | None = None  # None is the library's default
    firmness: float = ANY_FLIP
    steering: Steering = Steering()
    search: str = DEFAULT_SEARCH
    metric: str = "levenshtein"
    attribution: str = "auto"
    seed: int = 0
    thesis: ThesisSettings = ThesisSettings()
    guided: GuidedSettings = GuidedSettings()
    saved: Explanation | None = None  # an opened file, shown in place of a search
    tried: Edit | None = None  # the edit that was sent to the What-if page
    given_up: ModelChoice | None = None  # models whose loading the user stopped
    accepted_notice: bool = False
    results: Results = field(default_factory=Results)

    def __post_init__(self) -> None:
        self.text = self.text or self._first_sample()

    @property
    def preset(self) -> Preset | None:
        """The preset behind what is on screen."""
        return known_preset(self.saved.models.preset, self.home) if self.saved else preset_at(self.models.preset)

    @property
    def samples(self) -> tuple[Sample, ...]:
        preset = preset_at(self.models.preset)
        return preset.samples if preset else ()

    def preset_choices(self) -> dict[Path, ModelChoice]:
        """By folder. A visitor's own presets go by their folder, since a name is looked up among the server's."""
        return {
            folder: ModelChoice(str(folder) if self.home and folder.is_relative_to(self.home) else name)
            for name, folder in preset_folders(self.home).items()
        }

    def _first_sample(self) -> str:
        return next((sample.text for sample in self.samples), "")

    def change(self, **fields: Any) -> None:
        """Ask another question. That closes a saved explanation, and stops work on the old question."""
        fields = {name: value for name, value in fields.items() if value != getattr(self, name)}
        if not fields:
            return
        text, models = self.text, self.models
        own_text = text.strip() and all(sample.text != text for sample in self.samples)
        if fields.keys() & {"text", "models"}:
            self.tried = self.given_up = None
        self.saved = None
        self.results.drop(lambda job: not job.done)
        vars(self).update(fields)
        if not own_text and source(self.models) != source(models) and "text" not in fields:
            self.text = self._first_sample()
        if "contrast" not in fields and (self.text != text or self.models.bare != models.bare):
            self.contrast = None
        if "steering" not in fields:  # the edits already seen answered the old question
            self.steering = replace(self.steering.carried(text, self.text), unlike=())

    def steer(self, **fields: Any) -> None:
        self.change(steering=replace(self.steering, **fields))

    def adjust(self, **fields: Any) -> None:
        """Keep the models, and change what is said of them: thresholds, fixed part, names or kind."""
        self.change(models=replace(self.models, **fields))

    def relabel(self, thresholds: Mapping[str, float | None], names: Sequence[str] = ()) -> None:
        """Set every label's threshold, in the model's order, and give the labels any new names."""
        preset, renamed = preset_at(self.models.preset), bool(names) and list(names) != list(thresholds)
        pairs = zip(names or thresholds, thresholds.values(), strict=True)
        self.adjust(
            labels=tuple(names) if renamed else self.models.labels,
            thresholds=tuple((label, one) for label, one in pairs if one or (preset and preset.thresholds)),
        )

    def worked(self) -> None:
        """Note that the models in use have answered, so that the user can come back to them as they are."""
        self.used.pop(source(self.models), None)
        self.used[source(self.models)] = self.models

    def fix(self, fixed: Fixed | None) -> None:
        """Set the fixed part. Options are labels, so other options have no use for the old thresholds."""
        old, new = (one.options if one else () for one in (self.models.fixed, fixed))
        self.adjust(fixed=fixed, thresholds=self.models.thresholds if old == new else ())

    def give_up(self, choice: ModelChoice) -> None:
        """Stop waiting for those models to load."""
        self.given_up = choice
        SHELF.leave(self.results)

    def leave(self) -> None:
        """The tab was closed or reloaded, so its unfinished work would only hold up the others."""
        self.results.drop(lambda job: not job.done)
        SHELF.leave(self.results)

    def open(self, saved: Explanation) -> None:
        """Show a saved explanation, and take over its question for when it is closed."""
        options = saved.options
        firmness = _toward(options.threshold or ANY_FLIP, saved.switch_on)
        self.change(text=saved.text, search=options.search, firmness=firmness if firmness in FIRMNESS else ANY_FLIP)
        loading = SHELF.peek(self.models)
        loaded, labels = loading and loading.value, saved.prediction.labels
        fixed = saved.models.fixed
        same = loaded and loaded.predictor.info.fingerprint == saved.models.predictor.fingerprint
        if loaded and same and labels == ((fixed and fixed.options) or loaded.labels):
            self.fix(fixed)
            self.relabel({label: saved.prediction.threshold(label) for label in labels})
        self.contrast, self.steering, self.saved = saved.contrast, Steering.of(saved), saved

    def contrast_for(self, prediction: Prediction) -> str:
        wanted = self.contrast or next((one.contrast for one in self.samples if one.text == self.text), None)
        return wanted if wanted and wanted in contrasts(prediction) else prediction.default_contrast

    def arguments(self, prediction: Prediction) -> dict[str, Any]:
        """What `explain` is asked, besides the text."""
        contrast = self.contrast_for(prediction)
        switch_on = not prediction.says(contrast)
        threshold, deployed = _toward(self.firmness, switch_on), prediction.threshold(contrast)
        # Asking for less than the deployed threshold adds nothing, and could turn the direction round.
        needless = deployed is not None and (deployed >= threshold if switch_on else deployed <= threshold)
        return self.steering.arguments() | {
            "contrast": contrast,
            "threshold": None if self.firmness == ANY_FLIP or needless else threshold,
            "search": self.search,
            "attribution": None if self.attribution == "auto" else self.attribution,
            "metric": self.metric,
            "n_edits": N_EDITS,
            "seed": self.seed,
            "settings": getattr(self, self.search),
        }


def source(choice: ModelChoice) -> str:
    """What the predictor comes from: a preset, a name, a folder or a function."""
    return choice.function or choice.predictor or choice.preset or ""


def _toward(share: float, switch_on: bool) -> float:
    """Firmness to threshold, or back. A threshold is on the label's own probability, so a firm "off" is a low one."""
    return share if switch_on else round(1 - share, 6)


def contrasts(prediction: Prediction) -> list[str]:
    """The labels that an edit can aim at, most probable first."""
    given = [] if prediction.multilabel else prediction.given()
    return [label for label in prediction.ranked() if label not in given]
