"""A training's labels, progress and scores."""

import math
from collections import Counter
from collections.abc import Sequence

from mmice.i18n import Translator
from mmice.labels import Examples
from mmice.training.background import News, State
from mmice.training.settings import Report, SampleFill
from mmice.views.markup import Html, aside, badge, note, passage, row, stack, table, tag

_LABELS_SHOWN = 20


def label_counts(examples: Examples, t: Translator) -> Html:
    counts = Counter(label for target in examples.targets for label in target)
    shown = [badge(f"{examples.labels[label]} · {count}") for label, count in counts.most_common(_LABELS_SHOWN)]
    more = [aside(t("prediction.others", count=len(counts) - len(shown)))] if len(counts) > len(shown) else []
    return stack(aside(t("models.multilabel" if examples.multilabel else "models.multiclass")), row(*shown, *more))


def standing(state: State, news: News, t: Translator) -> Html:
    """Where the training stands, in a sentence, with a bar while it runs."""
    if state == "failed":
        return note(t("error.input", message=news.error), "error")
    if state in ("done", "paused"):
        return note(t(f"train.{state}", name=news.name))
    progress, download = news.progress, news.download
    doing, bar = t("work.loading"), tag("progress", "progress")
    if download and download.done < download.total:
        doing = t("work.downloading", name=download.name, done=download.done // 10**6, total=download.total // 10**6)
    elif progress:
        left = progress.seconds_left + news.seconds_later
        doing = f"{t(f'train_stages.{progress.stage}', model=t(f'train.the_{news.role}'))} "
        doing += t("train.left", count=max(1, math.ceil(left / 60)))
        bar = tag("progress", "progress", value=f"{progress.seconds:.0f}", max=f"{progress.seconds + left + 1:.0f}")
    doing = f"{t('work.stopping')} {doing}" if state == "stopping" else doing
    status = tag("div", "status", tag("span", "", f"{news.name}: {doing}", role="status"), bar)
    return stack(status, aside(t("train.carries_on")))


def sample_fills(samples: Sequence[SampleFill]) -> Html:
    shown = (
        stack(aside(one.label), passage(one.masked, css="small"), row(*map(badge, filter(None, one.fills))))
        for one in samples
    )
    return stack(*(tag("div", "box", one) for one in shown))


def scores(report: Report, t: Translator) -> Html:
    rows = [[one.label, str(one.rows), *map(t.number, (one.precision, one.recall, one.f1))] for one in report.labels]
    header = [t("attribution.label"), t("train.texts"), t("train.precision"), t("train.recall"), "F1"]
    return stack(table(header, rows), aside(t("train.held_out", count=report.rows, share=t.percent(report.accuracy))))
