"""What one browser tab is working on. It follows the user from page to page."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

from mmice.errors import InputError
from mmice.explanation import Edit, Explanation, Prediction
from mmice.presets import Preset, Sample, load_preset, preset_folders
from mmice.settings import DEFAULT_SEARCH, GuidedSettings, ThesisSettings
from mmice.ui.jobs import Job
from mmice.ui.shelf import SHELF, ModelChoice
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


def known_preset(name: str | None) -> Preset | None:
    """A preset by name only, since the name may come from an uploaded file. A damaged one counts as none."""
    try:
        return load_preset(name) if name and name in preset_folders() else None
    except InputError:
        return None


@dataclass
class Workspace:
    language: str
    models: ModelChoice = ModelChoice()
    text: str = ""
    contrast: str | None = None  # None is the library's default
    firmness: float = ANY_FLIP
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
        return known_preset(self.saved.models.preset if self.saved else self.models.preset)

    @property
    def samples(self) -> tuple[Sample, ...]:
        preset = known_preset(self.models.preset)
        return preset.samples if preset else ()

    def _first_sample(self) -> str:
        return next((sample.text for sample in self.samples), "")

    def change(self, **fields: Any) -> None:
        """Ask another question. That closes a saved explanation, and stops work on the old question."""
        fields = {name: value for name, value in fields.items() if value != getattr(self, name)}
        if not fields:
            return
        own_text = self.text.strip() and all(sample.text != self.text for sample in self.samples)
        if fields.keys() & {"text", "models"}:
            self.contrast = self.tried = self.given_up = None
        self.saved = None
        self.results.drop(lambda job: not job.done)
        vars(self).update(fields)
        if "models" in fields and not own_text:
            self.text = self._first_sample()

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
        self.contrast, self.saved = saved.contrast, saved

    def contrast_for(self, prediction: Prediction) -> str:
        wanted = self.contrast or next((one.contrast for one in self.samples if one.text == self.text), None)
        return wanted if wanted and wanted in contrasts(prediction) else prediction.default_contrast

    def arguments(self, prediction: Prediction) -> dict[str, Any]:
        """What `explain` is asked, besides the text."""
        contrast = self.contrast_for(prediction)
        threshold = _toward(self.firmness, switch_on=not prediction.says(contrast))
        return {
            "contrast": contrast,
            "threshold": None if self.firmness == ANY_FLIP else threshold,
            "search": self.search,
            "attribution": None if self.attribution == "auto" else self.attribution,
            "metric": self.metric,
            "n_edits": N_EDITS,
            "seed": self.seed,
            "settings": getattr(self, self.search),
        }


def _toward(share: float, switch_on: bool) -> float:
    """Firmness to threshold, or back. A threshold is on the label's own probability, so a firm "off" is a low one."""
    return share if switch_on else round(1 - share, 6)


def contrasts(prediction: Prediction) -> list[str]:
    """The labels that an edit can aim at, most probable first."""
    return prediction.ranked()[0 if prediction.multilabel else 1 :]
