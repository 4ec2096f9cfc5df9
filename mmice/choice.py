"""Which models to load, as a value that can be compared, stored and sent to another process."""

from dataclasses import dataclass, replace

from mmice.presets import DEFAULT_PRESET
from mmice.settings import Fixed
lazy from mmice.explainer import Explainer
lazy from mmice.hub import OnDownload
lazy from mmice.predictor.function import import_function


@dataclass(frozen=True)
class ModelChoice:
    """A preset, or else a predictor or a function, with the other arguments of `Explainer.load`."""

    preset: str | None = DEFAULT_PRESET
    predictor: str | None = None
    editor: str | None = None
    language: str | None = None
    labels: tuple[str, ...] | None = None
    multilabel: bool | None = None
    function: str | None = None  # "file.py:name". Loading it runs code, so only the command line may set it
    thresholds: tuple[tuple[str, float | None], ...] = ()  # over the preset's own; None takes one away
    fixed: Fixed | None = None

    @property
    def bare(self) -> ModelChoice:
        """What has to be loaded. The rest costs nothing to change."""
        return replace(self, thresholds=(), fixed=None)

    def adjust(self, explainer: Explainer) -> Explainer:
        """From the bare choice's explainer to this one's."""
        return explainer.given(self.fixed).with_thresholds(dict(self.thresholds))

    def load(self, on_download: OnDownload | None = None) -> Explainer:
        explainer = Explainer.load(
            None if self.function else self.preset,
            predictor=import_function(self.function) if self.function else self.predictor,
            editor=self.editor,
            language=self.language,
            labels=self.labels,
            multilabel=self.multilabel,
            on_download=on_download,
        )
        return self.adjust(explainer)
