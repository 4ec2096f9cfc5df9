"""`mmice fetch`: download models ahead of time, and carry them to a computer with no network."""

import argparse
from dataclasses import replace
from pathlib import Path

from mmice.cli.common import add_model_arguments, chosen_models, show_download, status
from mmice.errors import InputError
lazy from mmice import carrying, hub
lazy from mmice.presets import load_preset, preset_folders


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("presets", nargs="*", metavar="PRESET", help="names or folders (default: reviews)")
    parser.add_argument("--all", action="store_true", help="every preset, bundled or your own")
    parser.add_argument("--again", action="store_true", help="download afresh, to mend a damaged copy")
    carrying = parser.add_argument_group("for a computer with no network").add_mutually_exclusive_group()
    carrying.add_argument("--to", type=Path, metavar="FOLDER", help="also copy the models to this folder")
    carrying.add_argument("--from", type=Path, metavar="FOLDER", dest="source", help="install that folder's models")
    add_model_arguments(parser)


def run(args: argparse.Namespace) -> int:
    named = [*(preset_folders() if args.all else ()), *args.presets]
    if args.source:
        if named or args.preset or args.predictor:
            raise InputError("--from installs all of the folder's models. Name none with it.")
        print(*carrying.unpack(args.source.expanduser()), sep="\n")
        return 0
    for name in named:
        load_preset(name)  # a misspelt one is refused before any download
    chosen = chosen_models(args)
    choices = [replace(chosen, preset=name, predictor=None, function=None) for name in named]
    if not named or args.preset or args.predictor or args.function:
        choices.append(chosen)
    # Loading them shows what they need, and that it works.
    with hub.noting(args.again) as snapshots:
        for choice in dict.fromkeys(choices):
            explainer = choice.load(show_download)
            # A text in English turns up in any collection, and has a fluency model of its own.
            for language in {explainer.info.language, explainer.language or "en"}:
                explainer.workshop.tools(language)
            status(f"Ready with no network: {choice.preset or choice.predictor or choice.function}", done=True)
            del explainer  # before the next is loaded
    if args.to:
        carrying.pack(snapshots.values(), args.to.expanduser())
        status(f"Copied. On the other computer, run `mmice fetch --from` with the folder {args.to}", done=True)
    for name, folder in snapshots.items():
        print(f"{name}\t{sum(path.stat().st_size for path in hub.model_files(folder)) / 1e6:,.0f} MB")
    return 0


COMMANDS = [("fetch", "download models ahead of time, or carry them to another computer", add_arguments, run)]
