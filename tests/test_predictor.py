import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import peft
import pytest
import tiny
import torch
import transformers

from mmice import Explainer, InputError
from mmice.checkpoint import Checkpoint
from mmice.errors import KindNeeded
from mmice.predictor.attribute import attribute
from mmice.predictor.huggingface import HuggingFacePredictor

TEXTS = ["The film is dull.", "This story was wonderful for the most part, and the music too.", "ok"]


def load(folder, **options):
    return HuggingFacePredictor(Checkpoint.open(folder), **options)


def plain_logits(model, folder, text):
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(text, truncation=True, return_tensors="pt")
    return model.eval()(**inputs).logits[0].detach()


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta", "xlm-roberta", "deberta-v2", "bart", "gpt2"])
def test_every_family_scores_as_plain_transformers_and_its_integrated_gradients_add_up(tmp_path, family):
    predictor = load(tiny.classifier(tmp_path, family, id2label={0: "a", 1: "b"}, initializer_range=0.2, init_std=0.2))
    model = transformers.AutoModelForSequenceClassification.from_pretrained(tmp_path)
    expected = torch.stack([plain_logits(model, tmp_path, text) for text in TEXTS])
    torch.testing.assert_close(predictor.logits(TEXTS), expected, atol=1e-4, rtol=0)

    blank, whole = (one.logits.diff().item() for one in predictor.gradients([TEXTS[1]] * 2, [1, 1], [0, 1]))
    (scores,) = attribute(predictor, TEXTS[1], 1, True, ["inverse-integrated"], random.Random(0))
    assert sum(word.score for word in scores.words) == pytest.approx(whole - blank, rel=0.05)


def test_a_lora_adapter_with_its_own_head(tmp_path, masked):
    base = transformers.AutoModelForSequenceClassification.from_pretrained(masked, num_labels=3)
    config = peft.LoraConfig(task_type="SEQ_CLS", init_lora_weights=False, modules_to_save=["pooler"])
    model = peft.get_peft_model(base, config)
    model.save_pretrained(tmp_path / "adapter")
    predictor = load(tmp_path / "adapter", multilabel=False)
    assert predictor.labels == ("LABEL_0", "LABEL_1", "LABEL_2")
    torch.testing.assert_close(predictor.logits(TEXTS[:1])[0], plain_logits(model, masked, TEXTS[0]), atol=1e-4, rtol=0)


def test_an_unstated_kind_is_asked_for_and_never_assumed(tmp_path):
    folder = tiny.classifier(tmp_path, num_labels=3)
    with pytest.raises(KindNeeded):
        load(folder)
    totals = [
        sum(Explainer.load(predictor=folder, multilabel=kind).predict("ok").probabilities) for kind in (False, True)
    ]
    assert totals == pytest.approx([1, 1.5], abs=0.1)


def test_one_logit_is_a_label_that_is_on_or_off_and_can_be_named(tmp_path):
    predictor = load(tiny.classifier(tmp_path, num_labels=1), labels=["relevant"])
    assert (predictor.labels, predictor.multilabel) == (("relevant",), True)
    with pytest.raises(InputError, match="has 1 labels"):
        load(tmp_path, labels=["a", "b"])


def test_labels_keep_the_models_order(tmp_path):
    names = {at: f"class {199 - at}" for at in reversed(range(200))}
    predictor = load(tiny.classifier(tmp_path, id2label=names), multilabel=False)
    assert predictor.labels[:3] == ("class 199", "class 198", "class 197")


def test_a_model_with_no_classifier_is_refused(masked):
    with pytest.raises(InputError, match="no trained classification head"):
        load(masked)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.safetensors", None, "no model weights"),
        ("model.safetensors", b"cut short", "damaged"),
        ("config.json", b"{", "damaged"),
        ("tokenizer.json", None, "tokenizer|damaged"),
    ],
)
def test_a_damaged_folder_gets_a_message(tmp_path, sentiment, file, content, message):
    folder = shutil.copytree(sentiment, tmp_path / "copy")
    (folder / file).write_bytes(content) if content else (folder / file).unlink()
    with pytest.raises(InputError, match=message):
        load(folder)


def test_a_wrong_name_gets_a_message():
    with pytest.raises(InputError, match="There is no folder"):
        load("not/a/hub name")
    with pytest.raises(InputError, match="There is no preset 'revews'"):
        Explainer.load("revews")


def test_the_unread_part_starts_where_the_tokens_run_out(sentiment):
    assert load(sentiment).read("good " * 100).of("good " * 100).split() == ["good"] * 62


def test_threads_get_the_gradients_that_they_would_get_alone(sentiment):
    predictor = load(sentiment)

    def slope(text):
        return predictor.gradients([text], [0])[0].slope

    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(slope, TEXTS * 8))
    torch.testing.assert_close(together, list(map(slope, TEXTS * 8)))
