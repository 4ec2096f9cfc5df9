"""`mmice app`: open the workbench in the browser."""

import argparse
from pathlib import Path

from mmice.errors import InputError
from mmice.login import public_host
from mmice.presets import resources


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, metavar="N", help="the port (default: first free from 8501)")
    parser.add_argument("--no-browser", action="store_true", help="do not open the browser")
    sharing = parser.add_argument_group("a server for several people (see docs/privacy.md)")
    sharing.add_argument("--login", type=Path, metavar="FILE", help="the identity provider's settings, in TOML")
    sharing.add_argument("--listen", default="127.0.0.1", metavar="ADDRESS", help="beyond 127.0.0.1 it needs --login")


def server_settings(args: argparse.Namespace) -> dict[str, object]:
    """What the arguments change in .streamlit/config.toml."""
    settings: dict[str, object] = {"server.headless": args.no_browser}
    if args.port is not None:
        if not 1 <= args.port <= 65535:
            raise InputError(f"{args.port} is not a port. Choose one from 1 to 65535.")
        settings["server.port"] = args.port
    if args.login:
        host = public_host(args.login)
        return settings | {
            "server.address": args.listen,
            "server.headless": True,
            "server.allowedHosts": host,
            "browser.serverAddress": host,
            "secrets.files": args.login.resolve(),
        }
    if args.listen != "127.0.0.1":
        raise InputError(
            f"Whoever can reach {args.listen} could read this computer's files and audits, so --listen needs "
            "--login FILE. See docs/privacy.md."
        )
    return settings


def run(args: argparse.Namespace) -> int:
    """Serve the app until it is interrupted."""
    settings = server_settings(args)

    from mmice.ui.launch import serve

    serve(resources() / "app.py", [f"--{name}={value}" for name, value in settings.items()])
    return 0


COMMANDS = [("app", "open the workbench in a browser", add_arguments, run)]
