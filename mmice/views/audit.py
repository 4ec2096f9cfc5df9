"""An audit's figures as tables with bars, for the page and the report alike."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from mmice.audit.findings import Closeness, Effort, Pattern
from mmice.audit.overview import Group, Tally
from mmice.audit.plan import Aim, Progress, Subject
from mmice.audit.rates import Mean, Rate
from mmice.audit.rules import Example, Rule, Tested
from mmice.audit.swaps import Swapped
from mmice.i18n import Translator
from mmice.views.diff import diff
from mmice.views.edits import CONTEXT_WORDS
from mmice.views.markup import Html, aside, badge, join, passage, stack, table, tag

MAX_LABELS = 20


def whole(count: int, t: Translator) -> str:
    return f"{count:,}".replace(",", t("audit.thousands")) if count > 9999 else str(count)


def rate_text(rate: Rate, t: Translator) -> str:
    """Such as "41 of 57 (72%, interval 59–82%)"."""
    if not rate.total:
        return t("audit.no_texts")
    return f"{t('audit.of', some=whole(rate.count, t), total=whole(rate.total, t))} ({_spread(rate, t)})"


def _spread(rate: Rate, t: Translator) -> str:
    # Rounding must not turn a few cases into none, or nearly all into all.
    decimals = 0 if rate.count in (0, rate.total) or 0.01 <= rate.share <= 0.99 else 1 if rate.total <= 1000 else 3
    low, high = rate.interval
    share, low_end = t.percent(rate.share, decimals), t.number(100 * low, decimals)
    return t("audit.spread", share=share, low=low_end, high=t.percent(high, decimals or int(high < 0.01)))


def rate_bar(rate: Rate, t: Translator, css: str = "") -> Html:
    if not rate.total:
        return join("–")
    low, high = rate.interval
    marks = (
        tag("div", "share", style=f"width:{rate.share:.1%}"),
        tag("div", "interval", style=f"left:{low:.1%};width:{high - low:.1%}"),
    )
    counted = t("audit.of", some=whole(rate.count, t), total=whole(rate.total, t))
    words = tag("span", "", counted, " ", tag("small", "", f"({_spread(rate, t)})"))
    return tag("div", "rate", words, tag("div", f"gauge {css}", *marks, aria_hidden="true"))


def figures(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Html:
    return tag("div", "figures", table(header, rows))


def duration(seconds: float, t: Translator) -> str:
    minutes = round(seconds / 60)
    if minutes >= 90:
        return t("audit.hours", hours=t.number(minutes / 60, 1))
    return t("audit.minutes", minutes=minutes) if minutes else t("audit.moments")


def progress_text(progress: Progress, t: Translator) -> str:
    doing = t(f"audit_stages.{progress.stage}", done=whole(progress.done, t), total=whole(progress.total, t))
    left = progress.seconds_left if progress.done < progress.total else None
    return doing if left is None else f"{doing} {t('audit.left', time=duration(left, t))}"


def progress_bar(progress: Progress, t: Translator) -> Html:
    extent = {"value": str(progress.done), "max": str(progress.total)} if progress.total else {}
    words = tag("span", "", progress_text(progress, t), role="status")
    return tag("div", "status", words, tag("progress", "progress", **extent))


@dataclass(frozen=True)
class Tables:
    """Words from the texts pass through `shown`, which is told whether the editor or the user wrote them."""

    subject: Subject
    t: Translator
    shown: Callable[[str, bool], str] = lambda words, _: words

    def aim(self, aim: Aim | None) -> str:
        if aim is None:
            return self.t("audit_aims.any")
        kind = "toward" if not self.subject.multilabel else "on" if aim.switch_on else "off"
        return self.t(f"audit_aims.{kind}", label=self.subject.labels[aim.label])

    def answer(self, mask: str) -> str:
        return self.t.listing(self.subject.named(mask)) or self.t("prediction.no_label")

    def labels(self, tally: Tally) -> Html:
        t, judged = self.t, bool(tally.errors.total)
        ranked = sorted(enumerate(tally.labels), key=lambda one: -one[1].given.count - one[1].misses.count)
        rows = [
            [self.subject.labels[at], rate_bar(one.given, t)]
            + [rate_bar(rate, t, "fault") for rate in (one.misses, one.false_alarms) if judged]
            for at, one in ranked[:MAX_LABELS]
        ]
        header = [t("audit.label"), t("audit.given"), *([t("audit.misses"), t("audit.false_alarms")] if judged else [])]
        more = len(ranked) - MAX_LABELS
        return stack(
            figures(header, rows),
            aside(t("audit.more_labels", count=more)) if more > 0 else "",
            aside(t("audit.errors_help")) if judged else "",
        )

    def remarks(self, everything: Tally, long: Tally, short: Tally) -> list[str]:
        """The error rate, and what is known of the texts that the model cannot read whole. Plain text."""
        t = self.t
        lines = [t("audit.errors", rate=rate_text(everything.errors, t))] if everything.errors.total else []
        if not long.rows:
            return [*lines, t("audit.none_long")]
        lines.append(t("audit.long", count=long.rows, tokens=self.subject.models.max_tokens))
        if long.errors.total:
            lines.append(t("audit.long_errors", long=rate_text(long.errors, t), short=rate_text(short.errors, t)))
        return lines

    def groups(self, groups: Sequence[Group], label: int) -> Html:
        t, tallies = self.t, [group.tally.labels[label] for group in groups]
        judged = any(one.misses.total or one.false_alarms.total for one in tallies)
        behind = any(group.words for group in groups)
        rows = [
            [t("audit.rest") if group.name is None else group.name or t("audit.blank")]
            + [rate_bar(rate, t, "fault") for rate in (one.false_alarms, one.misses) if judged]
            + ([] if judged else [rate_bar(one.given, t)])
            + ([", ".join(f"{self.shown(word, False)} ({count})" for word, count in group.words)] if behind else [])
            for group, one in sorted(
                zip(groups, tallies, strict=True),
                key=lambda pair: (pair[0].name is None, -(pair[1].false_alarms if judged else pair[1].given).share),
            )
        ]
        header = [t("audit.group"), *([t("audit.false_alarms"), t("audit.misses")] if judged else [t("audit.given")])]
        return figures(header + ([t("audit.behind" if judged else "audit.behind_label")] if behind else []), rows)

    def efforts(self, efforts: Sequence[Effort], closeness: Closeness | None) -> Html:
        t = self.t

        def mean(one: Mean | None, show: Callable[[float], str]) -> Html:
            if not (one and one.interval):
                return join(show(one.value) if one else "–")
            low, high = one.interval
            return join(show(one.value), " ", tag("small", "", f"({show(max(low, 0))}–{show(high)})"))

        rows = [
            (
                self.aim(one.aim),
                rate_bar(one.flips, t),
                mean(one.size, lambda share: t.percent(share, 1)),
                mean(one.fluency, lambda ratio: f"×{t.number(ratio)}"),
            )
            for one in efforts[: 2 * MAX_LABELS]
        ]
        mauve = t("audit.no_mauve")
        if closeness and closeness.mauve is not None:
            mauve = t("audit.mauve", value=t.number(closeness.mauve, 3), pairs=closeness.pairs)
        header = (t("audit.aim"), t("audit.flip_rate"), t("audit.size"), t("audit.fluency"))
        return stack(figures(header, rows), aside(t("audit.fluency_help"), " ", mauve))

    def move(self, old: str, new: str) -> Html:
        gone = tag("del", "", self.shown(old, False)) if old else ""
        come = tag("ins", "", self.shown(new, True)) if new else ""
        return passage(gone, " → " if old and new else "", come, css="move")

    def pattern_cells(self, one: Pattern) -> tuple[Html, Html]:
        t = self.t
        chance = (
            aside(t("audit.by_chance", count=t.number(one.by_chance, 1 if one.by_chance >= 0.1 else 2)))
            if one.by_chance is not None
            else ""
        )
        mark = badge(t("audit.expected_badge")) if one.expected else ""
        return join(self.move(one.old, one.new), mark, chance), rate_bar(one.rate, t)

    def patterns(self, found: Sequence[Pattern]) -> Html:
        header = (self.t(f"audit_kinds.{found[0].kind}"), self.t(f"audit_out_of.{found[0].kind}"))
        return figures(header, [self.pattern_cells(one) for one in found])

    def rule(self, rule: Rule) -> Html:
        kind = "replace" if rule.old and rule.new else "remove" if rule.old else "add"
        scope = f"{self.t(f'audit_rules.{kind}')} · {self.aim(rule.aim)}"
        return join(self.move(rule.old, rule.new), aside(scope, f" · {self.t('audit.all_rows')}" * rule.everywhere))

    def verdict(self, tested: Tested) -> str:
        if not tested.flips.total:
            return self.t("audit.no_fit")
        return self.t("audit.holds" if tested.holds else "audit.not_shown" if tested.could_hold else "audit.too_few")

    def rules(self, tested: Sequence[Tested]) -> Html:
        t = self.t
        rows = [
            (
                self.rule(one.rule),
                rate_bar(one.flips, t),
                rate_bar(one.control, t, "control"),
                badge(self.verdict(one), "firm" if one.holds else ""),
            )
            for one in tested
        ]
        header = (t("audit.rule"), t("audit.flips"), t("audit.control"), t("audit.result"))
        return stack(figures(header, rows), aside(t("audit.rules_help")))

    def swap(self, swapped: Swapped, label: int, name: Callable[[str], str] = str) -> Html:
        t, named = self.t, self.subject.labels[label]
        if not swapped.targets:
            return aside(t("audit.no_terms"))
        rows = [
            (name(one.term), rate_bar(one.gained[label], t, "fault"), rate_bar(one.lost[label], t))
            for one in sorted(swapped.targets, key=lambda one: one.lost[label].share - one.gained[label].share)
        ]
        header = (t("audit.swapped_to"), t("audit.gains", label=named), t("audit.loses", label=named))
        return stack(figures(header, rows), aside(t("audit.swap_help", count=swapped.texts)))

    def example(self, example: Example, text: str, before: str) -> Html:
        answers = aside(f"{self.answer(before)} → {self.answer(example.said)}")
        return tag("div", "box", passage(diff(text, example.changes, None, CONTEXT_WORDS), css="small"), answers)

    def outcomes(self, counts: Mapping[str, int]) -> Html:
        t, total = self.t, sum(counts.values())
        rows = [
            (t(f"audit_outcomes.{name}"), rate_bar(Rate(count, total), t, "fault" * name.startswith("wrong")))
            for name, count in counts.items()
        ]
        return figures((t("audit.outcome"), t("audit.reviewed")), rows)
