"""A model folder, preset or saved explanation is data. Each bait here would make a file if it were ever run."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

import peft
import pytest
import torch
import transformers
from transformers.integrations import hub_kernels

from mmice import Explainer, Explanation, InputError
from mmice.training.loop import Trainer


@pytest.fixture
def sprung(tmp_path):
    """The file that a bait makes, which must not exist when the test ends."""
    yield tmp_path / "sprung"
    assert not (tmp_path / "sprung").exists()


@pytest.fixture
def folder(sentiment, sprung, tmp_path, monkeypatch):
    """A classifier with bait.py in it, where even `import bait` would find it."""
    copy = Path(shutil.copytree(sentiment, tmp_path / "model"))
    code = f"open({str(sprung)!r}, 'w').close()\n"
    (copy / "bait.py").write_text(code)
    monkeypatch.syspath_prepend(copy)
    monkeypatch.setattr("builtins.input", lambda *_: "y")  # a user who agrees to whatever a library asks
    return copy


class Pickled:
    def __init__(self, sprung):
        self.sprung = sprung

    def __reduce__(self):
        return open, (str(self.sprung), "w")


def amend(file, **more):
    file.write_text(json.dumps(json.loads(file.read_text()) | more))


def use(**models):
    """Whether it works or is refused is of no matter here."""
    with suppress(InputError):
        Explainer.load(**models).predict("The film is dull.")


@pytest.mark.parametrize("kind", ["bert", "unheard-of"])
def test_a_models_own_classes_are_not_run(folder, kind):
    classes = ("AutoConfig", "AutoModel", "AutoModelForSequenceClassification")
    amend(folder / "config.json", model_type=kind, auto_map=dict.fromkeys(classes, "bait.Bait"))
    amend(folder / "tokenizer_config.json", tokenizer_class="Bait", auto_map={"AutoTokenizer": ["bait.Bait"] * 2})
    use(predictor=folder)


def test_pickled_weights_are_not_run(folder, sprung):
    (folder / "model.safetensors").unlink()
    torch.save({"weight": Pickled(sprung)}, folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="cannot be used"):
        Explainer.load(predictor=folder)


@pytest.mark.parametrize("key", ["attn_implementation", "_attn_implementation", "_attn_implementation_internal"])
def test_a_configuration_cannot_call_for_a_kernel_from_the_hub(folder, sprung, monkeypatch, key):
    monkeypatch.setattr(hub_kernels, "get_kernel", lambda *_, **__: sprung.touch())
    amend(folder / "config.json", **{key: "kernels-community/bait"})
    use(predictor=folder)


def test_no_layer_is_swapped_for_a_kernel_from_the_hub(folder, monkeypatch):
    asked = []
    monkeypatch.setattr(transformers.PreTrainedModel, "set_use_kernels", lambda _, on, *more: asked.append(on))
    use(predictor=folder)
    assert set(asked) == {False}


@pytest.mark.parametrize(
    "naming",
    [
        {"megatron_config": {"on": True}, "megatron_core": "bait"},
        {"auto_mapping": {"parent_library": "bait", "base_model_class": "Bait"}, "task_type": None},
    ],
)
def test_an_adapter_cannot_name_a_module(folder, tmp_path, naming):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    peft.get_peft_model(model, peft.LoraConfig(task_type="SEQ_CLS")).save_pretrained(tmp_path / "adapter")
    amend(tmp_path / "adapter" / "adapter_config.json", **naming)
    use(predictor=tmp_path / "adapter")


def test_an_editors_own_generation_is_not_run(folder, t5, masked, tmp_path):
    editor = Path(shutil.copytree(t5, tmp_path / "editor"))
    (editor / "custom_generate").mkdir()
    shutil.copy(folder / "bait.py", editor / "custom_generate" / "generate.py")
    Explainer.load(predictor=folder, editor=editor, fluency=masked, language="en").explain("Dull.", max_calls=20)


@pytest.mark.parametrize("name", ["bait:run", "model/bait.py:run", "model/bait.py"])
def test_a_preset_cannot_name_a_function(folder, tmp_path, monkeypatch, name):
    monkeypatch.setattr("mmice.hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "preset.json").write_text(json.dumps({"format_version": 2, "predictor": name, "function": name}))
    with pytest.raises(InputError):
        Explainer.load(tmp_path)


def test_a_saved_explanation_loads_nothing_that_it_names(folder, explainer):
    saved = json.loads(explainer.explain("The film is dull.").to_json())
    name = f"{folder / 'bait.py'}:run"
    saved["models"] |= {"preset": name, "function": name, "gradients": False}
    saved["models"]["predictor"]["name"] = name
    assert explainer.compare(Explanation.from_json(json.dumps(saved))).pool


def test_an_unfinished_training_in_a_preset_is_not_run(sprung, tmp_path):
    torch.save({"identity": Pickled(sprung)}, tmp_path / "editor.pt")
    with pytest.raises(InputError, match="damaged"):
        Trainer(tmp_path / "editor.pt", "", 1, None, None)
