"""mmice audit"""

import argparse
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Event

from mmice.cli.common import add_model_arguments, chosen_models, show_download, status, stop_on_interrupt
from mmice.constraints import PATTERNS
from mmice.errors import InputError
from mmice.i18n import Translator
from mmice.settings import DEFAULT_SEARCH, METRICS, SEARCHES
lazy from mmice.audit.cluster import on_dask
lazy from mmice.audit.crew import Alone, Crew
lazy from mmice.audit.plan import Columns, Progress, Selection, Settings
lazy from mmice.audit.runner import audit
lazy from mmice.audit.store import opened
lazy from mmice.choice import ModelChoice
lazy from mmice.cli.audit.terminal import print_audit
lazy from mmice.views.audit import progress_text

_SECONDS_BETWEEN_LOG_LINES = 10


def add_crew_arguments(parser: argparse.ArgumentParser) -> None:
    either = parser.add_argument_group("several processes, with Dask").add_mutually_exclusive_group()
    either.add_argument("--workers", type=int, metavar="N", help="start a cluster on this computer alone")
    either.add_argument("--scheduler", metavar="ADDRESS", help="join your own cluster; the texts are sent to it")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="texts, as .csv, .tsv, .xlsx, .jsonl or .txt")
    parser.add_argument("--out", required=True, metavar="STORE", help="the audit's file; if it exists, it is resumed")
    parser.add_argument("--limit", type=int, metavar="N", help="take only the first N rows")
    columns = parser.add_argument_group("columns")
    columns.add_argument("--text-column", metavar="C")
    columns.add_argument("--id-column", metavar="C", help="default: id, if there is one")
    columns.add_argument("--gold-column", nargs="+", action="extend", default=[], metavar="C", help="the right labels")
    columns.add_argument("--map", action="append", default=[], metavar="NAME=LABEL", help="a gold name's label, if any")
    rows = parser.add_argument_group("what to explain", "Every row is scored. A later run can add other rows.")
    rows.add_argument("--explain", choices=("all", "sample", "mistakes", "none"), default="all")
    rows.add_argument("--size", type=int, metavar="N", help="at most N; multilabel: for each label and direction")
    rows.add_argument("--label", action="append", default=[], help="rows with this class, or the label to switch")
    rows.add_argument("--direction", choices=("off", "on", "both"), default="both", help="multilabel: how to switch")
    search = parser.add_argument_group("the search", "As in mmice explain.")
    search.add_argument("--search", choices=SEARCHES, default=DEFAULT_SEARCH)
    search.add_argument("--metric", choices=METRICS, default=METRICS[0])
    search.add_argument("--seed", type=int, default=0, metavar="N")
    search.add_argument("--max-calls", type=int, metavar="N", help="for each search")
    search.add_argument("--hold-others", action="store_true")
    search.add_argument("--lock", action="append", default=[], metavar="PHRASE")
    search.add_argument("--lock-pattern", action="append", default=[], metavar="PATTERN", help=", ".join(PATTERNS))
    search.add_argument("--ban", action="append", default=[], metavar="PHRASE")
    add_crew_arguments(parser)
    add_model_arguments(parser)


def pairs(mapping: list[str]) -> list[tuple[str, str]]:
    if not all("=" in pair for pair in mapping):
        raise InputError("Write --map as two names with = between them, such as hateful=toxic.")
    return [(name.strip(), label.strip()) for name, _, label in (pair.rpartition("=") for pair in mapping)]


@contextmanager
def hired(args: argparse.Namespace, choice: ModelChoice) -> Iterator[Crew]:
    """The crew that the arguments ask for. Once it is ready, Ctrl+C stops it in good order."""

    with ExitStack() as stack:
        if args.scheduler:
            print(f"mmice: the texts are sent to the cluster at {args.scheduler}.", file=sys.stderr)
        if args.scheduler or args.workers is not None:
            cluster = stack.enter_context(on_dask(choice, args.workers, args.scheduler, Event()))
            cluster.stop = stack.enter_context(stop_on_interrupt())
            yield cluster
        else:
            yield Alone(choice.load(show_download), stack.enter_context(stop_on_interrupt()))


class ProgressLine:
    def __init__(self) -> None:
        self._shown = float("-inf")

    def __call__(self, progress: Progress) -> None:
        ended = progress.done == progress.total
        if sys.stderr.isatty() or ended or time.monotonic() - self._shown > _SECONDS_BETWEEN_LOG_LINES:
            self._shown = time.monotonic()
            status(progress_text(progress, Translator()), ended)


def run(args: argparse.Namespace) -> int:
    choice = chosen_models(args)
    mapping = tuple((name, label or None) for name, label in pairs(args.map))
    steering = (tuple(args.lock), tuple(args.lock_pattern), tuple(args.ban))
    finished = audit(
        args.file,
        args.out,
        choice,
        Columns(args.text_column, args.id_column, tuple(args.gold_column), mapping),
        Selection(args.explain, args.size, tuple(args.label), args.direction),
        Settings(args.search, args.metric, args.seed, args.max_calls, args.hold_others, *steering),
        limit=args.limit,
        hire=lambda: hired(args, choice),
        on_progress=ProgressLine(),
    )
    if not finished:
        print("\nmmice: stopped. Everything so far is saved, and the same command goes on from here.", file=sys.stderr)
        return 130
    with opened(args.out) as store:
        print_audit(store)
    return 0


COMMANDS = [("audit", "score and explain a whole file, and find what the model leans on", add_arguments, run)]
