"""mmice train-editor, train-predictor and evaluate"""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from mmice.cli.common import add_model_arguments, chosen_models, model_choice, show_download, status, stop_on_interrupt
from mmice.training import settings
from mmice.training.settings import EditorTraining, PredictorTraining, Progress, Stopped
lazy from mmice.labels import Examples, read_examples
lazy from mmice.tables import read_table
lazy from mmice.training.editor import train_editor
lazy from mmice.training.predictor import evaluate, train_predictor

_LOG_SECONDS = 30


def _add_file_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help="CSV, TSV, Excel, JSON Lines or plain text")
    parser.add_argument("--text-column", metavar="C")
    parser.add_argument("--label-column", metavar="C", action="append", default=[], help="repeat it for yes/no columns")


def _add_training_arguments(parser: argparse.ArgumentParser) -> None:
    _add_file_arguments(parser)
    parser.add_argument("--out", metavar="FOLDER", required=True, help="the preset to make; the same command resumes")
    parser.add_argument("--minutes", type=float, default=settings.DEFAULT_MINUTES, help="at most (default: 15)")
    parser.add_argument("--seed", type=int, default=0, metavar="N")


def add_editor_arguments(parser: argparse.ArgumentParser) -> None:
    _add_training_arguments(parser)
    parser.add_argument("--recipe", choices=settings.RECIPES, default=EditorTraining.recipe)
    parser.add_argument("--masks", choices=settings.MASKS, help="the attribution that chooses what to mask")
    parser.add_argument("--label-source", choices=settings.LABEL_SOURCES, default=EditorTraining.labels)
    parser.add_argument("--prompt-language", choices=settings.PROMPT_LANGUAGES)
    parser.add_argument("--adapt-on", metavar="FILE", help="first adapt the editor to unlabelled texts of your field")
    add_model_arguments(parser, deployed=False)


def add_predictor_arguments(parser: argparse.ArgumentParser) -> None:
    _add_training_arguments(parser)
    parser.add_argument("--base", metavar="MODEL", default=settings.PREDICTOR_BASE, help="the encoder to start from")
    parser.add_argument("--labels", nargs="+", default=[], metavar="NAME", help="the labels, in the order wanted")


def add_evaluate_arguments(parser: argparse.ArgumentParser) -> None:
    _add_file_arguments(parser)
    add_model_arguments(parser)


def _examples(args: argparse.Namespace, labels: list[str]) -> Examples:
    return read_examples([read_table(file) for file in args.files], args.text_column, args.label_column, labels)


def _progress_printer() -> Callable[[Progress], None]:
    logged = -float(_LOG_SECONDS)

    def show(progress: Progress) -> None:
        nonlocal logged
        if sys.stderr.isatty() or progress.seconds - logged >= _LOG_SECONDS:
            logged = progress.seconds
            held_out = [point.validation_loss for point in progress.curve if point.validation_loss is not None]
            line = f"{progress.stage.capitalize()}, at most {progress.seconds_left / 60:.1f} min left"
            line += f"; step {progress.curve[-1].step}, loss {progress.curve[-1].loss:.3f}" if progress.curve else ""
            status(line + (f", held out {held_out[-1]:.3f}" if held_out else ""))

    return show


@contextmanager
def _training(out: str) -> Iterator[dict[str, Any]]:
    """The arguments that report a training's progress and let Ctrl+C stop it."""
    try:
        with stop_on_interrupt() as stop:
            yield {"on_progress": _progress_printer(), "on_download": show_download, "stop": stop}
    except Stopped:
        status("Stopped. Run the same command to resume.", done=True)
        raise KeyboardInterrupt from None
    status(f"Saved. Use it with --preset {out}", done=True)


def run_editor(args: argparse.Namespace) -> int:
    chosen = EditorTraining(args.minutes, args.recipe, args.masks, args.label_source, args.prompt_language, args.seed)
    if args.label_source == "gold":
        texts: Examples | list[str] = _examples(args, [])
    else:
        texts = [text for file in args.files for text in read_table(file).texts(args.text_column)]
    field_texts = read_table(args.adapt_on).texts() if args.adapt_on else []

    with _training(args.out) as hooks:
        train_editor(texts, args.out, chosen, adapt_on=field_texts, **model_choice(args) | hooks)
    return 0


def run_predictor(args: argparse.Namespace) -> int:
    chosen, examples = PredictorTraining(args.minutes, args.base, args.seed), _examples(args, args.labels)

    with _training(args.out) as hooks:
        report = train_predictor(examples, args.out, chosen, **hooks)
    print(report.table())
    return 0


def run_evaluate(args: argparse.Namespace) -> int:
    examples = _examples(args, [])

    explainer = chosen_models(args).load(show_download)
    print(evaluate(explainer.predictor, examples, explainer.thresholds).table())
    return 0


COMMANDS = [
    ("train-editor", "teach an editor a predictor's labels", add_editor_arguments, run_editor),
    ("train-predictor", "train a classifier on a labelled file", add_predictor_arguments, run_predictor),
    ("evaluate", "score a predictor on a labelled file", add_evaluate_arguments, run_evaluate),
]
