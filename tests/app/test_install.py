"""Install as a user does, into a clean environment outside the checkout, and use it from another folder.

uv links the dependencies in from its cache, so torch is downloaded once on a computer and never copied.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from browsing import Server, chromium, free_port, see, visiting
from touring import open_page
from watching import Watch

from mmice.i18n import Translator
from mmice.presets import load_preset
from mmice.text import word_list

pytestmark = [pytest.mark.install, pytest.mark.skipif(sys.platform != "linux", reason="it runs a Linux launcher")]

ROOT = Path(__file__).parents[2]
PRESETS = ("reviews", "toxicity", "odio", "radiologia")


def as_a_user():
    """Without its compiled files, Python would take half a minute over each import of torch."""
    return {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "VIRTUAL_ENV"))}


def run(*command, cwd):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=as_a_user(), capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def installed_files(environment):
    (packages,) = environment.glob("lib/*/site-packages")
    files = (path for package in ("mmice", "mmice_files") for path in (packages / package).rglob("*"))
    return {path.relative_to(packages).as_posix(): path.read_bytes() for path in files if path.is_file()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("un usuario ñ")


@pytest.fixture(scope="module")
def repository(folder):
    """The checkout as it is now, committed, so that the wheel and the git URL are of the same files."""
    copy = folder / "repository"
    for name in run("git", "ls-files", "-coz", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    who = ("-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false")
    for command in (("init",), ("add", "."), (*who, "commit", "-m", "test")):
        run("git", *command, cwd=copy)
    return copy


def install(source, environment):
    uv = (sys.executable, "-m", "uv")
    run(*uv, "venv", "--python", sys.executable, environment, cwd=environment.parent)
    run(
        *uv,
        "pip",
        "install",
        "--python",
        environment,
        "-c",
        "repository/constraints.txt",
        source,
        cwd=environment.parent,
    )
    return environment


@pytest.fixture(scope="module")
def environments(folder, repository):
    """One from the wheel and one from the git URL. What they were built from is then deleted."""
    run(sys.executable, "-m", "uv", "build", "--out-dir", folder / "dist", cwd=repository)
    (wheel,) = (folder / "dist").glob("*.whl")
    made = install(wheel, folder / "wheel"), install(f"git+{repository.as_uri()}", folder / "git")
    shutil.rmtree(repository)
    return [(environment / "bin" / "mmice", installed_files(environment)) for environment in made]


def test_the_wheel_and_the_git_url_install_the_same_and_nothing_stray(environments, tmp_path):
    (_, from_wheel), (mmice, from_git) = environments
    assert from_wheel.keys() == from_git.keys()
    assert [name for name in from_wheel if from_wheel[name] != from_git[name]] == []  # so what follows holds for both
    assert "mmice_files/.streamlit/config.toml" in from_wheel
    assert [name for name in from_wheel if "__pycache__" in name or ".training" in name] == []
    assert "explain" in run(mmice, "--help", cwd=tmp_path)


@pytest.mark.parametrize("preset", PRESETS)
def test_explain_works_from_any_folder(environments, tmp_path, preset):
    text = load_preset(preset).samples[0].text
    result = json.loads(run(environments[0][0], "explain", text, "--preset", preset, "--json", cwd=tmp_path))
    assert (result["models"]["preset"], result["models"]["editor"]["trained"]) == (preset, True)
    assert result["edits"]


def test_a_double_click_opens_the_app_and_each_preset_works_with_no_network(environments, tmp_path):
    mmice, t, watch = environments[0][0], Translator(), Watch(tmp_path / "notes")
    launcher = Path(run(mmice, "shortcut", "--to", tmp_path, cwd=tmp_path).strip())
    entry = dict(line.split("=", 1) for line in launcher.read_text().splitlines()[1:])
    assert Path(entry["Icon"]).is_relative_to(mmice.parents[1])

    server, opened, browser = Server(free_port(), tmp_path / "log"), tmp_path / "opened", tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\nprintf %s "$1" > {shlex.quote(str(opened))}\n')
    browser.chmod(0o700)
    environment = as_a_user() | watch.environment | {"BROWSER": str(browser), "STREAMLIT_SERVER_PORT": str(server.port)}
    with (
        server.log.open("w") as log,
        subprocess.Popen(shlex.split(entry["Exec"]), cwd=tmp_path, env=environment, stdout=log, stderr=log) as app,
        chromium() as launched,
    ):
        try:
            for _ in range(1200):
                if opened.exists() and opened.read_text():
                    break
                assert app.poll() is None, server.log.read_text()
                time.sleep(0.1)
            assert opened.read_text() == server.url
            with visiting(launched, server) as page:
                for preset in reversed(PRESETS):
                    page.get_by_test_id("stSidebar").get_by_role("combobox").click()
                    page.get_by_role("option", name=f"({preset})").click()
                    if preset == "odio":  # the first whose samples are hateful
                        page.get_by_role("button", name=t("notice.accept")).click()
                    longest = max(word_list(load_preset(preset).samples[0].text), key=len)
                    see(page, page.locator(".mm-best", has_text=longest))
                open_page(page, "Learn")  # its lessons are files of the package
                page.get_by_role("button", name=t("lesson.name")).click()
                see(page, page.get_by_role("button", name=t("lesson.open_rounds")))
                assert page.get_by_text("Enable skills").count() == 0
        finally:
            app.kill()
    assert watch.noted("connected") == set()
