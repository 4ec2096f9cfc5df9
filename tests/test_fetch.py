"""Downloads, from a hub of our own on this computer, and carrying them to a computer with no network."""

import errno
import hashlib
import json
import shutil
import socket
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlsplit

import pytest
from huggingface_hub import constants, file_download

from mmice import Explainer, InputError, hub, workshop
from mmice.cli import main
from mmice.presets import Preset, user_presets

COMMIT = "0123456789" * 4
WEIGHTS = "model.safetensors"


class Hub(BaseHTTPRequestHandler):
    """The three calls that a download makes: a model's revision, its list of files, and each file."""

    def do_GET(self):
        self.server.asked.append((self.command, self.path))
        owner, name, *rest = urlsplit(self.path).path.removeprefix("/api/models").split("/")[1:]
        folder = self.server.models.get(f"{owner}/{name}")
        status, content = (200, b"") if folder else (404, b"{}")
        if folder and rest[:1] == ["resolve"]:
            content = (folder / rest[-1]).read_bytes()
        elif folder and rest[:1] == ["tree"]:
            listed = [
                {"type": "file", "path": one.name, "size": one.stat().st_size, "oid": ""} for one in folder.iterdir()
            ]
            content = json.dumps(listed).encode()
        elif folder:
            content = json.dumps({"id": f"{owner}/{name}", "sha": COMMIT}).encode()
        self.send_response(status)
        self.send_header("content-length", str(len(content)))
        self.send_header("etag", hashlib.sha256(content).hexdigest())
        self.send_header("x-repo-commit", COMMIT)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content[:1000] if self.server.cut and rest[-1:] == [WEIGHTS] else content)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def served(sentiment, masked, tmp_path, monkeypatch):
    """A hub, an empty cache, and a preset called `ours` whose models are on that hub."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.models = {"ours/predictor": sentiment, "ours/editor": masked, "ours/fluency": masked}
        server.asked, server.cut = [], False
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(workshop, "ENGLISH_MODEL", "ours/fluency")
        (user_presets() / "ours").mkdir(parents=True)
        Preset(user_presets() / "ours", "ours/predictor", "ours/editor", "en").save()
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_fetched_models_are_carried_to_a_computer_with_no_network(served, tmp_path, monkeypatch, capsys):
    stick = tmp_path / "stick"
    assert main(["fetch", "ours", "--to", str(stick)]) == 0
    assert {line.split()[0] for line in capsys.readouterr().out.splitlines()} == served.models.keys()
    assert not any(path.is_symlink() for path in stick.rglob("*"))
    before = Explainer.load("ours").explain("The film is dull.")

    shutil.rmtree(tmp_path / "cache")
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a connection was opened"))
    assert main(["fetch", "--from", str(stick)]) == 0
    shutil.rmtree(stick)
    after = Explainer.load("ours").explain("The film is dull.")
    assert after.edits
    assert (after.edits, after.models) == (before.edits, before.models)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda stick: next(stick.rglob(WEIGHTS)).write_bytes(b"half"), "damaged on the way"),
        (lambda stick: next(stick.rglob(WEIGHTS)).unlink(), "is missing"),
        (lambda stick: (stick / "SHA256SUMS").unlink(), "has no SHA256SUMS"),
        (lambda stick: (stick / "SHA256SUMS").write_text(f"{'0' * 64}  models--a/../../outside\n"), "a damaged one"),
    ],
)
def test_a_damaged_copy_installs_no_model(served, tmp_path, capsys, damage, message):
    assert main(["fetch", "ours", "--to", str(tmp_path / "stick")]) == 0
    shutil.rmtree(tmp_path / "cache")
    damage(tmp_path / "stick")
    assert main(["fetch", "--from", str(tmp_path / "stick")]) == 2
    assert message in capsys.readouterr().err
    assert list((tmp_path / "cache").rglob("refs/main")) == []


def test_an_interrupted_download_is_never_used_and_the_next_try_finishes_it(served, sentiment, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: None)  # between the library's own retries
    served.cut = True
    for _ in range(2):
        with pytest.raises(InputError, match="download of ours/predictor was interrupted"):
            hub.fetch("ours/predictor")
    served.cut, served.asked = False, []
    assert hub.fingerprint(hub.fetch("ours/predictor")) == hub.fingerprint(sentiment)
    assert [path.split("/")[-1] for verb, path in served.asked if verb == "GET" and "resolve" in path] == [WEIGHTS]


def test_a_disk_that_fills_during_a_download_is_named(served, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(file_download, "http_get", full)
    with pytest.raises(InputError, match="the disk is full"):
        hub.fetch("ours/predictor")


def test_again_mends_a_damaged_download(served, capsys):
    (hub.fetch("ours/predictor") / WEIGHTS).write_bytes(b"rotten")
    assert main(["fetch", "ours"]) == 2
    assert "damaged" in capsys.readouterr().err
    assert main(["fetch", "ours", "--again"]) == 0


def test_a_wrong_name_and_a_hub_that_is_gone_or_silent_are_told_apart(served, monkeypatch):
    with pytest.raises(InputError, match="does not give out a model of that name"):
        hub.fetch("ours/misspelt")
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(InputError, match="cannot be reached"):
            hub.fetch("ours/predictor")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="cannot be reached"):
        hub.fetch("ours/predictor")
