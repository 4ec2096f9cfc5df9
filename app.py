"""The MMiCE workbench. Start it with `mmice app` or `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from mmice.ui import shell
from mmice.ui.launch import open_browser
from mmice.ui.privacy import SameOriginOnly

# Given a function, Streamlit leaves pages/ to st.navigation, so deep links work on a cold server.
app = st.App(
    shell.draw, lifespan=open_browser, middleware=[Middleware(SameOriginOnly)], on_script_error=shell.apologise
)
