"""mmice save-preset"""

import argparse

from mmice.cli.common import add_model_arguments, chosen_models, show_download
lazy from mmice.saving import save_preset


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the new preset's name, which --preset and the app then know")
    add_model_arguments(parser)


def run(args: argparse.Namespace) -> int:
    print(save_preset(args.name, chosen_models(args), on_download=show_download))
    return 0


COMMANDS = [("save-preset", "save a model with its label names and thresholds as a preset", add_arguments, run)]
