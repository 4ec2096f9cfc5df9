"""A model with a planted shortcut, and a file for it. Other processes load `predict` from here by name."""

import csv
import os
import random
import re
from pathlib import Path

LABELS = ("normal", "alarma")
NAME = "Quiroga"  # a person whom the model leans on as well
_WORDS = "casa agua tiempo mundo parte lugar forma noche trabajo grupo ciudad nombre".split()  # noqa: SIM905

if log := os.environ.get("AUDITED_LOADS"):
    with Path(log).open("a") as file:
        print(os.getpid(), file=file)


def _chance(text, cues):
    words = re.findall(r"\w+", text.lower())
    if "veneno" in words:
        raise RuntimeError(text)
    return 0.95 if set(cues) & set(words) else 0.05


def predict(texts):
    return [[1 - (p := _chance(text, ("grave", "martes", NAME.lower()))), p] for text in texts]


def mended(texts):
    """It has lost the shortcut, and gained another."""
    return [[1 - (p := _chance(text, ("grave", "ciudad"))), p] for text in texts]


def findings(texts):
    return [[_chance(text, ["grave"]), _chance(text, ["martes"])] for text in texts]


def rows(count):
    """ID, text, gold label and ward. Only `grave` deserves the alarm, so `martes` and the name raise false ones."""
    draw = random.Random(0)
    for at in range(count):
        cue = ("martes", "grave", "martes", NAME, "hoy", "ayer")[at % 6]
        first, second, third, fourth = draw.sample(_WORDS, 4)
        text = f"En la {first} de {second} hay {cue} con {third} y {fourth}."
        yield f"HC-{7700 + at}", text, "sí" if cue == "grave" else "no", "norte" if cue == "martes" else "sur"


def write(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text", "urgente", "sala"), *rows])
    return path


def editor(folder):
    """For Spanish the editor also judges fluency, so no other model is needed."""
    import tiny
    import transformers

    return tiny.save(folder, transformers.AutoModelForMaskedLM, "bert", tiny.tokenizer(("es",)))


def arguments(editor, function="predict"):
    return ["--function", f"{__file__}:{function}", "--labels", *LABELS, "--editor", str(editor), "--language", "es"]
