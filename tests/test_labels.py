import random
from pathlib import Path

import pytest

from mmice.errors import InputError
from mmice.labels import Examples, read_examples, read_gold
from mmice.tables import read_table


def read(*files, **options):
    return read_examples([read_table(text.encode(), f"{at}.csv") for at, text in enumerate(files, 1)], **options)


def test_spellings_of_a_class_are_one_class():
    examples = read("text,Label\na,Odio\nb,NO  odio. \nc,no odio\nc,no odio\n")
    assert examples == Examples(("a", "b", "c", "c"), ("no odio", "Odio"), ((1,), (0,), (0,), (0,)), False)


@pytest.mark.parametrize(
    ("values", "labels", "names", "targets"),
    [
        (["1", "0", "1.0"], (), ("0", "1"), [1, 0, 1]),
        (["sí", "No", "SI"], (), ("No", "sí"), [1, 0, 1]),
        (["1", "false"], ("sí", "no"), ("sí", "no"), [0, 1]),
        (["10", "2", "1"], (), ("1", "2", "10"), [2, 1, 0]),
        (["a", "B"], ("c", "b", "A"), ("c", "b", "A"), [2, 1]),
        (["NA", "eu"], ("EU", "NA"), ("EU", "NA"), [1, 0]),
        (["none", "hate"], (), ("hate", "none"), [1, 0]),
    ],
)
def test_one_column_of_classes(values, labels, names, targets):
    examples = read("text,etiqueta\n" + "".join(f"t,{value}\n" for value in values), labels=labels)
    assert (examples.labels, examples.targets, examples.multilabel) == (names, tuple((t,) for t in targets), False)


def test_a_lone_yes_no_column_is_the_label_that_heads_it():
    text = "id,text,toxic\n1,a,1\n0,b,0\n"
    assert read(text) == read(text, label_columns=["TOXIC"]) == Examples(("a", "b"), ("toxic",), ((0,), ()), True)
    assert read(text, labels=["0", "1"]) == Examples(("a", "b"), ("0", "1"), ((1,), (0,)), False)
    assert read("text,stars\na,0\nb,1\nc,2\n", label_columns=["stars"]).labels == ("0", "1", "2")


def test_tables_are_joined_by_column_name():
    assert read("text,a,b\nx,1,0\n", "B;source;Texto;A\nsí;web;y;no\n", labels=["b", "a"]) == Examples(
        ("x", "y"), ("b", "a"), ((1,), (0,)), True
    )
    assert read("text,label\nx,b\n", "Etiqueta,texto\na,y\n").targets == ((1,), (0,))


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        (["text,label\na,x\nb,\n"], {}, "1.csv, line 3: the label is missing"),
        (["text,label\na,x\n", "text,label\nb,#N/A\n"], {}, "2.csv, line 2: the label is missing"),
        (["text,label\na,x|y\nb,NaN\n"], {}, "line 3: the label is missing"),
        (["text,label\na,\n"], {}, "line 2: the label is missing"),
        (["text,label\na,x\nb,z\n"], {"labels": ["x", "y"]}, 'line 3: "z" is not one of the labels'),
        (["text,label\na,x\nb,y\nc,x;y\n"], {}, "line 4: .* one label or several"),
        (["text,label\na,x\n,y\n"], {}, "line 3: there is no text"),
        (["text,p,q\na,1,0\nb,0,\n"], {}, 'line 3: column "q" has no value'),
        (["text,p,q\na,1,0\nb,0,1\nc,0,maybe\n"], {}, 'line 4: column "q" has "maybe"'),
        (["text,p\na,1\n", "text,p,q\nb,0,1\n"], {}, '1.csv has no column "q"'),
        (["text,p,q\na,1,0\n"], {"labels": ["p", "r"]}, "but the labels are p, r"),
        (["text,topic\na,x\n"], {}, "text, topic. Choose one with --label-column"),
        (["text,label\na,x\n"], {"label_columns": ["text"]}, "same column"),
        (["text,label\na,x\n"], {"labels": ["x", "X"]}, "repeated"),
        ([], {}, "no file"),
    ],
)
def test_bad_labels_name_the_place(files, options, message):
    with pytest.raises(InputError, match=message):
        read(*files, **options)


@pytest.mark.parametrize("seed", range(20))
def test_joined_names_and_yes_no_columns_agree(seed):
    rng = random.Random(seed)
    labels = ("derrame", "nódulo", "quiste")
    targets = ((0, 1, 2), *(tuple(sorted(rng.sample(range(3), rng.randint(0, 3)))) for _ in range(10)))
    answers = [("0", "1"), ("No", "Sí"), ("FALSE", "TRUE"), ("0,0", "1,0"), ("falso", "verdadero")]
    joined, columns = ["text;label"], ["text;" + ";".join(labels)]
    for target in targets:
        joined.append("t;" + rng.choice(["|", " | "]).join(labels[at] for at in rng.sample(target, len(target))))
        columns.append("t;" + ";".join(rng.choice(answers)[at in target] for at in range(3)))
    assert read("\n".join(joined)) == read("\n".join(columns)) == Examples(("t",) * 11, labels, targets, True)


@pytest.mark.parametrize(
    ("name", "labels", "multilabel"),
    [
        ("odio", ("no odio", "odio"), False),
        ("radiologia", ("nodulos", "condensacion", "quistes", "derrame"), True),
        ("reviews", ("NEGATIVE", "POSITIVE"), False),
        ("toxicity", ("toxic",), True),
        ("train_tickets", ("appointment", "billing", "technical"), False),
    ],
)
def test_sample_files(name, labels, multilabel):
    examples = read_examples([read_table(Path(__file__).parents[1] / "sample_data" / f"{name}.csv")])
    assert (examples.labels, examples.multilabel) == (labels, multilabel)


@pytest.mark.parametrize(
    ("content", "columns", "multilabel", "mapping", "gold"),
    [
        ("text,label\nx,B\ny,\nz,a.", ["label"], False, {}, ["01", "??", "10"]),
        ("text,label\nx,1.0\ny,0\nz,2", ["label"], False, {"1": "b", "0": "A", "2": None}, ["01", "10", "??"]),
        ("text,a\nx,sí\ny,no", ["a"], False, {}, ["10", "01"]),
        ("text,b\nx,1\ny,0\nz,", ["b"], True, {}, ["?1", "?0", "??"]),
        ("text,p,b\nx,1,0\ny,0,NA", ["p", "b"], True, {"p": "a"}, ["10", "0?"]),
        ("text,label\nx,a|b\ny,b\nz,", ["label"], True, {}, ["11", "01", "00"]),
        ("text,label\nx,bad\ny,fine\nz,", ["label"], True, {"bad": "a", "fine": None}, ["1?", "0?", "??"]),
    ],
)
def test_gold_labels_say_only_what_the_file_says(content, columns, multilabel, mapping, gold):
    assert read_gold(read_table(content.encode(), "gold.csv"), columns, ("a", "b"), multilabel, mapping) == gold


def test_gold_numbers_are_never_taken_for_the_models_order():
    with pytest.raises(InputError, match="--map"):
        read_gold(read_table(b"text,label\nx,1\ny,0", "gold.csv"), ["label"], ("a", "b"), False, {})
