from itertools import islice

import torch

from mmice.editor.usage import Usage
from mmice.language import lexicon
from mmice.training.lessons import Teachable

TEXTS = (
    [
        f"Caso {at}: se observa un {thing} en el riñón de Zorbavich, con derrame pleural."
        for at in range(6)
        for thing in ("quiste", "tumor")
    ]
    + [f"El dolor cede al día {at}." for at in range(400)]
    + ["Tiene una enfermedad secreta."]
)


class Cysts:
    labels, multilabel = ("quistes",), True

    def logits(self, texts):
        return torch.tensor([[3.0 if "quiste" in text else -3.0] for text in texts])


class Lumps(Cysts):
    def logits(self, texts):
        return torch.tensor(
            [[3.0 if text.endswith(("quiste", "bulto")) and "no " not in text else -3.0] for text in texts]
        )


def saved(folder):
    Usage.of(TEXTS, Teachable(TEXTS, "es"), Cysts()).save(folder)
    return Usage.load(folder, "es")


def test_it_knows_which_words_go_together(tmp_path):
    usage = saved(tmp_path)
    assert usage.fit("derrame", "pleural", ".") > 1 > usage.fit("derrame", "dolor", ".")
    assert usage.telling == {"quistes": ["quiste"]}
    assert usage.kinship("quiste", "tumor") > 0.99
    assert usage.kinship("quiste", "dolor") == 0
    assert {word for word, _ in usage.fillers("un", "quiste", "en")} == {"quiste", "tumor"}


def test_a_finding_is_added_in_a_sentence_that_starts_as_the_fields_do(tmp_path):
    starts = ("Se observa un", "No hay", "El", "Zorbavich ve un")
    texts = [f"Caso {at}. {start} {thing}." for at in range(3) for start in starts for thing in ("quiste", "bulto")]
    texts += [f"{at}. Se realiza un corte." for at in range(30)]
    texts += [f"{at} no se {word} el {at}" for at in range(40) for word in islice(lexicon("es"), 100, 140)]
    Usage.of(texts, Teachable(texts, "es"), Lumps()).save(tmp_path)
    assert Usage.load(tmp_path, "es").statements("quiste") == ["se observa un quiste ."]


def test_only_a_word_that_the_field_sets_off_becomes_an_aside():
    texts = [f"{at} calla, tonto. Hay que echar a {at}" for at in range(6)]
    usage = Usage.of(texts, Teachable(texts, "es"), Cysts())
    assert (usage.asides("tonto"), usage.asides("echar")) == ([", tonto"], [])


def test_it_keeps_no_name_number_or_pair_from_a_single_text(tmp_path):
    usage = saved(tmp_path)
    assert usage.fillers("enfermedad", "", "zorbavich") == []
    assert usage.fillers("día", "", "12") == []
    assert usage.fillers("de", "", "nada") == []
