import sys

import pytest
import tiny
import transformers
from hypothesis import HealthCheck, settings

from mmice import Explainer

pytest.register_assert_rewrite("browsing", "touring")
settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the user's own presets."""
    monkeypatch.setenv("MMICE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def own_main_module(monkeypatch):
    """Streamlit leaves the script that it last ran as __main__, and a process spawned later would run it again."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture(scope="session")
def sentiment(tmp_path_factory):
    names = {0: "NEGATIVE", 1: "POSITIVE"}
    return tiny.classifier(tmp_path_factory.mktemp("sentiment"), teach=tiny.to_classify, id2label=names)


@pytest.fixture(scope="session")
def findings(tmp_path_factory):
    kind = {"id2label": {0: "praise", 1: "blame", 2: "never"}, "problem_type": "multi_label_classification"}
    return tiny.classifier(tmp_path_factory.mktemp("findings"), teach=tiny.to_find_both, **kind)


@pytest.fixture(scope="session")
def masked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("masked")
    return tiny.save(folder, transformers.AutoModelForMaskedLM, "bert", teach=tiny.to_unmask)


@pytest.fixture(scope="session")
def t5(tmp_path_factory):
    vocabulary = tiny.tokenizer(sentinel="<extra_id_{}>")
    return tiny.save(tmp_path_factory.mktemp("t5"), transformers.AutoModelForSeq2SeqLM, "t5", vocabulary)


@pytest.fixture(scope="session")
def mt5(tmp_path_factory):
    vocabulary = tiny.tokenizer(("en", "es"), sentinel="▁<extra_id_{}>")
    return tiny.save(tmp_path_factory.mktemp("mt5"), transformers.AutoModelForSeq2SeqLM, "mt5", vocabulary)


@pytest.fixture(scope="session")
def explainer(sentiment, masked):
    return Explainer.load(predictor=sentiment, editor=masked, fluency=masked, language="en")
