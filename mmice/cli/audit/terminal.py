"""An audit's main figures as a terminal shows them."""

from collections.abc import Iterable, Sequence

from rich.table import Column, Table

from mmice.audit import findings, overview, rules
from mmice.audit.store import Store
from mmice.audit.swaps import Swapped
from mmice.cli.terminal import console, plain
from mmice.i18n import Translator
from mmice.views.audit import MAX_LABELS, Tables, rate_text
from mmice.views.audit_report import MAX_AIMS, summary
from mmice.views.document import preset_notice

_WORDS_SHOWN = 5
t = Translator()


def print_line(line: str) -> None:
    console().print(plain(line))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(*(Column(plain(name)) for name in header), box=None, padding=(0, 2, 0, 0))
    for row in rows:
        table.add_row(*map(plain, row))
    if table.row_count:
        out = console()
        out.width = out.width if out.is_terminal else 200
        out.print("", table, sep="\n", soft_wrap=False)


def print_audit(store: Store) -> None:
    tables, tallies = Tables(store.subject, t), overview.overall(store)
    lines = [preset_notice(store.subject.models, t), summary(overview.counts(store), t), *tables.remarks(*tallies)]
    lines += [t("audit.failure", reason=why, count=count, line=line) for why, count, line in overview.failures(store)]
    print_line("\n".join(filter(None, lines)))
    width = 4 if tallies[0].errors.total else 2
    labels = sorted(zip(store.subject.labels, tallies[0].labels, strict=True), key=lambda one: -one[1].given.count)
    print_table(
        (t("audit.label"), t("audit.given"), t("audit.misses"), t("audit.false_alarms"))[:width],
        (
            (name, *(rate_text(rate, t) for rate in (one.given, one.misses, one.false_alarms)))[:width]
            for name, one in labels[:MAX_LABELS]
        ),
    )
    rows = []
    for effort in findings.efforts(store)[:MAX_AIMS]:
        removed = findings.patterns(store, "removed", effort.aim)[:_WORDS_SHOWN]
        words = ", ".join(f"{one.old} ({one.rate.count} of {one.rate.total})" for one in removed)
        rows.append((tables.aim(effort.aim), rate_text(effort.flips, t), words))
    print_table((t("audit.aim"), t("audit.flip_rate"), t("audit_kinds.removed")), rows)
    print_rules(store, rules.tested_rules(store))


def print_rules(store: Store, tested: Sequence[rules.Tested]) -> None:
    tables = Tables(store.subject, t)
    print_table(
        (t("audit.rule"), t("audit.aim"), t("audit.flips"), t("audit.control"), t("audit.result")),
        (
            (
                f"{one.rule.old or '(start)'} → {one.rule.new or '(removed)'}",
                tables.aim(one.rule.aim),
                rate_text(one.flips, t),
                rate_text(one.control, t),
                tables.verdict(one),
            )
            for one in tested
        ),
    )


def print_swap(store: Store, swapped: Swapped, label: int | None) -> None:
    print_line(t("audit.swap_help", count=swapped.texts) if swapped.targets else t("audit.no_terms"))
    if label is None:
        rows = [(one.term, rate_text(one.changed, t)) for one in swapped.targets]
        print_table((t("audit.swapped_to"), t("audit_aims.any")), rows)
    else:
        named = store.subject.labels[label]
        print_table(
            (t("audit.swapped_to"), t("audit.gains", label=named), t("audit.loses", label=named)),
            ((one.term, rate_text(one.gained[label], t), rate_text(one.lost[label], t)) for one in swapped.targets),
        )
