"""Past a limit, or when the disk refuses: a clear message, and nothing that was stored is lost."""

import errno
import os
import stat
import sys
import tomllib
import tracemalloc
import zipfile
from dataclasses import replace

import psutil
import pytest
from test_training import examples, files_in

from mmice import InputError, limits
from mmice.background import Busy, Task, is_busy
from mmice.choice import ModelChoice
from mmice.cli import main
from mmice.presets import load_preset, resources
from mmice.storage import private_folder, write_whole
from mmice.tables import read_table
from mmice.training.background import Background, Order
from mmice.training.editor import train_editor
from mmice.training.predictor import train_predictor
from mmice.training.settings import EditorTraining, PredictorTraining


def too_large(path):
    with path.open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)


def zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book, book.open("sheet", "w") as sheet:
        for _ in range(limits.MAX_FILE_BYTES // 2**20 + 1):
            sheet.write(bytes(2**20))


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("large.csv", too_large, "limit of 200 MB"),
        ("large.xlsx", zip_bomb, "unpacked, holds more than the limit of 200 MB"),
        ("long.csv", lambda path: path.write_bytes(b"text\n" + b"Dull.\n" * 3_000_000), "1,048,576 rows"),
        ("wide.csv", lambda path: path.write_bytes(b"text" + b"," * (limits.MAX_CELLS + 1)), "50,000,000 cells"),
    ],
)
def test_a_file_past_a_limit_is_refused_before_it_is_parsed(tmp_path, name, make, message):
    make(tmp_path / name)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read_table(tmp_path / name)
        assert tracemalloc.get_traced_memory()[1] < limits.MAX_FILE_BYTES + 10 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_line_breaks_in_texts_and_empty_rows_do_not_count_as_rows(monkeypatch, encoding):
    monkeypatch.setattr("mmice.tables.MAX_ROWS", 100)
    row = '"Dull,\r\n""truly""\r\ndull.";1\r\n;\r\n\r\n'
    assert len(read_table(f"text;label\r\n{row * 100}".encode(encoding), "a.csv").texts()) == 100
    with pytest.raises(InputError, match="100 rows"):
        read_table(f"text;label\r\n{row * 101}".encode(encoding), "a.csv")


def test_a_text_past_the_limit_is_refused_before_any_model_is_loaded(capsys):
    assert main(["explain", "a" * (limits.MAX_CHARACTERS + 1), "--predictor", "not/a/model"]) == 2
    assert "the limit is 100,000" in capsys.readouterr().err


def test_uploads_are_capped_at_the_limit_for_files():
    settings = tomllib.loads((resources() / ".streamlit" / "config.toml").read_text())
    assert settings["server"]["maxUploadSize"] * 2**20 == limits.MAX_FILE_BYTES


@pytest.fixture(params=[(errno.ENOSPC, "the disk is full"), (errno.EROFS, "read-only")], ids=["full", "read-only"])
def refuse(request, monkeypatch):
    """Call it, and from then on the disk refuses what is written. It returns what the message must say."""
    number, message = request.param

    def refusal(*_):
        raise OSError(number, os.strerror(number))

    return lambda: monkeypatch.setattr(os, "fsync", refusal) or message


def test_a_preset_that_cannot_be_saved_stays_as_it_was(tmp_path, refuse):
    write_whole(tmp_path / "preset.json", b'{"format_version": 1, "predictor": "owner/model"}')
    before = files_in(tmp_path)
    with pytest.raises(InputError, match=refuse()):
        replace(load_preset(tmp_path), language="es").save()
    assert files_in(tmp_path) == before


def test_a_training_that_cannot_write_keeps_the_preset_and_can_be_run_again(tmp_path, masked, refuse, monkeypatch):
    out, brief = tmp_path / "made", EditorTraining(minutes=0.005)
    train_predictor(examples(40), out, PredictorTraining(0.005, str(masked)))
    before = files_in(out)
    with pytest.raises(InputError, match=refuse()):
        train_editor(examples(40), out, brief, editor=masked)
    assert before.items() <= files_in(out).items()
    monkeypatch.undo()
    assert train_editor(examples(40), out, brief, editor=masked).editor


def test_a_background_training_that_cannot_start_leaves_no_texts(home, refuse):
    with pytest.raises(InputError, match=refuse()):
        Background().start(Order("mine", ("A text.",)))
    assert Background().status() is None
    assert not any(files_in(home).values())


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_a_trained_preset_is_for_its_owner_alone(tmp_path, sentiment, masked):
    (tmp_path / "made").mkdir(mode=0o755)
    train_editor(examples(40), tmp_path / "made", EditorTraining(minutes=0.005), predictor=sentiment, editor=masked)
    made = list((tmp_path / "made").rglob("*"))
    assert len(made) > 8
    assert {stat.S_IMODE(path.stat().st_mode) for path in made} == {0o600, 0o700}


def test_a_damaged_training_says_so_and_can_be_discarded(home):
    write_whole(private_folder(home / "training") / "news.json", b'{"name": "mine", "ro')
    with pytest.raises(InputError, match="damaged"):
        Background().status()
    Background().discard()
    assert Background().status() is None


def test_visitors_share_one_place_for_long_work_and_see_only_their_own(home, masked):
    first, second = Background(home / "first"), Background(home / "second")
    order = Order("mine", examples(40), PredictorTraining(1, str(masked)))
    first.start(order)
    try:
        with pytest.raises(Busy) as refusal:
            second.start(replace(order, name="other"))
        assert "mine" not in str(refusal.value)
        with pytest.raises(Busy):
            Task("mmice.training.worker", home / "another").launch()
        second.discard()
        assert (first.status()[0], second.status()) == ("running", None)
    finally:
        first.discard()
    assert not is_busy()


def test_work_asked_for_while_a_process_is_ending_is_not_lost(home, tmp_path, monkeypatch):
    (tmp_path / "idle.py").write_text("import time; time.sleep(600)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    task, before = Task("idle", private_folder(home / "task")), set(psutil.Process().children())
    try:
        task.launch()
        task.launch()
        assert (task.retire(), task.alive) == (False, True)
        assert (task.retire(), task.alive) == (True, False)
        task.launch()
        assert task.alive
    finally:
        started = set(psutil.Process().children()) - before
        for process in started:
            process.kill()
    assert len(started) == 2


def test_an_editor_for_a_function_is_refused():
    with pytest.raises(InputError, match="cannot hold a function"):
        Order("mine", (), models=ModelChoice(None, function="model.py:predict"))
