import torch

from mmice.editor.usage import Usage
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


def test_a_finding_is_added_as_one_more_item_of_a_list():
    texts = [f"{at} masa{joint} un quiste." for at in range(6) for joint in (",", " y")]
    texts += [f"{at} borde de un quiste." for at in range(60)]
    usage = Usage.of(texts, Teachable(texts, "es"), Cysts())
    assert [phrase for phrase, _ in usage.additions("masa", "quiste", ".")] == ["y un quiste"]


def test_it_keeps_no_name_number_or_pair_from_a_single_text(tmp_path):
    usage = saved(tmp_path)
    assert usage.fillers("enfermedad", "", "zorbavich") == []
    assert usage.fillers("día", "", "12") == []
    assert usage.fillers("de", "", "nada") == []
