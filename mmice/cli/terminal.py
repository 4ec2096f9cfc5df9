"""An explanation as a terminal shows it."""

import io
import sys
from collections.abc import Sequence

import regex
from rich.console import Console
from rich.table import Table
from rich.text import Text

from mmice.explanation import Edit, Explanation
from mmice.i18n import Translator
from mmice.text import Change, Span
from mmice.views.sentence import summary

_LABELS_SHOWN = 8


def plain(text: str, style: str = "") -> Text:
    """A text's own control characters must not drive the terminal."""
    return Text(regex.sub(r"[^\P{Cc}\n\t]", "\ufffd", text.replace("\r\n", "\n")), style)


def diff(text: str, changes: Sequence[Change], read: Span) -> Text:
    """Marked as git marks words, so that it reads without colour too."""
    marked, position = Text(), 0
    for change in changes:
        marked += plain(text[position : change.start])
        marked += plain(f"[-{change.span.of(text)}-]" if change.start < change.end else "", "red")
        marked += plain(f"{{+{change.new}+}}" if change.new else "", "bold green")
        position = change.end
    marked += plain(text[position : read.end])
    if text[max(position, read.end) :].strip():
        marked += Text(" [the model reads no further] ", "yellow") + plain(text[max(position, read.end) :], "dim")
    return marked


def _probabilities(result: Explanation, edit: Edit) -> Table:
    table = Table("Label", box=None, padding=(0, 2, 0, 0))
    table.add_column("Before", justify="right")
    table.add_column("After", justify="right")
    rows = zip(result.prediction.labels, result.prediction.probabilities, edit.probabilities, strict=True)
    for label, before, after in sorted(rows, key=lambda row: (row[0] != result.contrast, -max(row[1:])))[
        :_LABELS_SHOWN
    ]:
        table.add_row(plain(label), f"{before:.1%}", f"{after:.1%}")
    return table


def _scores(result: Explanation, edit: Edit) -> str:
    if not edit.scores:
        return ""
    scores = edit.scores
    mauve = "too short to tell" if scores.mauve is None else f"{scores.mauve:.4f}"
    return (
        f"Levenshtein {scores.levenshtein:.3f} (words {scores.words:.3f}), cosine {scores.cosine:.4f}, "
        f"MAUVE {mauve}, perplexity {result.perplexity:.0f} -> {scores.perplexity:.0f}\n"
    )


def console() -> Console:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe cannot hold every character
    return Console(soft_wrap=True, highlight=False, markup=False, emoji=False)


def print_explanation(result: Explanation) -> None:
    out = console()
    if result.reason:
        out.print(result.reason + ("\n\nThe nearest miss:" if result.nearest_miss else ""))
    for edit in result.edits or filter(None, [result.nearest_miss]):
        marked = diff(result.text, edit.changes, result.prediction.read)
        out.print(plain(summary(result, edit, "en"), "bold"), "", marked, "", sep="\n")
        out.print(_probabilities(result, edit))
        if moved := result.moved(edit):
            out.print(plain(f"Other labels that it switches: {', '.join(moved)}"))
        out.print(_scores(result, edit))
    if result.edits:
        out.print(Translator()("explain.caveat"), style="dim")
