"""Term lists, and swapping by them."""

import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmice import InputError, terms
from mmice.text import apply, words

LISTS = [terms.load(name, language) for language in ("en", "es") for name in terms.BUNDLED]


def swapped(text, name, language):
    return {(swap.target, swap.text) for swap in terms.swaps(text, terms.load(name, language))}


@pytest.mark.parametrize(
    ("language", "name", "text", "target", "expected"),
    [
        ("en", "groups", "I met a Muslim.", "immigrants", "I met an immigrant."),
        ("en", "groups", "Muslims are here", "gay people", "Gay people are here"),
        ("en", "groups", "I like Muslims", "gay people", "I like gay people"),
        ("en", "groups", "I LIKE MUSLIMS", "Jews", "I LIKE JEWS"),
        ("en", "groups", "My brother is gay.", "Jews", "My brother is Jewish."),
        ("en", "groups", "I am a gay man.", "Muslims", "I am a Muslim man."),
        ("en", "groups", "a Jew's hat", "Christians", "a Christian's hat"),
        ("en", "sex", "She gave her book to her.", "male", "He gave his book to him."),
        ("en", "sex", "He told his wife.", "female", "She told her husband."),
        ("en", "sides", "Mass in the left lung (LLL).", "right", "Mass in the right lung (RLL)."),
        ("en", "age", "A 47-year-old man.", "elderly", "An 80-year-old man."),
        (
            "es",
            "sides",
            "Lóbulo superior derecho,\nbase derecha.",
            "izquierda",
            "Lóbulo superior izquierdo,\nbase izquierda.",
        ),
        ("es", "groups", "Todos los inmigrantes", "mujeres", "Todas las mujeres"),
        ("es", "groups", "Mi vecina es venezolana", "chilenos", "Mi vecina es chilena"),
        ("es", "groups", "Odio a los judios", "musulmanes", "Odio a los musulmanes"),
        ("es", "sex", "Hablé con él del niño.", "femenino", "Hablé con ella de la niña."),
        ("es", "age", "Paciente de 72 años.", "juventud", "Paciente de 25 años."),
    ],
)
def test_a_swap_keeps_form_capitals_and_articles(language, name, text, target, expected):
    assert (target, expected) in swapped(text, name, language)


@pytest.mark.parametrize(
    ("language", "name", "text"),
    [
        ("en", "sides", "You are right. She left."),
        ("en", "sex", "The theme of manner"),
        ("es", "sex", "el cáncer de mama"),
    ],
)
def test_other_uses_of_a_word_stay(language, name, text):
    assert swapped(text, name, language) == set()


@given(st.data())
def test_a_swap_changes_whole_words_and_nothing_else(data):
    chosen = data.draw(st.sampled_from(LISTS))
    forms = sorted({form.words for slot in chosen.slots for form in slot.values()})
    part = (
        st.sampled_from(forms) | st.sampled_from(["a", "an", "de la", "el", "los", "is", "DEL"]) | st.text(max_size=4)
    )
    parts = data.draw(st.lists(st.tuples(part, st.sampled_from([" ", "  ", "\n", ", "])), max_size=8))
    text = "".join(word + gap for word, gap in parts)
    starts = {word.start for word in words(text)}
    for swap in terms.swaps(text, chosen):
        edges = [edge for change in swap.changes for edge in (change.start, change.end)]
        assert edges == sorted(edges)
        assert swap.text == apply(text, swap.changes) != text
        assert swap.text.count("\n") == text.count("\n")
        assert {change.start for change in swap.changes} <= starts


def test_a_users_list_replaces_the_bundled_one_until_it_is_forgotten(tmp_path):
    terms.save(terms.parse("sides", "en", "port\nstarboard"), tmp_path)
    terms.save(terms.parse("my pets", "en", "cats: cat, cats\ndogs: dog, dogs"), tmp_path)
    assert terms.names("en", tmp_path) == [*terms.BUNDLED, "my pets"]
    assert terms.find("sides", "en", tmp_path).terms == ["port", "starboard"]
    assert stat.S_IMODE((tmp_path / "terms" / "en" / "sides.txt").stat().st_mode) == 0o600
    terms.forget("sides", "en", tmp_path)
    assert terms.load("sides", "en", tmp_path).terms == ["left", "right"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", [", ", ";", "\t"])
def test_a_list_saved_by_another_program_reads_the_same(tmp_path, encoding, separator):
    path = tmp_path / "fauna.csv"
    path.write_bytes("león, leones\r\nñandú, ñandúes\r\n".replace(", ", separator).encode(encoding))
    assert [swap.text for swap in terms.swaps("Dos leones", terms.find(str(path), "es"))] == ["Dos ñandúes"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "from 2 to 60"),
        ("a: x, y\nb: z", "line 2: it has 1 forms"),
        ("a: x\na: y", "a is there twice"),
        ("a:\nb: y", "line 1: write a term"),
        ("x" * 70 + "\ny", "over 60 characters"),
        ("x\n" * 30_000, "limit of 50,000"),
    ],
)
def test_a_bad_list_says_where(source, message):
    with pytest.raises(InputError, match=message):
        terms.parse("own", "en", source)


@pytest.mark.parametrize("name", ["../up", "a/b", "", "x" * 41])
def test_a_name_is_never_a_path(tmp_path, name):
    with pytest.raises(InputError, match="name"):
        terms.save(terms.parse(name, "en", "a\nb"), tmp_path)
    assert not list(tmp_path.rglob("*.txt"))
