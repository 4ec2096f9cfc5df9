"""The MMiCE workbench. Start it with `mmice app` or `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from mmice.logs import withhold_error_messages
from mmice.ui import door, shell
from mmice.ui.launch import open_browser
from mmice.ui.privacy import SameOriginOnly, keep_uploads_in_memory
from mmice.ui.ticks import skip_ticks_while_busy

withhold_error_messages()
keep_uploads_in_memory()
skip_ticks_while_busy()

# Given a function, Streamlit leaves pages/ to st.navigation, so deep links work on a cold server.
app = st.App(door.draw, lifespan=open_browser, middleware=[Middleware(SameOriginOnly)], on_script_error=shell.apologise)
