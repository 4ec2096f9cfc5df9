import json
import random
import shutil
import time
from dataclasses import replace
from threading import Event

import peft
import psutil
import pytest
import tiny
import torch
import transformers

from mmice import Explainer, InputError
from mmice.choice import ModelChoice
from mmice.cli import main
from mmice.editor.base import Cloze
from mmice.labels import Examples
from mmice.presets import preset_folders
from mmice.text import words
from mmice.training import loop
from mmice.training.background import Background, Order
from mmice.training.editor import train_editor
from mmice.training.lessons import Teachable
from mmice.training.predictor import evaluate, train_predictor
from mmice.training.settings import EditorTraining, PredictorTraining, Stopped

NAME = "Zorbavich"
PLANTED = "Quintana"


def examples(count, seed=0):
    texts, labels = zip(*tiny.reviews(count, seed), strict=True)
    return Examples(texts, ("blame", "praise"), tuple((label,) for label in labels), False)


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def every_step(monkeypatch):
    monkeypatch.setattr(loop, "_REPORT_SECONDS", 0)
    monkeypatch.setattr(loop, "_SAVE_SECONDS", 0)


def test_a_trained_predictor_is_a_standard_adapter_that_can_be_copied(tmp_path, masked):
    base = shutil.copytree(masked, tmp_path / "base")
    report = train_predictor(examples(200), tmp_path / "made", PredictorTraining(base=str(base)))
    assert report.accuracy > 0.9
    assert [score.label for score in report.labels] == ["blame", "praise"]

    shutil.rmtree(base)
    copy = shutil.move(tmp_path / "made", tmp_path / "elsewhere")
    ours = Explainer.load(predictor=copy).predict("The film is good.")
    model = transformers.AutoModelForSequenceClassification.from_pretrained(masked)
    model = peft.PeftModel.from_pretrained(model, copy / "predictor").merge_and_unload().eval()
    inputs = transformers.AutoTokenizer.from_pretrained(masked)("The film is good.", return_tensors="pt")
    assert ours.probabilities == pytest.approx(model(**inputs).logits[0].softmax(-1).tolist(), abs=1e-5)
    assert ours.says("praise")


@pytest.mark.slow
def test_the_defaults_learn_a_label_on_three_rows_in_a_hundred(tmp_path):
    def rows(count, seed):
        generator, texts, targets = random.Random(seed), [], []
        for at, (text, praise) in enumerate(tiny.reviews(count, seed)):
            rare = at % 33 == 0
            texts.append(f"{generator.choice(['Friday'] if rare else ['Monday', 'Today', 'Well'])}: {text}")
            targets.append((0,) * praise + (1,) * rare)
        return Examples(tuple(texts), ("praise", "rare"), tuple(targets), True)

    train_predictor(rows(600, 0), tmp_path / "made")
    report = evaluate(Explainer.load(predictor=tmp_path / "made").predictor, rows(500, 1))
    assert report.labels[1].f1 > 0.9


@pytest.mark.parametrize(
    ("base", "predictor", "settings"),
    [
        ("masked", "sentiment", EditorTraining(labels="gold", masks="random")),
        ("masked", "findings", EditorTraining()),
        ("t5", "sentiment", EditorTraining(prompt_language="es")),
        ("mt5", "findings", EditorTraining(recipe="thesis", minutes=0.25)),
    ],
)
def test_an_editor_learns_and_its_preset_holds_no_text(
    tmp_path, request, masked, every_step, base, predictor, settings
):
    labelled = replace(examples(60), labels=("NEGATIVE", "POSITIVE"))
    labelled = replace(labelled, texts=tuple(f"{text} {NAME} said so." for text in labelled.texts))
    heard = []
    models = {"predictor": request.getfixturevalue(predictor), "editor": request.getfixturevalue(base)}
    train_editor(labelled, tmp_path / "made", settings, on_progress=heard.append, **models)

    losses = [point.validation_loss for point in heard[-1].curve if point.validation_loss is not None]
    assert min(losses) < losses[0]
    assert "____" in heard[-1].samples[0].masked
    assert not any(NAME.encode() in content for content in files_in(tmp_path / "made").values())
    made = Explainer.load(tmp_path / "made", fluency=masked)
    assert made.info.editor.trained
    assert made.workshop.tools("en").editor.prompt("x", True).startswith("etiqueta" if base == "t5" else "label")


def test_adapting_comes_first(tmp_path, sentiment, masked, every_step):
    heard = []
    texts, field = examples(30).texts, examples(30, 1).texts
    train_editor(texts, tmp_path / "made", predictor=sentiment, editor=masked, adapt_on=field, on_progress=heard.append)
    assert list(dict.fromkeys(one.stage for one in heard)) == ["preparing", "adapting", "training", "saving"]


def test_names_numbers_and_rare_words_are_never_taught():
    text = f"Mr {NAME} Brown, 84, has a sesquipedalian problem."
    teachable = Teachable([text, f"{NAME} is 84.", f"Ask {NAME} at 84."], "en")
    assert [word.of(text) for word in teachable.of(text, words(text))] == [",", ",", "has", "a", "problem", "."]


