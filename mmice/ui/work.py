"""What pages ask of the models.

Each function returns its result at once if this tab has it. Otherwise it queues the work, shows its progress and
ends the page, which runs again when the result is there.
"""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path

import streamlit as st

from mmice.attribution import Attribution
from mmice.choice import ModelChoice
from mmice.errors import InputError, KindNeeded
from mmice.explanation import Explanation, Prediction
from mmice.presets import CARD_FILE, model_in
from mmice.saving import save_preset
from mmice.ui import progress, widgets
from mmice.ui.jobs import Job, JobQueue
from mmice.ui.session import translator, watch_for_leaving, workspace
from mmice.ui.shelf import SHELF
from mmice.views.models import Description
lazy from mmice.explainer import Explainer
lazy from mmice.hub import fetch

Curve = list[tuple[float, float]]

# Searches have a queue of their own, so that they never hold up anyone's quick questions.
SEARCHES = JobQueue(workers=2, capacity=16)
QUICK = JobQueue(workers=1, capacity=16)
# Work that ends this soon is drawn at once, with no flash of a progress bar.
PATIENCE_SECONDS = 0.2


def _explainer(choice: ModelChoice) -> Explainer:
    """Those models as loaded, without the choice's thresholds and fixed part."""
    t, space = translator(), workspace()
    if space.given_up == choice.bare:
        progress.stopped(retry)
        st.stop()
    job = SHELF.get(choice, space.results)
    if job.value is None:
        if not job.done:
            progress.follow(job, t("work.loading"), choice, stop=partial(space.give_up, choice.bare))
        elif isinstance(job.error, KindNeeded) and choice.bare == space.models.bare:
            _ask_kind()
        else:
            progress.setback(job, partial(SHELF.forget, choice))
            previous = next(reversed(space.used.values()), None)
            if previous and previous.bare != choice.bare == space.models.bare:
                st.button(t("work.back"), on_click=partial(space.change, models=previous))
        st.stop()
    return job.value


def _ask_kind() -> None:
    t, space = translator(), workspace()
    with st.container(border=True):
        st.subheader(t("kind.question"), anchor=False)
        st.markdown(t("kind.why"))
        with st.container(horizontal=True):
            for answer, multilabel in (("kind.one", False), ("kind.several", True)):
                st.button(t(answer), on_click=space.adjust, kwargs={"multilabel": multilabel})


def result[T](
    kind: str,
    question: Hashable,
    work: Callable[[Explainer, Job[T]], T],
    draw: Callable[[T], None] | None = None,
    *,
    models: ModelChoice | None = None,
    quick: bool = False,
    patience: float = PATIENCE_SECONDS,
) -> T:
    """Run `work` once for this question, text and models (default: those in use).

    It gets the explainer as steered, with the choice's thresholds and fixed part.
    `draw` shows what it publishes on the way. `quick` is for a few calls to the predictor, and no editor.
    """
    space = workspace()
    choice = models or space.models

    def start() -> Job[T]:
        watch_for_leaving()
        loaded = _explainer(choice)
        job = (QUICK if quick else SEARCHES).submit(lambda job: work(choice.adjust(loaded), job))
        job.wait(patience)
        return job

    SHELF.peek(choice)  # models whose results are on screen are the last to be put away
    job = space.results.get(kind, (choice, space.text, question), start)
    if not job.done:
        progress.follow(job, translator()(f"work.{kind}"), choice, draw)
        st.stop()
    if job.incomplete:
        progress.setback(job, retry)
    if job.error or job.value is None:
        st.stop()
    if choice.bare == space.models.bare:
        space.worked()
    return job.value


def retry() -> None:
    space = workspace()
    space.given_up = None
    space.results.drop(lambda job: job.incomplete)


def prediction() -> Prediction:
    text = workspace().text
    if not text.strip():
        widgets.note(translator()("question.empty"))
        SHELF.get(workspace().models, workspace().results)  # they can load while the user types
        st.stop()
    return result("predict", None, lambda models, _: models.predict(text), quick=True)


def explanation(predicted: Prediction, draw: Callable[[Explanation], None] | None = None) -> Explanation:
    """The saved explanation if one is open, or else the search's."""
    space = workspace()
    if space.saved:
        return space.saved
    text, arguments = space.text, space.arguments(predicted)
    return result(
        "explain",
        tuple(arguments.items()),
        lambda models, job: models.explain(text, **arguments, on_update=job.publish, stop=job.stop),
        draw,
    )


def comparison(predicted: Prediction) -> Explanation:
    """The explanation, pooled with a search steered by each other metric, and scored."""
    first = explanation(predicted)
    if workspace().saved:
        return first
    question = (first.contrast, first.options, first.calls)
    return result("compare", question, lambda models, job: models.compare(first, stop=job.stop))


def attributions(label: str, methods: tuple[str, ...]) -> list[Attribution]:
    text = workspace().text
    return result("attribute", (label, methods), lambda models, _: models.attributions(text, label, methods))


def removal_curves(rankings: list[Attribution]) -> dict[str, Curve]:
    """By method: the label's probability as that ranking's words are removed."""

    def measure(models: Explainer, job: Job[dict[str, Curve]]) -> dict[str, Curve]:
        wanted = {ranking.method: ranking for ranking in rankings}
        return {method: models.removal_curve(one) for method, one in wanted.items() if not job.stop.is_set()}

    return result("curves", tuple((one.label, one.method) for one in rankings), measure)


def description() -> Description:
    """What the Models page shows."""
    space = workspace()
    choice, text = space.models, space.text

    def describe(loaded: Explainer, _: Job[Description]) -> Description:
        models, said = loaded, None
        # A fixed part that the model cannot take is put right on this very page, so it must not end it.
        with suppress(InputError):
            if not (choice.fixed and choice.fixed.options):
                models = loaded.with_thresholds(dict(choice.thresholds))
                said = models.given(choice.fixed).predict(text)
        predictor, named = loaded.predictor, choice.editor or (loaded.preset and loaded.preset.editor)
        return Description(
            predictor.info,
            predictor.max_tokens,
            predictor.has_gradients,
            loaded.info if named else None,  # or it would fetch an editor that the user's texts may never need
            dict(zip_longest(models.labels, models.thresholds)),
            models.multilabel,
            said.probabilities if said else (),
            _card(loaded, choice),
        )

    return result("describe", choice, describe, models=choice.bare, quick=True, patience=1)


def _card(models: Explainer, choice: ModelChoice) -> str:
    preset = models.preset
    if choice.function or (preset and preset.card):
        return preset.card if preset else ""
    name = preset.locate(preset.predictor) if preset else str(choice.predictor)
    try:
        return (fetch(model_in(name, "predictor")) / CARD_FILE).read_text(encoding="utf-8", errors="replace")
    except InputError, OSError:  # it has none, or its folder has gone since it was loaded
        return ""


def saved_preset(name: str) -> Path:
    """Save the models in use under that name. It is work, because their weights may have to be copied."""
    space = workspace()
    choice, home = space.models, space.home
    if choice.fixed:
        choice = replace(choice, fixed=None, thresholds=() if choice.fixed.options else choice.thresholds)
    return result("save", name, lambda models, _: save_preset(name, choice, home, models), models=choice)
