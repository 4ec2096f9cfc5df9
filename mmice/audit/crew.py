"""Who carries out an audit's steps: this process alone, or the workers of a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from threading import Event
from typing import Any, Protocol

from mmice.audit import steps
from mmice.audit.plan import Subject
lazy from mmice.explainer import Explainer


class Crew(Protocol):
    @property
    def stop(self) -> Event: ...

    def describe(self, language: str | None) -> Subject:
        """The models, loaded now if they are not yet."""

    def map[Key](
        self, step: Callable[..., Any], jobs: Iterable[tuple[Key, tuple[Any, ...]]]
    ) -> Iterator[tuple[Key, Any]]:
        """Each job's key with `step(explainer, *arguments)`, in any order, until `stop` is set.

        A job that keeps killing its worker gives a `Failure`.
        """


@dataclass(frozen=True)
class Alone:
    explainer: Explainer
    stop: Event = field(default_factory=Event)

    def describe(self, language: str | None) -> Subject:
        return steps.describe(self.explainer, language)

    def map[Key](
        self, step: Callable[..., Any], jobs: Iterable[tuple[Key, tuple[Any, ...]]]
    ) -> Iterator[tuple[Key, Any]]:
        for key, arguments in jobs:
            if self.stop.is_set():
                return
            result = step(self.explainer, *arguments, *([self.stop] if step is steps.search else []))
            if not self.stop.is_set():  # a search that was cut short would differ from the resumed one
                yield key, result
