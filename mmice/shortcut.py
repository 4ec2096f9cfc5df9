"""A file on the desktop that starts the app with a double-click."""

import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import platformdirs
import regex

from mmice.errors import InputError
from mmice.storage import write_whole, writing

_ICON = Path(__file__).with_name("ui") / "icon.svg"


def launcher(platform: str, command: list[str]) -> tuple[str, str]:
    """Its file name and content. It opens a terminal window, which shows any error and stops the app when closed."""
    if platform == "win32":
        quoted = " ".join(f'"{word.replace("%", "%%")}"' for word in command)
        return "MMiCE.cmd", f"@echo off\r\nchcp 65001 >nul\r\ntitle MMiCE\r\n{quoted}\r\nif errorlevel 1 pause\r\n"
    if platform == "darwin":
        return "MMiCE.command", f"#!/bin/sh\nexec {shlex.join(command)}\n"
    entry = {
        "Type": "Application",
        "Name": "MMiCE",
        "Comment": "Ask a text classifier why this label and not that one",
        "Comment[es]": "Pregunte a un clasificador de textos por qué esta etiqueta y no otra",
        "Exec": " ".join(map(_desktop_word, command)),
        "Icon": _ICON,
        "Terminal": "true",
        "Categories": "Science;",
    }
    return "mmice.desktop", "[Desktop Entry]\n" + "".join(f"{key}={value}\n" for key, value in entry.items())


def _desktop_word(word: str) -> str:
    """The Desktop Entry specification escapes twice: as an argument, and then as a value."""
    escaped = regex.sub(r'["`$\\]', r"\\\g<0>", word).replace("\\", "\\\\").replace("%", "%%")
    return f'"{escaped}"'


def create(folder: Path | None = None) -> list[Path]:
    """Put the launcher in that folder or else on the desktop and, on Linux, in the menu of applications."""
    # -P, so that no file in the folder where it starts can stand in for a module.
    name, content = launcher(sys.platform, [sys.executable, "-P", "-m", "mmice", "app"])
    if folder and not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Choose one that exists.")
    places = [folder] if folder else list(filter(Path.is_dir, [platformdirs.user_desktop_path()]))
    if not folder and name.endswith(".desktop"):
        places.append(platformdirs.user_data_path() / "applications")
    if not places:
        raise InputError("The desktop's folder was not found. Name a folder with --to.")
    for place in places:
        with writing(place):
            place.mkdir(parents=True, exist_ok=True)
            write_whole(place / name, content.encode())
            (place / name).chmod(0o700)
        if gio := name.endswith(".desktop") and shutil.which("gio"):  # or GNOME asks whether to allow it
            with suppress(OSError, subprocess.TimeoutExpired):
                trust = [gio, "set", str(place / name), "metadata::trusted", "true"]
                subprocess.run(trust, capture_output=True, timeout=5, check=False)
    return [place / name for place in places]
