"""An audit as one HTML document. It holds no texts, IDs, notes or rare words but those that the user chooses."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from mmice.audit import findings, overview, review, rules, runner, selection, swaps
from mmice.audit.disclosure import HIDDEN, MIN_TEXTS, Disclosure
from mmice.audit.plan import Selection
from mmice.audit.store import Store
from mmice.i18n import Translator
from mmice.views.audit import Tables, whole
from mmice.views.document import document, models_used, preset_notice
from mmice.views.edits import edit_card
from mmice.views.markup import Html, aside, facts, note, passage, stack, tag

MAX_PATTERNS = 10
MAX_AIMS = 12


@dataclass(frozen=True)
class Contents:
    """What the user adds to the default report."""

    examples: tuple[int, ...] = ()  # searches, whose whole texts go in
    notes: bool = False  # those of the examples
    words: tuple[str, ...] = ()  # to show, though they would be withheld
    columns: tuple[str, ...] = ()  # to break the scores down by
    terms: tuple[str, ...] = ()


def report(store: Store, t: Translator, contents: Contents) -> tuple[str, list[str]]:
    """The document, and the words that it withholds."""
    disclosure = Disclosure(store, (*contents.words, *(term.removesuffix("*") for term in contents.terms)))
    tables = Tables(store.subject, t, disclosure)
    counts = overview.counts(store)
    parts = [
        *_opening(store, counts, t),
        *_rules(store, tables, disclosure),
        *_scores(store, tables, contents),
        *_findings(store, tables),
        *_reviews(store, tables, contents),
        *_method(store, counts, t),
    ]
    privacy = t("report.with_examples" if contents.examples else "report.without_texts")
    blanks = t("report.withheld", mark=HIDDEN) if disclosure.withheld else ""
    title = t("report.title", model=store.subject.models.preset or store.subject.models.predictor.name)
    return document(title, t, aside(privacy, " ", blanks), *parts), sorted(disclosure.withheld)


def _heading(text: str, level: int = 2) -> Html:
    return tag(f"h{level}", "", text)


def _opening(store: Store, counts: overview.Counts, t: Translator) -> Iterator[str]:
    if notice := preset_notice(store.subject.models, t):
        yield note(notice, "warning")
    if not runner.is_finished(store):
        yield note(t("report.unfinished"), "warning")
    yield tag("p", "", summary(counts, t))
    yield note(t("explain.caveat"))


def summary(counts: overview.Counts, t: Translator) -> str:
    numbers = {name: whole(getattr(counts, name), t) for name in ("rows", "scored", "searched", "flipped", "reviewed")}
    return t("audit.summary", **numbers) + (f" {t('audit.failed', count=counts.failed)}" if counts.failed else "")


def main_labels(store: Store, tally: overview.Tally) -> list[int]:
    """Those with gold labels, or else those that are ever given. Of two classes, the second says it all."""
    if not store.subject.multilabel and len(tally.labels) == 2:
        return [1]
    judged = [at for at, one in enumerate(tally.labels) if one.misses.total or one.false_alarms.total]
    given = [at for at, one in enumerate(tally.labels) if one.given.count]
    return sorted(judged or given, key=lambda at: -tally.labels[at].given.count)[:MAX_AIMS]


def _rules(store: Store, tables: Tables, disclosure: Disclosure) -> Iterator[str]:
    t = tables.t
    if tested := rules.tested_rules(store):
        yield _heading(t("audit.tested"))
        yield tables.rules(tested)
    for swapped in swaps.tested_swaps(store):
        yield _heading(t("audit.swap_title", name=t.name("term_lists", disclosure.term(swapped.name))))
        for label in main_labels(store, overview.overall(store)[0]):
            yield tables.swap(swapped, label, disclosure.term)


def _scores(store: Store, tables: Tables, contents: Contents) -> Iterator[str]:
    t, tallies = tables.t, overview.overall(store)
    yield _heading(t("audit.answers"))
    yield tables.labels(tallies[0])
    yield tag("p", "", " ".join(tables.remarks(*tallies)))
    for label in main_labels(store, tallies[0]):
        named = store.subject.labels[label]
        for column in contents.columns:
            yield _heading(t("report.by", label=named, column=column), 3)
            yield tables.groups(overview.by_column(store, column, label, MIN_TEXTS), label)
        if contents.terms:
            yield _heading(t("report.by_terms", label=named), 3)
            yield tables.groups(overview.by_terms(store, contents.terms, label), label)


def _findings(store: Store, tables: Tables) -> Iterator[str]:
    t, efforts = tables.t, findings.efforts(store)
    if not efforts:
        return
    yield _heading(t("audit.edits"))
    yield tables.efforts(efforts, findings.closeness(store))
    yield _heading(t("audit.leans"))
    yield aside(t("audit.leans_help"))
    for effort in efforts[:MAX_AIMS]:
        found = [findings.patterns(store, kind, effort.aim)[:MAX_PATTERNS] for kind in findings.KINDS]
        yield _heading(tables.aim(effort.aim), 3)
        yield from [tables.patterns(some) for some in found if some] or [aside(t("audit.no_patterns"))]


def _reviews(store: Store, tables: Tables, contents: Contents) -> Iterator[str]:
    t = tables.t
    if outcomes := review.outcomes(store):
        yield _heading(t("audit_sections.review"))
        yield tables.outcomes(outcomes)
    if contents.examples:
        yield _heading(t("audit.examples"))
    for search in dict.fromkeys(contents.examples):
        one = review.item(store, search)
        edits = one.explanation.edits if one.explanation else ()
        yield stack(
            edit_card(one.explanation, edits[0], t, main=True) if one.explanation and edits else passage(one.text),
            aside(t("report.verdict", outcome=t(f"audit_outcomes.{one.outcome}"))) if one.outcome != "open" else "",
            passage(one.review.note, css="small") if contents.notes and one.review.note else "",
        )


def selection_text(chosen: Selection, t: Translator) -> str:
    parts = [t(f"audit_selections.{chosen.kind}"), ", ".join(chosen.labels)]
    parts += [t(f"audit_directions.{chosen.direction}") if chosen.direction != "both" else ""]
    return " · ".join(filter(None, [*parts, t("report.at_most", size=chosen.size) if chosen.size else ""]))


def _method(store: Store, counts: overview.Counts, t: Translator) -> Iterator[str]:
    plan, subject = store.plan, store.subject
    settings, thresholds = plan.settings, zip(subject.labels, subject.thresholds, strict=False)
    # Locked and banned phrases, and a pair's fixed part, are the user's words.
    steered = replace(settings, lock=(), lock_patterns=(), ban=()) != settings
    rows = [
        (t("report.started"), plan.created),
        (t("report.file"), t("models.fingerprint", value=plan.digest)),
        (t("report.explained"), "; ".join(selection_text(one, t) for one in selection.selections(store))),
        (t("advanced.search"), t.name("searches", settings.search)),
        (t("setting.metric"), t.name("metrics", settings.metric)),
        (t("setting.seed"), str(settings.seed)),
        (t("report.budget"), str(settings.max_calls or "")),
        (t("report.thresholds"), ", ".join(f"{label} {t.probability(one)}" for label, one in thresholds if one)),
    ]
    yield _heading(t("report.models"))
    yield models_used(subject.models, t)
    yield _heading(t("report.method"))
    yield facts([(name, value) for name, value in rows if value])
    for key, holds in (("steered", steered), ("held", settings.hold_others), ("fixed", subject.models.fixed)):
        yield tag("p", "", t(f"report.{key}")) if holds else ""
    yield tag("p", "", t("report.method_search"))
    yield tag("p", "", t("report.method_split", aside=whole(counts.aside, t), rows=whole(counts.rows, t)))
    yield tag("p", "", t("report.method_intervals"))
