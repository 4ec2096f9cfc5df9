"""Time and memory: by length of text, by feature and by interface."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import psutil
import torch
import transformers

from benchmarks.figures import header, line, mean_and_interval
from mmice import Explainer
from mmice.presets import load_preset
lazy from benchmarks.app import tour
lazy from mmice.metrics.fluency import ENGLISH_MODEL

_TEXTS = 4


def _texts(rows: Sequence[str], length: int) -> list[str]:
    """Texts of that many words, each starting at another row of the file, from its end."""
    return [" ".join((" ".join(rows[::-1][at:][:length]).split() * length)[:length]) for at in range(_TEXTS)]


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _explain_alone(models: dict[str, Any], texts: Sequence[str]) -> tuple[list[float], float]:
    explainer = Explainer.load(**models)
    explainer.explain(texts[0][:100])  # warms up
    seconds = [_seconds(partial(explainer.explain, text)) for text in texts]
    return seconds, _peak_memory()


def _peak_memory() -> float:
    """In GB."""
    status = Path("/proc/self/status")  # on Linux, getrusage also counts the parent's peak
    if status.exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e9
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e9


def endurance(explainer: Explainer, _: dict[str, Any], rows: Sequence[str]) -> Iterator[str]:
    """Memory over the file's first thousand texts."""
    yield header("Texts explained", "Memory, GB", "Peak, GB")
    for count, text in enumerate(rows[:1000], 1):
        explainer.explain(text)
        if count in (10, 100) or not count % 250:
            yield line(f"{count:,}", f"{psutil.Process().memory_info().rss / 1e9:.2f}", f"{_peak_memory():.2f}")


def scaling(_: Explainer, models: dict[str, Any], rows: Sequence[str]) -> Iterator[str]:
    yield header("Words", "Seconds", "Peak memory, GB")
    for length in (20, 200, 2000):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            seconds, memory = process.submit(_explain_alone, models, _texts(rows, length)).result()
        yield line(f"{length:,}", mean_and_interval(seconds, "{:.2f}".format), f"{memory:.2f}")


def features(explainer: Explainer, _: dict[str, Any], rows: Sequence[str]) -> Iterator[str]:
    """In passes: times one plain transformers forward pass of the default predictor on the same text."""
    name = load_preset("reviews").predictor
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)

    @torch.no_grad()
    def one_pass(text: str) -> None:
        model(**tokenizer(text, truncation=True, return_tensors="pt"))

    work: dict[str, Callable[[str], object]] = {
        "Both heatmaps": explainer.attributions,
        "Integrated gradients": partial(explainer.attribute, method="inverse-integrated"),
        "One edit": explainer.explain,
        "One edit by cosine": partial(explainer.explain, metric="cosine"),
        "One edit by MAUVE": partial(explainer.explain, metric="mauve"),
        "Three edits": partial(explainer.explain, n_edits=3),
        "Three edits, then Compare": lambda text: explainer.compare(explainer.explain(text, n_edits=3)),
    }
    yield header("", "20 words, s", "Passes", "380 words, s", "Passes")
    sets = [_texts(rows, 20), _texts(rows, 380)]
    passes = [sum(sorted(_seconds(partial(one_pass, text)) for _ in range(3))[1] for text in texts) for texts in sets]
    for feature, run in work.items():
        run(rows[0][:200])
        cells = []
        for texts, plain in zip(sets, passes, strict=True):
            seconds = [_seconds(partial(run, text)) for text in texts]
            cells += [mean_and_interval(seconds, "{:.2f}".format), f"{sum(seconds) / plain:.1f}"]
        yield line(feature, *cells)


_PLAIN_LOAD = """
import peft, transformers as t
t.AutoModelForSequenceClassification.from_pretrained({0!r}), t.AutoTokenizer.from_pretrained({0!r})
editor = peft.AutoPeftModelForSeq2SeqLM.from_pretrained({1!r})
t.AutoTokenizer.from_pretrained(editor.active_peft_config.base_model_name_or_path)
t.AutoModelForCausalLM.from_pretrained({2!r}), t.AutoTokenizer.from_pretrained({2!r})
"""


def interfaces(_: Explainer, __: dict[str, Any], rows: Sequence[str]) -> Iterator[str]:
    """The command line and the app, on the default preset."""

    preset, short, long = load_preset("reviews"), _texts(rows, 20), _texts(rows, 380)
    commands = {
        "`mmice --help`": ["-m", "mmice", "--help"],
        "Importing the libraries and loading the models": [
            "-c",
            _PLAIN_LOAD.format(preset.predictor, preset.locate("editor"), ENGLISH_MODEL),
        ],
        "`mmice explain`, 20 words": ["-m", "mmice", "explain", short[0]],
        "`mmice explain`, 380 words": ["-m", "mmice", "explain", long[0]],
    }
    yield header("", "Seconds")
    for name, arguments in commands.items():
        run = partial(subprocess.run, [sys.executable, *arguments], capture_output=True, check=True)
        yield line(name, mean_and_interval([_seconds(run) for _ in range(3)], "{:.2f}".format))
    with tempfile.TemporaryDirectory() as folder:
        for name, seconds in tour(Path(folder), {"20 words": short[:3], "380 words": long[:3]}).items():
            yield line(name, mean_and_interval(seconds, "{:.2f}".format))
