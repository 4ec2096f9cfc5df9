"""The search's settings, for those who want them."""

from dataclasses import asdict, fields, replace
from functools import partial

import streamlit as st

from mmice.settings import ATTRIBUTIONS, METRICS, SEARCHES
from mmice.ui import widgets
from mmice.ui.session import showing, translator, workspace

_COLUMNS = 4


def search_switch(name: str) -> None:
    t, space = translator(), workspace()
    widgets.switch(
        t("advanced.search"),
        SEARCHES,
        "searches",
        help=t("advanced.search_help"),
        **showing(name, space.search, lambda search: space.change(search=search)),
    )


def search_settings() -> None:
    search_switch("search-advanced")
    _form()


def _form() -> None:
    """A form, so that no search starts until all the settings are as the user wants them."""
    t, space = translator(), workspace()
    search = space.search
    settings = getattr(space, search)
    choices = {"metric": (METRICS, "metrics"), "attribution": (("auto", *ATTRIBUTIONS), "attributions")}
    values = {name: getattr(space, name) for name in (*choices, "seed")} | asdict(settings)
    keys = {name: f"setting-{name}-{hash((t.language, search, *values.values()))}" for name in values}

    def apply() -> None:
        chosen = {name: st.session_state[key] for name, key in keys.items()}
        own = {one.name: chosen.pop(one.name) for one in fields(settings)}
        space.change(**chosen, **{search: replace(settings, **own)})

    with st.form("settings", border=False):
        for at, (name, value) in enumerate(values.items()):
            if at % _COLUMNS == 0:
                columns = st.columns(_COLUMNS, vertical_alignment="bottom")
            column, label, key = columns[at % _COLUMNS], t.name("setting", name), keys[name]
            if name in choices:
                options, group = choices[name]
                column.selectbox(label, options, options.index(value), partial(t.name, group), key=key)
            elif isinstance(value, bool):
                column.checkbox(label, value, key=key, wrap=True)
            elif isinstance(value, float):
                column.number_input(label, 0.01, 1.0, value, 0.05, key=key)
            else:
                low, high = (0, None) if name == "seed" else (1, 1000)
                column.number_input(label, low, high, value, key=key)
        st.form_submit_button(t("advanced.apply"), on_click=apply)
