"""mmice what-if"""

import argparse
import sys
from dataclasses import replace

from mmice.cli.common import add_model_arguments, chosen_models, read_explanation, read_text, show_download
from mmice.errors import InputError
from mmice.text import check_text
lazy from mmice import terms
lazy from mmice.choice import ModelChoice
lazy from mmice.cli.whatif.terminal import print_report
lazy from mmice.presets import data_folder, preset_folders
lazy from mmice.whatif import WhatIf
lazy from mmice.whatif.report import Breakdown, Report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT", help="the original text, or - to read it from standard input")
    parser.add_argument("--label", help="the label to follow, and the search's contrast (default: as for explain)")
    parser.add_argument("--json", action="store_true", help="print the answers as JSON")
    edits = parser.add_argument_group("edits", "With no --edit, --from, --word or --swap, the search finds one.")
    edits.add_argument("--edit", action="append", default=[], metavar="TEXT", help="a version of your own; repeatable")
    edits.add_argument("--from", dest="saved", metavar="FILE", help="take the edits of a saved explanation")
    edits.add_argument(
        "--off", action="append", default=[], type=int, metavar="N", help="switch off change N of the first edit"
    )
    edits.add_argument("--guess", action="store_true", help="measure each --edit beside the search's own")
    tools = parser.add_argument_group("questions")
    tools.add_argument("--word", action="append", default=[], help="list the editor's alternatives for it; repeatable")
    tools.add_argument(
        "--swap", action="append", default=[], metavar="LIST", help="groups, sides, sex, age, a saved list or a file"
    )
    tools.add_argument("--second", metavar="MODEL", help="also ask this preset, hub name or folder")
    tools.add_argument("--second-kind", choices=("multiclass", "multilabel"), help="where its files do not say")
    add_model_arguments(parser)


def run(args: argparse.Namespace) -> int:
    text = read_text(args.text)
    for edited in args.edit:
        check_text(edited)
    explanation = read_explanation(args.saved) if args.saved else None
    if explanation and explanation.text != text:
        raise InputError(f"{args.saved} explains another text. Give the text that it was made for.")

    choice = chosen_models(args)
    explainer = choice.load(show_download)
    lists = [terms.find(name, explainer.language_of(text), data_folder()) for name in args.swap]
    if not explanation and (args.guess or not (args.edit or args.word or args.swap)):
        explanation = explainer.explain(text, args.label)
    ask = WhatIf(explainer, text, args.label or (explanation.contrast if explanation else None))
    edits = ask.score_all([*args.edit, *(explanation.edits if explanation else ())])
    count = len(edits[0].changes) if edits else 0
    if wrong := [number for number in args.off if not 1 <= number <= count]:
        raise InputError(f"There is no change {wrong[0]} to switch off: the first edit has {count}. Count from 1.")

    breakdowns = [Breakdown(edit, ask.shares(edit)) for edit in edits]
    if args.off:
        on = (change for number, change in enumerate(edits[0].changes, 1) if number not in args.off)
        breakdowns[0] = replace(breakdowns[0], version=ask.score(on))
    report = Report(
        ask.original,
        ask.label,
        tuple(breakdowns),
        {word: ask.alternatives(word) for word in args.word},
        {one.name: ask.swaps(one) for one in lists},
        contest=ask.contest(explanation, args.edit) if args.guess and explanation else None,
        reason=explanation.reason if explanation else None,
    )
    if args.second:
        named = ModelChoice(args.second) if args.second in preset_folders() else ModelChoice(None, args.second)
        multilabel = args.second_kind == "multilabel" if args.second_kind else None
        second = replace(named, multilabel=multilabel, fixed=choice.fixed).load(show_download)
        report = replace(report, opinions=ask.second_opinion(second, [one.version for one in breakdowns]))
    if explainer.preset and explainer.preset.notice:
        print(explainer.preset.notice.get("en", ""), file=sys.stderr)
    if args.json:
        sys.stdout.buffer.write(report.to_json().encode() + b"\n")
    else:
        print_report(report)
    return 0


COMMANDS = [("what-if", "score your own edits, other words and swapped terms", add_arguments, run)]
