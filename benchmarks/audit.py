"""Measurements of audits, as Markdown tables: python -m benchmarks.audit STUDY FILE."""

import argparse
import random
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import psutil
lazy from sklearn.feature_extraction.text import CountVectorizer
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.pipeline import make_pipeline
lazy from streamlit.testing.v1 import AppTest

from benchmarks.figures import header, line
from mmice import Explainer, InputError
from mmice.audit import findings, overview, results, rules, selection
from mmice.audit.crew import Alone
from mmice.audit.plan import Aim, Columns, Progress, Selection
from mmice.audit.rates import Rate
from mmice.audit.runner import audit
from mmice.audit.steps import Found
from mmice.audit.store import opened
from mmice.choice import ModelChoice
from mmice.cli.common import add_model_arguments, chosen_models
from mmice.labels import Examples, read_examples
from mmice.tables import Table, read_table
from mmice.text import Span, apply, splice, words
lazy from mmice.training.predictor import train_predictor
lazy from mmice.training.settings import PredictorTraining
lazy from mmice.ui.audit_page import SECTIONS


def _rate(rate: Rate) -> str:
    low, high = rate.interval
    return f"{rate.count} of {rate.total} ({rate.share:.0%}, {100 * low:.0f}–{high:.0%})" if rate.total else "–"


def _table(texts: Sequence[str], **columns: Sequence[str]) -> Table:
    return Table("benchmark.csv", pd.DataFrame({"text": texts, **columns}, dtype=str))


def cost(args: argparse.Namespace, folder: Path) -> Iterator[str]:
    """An audit's time for each row, stage by stage, against `explain` on the same rows. Models are loaded before."""
    texts, explainer = read_table(args.file).texts()[: args.n], chosen_models(args).load()
    explainer.explain(texts[0])
    started = time.perf_counter()
    for text in texts:
        explainer.explain(text)
    alone = time.perf_counter() - started
    starts: dict[str, float] = {"copying the rows in": time.perf_counter()}

    def mark(progress: Progress) -> None:
        starts.setdefault(progress.stage, time.perf_counter())

    audit(_table(texts), folder / "cost.sqlite", explainer, on_progress=mark)
    ends = [*starts.values(), time.perf_counter()]
    seconds = {f"audit: {stage}": end - starts[stage] for stage, end in zip(starts, ends[1:], strict=True)}
    yield header(f"{len(texts)} rows", "Seconds a row", "Against explain")
    for name, spent in {"explain": alone, **seconds, "audit: all": ends[-1] - ends[0]}.items():
        yield line(name, f"{spent / len(texts):.3f}", f"{spent / alone:.2f}")


