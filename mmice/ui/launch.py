"""Starts the server, and the browser once there is something to open."""

import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import streamlit as st
from streamlit.web import cli


def serve(script: Path, options: list[str]) -> None:
    """Do what `streamlit run` does, which reads the settings that lie beside the script."""
    cli.main(["run", str(script), *options], standalone_mode=False)


@asynccontextmanager
async def open_browser(_app: st.App) -> AsyncIterator[None]:
    """Streamlit does this by itself for a plain script, but not for an `st.App`."""
    if not st.get_option("server.headless"):
        url = f"http://{st.get_option('browser.serverAddress')}:{st.get_option('server.port')}"
        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    yield
