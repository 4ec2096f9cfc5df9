import io
import json
import subprocess
import sys

import pytest

from mmice import Explanation
from mmice.cli import main

TEXT = "The film is dull."


@pytest.fixture
def models(sentiment, masked):
    return ["--predictor", str(sentiment), "--editor", str(masked)]


def test_help_imports_no_torch():
    script = "import sys, mmice.cli\ntry: mmice.cli.main(['--help'])\nfinally: print('torch' in sys.modules)"
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "train-editor" in output
    assert output.split()[-1] == "False"


def test_explain_prints_a_diff_and_the_probabilities(models, capsys):
    assert main(["explain", TEXT + " \x1b[2J [bold]", "--scores", *models]) == 0
    output = capsys.readouterr().out
    assert all(part in output for part in ("[-dull-]{+", "Before", "After", "POSITIVE", "perplexity", "[bold]"))
    assert "\x1b" not in output


def test_standard_input_in_and_json_out(models, capsysbinary, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(f"{TEXT} Ñ\r\n".encode("utf-8-sig"))))
    assert main(["explain", "-", "--json", "--search", "thesis", "--set", "levels=2", *models]) == 0
    result = Explanation.from_json(capsysbinary.readouterr().out)
    assert (result.text, result.options.thesis.levels) == (f"{TEXT} Ñ", 2)


def test_no_edit_is_not_an_error(models, capsysbinary):
    assert main(["explain", TEXT, "--json", "--max-calls", "1", *models]) == 0
    assert json.loads(capsysbinary.readouterr().out)["edits"] == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["explain", " "], "no text"),
        (["explain", TEXT, "--preset", "nope"], "There is no preset"),
        (["explain", TEXT, "--set", "beams=2"], "has no setting 'beams'"),
        (["train-predictor", "missing.csv", "--out", "unused"], "missing.csv"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(arguments, message, capsys):
    assert main(arguments) == 2
    output, errors = capsys.readouterr()
    assert (output, errors.count("\n")) == ("", 1)
    assert message in errors
