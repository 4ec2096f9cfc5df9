"""The `mmice` command. Nothing here imports torch until a command needs it.

A module of this package offers commands by listing them in `COMMANDS`, each as (name, summary, add_arguments, run).
"""

import argparse
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module

from mmice.errors import InputError


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="mmice", description="Ask a text classifier: why this label and not that?")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in pkgutil.iter_modules(__path__, f"{__name__}."):
        for name, summary, add_arguments, run in getattr(import_module(module.name), "COMMANDS", ()):
            command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
            add_arguments(command)
            command.set_defaults(run=run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    try:
        return args.run(args)
    except InputError as error:
        print(f"mmice: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
