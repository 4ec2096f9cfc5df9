import pytest
from made_up import edit, explanation

from mmice.views.sentence import summary


def said(text: str, edited: str, language: str = "en") -> str:
    return summary(explanation(text), edit(text, edited), language)


def test_a_class_flip_in_both_languages() -> None:
    assert said("The plot is dull.", "The plot is gripping.") == (
        "NEGATIVE rather than POSITIVE. With “dull” changed to “gripping”, the model says POSITIVE (97%)."
    )
    assert said("The plot is dull.", "The plot is gripping.", "es") == (
        "«NEGATIVE» en lugar de «POSITIVE». Al cambiar «dull» por «gripping», el modelo dice «POSITIVE» (97\u00a0%)."
    )


@pytest.mark.parametrize(
    ("text", "edited", "changes"),
    [
        ("It is dull.", "It is not dull.", "“not” added before “dull”"),
        ("I liked it.", "I liked it once.", "“once” added after “it”"),
        ("I liked it!", "I liked it! Really", "“Really” added at the end"),
        ("It is not good.", "It is good.", "“not” removed"),
        ("not new and not fun", "not new and fun", "“not” removed before “fun”"),
        ("bad plot, bad cast", "bad plot, fine cast", "“bad” before “cast” changed to “fine”"),
        ("a dull and slow film", "a fun and fast film", "“dull” changed to “fun” and “slow” changed to “fast”"),
        ("a b c d e f g", "1 b 2 d 3 f 4", "the 4 changes shown"),
        ("so " + "z" * 300, "so good", "the change shown"),
        ("dull\nfilm", "dull film", "the spacing changed"),
        ("a {contrast} film", "a fine film", "“{contrast}” changed to “fine”"),
    ],
)
def test_it_names_every_change_or_none(text: str, edited: str, changes: str) -> None:
    assert f"With {changes}, the model" in said(text, edited)


@pytest.mark.parametrize(
    ("before", "after", "threshold", "margin", "expected"),
    [
        (0.9, 0.1, None, 1, "The model gives the label “x” (90%). With “a” changed to “b”, it no longer does (10%)."),
        (0.1, 0.9, None, 1, "The model does not give the label “x” (10%). With “a” changed to “b”, it does (90%)."),
        (0.1, 0.4, 0.3, 1, "With “a” changed to “b”, “x” goes from 10% to 40%, past the threshold of 30%."),
        (0.95, 0.6, 0.9, 1, "With “a” changed to “b”, “x” goes from 95% to 60%, past the threshold of 90%."),
        (0.1, 0.8, 0.9, -1, "With “a” changed to “b”, “x” goes from 10% to 80%, which is not enough."),
    ],
)
def test_multilabel(before: float, after: float, threshold: float | None, margin: float, expected: str) -> None:
    result = explanation("a", labels=("w", "x"), before=(0.99, before), multilabel=True, threshold=threshold)
    assert summary(result, edit("a", "b", (0.99, after), margin)) == expected


def test_a_class_that_passes_a_low_threshold_is_not_said_to_win() -> None:
    result = explanation("a", labels="ABC", before=(0.8, 0.1, 0.1), threshold=0.3)
    assert "says" not in summary(result, edit("a", "b", (0.5, 0.1, 0.4)))
    assert "says C (40%)" in summary(result, edit("a", "b", (0.3, 0.3, 0.4)))


def test_the_class_that_is_said_is_the_one_given_at_the_deployed_thresholds() -> None:
    result = explanation("a", labels="AB", before=(0.2, 0.8), deployed=(None, 0.9))
    assert summary(result, edit("a", "b", (0.05, 0.95))).startswith("A rather than B.")
    result = explanation("a", labels="AB", before=(0.2, 0.8), deployed=(0.9, 0.9))
    assert summary(result, edit("a", "b", (0.05, 0.95))).startswith("The model gives no class.")
