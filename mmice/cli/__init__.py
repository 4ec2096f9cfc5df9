"""The `mmice` command. Nothing here imports torch until a command needs it."""

import argparse
import sys
from collections.abc import Sequence

from mmice.cli import app, explain, train
from mmice.errors import InputError

_COMMANDS = (
    ("app", "open the workbench in a browser", app.add_arguments, app.run),
    ("explain", "find the smallest edits that change a prediction", explain.add_arguments, explain.run),
    ("train-editor", "teach an editor a predictor's labels", train.add_editor_arguments, train.run_editor),
    ("train-predictor", "train a classifier on a labelled file", train.add_predictor_arguments, train.run_predictor),
    ("evaluate", "score a predictor on a labelled file", train.add_evaluate_arguments, train.run_evaluate),
)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="mmice", description="Ask a text classifier: why this label and not that?")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary, add_arguments, run in _COMMANDS:
        command = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        add_arguments(command)
        command.set_defaults(run=run)
    args = parser.parse_args(argv)
    try:
        return args.run(args)
    except InputError as error:
        print(f"mmice: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
