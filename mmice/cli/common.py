"""What the commands share: the choice of models, progress, and Ctrl+C."""

import argparse
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import Any

from mmice.errors import InputError
from mmice.explanation import Explanation
from mmice.limits import MAX_CHARACTERS, MAX_EXPLANATION_BYTES
from mmice.settings import Fixed
from mmice.text import check_text
lazy from mmice.choice import ModelChoice
lazy from mmice.hub import Download
lazy from mmice.presets import DEFAULT_PRESET
lazy from mmice.tables import decode


def add_model_arguments(parser: argparse.ArgumentParser, deployed: bool = True) -> None:
    """With `deployed`, also a function, thresholds and a fixed part, all of which `chosen_models` reads."""
    group = parser.add_argument_group("models")
    either = group.add_mutually_exclusive_group()
    either.add_argument("--preset", help="a preset's name or folder (default: reviews)")
    either.add_argument("--predictor", help="a classifier's hub name or folder")
    group.add_argument("--editor", help="a T5-style or masked language model's hub name or folder")
    group.add_argument("--language", help="the texts' language, such as en or es (default: detected)")
    group.add_argument("--labels", nargs="+", metavar="NAME", help="names for the predictor's labels, in its order")
    kind = group.add_mutually_exclusive_group()
    kind.add_argument("--multilabel", action="store_const", const=True, help="a text can have several labels")
    kind.add_argument("--multiclass", action="store_const", const=False, dest="multilabel", help="it has exactly one")
    if deployed:
        either.add_argument("--function", metavar="FILE.py:NAME", help="a function from texts to probabilities")
        group.add_argument("--deployed", action="append", default=[], metavar="LABEL=P", help="a label's threshold")
        group.add_argument("--fixed", metavar="TEXT", help="a pair's other text, or a question; it is never edited")
        group.add_argument("--fixed-first", action="store_true", help="the fixed text goes before the editable one")
        group.add_argument("--options", nargs="+", default=[], metavar="OPTION", help="answers to the fixed question")


def _threshold(pair: str) -> tuple[str, float]:
    label, _, threshold = pair.rpartition("=")
    try:
        return label, float(threshold.replace(",", "."))
    except ValueError:
        raise InputError(f"Write --deployed as a label and a probability, such as toxic=0.8, not {pair}.") from None


def chosen_models(args: argparse.Namespace) -> ModelChoice:
    if args.fixed is None and (args.options or args.fixed_first):
        raise InputError("Give the fixed text or question with --fixed.")
    return ModelChoice(
        args.preset or (None if args.predictor or args.function else DEFAULT_PRESET),
        args.predictor,
        args.editor,
        args.language,
        tuple(args.labels) if args.labels else None,
        args.multilabel,
        args.function,
        tuple(map(_threshold, args.deployed)),
        None if args.fixed is None else Fixed(args.fixed, tuple(args.options), args.fixed_first),
    )


def model_choice(args: argparse.Namespace) -> dict[str, Any]:
    names = ("preset", "predictor", "editor", "language", "labels", "multilabel")
    return {name: getattr(args, name) for name in names} | {"on_download": show_download}


def read_text(argument: str) -> str:
    """A TEXT argument, where - is standard input."""
    if argument == "-":
        most = 4 * (MAX_CHARACTERS + 3)  # bytes, in the widest encoding, with its mark and a line's end
        content = sys.stdin.buffer.read(most + 1)
        if len(content) > most:
            raise InputError(f"The text is longer than {MAX_CHARACTERS:,} characters. For a file, use mmice audit.")
        argument = decode("Standard input", content).removesuffix("\n").removesuffix("\r")
    check_text(argument)
    return argument


def read_explanation(file: str) -> Explanation:
    try:
        with Path(file).open("rb") as saved:
            return Explanation.from_json(saved.read(MAX_EXPLANATION_BYTES + 1))
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Give a file that --json wrote.") from error


def status(line: str, done: bool = False) -> None:
    """A line of progress, which on a terminal replaces the one before."""
    if sys.stderr.isatty():
        print(f"\r{line:<79}", end="\n" if done else "", file=sys.stderr, flush=True)
    else:
        print(line, file=sys.stderr, flush=True)


def show_download(download: Download) -> None:
    if sys.stderr.isatty() or download.done in (0, download.total):
        line = f"Downloading {download.name}: {download.done / 1e6:,.0f} of {download.total / 1e6:,.0f} MB"
        status(line, done=download.done == download.total)


@contextmanager
def stop_on_interrupt() -> Iterator[Event]:
    """The first Ctrl+C asks the work to stop and keep what it has. A second one ends the program."""
    stop = Event()

    def ask(*_: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, previous)

    previous = signal.signal(signal.SIGINT, ask)
    try:
        yield stop
    finally:
        signal.signal(signal.SIGINT, previous)