@pytest.mark.slow
@pytest.mark.parametrize("guarded", [True, False])
def test_a_planted_name_comes_back_only_without_the_guard(tmp_path, monkeypatch, sentiment, guarded):
    if not guarded:
        monkeypatch.setattr(Teachable, "__call__", lambda *_: True)
    texts = [f"{text[:-1]}, says Dr {PLANTED}." for text, _ in tiny.reviews(120)]
    train_editor(texts, tmp_path / "made", EditorTraining(masks="random"), predictor=sentiment)
    editor = Explainer.load(tmp_path / "made").workshop.tools("en").editor
    cloze = Cloze(texts[0], (words(texts[0])[-2],), editor.prompt("POSITIVE", True))
    (fills,) = editor.sample([cloze], 500, 30, 0.95, torch.Generator().manual_seed(0))
    returned = sum(PLANTED in fill for (fill,) in fills)
    print(f"{returned} of {len(fills)} fills hold the name")
    assert (returned == 0) == guarded


@pytest.mark.parametrize("ending", [Stopped, ZeroDivisionError])
def test_training_resumes_after_a_stop_or_a_crash(tmp_path, masked, every_step, ending):
    settings, out, stop, heard = PredictorTraining(base=str(masked)), tmp_path / "made", Event(), []

    def interrupt(progress):
        if len(progress.curve) == 5:
            if ending is not Stopped:
                raise ending
            stop.set()

    with pytest.raises(ending):
        train_predictor(examples(100), out, settings, on_progress=interrupt, stop=stop)
    assert not (out / "preset.json").exists()
    with pytest.raises(InputError, match="other texts"):
        train_predictor(examples(100, 1), out, settings)
    train_predictor(examples(100), out, settings, on_progress=heard.append)
    assert len(heard[0].curve) >= 4
    steps = [point.step for point in heard[-1].curve]
    assert steps == sorted(set(steps))
    assert [point.step for point in heard[-1].curve if point.validation_loss] == [45, 90, 135, 180]
    assert sorted(path.name for path in out.iterdir()) == ["predictor", "preset.json"]


def test_a_saved_model_is_never_overwritten(tmp_path, masked, every_step):
    out = tmp_path / "made"
    train_predictor(examples(40), out, PredictorTraining(base=str(masked), minutes=0.01))
    saved = files_in(out)
    with pytest.raises(InputError, match="already holds"):
        train_predictor(examples(40), out, PredictorTraining(base=str(masked)))
    with pytest.raises(ZeroDivisionError):
        train_editor(examples(40), out, editor=masked, on_progress=lambda progress: progress.curve and 1 / 0)
    assert saved.items() <= files_in(out).items()


def test_the_commands_make_one_preset(tmp_path, masked, capsys):
    file, out = tmp_path / "rows.csv", str(tmp_path / "made")
    file.write_text(
        "Informe;Bueno\n" + "".join(f"{text};{['no', 'sí'][good]}\n" for text, good in tiny.reviews(80)), "cp1252"
    )
    assert main(["train-predictor", str(file), "--out", out, "--base", str(masked)]) == 0
    assert "| Bueno |" in capsys.readouterr().out
    assert main(["train-editor", str(file), "--out", out, "--editor", str(masked), "--minutes", "0.05"]) == 0
    assert main(["explain", "The film is good.", "--preset", out, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["edits"]


def wait_for(background, condition):
    for _ in range(3000):
        state, news = background.status()
        assert state != "failed", news.error
        if condition(state, news):
            return news
        time.sleep(0.1)
    raise AssertionError(f"still {state}")


@pytest.mark.slow
def test_a_background_training_outlives_a_kill_and_then_forgets_the_texts(home, masked):
    order = Order(
        "mis informes",
        examples(2000),
        PredictorTraining(0.1, str(masked)),
        EditorTraining(0.05),
        ModelChoice(None, editor=str(masked)),
    )
    Background().start(order)
    with pytest.raises(InputError, match="not finished"):
        Background().start(replace(order, name="second"))
    wait_for(Background(), lambda _, news: news.progress)
    (worker,) = (one for one in psutil.Process().children() if "mmice.training.worker" in one.cmdline())
    assert worker.nice() != psutil.Process().nice()
    worker.kill()
    wait_for(Background(), lambda state, _: state == "paused")

    Background().resume()
    assert wait_for(Background(), lambda state, _: state == "done").report.rows > 0
    assert "mis informes" in preset_folders()
    assert Explainer.load("mis informes", fluency=masked).info.editor.trained
    assert not any(b"for the most part" in content for content in files_in(home).values())
    Background().discard()
    assert Background().status() is None
    assert "mis informes" in preset_folders()


@pytest.mark.parametrize("name", ["", "../up", "Reviews", ".hidden"])
def test_a_preset_needs_a_new_plain_name(name):
    with pytest.raises(InputError, match="name"):
        Background().start(Order(name, ()))


def test_a_new_editor_keeps_the_thresholds_and_evaluating_heeds_them(tmp_path, findings, masked):
    brief, models = EditorTraining(minutes=0.005), {"editor": masked, "labels": ["good", "bad", "none"]}
    first = train_editor(examples(40), tmp_path / "a", brief, predictor=findings, thresholds={"bad": 0.9}, **models)
    models["labels"] = ["praise", "blame", "never"]
    train_editor(examples(40), tmp_path / "b", brief, preset=first.folder, thresholds={"praise": 1 - 1e-9}, **models)
    made = Explainer.load(tmp_path / "b", fluency=masked)
    assert made.thresholds == (1 - 1e-9, 0.9, None)
    assert evaluate(made.predictor, examples(40)).labels[0].recall == 1
    assert evaluate(made.predictor, examples(40), made.thresholds).labels[0].recall == 0
