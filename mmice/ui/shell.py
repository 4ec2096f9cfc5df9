"""What surrounds every page: the navigation, the sidebar and the styles."""

from pathlib import Path

import streamlit as st

from mmice.i18n import LANGUAGES, Translator
from mmice.presets import resources
from mmice.ui import choose, files, presentation, widgets
from mmice.ui.progress import error_message
from mmice.ui.session import begin_run, translator, workspace
from mmice.views.markup import stylesheet

ICONS = {
    "explain": "swap_horiz",
    "what-if": "edit_note",
    "attribution": "format_ink_highlighter",
    "search": "account_tree",
    "compare": "balance",
    "audit": "fact_check",
    "learn": "school",
    "models": "deployed_code",
    "train": "model_training",
}
_LOGO = Path(__file__).with_name("icon.svg").read_text(encoding="utf-8")
_STYLE = stylesheet() + "".join(
    Path(__file__).with_name(name).read_text(encoding="utf-8") for name in ("app.css", "shell.css")
)


def draw() -> None:
    begin_run()
    t = translator()
    # Before the navigation, or the browser would fetch the page's icon from Google for its tab.
    st.set_page_config(page_icon=_LOGO, layout="wide")
    scripts = sorted((resources() / "pages").glob("[0-9]*_*.py"))
    page = st.navigation([_page(script, t, default=script == scripts[0]) for script in scripts], expanded=True)
    st.set_page_config(page_title=f"{page.title} · MMiCE")
    st.html(f"<style>{_STYLE} :root {{ --choose-file: '{t('files.choose')}'; }}</style>")
    st.logo(_LOGO, size="large")
    with st.sidebar:
        choose.preset_picker("preset")
        files.opener()
        _language_switch(t)
        presentation.switch()
    presentation.apply()
    page.run()


def _page(script: Path, t: Translator, default: bool) -> st.Page:
    """`pages/4_Search.py` is at /search, and its name in the menu is the catalogue's `page.search`."""
    name = script.stem.partition("_")[2].lower()
    icon = f":material/{ICONS.get(name, 'article')}:"
    return st.Page(script, title=t.name("page", name), icon=icon, url_path=name, default=default)


def _language_switch(t: Translator) -> None:
    space = workspace()
    st.segmented_control(
        t("shell.language"),
        list(LANGUAGES),
        default=space.language,
        required=True,
        format_func=LANGUAGES.__getitem__,
        label_visibility="collapsed",
        key="language",
        on_change=lambda: setattr(space, "language", st.session_state.language),
    )


def apologise(error: Exception) -> bool:
    """Show a plain message in place of a traceback."""
    widgets.note(error_message(error, translator()), "error")
    return True
