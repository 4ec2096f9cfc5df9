"""Results written out by hand, so that views can be tested with no model."""

import shutil
from collections.abc import Sequence
from html.parser import HTMLParser
from pathlib import Path

from mmice.explanation import Edit, Explanation, ModelInfo, Models, Prediction
from mmice.settings import Options, ThesisSettings
from mmice.text import Span, apply, changes_between

HOSTILE = "<img src=x> **bold** ![a](http://127.0.0.1:9/x) $x$ :red[y]"
MODEL = ModelInfo("made-up", "0123456789abcdef")


def edit(text: str, edited: str, probabilities: Sequence[float] = (0.03, 0.97), margin: float = 1) -> Edit:
    changes = changes_between(text, edited)
    return Edit(apply(text, changes), changes, tuple(probabilities), margin, distance=0.1)


def explanation(
    text: str,
    *edits: Edit,
    labels: Sequence[str] = ("NEGATIVE", "POSITIVE"),
    before: Sequence[float] = (0.98, 0.02),
    multilabel: bool = False,
    threshold: float | None = None,
    deployed: Sequence[float | None] = (),
) -> Explanation:
    """The contrast is the last label."""
    return Explanation(
        text=text,
        prediction=Prediction(tuple(labels), multilabel, tuple(before), Span(0, len(text)), tuple(deployed)),
        contrast=labels[-1],
        switch_on=before[-1] < (threshold or (deployed and deployed[-1]) or 0.5),
        edits=edits,
        outcome="found" if edits else "exhausted",
        nearest_miss=None,
        trace=(),
        options=Options("thesis", "normal", "levenshtein", 3, threshold, 0, None, None, thesis=ThesisSettings()),
        models=Models(None, MODEL, MODEL, MODEL, "en", 512),
        calls=10,
        seconds=1.0,
    )


def stand_in_for_fluency(folder: Path, tiny_model: Path) -> None:
    """A folder goes before a hub name, so whatever runs in this one loads the tiny model, in a fraction of the time."""
    from mmice.metrics.fluency import ENGLISH_MODEL  # imports torch

    shutil.copytree(tiny_model, folder / ENGLISH_MODEL)


class Parsed(HTMLParser):
    """HTML as a browser reads it: its runs of text, each with the tags and classes around it."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.tags: set[str] = set()
        self.runs: list[tuple[str, set[str]]] = []
        self._open: list[set[str]] = []
        self.feed(html)
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.add(tag)
        self._open.append({tag, *(dict(attrs).get("class") or "").split()})

    def handle_endtag(self, tag: str) -> None:
        self._open.pop()

    def handle_data(self, data: str) -> None:
        self.runs.append((data, set().union(*self._open)))

    def text(self, without: str = "") -> str:
        return "".join(run for run, around in self.runs if without not in around)

    def inside(self, name: str) -> list[str]:
        return [run for run, around in self.runs if name in around]
