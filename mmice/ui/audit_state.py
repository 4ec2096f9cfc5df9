"""What the Audit page's sections share: the open audit, its models, and work that needs them."""

from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import streamlit as st

from mmice import terms
from mmice.audit import intake, rules, steps, swaps
from mmice.audit.background import Background
from mmice.audit.crew import Alone
from mmice.audit.plan import Progress
from mmice.audit.store import Store, opened
from mmice.choice import ModelChoice
from mmice.errors import InputError
from mmice.ui import widgets, work
from mmice.ui.jobs import Job
from mmice.ui.progress import error_message
from mmice.ui.session import remembered, switch_to, translator, workspace
from mmice.ui.steering import Steering
from mmice.views.audit import progress_text
lazy from mmice.explainer import Explainer

_ASKINGS = count()


def current() -> Path | None:
    path = st.session_state.get("audit-open")
    return path if path and path.is_file() else None


def open_audit(path: Path | None) -> None:
    """None goes back to the list. What was chosen for one audit means nothing for the next."""
    for kept in (st.session_state, st.session_state.setdefault("looks", {})):
        for key in [key for key in kept if str(key).startswith("audit-")]:
            del kept[key]
    st.session_state["audit-open"] = path


def kept(name: str, default: Any, options: Any = None) -> dict[str, Any]:
    """A widget's arguments, for a value that lasts as long as the audit is open."""
    return remembered(f"audit-{name}", default, options)


def go_to(section: str) -> None:
    st.session_state.setdefault("looks", {})["audit-section"] = section
    st.session_state.pop("audit-trial", None)


def attempt(action: Callable[..., object], *arguments: Any) -> None:
    """For a callback. A refusal is shown at the top of the page, and the rest of the page is still drawn."""
    try:
        action(*arguments)
    except InputError as error:
        st.session_state["audit-refusal"] = error


def saving(store: Store, action: Callable[..., object], *arguments: Any) -> Callable[[], None]:
    """A callback that runs `action(store, *arguments)`. By then this run's connection is closed, so it opens one."""

    def act() -> None:
        with opened(store.path) as again:
            action(again, *arguments)

    return partial(attempt, act)


def show_refusal() -> None:
    if error := st.session_state.pop("audit-refusal", None):
        widgets.note(error_message(error, translator()), "error")


def models(store: Store) -> ModelChoice:
    """An audit does not record a function, so then they are those in use. Other weights are refused later."""
    return store.plan.choice or workspace().models


def resume(store: Store) -> None:
    Background(store.path).start(models(store))


def ask_to_test(asked: rules.Rule | terms.TermSet) -> None:
    st.session_state["audit-trial"] = (asked, next(_ASKINGS))


def being_tested() -> rules.Rule | terms.TermSet | None:
    return st.session_state.get("audit-trial", (None,))[0]


def follow_test(store: Store) -> None:
    """Carry out the test that was asked for. Call it last: the page ends here until the test is done."""
    path, (asked, asking) = store.path, st.session_state["audit-trial"]

    def test(explainer: Explainer, job: Job[Any]) -> object:
        with opened(path) as own:
            intake.check_subject(own, steps.describe(explainer, own.subject.models.language))
            if isinstance(asked, rules.Rule):
                return rules.try_rule(own, Alone(explainer, job.stop), asked, job.publish)
            return swaps.try_swap(own, Alone(explainer, job.stop), asked, job.publish)

    work.result("trial", asking, test, _show_progress, models=models(store))
    del st.session_state["audit-trial"]
    st.rerun()


def _show_progress(progress: object) -> None:
    if isinstance(progress, Progress):  # the result takes its place just before the job ends
        widgets.aside(progress_text(progress, translator()))


def open_elsewhere(store: Store, text: str, contrast: str | None, page: str) -> None:
    """The row is searched again there, with the audit's models and settings."""
    settings = store.plan.settings
    steering = Steering(
        phrases=settings.lock, patterns=settings.lock_patterns, banned=settings.ban, hold_others=settings.hold_others
    )
    searched = {"search": settings.search, "metric": settings.metric, "seed": settings.seed}
    workspace().change(models=models(store), text=text, steering=steering, **searched)
    workspace().change(contrast=contrast)
    switch_to(page)
