"""What-if answers as a terminal shows them."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from mmice.cli.terminal import console, diff, plain
from mmice.i18n import Translator
from mmice.views import whatif
from mmice.views.learn import entries, winner
from mmice.views.probabilities import verdict
from mmice.views.sentence import describe_changes
from mmice.whatif import Contest, Version
from mmice.whatif.report import Breakdown, Report
from mmice.whatif.results import MEASURES

_T = Translator()
_FLIPPED = " (flipped)"


def print_report(report: Report) -> None:
    out = console()
    for part in _parts(report):
        out.print(part)
    out.print("", _T("explain.caveat"), style="dim", sep="\n")


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    table = Table(box=None, padding=(0, 2, 0, 0))
    for name in header:
        table.add_column(plain(name), overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    return table


def _heading(title: str) -> Text:
    return plain(f"\n{title}", "bold")


def _said(version: Version) -> str:
    return verdict(version.prediction, _T) + _FLIPPED * version.flipped


def _parts(report: Report) -> Iterator[RenderableType]:
    text, label = report.original.text, report.label

    def answer(version: Version) -> tuple[str, str]:
        return whatif.chance(version.prediction, label, _T), _said(version)

    def headline(name: str, version: Version) -> Text:
        chance, said = answer(version)
        return _heading(f"{name}: {said}, with {label} at {chance}")

    yield headline("Original", report.original)
    if report.reason:
        yield plain(report.reason)
    for number, one in enumerate(report.edits, 1):
        yield headline(f"Edit {number}", one.version)
        yield diff(text, one.version.changes, report.original.prediction.read)
        yield from _shares(report, one)
    for word, versions in report.alternatives.items():
        yield _heading(f"In place of “{word}”")
        rows = [(one.changes[0].new.strip() or "(nothing)", *answer(one)) for one in versions]
        yield _table(("Words", label, "Answer"), rows) if rows else "The editor has no alternative here."
    for name, swaps in report.swaps.items():
        yield _heading(f"Swaps from the list {name}")
        rows = [(whatif.swap_name(one), *answer(one.version)) for one in swaps]
        yield _table(("Swap", label, "Answer"), rows) if rows else _T("terms.absent")
    if report.opinions:
        yield _heading("Both models")
        names = ["Original", *(f"Edit {number}" for number in range(1, len(report.opinions)))]
        both = [
            [name, *(whatif.chances(one.prediction, _T) + _FLIPPED * one.flipped for one in (pair.first, pair.second))]
            for name, pair in zip(names, report.opinions, strict=True)
        ]
        yield _table(("Text", "First", "Second"), both)
    if report.contest:
        yield _heading(winner(report.contest, _T))
        yield _contest(report.contest)


def _shares(report: Report, edit: Breakdown) -> Iterator[RenderableType]:
    shares, rows = edit.shares, []
    for number, change in enumerate(shares.changes, 1):
        state = "on" if change in edit.version.changes else "off"
        described = describe_changes(report.original.text, [change], _T)
        rows.append((f"{number}. {described}", state, *whatif.share_figures(shares, change, _T)))
    if rows:
        yield _table(("Change", "Switch", "Share", "Effect"), rows)
        yield plain(whatif.shift(shares, report.original.prediction, _T), "dim")


def _contest(contest: Contest) -> Table:
    rows = []
    for name, entry in entries(contest, _T):
        scores = [getattr(entry.scores, measure) for measure in MEASURES]
        result = "breaks a lock" if not entry.allowed else "flips" if entry.reaches else "no flip"
        rows.append((name, result, *("-" if score is None else f"{score:.3f}" for score in scores)))
    return _table(("Edit", "Result", *(_T.name("metrics", measure) for measure in MEASURES)), rows)