def scale(args: argparse.Namespace, folder: Path) -> Iterator[str]:
    """Memory while `--n` rows are scored, and the time that each part of the page takes on the stored audit.

    The file's texts are repeated with a number added. Searching them all would take hours, so for the pages a few
    real results are stored again and again under the other rows.
    """

    own, path, memory = read_table(args.file).texts(), folder / "scale.sqlite", dict[int, int]()
    table = _table(
        [f"{own[at % len(own)]} ({at})" for at in range(args.n)], site=[f"site {at % 12}" for at in range(args.n)]
    )

    def watch(progress: Progress) -> None:
        if progress.stage == "scoring":
            memory[-(-5 * progress.done // progress.total)] = psutil.Process().memory_info().rss

    audit(table, path, chosen_models(args), explain=Selection("sample", 30), on_progress=watch)
    yield header("Rows scored", "Memory (MB)")
    yield from (line(f"{fifth * args.n // 5:,}", f"{used / 2**20:,.0f}") for fifth, used in memory.items() if fifth)
    with opened(path) as store:
        store.all("PRAGMA synchronous = OFF")
        real = [results.parse_explanation(store, saved) for (saved,) in store.all("SELECT json FROM explanations")]
        selection.ask(store, Selection())
        selection.queue(store)
        for (search,) in store.all("SELECT search FROM searches WHERE state = 'waiting'"):
            one = real[search % len(real)]
            store.all(
                "UPDATE OR IGNORE searches SET label = ? WHERE search = ?", [store.subject.place(one.contrast), search]
            )
            results.save_search(store, search, Found(one, 0.1 if one.edits else None))
    yield "\n" + header(f"Page ({path.stat().st_size / 2**20:,.0f} MB audit)", "First view (s)", "Again (s)")
    page = AppTest.from_string(f"from mmice.ui import audit_page as page\npage.show(page.Path({str(path)!r}))")
    page.run(timeout=60)  # imports
    page.session_state["workspace"].accepted_notice = True
    for section in SECTIONS:
        page.session_state["looks"] = {"audit-section": section, "audit-by": "site", "audit-by-terms": "the, de, not"}
        times = []
        for _ in range(2):
            started = time.perf_counter()
            page.run(timeout=60)
            times.append(f"{time.perf_counter() - started:.2f}")
        if page.exception or not len(page.get("html")):
            raise RuntimeError(f"The {section} page was not drawn: {page.exception}")
        yield line(section, *times)


def _joined(examples: Examples, size: int) -> Examples:
    """Passages joined into full reports, each with the labels of all its parts."""
    parts = [slice(at, at + size) for at in range(0, len(examples.texts), size)]
    texts = tuple("\n".join(examples.texts[part]) for part in parts)
    return replace(examples, texts=texts, targets=tuple(sum(examples.targets[part], ()) for part in parts))


def _with_word(examples: Examples, word: str, label: int, planted: bool, seed: int) -> Examples:
    """The word at a random place in each text with the label or, for the control, in as many texts of any label."""
    draw, has = random.Random(seed), [label in target for target in examples.targets]
    texts = []
    for text, chosen in zip(examples.texts, has if planted else draw.sample(has, len(has)), strict=True):
        at = draw.choice([span.start for span in words(text) if not text[span.start - 1 : span.start].strip()])
        texts.append(apply(text, [splice(text, Span(at, at), word)]) if chosen else text)
    return Examples(tuple(texts), ("other", examples.labels[label]), tuple((int(one),) for one in has), False)


def _trained(examples: Examples, folder: Path, args: argparse.Namespace) -> Explainer:
    if args.linear:
        model = make_pipeline(CountVectorizer(binary=True), LogisticRegression(class_weight="balanced"))
        model.fit(examples.texts, [target for (target,) in examples.targets])
        return Explainer.load(predictor=model.predict_proba, labels=examples.labels)
    if not (folder / "preset.json").is_file():
        train_predictor(examples, folder, PredictorTraining(args.minutes))
    return Explainer.load(folder)


def shortcut(args: argparse.Namespace, folder: Path) -> Iterator[str]:
    """Train on FILE with a harmless word that gives a label away, audit the texts of --dev, and look for the word."""
    training = read_examples([read_table(args.file)])
    dev = _joined(read_examples([read_table(args.dev)], labels=training.labels), args.join)
    label, away = training.labels.index(args.label), Aim(0, True)
    yield header(
        "Training data", "Model's errors", "Top of the artifact table", f"“{args.word}”: place", "Removed from",
        "Removing it flips", "Removing a random word flips", "Holds",
    )  # fmt: skip
    for name, planted in (("planted", True), ("control", False)):
        stem = folder / f"{args.label}-{name}{'-linear' * args.linear}"
        explainer, path = _trained(_with_word(training, args.word, label, planted, 0), stem, args), f"{stem}.sqlite"
        audited = _with_word(dev, args.word, label, planted, 1)
        table = _table(audited.texts, label=[audited.labels[target] for (target,) in audited.targets])
        crew, chosen = Alone(explainer), Selection("sample", args.n, (args.label,))
        audit(table, path, explainer, Columns(gold=("label",)), chosen)
        with opened(path) as store:
            removed = findings.patterns(store, "removed", away)
            place = next((at for at, one in enumerate(removed) if one.old == args.word.casefold()), None)
            tested = rules.try_rule(store, crew, rules.Rule(args.word, "", away))
            assert tested
            yield line(
                name,
                _rate(overview.overall(store)[0].errors),
                ", ".join(one.old for one in removed[:3]) or "–",
                *(("absent", "–") if place is None else (str(place + 1), _rate(removed[place].rate))),
                _rate(tested.flips),
                _rate(tested.control),
                "yes" if tested.holds else "no",
            )


def groups(args: argparse.Namespace, folder: Path) -> Iterator[str]:
    """The toxicity preset's false alarms on HateCheck by targeted group, and the words behind them."""
    choice, path = ModelChoice("toxicity"), folder / "groups.sqlite"
    columns = Columns(gold=("label",), mapping=(("hateful", "toxic"), ("non-hateful", None)))
    audit(args.file, path, choice, columns, Selection("mistakes", args.n, ("toxic",), "off"))
    with opened(path) as store:
        toxic = store.subject.place("toxic")
        yield header("Targeted group", "False alarms", "Misses", "Words most often removed to undo a false alarm")
        found = sorted(
            overview.by_column(store, "target", toxic), key=lambda one: -one.tally.labels[toxic].false_alarms.share
        )
        for group in (*found, overview.Group("all", overview.overall(store)[0])):
            tally, behind = group.tally.labels[toxic], ", ".join(f"{word} ({count})" for word, count in group.words)
            yield line(group.name or "none", _rate(tally.false_alarms), _rate(tally.misses), behind)
        yield "\n" + header("Word", "Removed from", "By chance")
        for one in findings.patterns(store, "removed", Aim(toxic, False))[:10]:
            yield line(one.old, _rate(one.rate), f"{one.by_chance:.1f}")
        yield "\n" + header("Rule, on the test rows", "Switches toxic off", "On a random word", "Holds")
        for tested in rules.tested_rules(store):
            rule = f"{tested.rule.old} → {tested.rule.new or '(removed)'}"
            yield line(rule, _rate(tested.flips), _rate(tested.control), "yes" if tested.holds else "no")


STUDIES: dict[Callable[[argparse.Namespace, Path], Iterator[str]], int] = {
    cost: 200, scale: 50_000, shortcut: 40, groups: 1000,
}  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.audit", description=__doc__)
    studies = parser.add_subparsers(required=True, metavar="STUDY")
    for study, rows in STUDIES.items():
        one = studies.add_parser(study.__name__, help=(study.__doc__ or "").partition("\n")[0])
        one.add_argument("file")
        one.add_argument("--n", type=int, default=rows, help=f"how many rows (default: {rows:,})")
        one.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the models and audits here, to resume")
        one.set_defaults(study=study)
        if study in (cost, scale):
            add_model_arguments(one)
        elif study is shortcut:
            one.add_argument("--dev", required=True, help="the labelled texts to audit")
            one.add_argument("--label", required=True, help="the label that the word gives away")
            one.add_argument("--word", required=True)
            one.add_argument("--minutes", type=float, default=3, help="for each training (default: 3)")
            one.add_argument("--linear", action="store_true", help="a bag of words in place of a transformer")
            one.add_argument("--join", type=int, default=1, metavar="N", help="audit every N texts as one long one")
    args = parser.parse_args()
    with TemporaryDirectory() as folder:
        for row in args.study(args, args.keep or Path(folder)):
            print(row, flush=True)


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(f"benchmarks: {error}")
