"""mmice lessons"""

import argparse
import sys
from pathlib import Path

from mmice.cli.common import add_model_arguments, chosen_models, show_download, status
from mmice.errors import InputError
lazy from mmice import lessons
lazy from mmice.presets import data_folder
lazy from mmice.settings import check_choice
lazy from mmice.tables import read_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="texts to try, in order")
    parser.add_argument("--text-column", metavar="C")
    parser.add_argument("--only", action="append", metavar="LESSON", help="rounds, attributions or metrics")
    parser.add_argument("--out", metavar="FOLDER", help="default: a folder that the app's Learn page lists")
    add_model_arguments(parser)


def run(args: argparse.Namespace) -> int:
    kinds = args.only or list(lessons.KINDS)
    for kind in kinds:
        check_choice("lesson", kind, tuple(lessons.KINDS))
    texts = read_table(args.file).texts(args.text_column)
    if not texts:
        raise InputError("The file has no texts. Choose another, or another column with --text-column.")
    folder = Path(args.out) if args.out else data_folder() / "lessons" / Path(args.file).stem
    explainer, missing = chosen_models(args).load(show_download), 0
    for kind in kinds:

        def report(number: int, kind: str = kind) -> None:
            status(f"{kind}: trying text {number} of {len(texts)}")

        claim = lessons.KINDS[kind].claim
        lesson = lessons.make(explainer, kind, texts, report)
        status(f"{kind}: {'found' if lesson else 'not found'}", done=True)
        if lesson:
            path = lessons.save(lesson, folder)
            lessons.load(path)
            print(f"{path}: {claim}")
        else:
            missing += 1
            print(f"mmice: no text of up to {lessons.MAX_WORDS} words shows that {claim}. Add more.", file=sys.stderr)
    return 1 if missing else 0


COMMANDS = [("lessons", "find and save explanations to teach with", add_arguments, run)]
