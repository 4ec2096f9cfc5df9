"""What comes before every page of a shared server: the login."""

from urllib.parse import urlsplit

import regex
import streamlit as st

from mmice.ui import shell, visitor
from mmice.ui.session import translator


def draw() -> None:
    """The app, for those who may see it."""
    if not visitor.is_shared():
        shell.draw()
    elif visitor.is_logged_in():
        _name_and_logout()
        shell.draw()
    else:
        st.set_page_config(page_title="MMiCE")
        # A link to any page leads here too, and not to Streamlit's "Page not found".
        asked = urlsplit(st.context.url or "").path.strip("/")
        linked = [st.Page(_login, title="MMiCE", url_path=asked)] if regex.fullmatch(r"[a-z][a-z-]*", asked) else []
        st.navigation(
            [st.Page(_login, title="MMiCE", url_path="Login", default=True), *linked], position="hidden"
        ).run()


def _login() -> None:
    t = translator()
    st.space("large")
    st.title("MMiCE", anchor=False)
    if visitor.has_login():
        st.markdown(t("login.lead"))
        st.button(t("login.enter"), type="primary", on_click=st.login)
    else:
        st.error(t("login.missing"))


def _name_and_logout() -> None:
    with st.sidebar.container(horizontal=True, vertical_alignment="center"):
        st.text(st.user.get("name") or st.user.get("email") or st.user["sub"], width="stretch")
        st.button(translator()("login.leave"), type="tertiary", icon=":material/logout:", on_click=st.logout)
