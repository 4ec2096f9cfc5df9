"""`mmice app`: open the workbench in the browser."""

import argparse

from mmice.errors import InputError
from mmice.presets import resources


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, metavar="N", help="port on 127.0.0.1 (default: first free from 8501)")
    parser.add_argument("--no-browser", action="store_true", help="do not open the browser")


def run(args: argparse.Namespace) -> int:
    """Serve the app until it is interrupted."""
    options = ["--server.headless", str(args.no_browser)]
    if args.port is not None:
        if not 1 <= args.port <= 65535:
            raise InputError(f"{args.port} is not a port. Choose one from 1 to 65535.")
        options += ["--server.port", str(args.port)]

    from mmice.ui.launch import serve

    serve(resources() / "app.py", options)
    return 0


COMMANDS = [("app", "open the workbench in a browser", add_arguments, run)]
