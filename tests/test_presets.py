"""The bundled presets, on their real models."""

import socket
from functools import lru_cache

import pytest
import wordfreq

from mmice import Explainer
from mmice.presets import load_preset, resources
from mmice.text import Change, apply, word_list

PRESETS = ("reviews", "toxicity", "odio", "radiologia")
load = lru_cache(maxsize=1)(Explainer.load)


def written(edit):
    return [word.lower() for change in edit.changes for word in word_list(change.new)]


def test_the_adapters_are_small_and_each_preset_has_a_card():
    assert sum(path.stat().st_size for path in (resources() / "models").rglob("*.safetensors")) < 40e6
    for name in PRESETS:
        preset = load_preset(name)
        assert "mmice train-editor" in preset.card
        assert preset.title.keys() == preset.description.keys() == {"en", "es"}
    assert "teaching model" in load_preset("radiologia").notice["en"]


class TestReviews:
    def test_one_word_turns_a_sentence(self):
        result = load("reviews").explain("The acting in this film is wonderful.", n_edits=3)
        assert result.contrast == "NEGATIVE"
        assert [len(edit.changes) for edit in result.edits] == [1, 1, 1]
        assert len({tuple(written(edit)) for edit in result.edits}) == 3
        assert len({edit.changes[0].span for edit in result.edits}) > 1

    @pytest.mark.parametrize(
        ("text", "survives"),
        [
            ("Awful", ""),
            ("!!!", ""),
            ("😡😡", ""),
            ("I can't say it's good , really .", " ,"),
            ("👩‍👩‍👧 我不喜欢 this boring film", "👩‍👩‍👧"),
            ("a dull <extra_id_0> [MASK] </s> <mask> film", "<extra_id_0> [MASK] </s> <mask>"),
            ("A dull film.\n\nVERDICT:\tsee https://example.org/a?b=1", "\n\nVERDICT:\t"),
            (f"A dull {'z' * 300} film.", "z" * 300),
        ],
    )
    def test_hard_texts_get_an_edit_or_a_reason(self, text, survives):
        result = load("reviews").explain(text)
        assert result.edits or (not survives and result.reason)
        for edit in result.edits:
            assert apply(text, edit.changes) == edit.text
            assert survives in edit.text
            assert load("reviews").predict(edit.text).says(result.contrast)

    def test_a_word_is_replaced_by_one_that_plays_the_same_part(self):
        fluency, text = load("reviews").workshop.tools("en").fluency, "I spent my money on this trash when I was young"
        start = text.index("trash")
        noun, verb = fluency.compare([(text, Change(start, start + 5, new)) for new in ("gem", "is")])
        assert noun[0].drift(noun[1]) < verb[0].drift(verb[1]) / 2

    def test_attribution_finds_the_deciding_word(self):
        text = "We saw it on Sunday with the children, and the story was dreadful from the start."
        for attribution in load("reviews").attributions(text, methods=("normal", "combined", "inverse-integrated")):
            assert attribution.ranked()[0].span.of(text) == "dreadful"

    def test_every_metric_grows_with_the_rewrite(self):
        text = "The plot is dull, the music is loud and the ending comes far too late for anyone to care."
        edits = [text, text.replace("dull", "fine"), "Quarterly revenue rose by nine percent in the northern region."]
        ruler = load("reviews")._ruler(text, load("reviews").predict(text).read, "en")
        for metric in ("levenshtein", "cosine", "mauve"):
            same, small, large = ruler.distances(metric, edits)
            assert same == pytest.approx(0, abs=1e-3)
            assert same <= small < large

    def test_it_starts_with_no_network(self, monkeypatch):
        load("reviews")
        monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a connection was opened"))
        assert Explainer.load("reviews").explain("A dull film.").edits

    def test_a_spanish_text_gets_spanish_words(self):
        result = load("reviews").explain("La película es terrible y los actores son muy malos.")
        assert result.models.language == "es"
        assert all(wordfreq.zipf_frequency(word, "es") >= 2 for word in written(result.edits[0]))


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.slow
def test_every_first_screen_sample_flips(name):
    for sample in load_preset(name).samples:
        result = load(name).explain(sample.text, sample.contrast)
        assert load(name).predict(result.edits[0].text).says(result.contrast) == result.switch_on


class TestRadiologia:
    def test_a_finding_is_switched_off(self):
        text = "Nódulo sólido de 8×6 mm en el lóbulo superior derecho.\n\nIMPRESIÓN:\tsin cambios"
        result = load("radiologia").explain(text)
        assert (result.contrast, result.switch_on) == ("nodulos", False)
        assert result.edits[0].text.endswith("8×6 mm en el lóbulo superior derecho.\n\nIMPRESIÓN:\tsin cambios")

    def test_a_negated_finding_is_switched_on_by_undoing_the_negation(self):
        result = load("radiologia").explain("No se observa derrame pleural. Tráquea de calibre normal.", "derrame")
        assert result.switch_on
        assert result.edits[0].text.endswith("e observa derrame pleural. Tráquea de calibre normal.")

    def test_a_finding_is_denied(self):
        result = load("radiologia").explain("Se observa un nódulo en el lóbulo superior.", n_edits=3)
        assert "No se observa un nódulo en el lóbulo superior." in [edit.text for edit in result.edits]

    def test_a_finding_with_no_place_in_the_text_gets_a_sentence_of_its_own(self):
        text = "Se realizó un TAC cerebral que resultó normal. La analítica no mostró alteraciones."
        (change,) = load("radiologia").explain(text, "derrame").edits[0].changes
        assert change.start == change.end
        assert text[: change.start].rstrip().endswith(".")
        assert change.new.strip()[0].isupper()
        assert change.new.lower().strip().endswith("derrame pleural.")

    def test_an_absent_finding_is_written_in(self):
        result = load("radiologia").explain("Se observa una lesión de 2 cm en el riñón izquierdo.", "quistes")
        assert any(word.startswith(("quist", "quíst")) for word in written(result.edits[0]))
