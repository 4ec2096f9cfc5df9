"""The launcher. test_install.py double-clicks an installed one."""

import json
import subprocess
import sys
import webbrowser

import psutil
import pytest

from mmice.cli import main
from mmice.shortcut import launcher
from mmice.ui import launch

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they run a Linux desktop's files")


def test_it_goes_on_the_desktop_and_in_the_menu(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_DESKTOP_DIR", "DBUS_SESSION_BUS_ADDRESS"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "Desktop").mkdir()
    assert main(["shortcut"]) == 0
    made = [tmp_path / folder / "mmice.desktop" for folder in ("Desktop", ".local/share/applications")]
    assert capsys.readouterr().out.splitlines() == list(map(str, made))
    assert all(path.stat().st_mode & 0o100 and sys.executable in path.read_text() for path in made)


def test_an_odd_path_is_quoted_for_each_system():
    odd = "/Programas de José/100% $HOME's/python"
    script = launcher("darwin", ["echo", odd])[1]
    assert subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=True).stdout == f"{odd}\n"
    assert '"/Programas de José/100%% $HOME\'s/python" "app"\r\n' in launcher("win32", [odd, "app"])[1]
    assert 'Exec="/Programas de José/100%% \\\\$HOME\'s/python" "app"\n' in launcher("linux", [odd, "app"])[1]


@pytest.mark.parametrize("running", [True, False])
def test_a_second_double_click_opens_the_app_that_is_running(home, monkeypatch, running):
    done, process = [], psutil.Process()
    monkeypatch.setattr(webbrowser, "open", done.append)
    monkeypatch.setattr(launch, "serve", lambda *_: done.append("served"))
    home.mkdir()
    # After a restart, the number can belong to a program that began at another time.
    (home / "app.json").write_text(json.dumps([process.pid, process.create_time() - (not running), "address"]))
    assert main(["app"]) == 0
    assert done == ["address" if running else "served"]
