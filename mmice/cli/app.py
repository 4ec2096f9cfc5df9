"""`mmice app`: open the workbench in the browser. `mmice shortcut`: do that with a double-click."""

import argparse
from pathlib import Path

from mmice.cli.common import add_model_arguments, chosen_models
from mmice.errors import InputError
from mmice.login import check_certificate, public_host
lazy from mmice import shortcut
lazy from mmice.choice import ModelChoice
lazy from mmice.presets import resources
lazy from mmice.ui import launch, startup


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, metavar="N", help="the port (default: first free from 8501)")
    parser.add_argument("--no-browser", action="store_true", help="do not open the browser")
    sharing = parser.add_argument_group("a server for several people (see docs/privacy.md)")
    sharing.add_argument("--login", type=Path, metavar="FILE", help="the identity provider's settings, in TOML")
    sharing.add_argument("--listen", default="127.0.0.1", metavar="ADDRESS", help="beyond 127.0.0.1 it needs --login")
    sharing.add_argument("--https", type=Path, nargs=2, metavar=("CERTIFICATE", "KEY"), help="if no proxy encrypts")
    add_model_arguments(parser)


def server_settings(args: argparse.Namespace) -> dict[str, object]:
    """What the arguments change in .streamlit/config.toml."""
    settings: dict[str, object] = {"server.headless": args.no_browser, "server.address": args.listen}
    if args.port is not None:
        if not 1 <= args.port <= 65535:
            raise InputError(f"{args.port} is not a port. Choose one from 1 to 65535.")
        settings["server.port"] = args.port
    if args.login:
        host = public_host(args.login)
        if args.https:
            check_certificate(*args.https)
            settings["server.sslCertFile"], settings["server.sslKeyFile"] = args.https
        return settings | {
            "server.headless": True,
            "server.allowedHosts": host,
            "browser.serverAddress": host,
            "secrets.files": args.login.resolve(),
        }
    if args.https:
        raise InputError("--https is for a server that several people use, so it needs --login FILE.")
    if args.listen != "127.0.0.1":
        raise InputError(
            f"Whoever can reach {args.listen} could read this computer's files and audits, so --listen needs "
            "--login FILE. See docs/privacy.md."
        )
    return settings


def run(args: argparse.Namespace) -> int:
    """Serve the app until it is interrupted."""

    settings, choice = server_settings(args), chosen_models(args)
    plain = choice == ModelChoice() and not (settings["server.headless"] or args.port)
    if plain and launch.open_running():
        return 0
    startup.offer(choice)
    launch.serve(resources() / "app.py", [f"--{name}={value}" for name, value in settings.items()])
    return 0


def add_shortcut_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--to", type=Path, metavar="FOLDER", help="where to put it (default: the desktop)")


def run_shortcut(args: argparse.Namespace) -> int:
    print(*shortcut.create(args.to and args.to.expanduser()), sep="\n")
    return 0


COMMANDS = [
    ("app", "open the workbench in a browser", add_arguments, run),
    ("shortcut", "put an icon on the desktop that opens the workbench", add_shortcut_arguments, run_shortcut),
]
