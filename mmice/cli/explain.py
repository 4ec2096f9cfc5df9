"""mmice explain"""

import argparse
import sys
from dataclasses import fields
from typing import Any

lazy from pydantic import TypeAdapter, ValidationError

from mmice.cli.common import (
    add_model_arguments,
    chosen_models,
    read_explanation,
    read_text,
    show_download,
    stop_on_interrupt,
)
from mmice.constraints import PATTERNS, find
from mmice.errors import InputError
from mmice.settings import ATTRIBUTIONS, DEFAULT_SEARCH, METRICS, SEARCHES, SETTINGS
lazy from mmice.cli.terminal import print_explanation
lazy from mmice.tables import read_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT", help="the text, or - to read it from standard input")
    parser.add_argument("--contrast", metavar="LABEL", help="the class to reach, or the label to switch")
    parser.add_argument("--search", choices=SEARCHES, default=DEFAULT_SEARCH)
    parser.add_argument("--attribution", choices=ATTRIBUTIONS)
    parser.add_argument("--metric", choices=METRICS, default=METRICS[0])
    parser.add_argument("--n-edits", type=int, default=1, metavar="N", help="how many distinct edits to look for")
    parser.add_argument("--threshold", type=float, metavar="P", help="the probability at which the contrast counts")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument("--max-calls", type=int, metavar="N", help="stop after this many predictor calls")
    parser.add_argument("--max-seconds", type=float, metavar="S", help="stop after this long")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="a setting of the search")
    parser.add_argument("--scores", action="store_true", help="also give all three metrics and fluency")
    parser.add_argument("--reference", metavar="FILE", help="a domain corpus for MAUVE to measure closeness to")
    parser.add_argument("--embedder", metavar="MODEL", help="a model for cosine and MAUVE, in place of the editor")
    parser.add_argument("--json", action="store_true", help="print the whole explanation as JSON")
    steering = parser.add_argument_group("steering", "Repeat an option to give several.")
    for option, value, summary in (
        ("--lock", "PHRASE", "words that must stay"),
        ("--lock-pattern", "PATTERN", f"{', '.join(PATTERNS)}, or a regular expression"),
        ("--only", "PHRASE", "change only these words"),
        ("--ban", "PHRASE", "words that no edit may write"),
        ("--unlike", "FILE", "a saved explanation of this text, whose edits are not wanted again"),
    ):
        steering.add_argument(option, action="append", default=[], metavar=value, help=summary)
    steering.add_argument("--hold-others", action="store_true", help="multilabel: no other label may switch")
    add_model_arguments(parser)


def _settings(search: str, pairs: list[str]) -> Any:
    types: dict[str, Any] = {field.name: field.type for field in fields(SETTINGS[search])}
    values = {}
    for name, _, value in (pair.partition("=") for pair in pairs):
        if name not in types:
            raise InputError(f"The {search} search has no setting {name!r}. Its settings are: {', '.join(types)}.")
        try:
            values[name] = TypeAdapter(types[name]).validate_strings(value)
        except ValidationError as error:
            raise InputError(f"--set {name}={value}: {error.errors()[0]['msg']}.") from error
    return SETTINGS[search](**values)


def run(args: argparse.Namespace) -> int:
    text = read_text(args.text)
    settings = _settings(args.search, args.set)
    steering = {name: getattr(args, name) for name in ("lock", "only", "ban", "hold_others")}
    seen = [edit for file in args.unlike for edit in read_explanation(file).edits]
    steering |= {"lock_patterns": args.lock_pattern, "unlike": seen}
    for number, phrase in enumerate(args.lock, 1):
        if not find(text, [phrase]):
            print(f"mmice: --lock number {number} is not in the text, so it locks nothing.", file=sys.stderr)

    explainer = chosen_models(args).load(show_download)
    if args.reference or args.embedder:
        corpus = read_table(args.reference).texts() if args.reference else []
        explainer = explainer.with_reference(corpus, args.embedder, show_download)
    names = ("search", "attribution", "metric", "n_edits", "threshold", "seed", "max_calls", "max_seconds")
    with stop_on_interrupt() as stop:
        options = {name: getattr(args, name) for name in names}
        result = explainer.explain(text, args.contrast, settings=settings, stop=stop, **options, **steering)
    result = explainer.measure(result) if args.scores else result
    if explainer.preset and explainer.preset.notice:
        print(explainer.preset.notice.get("en", ""), file=sys.stderr)
    if args.json:
        sys.stdout.buffer.write(result.to_json().encode() + b"\n")
    else:
        print_explanation(result)
    return 0


COMMANDS = [("explain", "find the smallest changes that flip a text's label", add_arguments, run)]
