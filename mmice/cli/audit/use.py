"""mmice export, mmice rules and mmice replay: what is done with a stored audit."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from mmice.cli.audit.run import ProgressLine, add_crew_arguments, hired, pairs
from mmice.cli.common import add_model_arguments, chosen_models, read_explanation, show_download
from mmice.errors import InputError
from mmice.i18n import DEFAULT_LANGUAGE, LANGUAGES, Translator
lazy from mmice import terms
lazy from mmice.audit import findings, intake, replay, rules, swaps
lazy from mmice.audit.plan import Aim
lazy from mmice.audit.runner import is_finished
lazy from mmice.audit.store import opened
lazy from mmice.choice import ModelChoice
lazy from mmice.cli.audit.terminal import print_audit, print_line, print_rules, print_swap, print_table
lazy from mmice.export import check_suffix, explanation_file
lazy from mmice.export_audit import audit_file
lazy from mmice.presets import data_folder
lazy from mmice.storage import replacing
lazy from mmice.views.audit_report import Contents


def add_export_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("store", metavar="STORE", help="an audit, or an explanation saved as .json")
    parser.add_argument("--out", required=True, type=Path, metavar="FILE", help=".html, .csv, .xlsx or .jsonl")
    report = parser.add_argument_group("the HTML report", "It holds no texts, IDs, notes or rare words but these.")
    report.add_argument("--language", choices=LANGUAGES, default=DEFAULT_LANGUAGE, help="of the report's own words")
    for option, kind, value, summary in (
        ("--example", int, "N", "a search's whole text and edit, by its number in a .csv export"),
        ("--show-word", str, "WORD", "a word that would be withheld"),
        ("--by", str, "COLUMN", "the scores for each of a column's values"),
        ("--by-term", str, "TERM", "the scores for the texts that hold a term"),
    ):
        report.add_argument(option, type=kind, nargs="+", action="extend", default=[], metavar=value, help=summary)
    report.add_argument("--notes", action="store_true", help="the examples' notes")


def _write(path: Path, pieces: Iterable[bytes]) -> None:
    with replacing(path) as file:
        file.writelines(pieces)


def export(args: argparse.Namespace) -> int:
    source, suffix = Path(args.store), args.out.suffix.lower()
    check_suffix(suffix)
    if source.resolve() == args.out.resolve():
        raise InputError("--out names the file that is being exported. Choose another name.")
    if source.suffix.lower() == ".json":
        _write(args.out, [explanation_file(read_explanation(args.store), suffix, args.language)])
        return 0
    contents = Contents(tuple(args.example), args.notes, tuple(args.show_word), tuple(args.by), tuple(args.by_term))
    with opened(source) as store:
        store.verify()
        _write(args.out, audit_file(store, suffix, args.language, contents))
        if not is_finished(store):
            print("mmice: the audit is not finished, so this holds the results so far.", file=sys.stderr)
    return 0


def add_rules_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("store", metavar="STORE", help="an audit; with no other option, its tested rules are listed")
    rule = parser.add_mutually_exclusive_group()
    rule.add_argument("--remove", metavar="WORDS")
    rule.add_argument("--replace", nargs=2, metavar=("OLD", "NEW"))
    rule.add_argument("--add", metavar="WORDS", help="at the start of each text")
    rule.add_argument("--swap", metavar="LIST", help="a term list's name, such as groups, or its file")
    parser.add_argument("--label", help="the class to reach, or the label to switch (default: any change)")
    parser.add_argument("--direction", choices=("off", "on"), default="off", help="multilabel: how (default: off)")
    parser.add_argument("--all-rows", action="store_true", help="not only the test rows, for a rule made beforehand")
    parser.add_argument("--expected", nargs="*", metavar="WORD", help="mark these words as expected evidence")
    add_crew_arguments(parser)
    add_model_arguments(parser)


def test_rules(args: argparse.Namespace) -> int:
    with opened(args.store) as store:
        store.verify()
        if args.expected is not None:
            findings.set_expected_words(store, args.expected)
        if all(one is None for one in (args.remove, args.replace, args.add, args.swap)):
            print_audit(store)
            return 0
        subject, named = store.subject, chosen_models(args)
        label = subject.place(args.label) if args.label else None
        aim = None if label is None else Aim(label, not subject.multilabel or args.direction == "on")
        known = terms.find(args.swap, subject.models.language, data_folder()) if args.swap else None
        old, new = args.replace or (args.remove or "", args.add or "")
        rule = None if known else rules.Rule(old, new, aim, args.all_rows)
        choice = named if args.preset or named != ModelChoice() else store.plan.choice
        if choice is None:
            raise InputError("This audit does not record its models, as a function's never does. Name them again.")
        with hired(args, choice) as crew:
            intake.check_subject(store, crew.describe(subject.models.language))
            if known and (swapped := swaps.try_swap(store, crew, known, ProgressLine())):
                print_swap(store, swapped, label)
            elif rule and (tested := rules.try_rule(store, crew, rule, ProgressLine())):
                print_rules(store, [tested])
            return 130 if crew.stop.is_set() else 0


def add_replay_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("store", metavar="STORE", help="an audit with reviews")
    parser.add_argument("--map", action="append", default=[], metavar="OLD=NEW", help="the other model's label name")
    parser.add_argument("--strict", action="store_true", help="exit with 1 also if a text is still wrong")
    parser.add_argument("--json", action="store_true", help="print every case as JSON, without its text")
    add_model_arguments(parser)


def run_replay(args: argparse.Namespace) -> int:
    if not (args.preset or args.predictor or args.function):
        raise InputError("Name the model to replay on, with --preset, --predictor or --function.")
    t, mapping = Translator(), dict(pairs(args.map))
    with opened(args.store) as store:
        store.verify()
        cases = replay.replay(store, chosen_models(args).load(show_download), mapping)
    counts = Counter(case.result for case in cases)
    if args.json:
        print(
            json.dumps({name: counts[name] for name in replay.RESULTS.values()} | {"cases": list(map(asdict, cases))})
        )
    else:
        print_line(", ".join(f"{t(f'audit_replay.{name}')}: {counts[name]}" for name in replay.RESULTS.values()))
        print_table(
            (t("audit.result"), "Search", "Line", "Text", "Deserves"),
            (
                (
                    t(f"audit_replay.{one.result}"),
                    str(one.search),
                    str(one.line),
                    one.side,
                    "not " * (not one.deserved) + one.label,
                )
                for one in cases
                if one.result != "right"
            ),
        )
    return int(bool(counts["newly_wrong"] or (args.strict and counts["still_wrong"])))


COMMANDS = [
    ("export", "write an audit or an explanation as HTML, CSV, Excel or JSON Lines", add_export_arguments, export),
    ("rules", "test a change as a rule, or swap terms, across an audit's file", add_rules_arguments, test_rules),
    (
        "replay",
        "check another model against an audit's reviews; 1 if it is newly wrong",
        add_replay_arguments,
        run_replay,
    ),
]
