"""Starts the server, and the browser once there is something to open."""

import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import psutil
import streamlit as st
from streamlit.web import cli

from mmice.background import read_state, write_state
from mmice.errors import InputError
from mmice.presets import data_folder
from mmice.storage import private_folder

_Running = tuple[int, float, str]  # the server's process number, when that began, and its address
_RECORD = "app.json"


def serve(script: Path, options: list[str]) -> None:
    """Do what `streamlit run` does, which reads the settings that lie beside the script."""
    cli.main(["run", str(script), *options], standalone_mode=False)


def open_running() -> bool:
    """Open the app in the browser if it is running already, since a second server would load the models again."""
    with suppress(InputError, psutil.Error):
        if known := read_state(data_folder() / _RECORD, _Running):
            number, began, url = known
            process = psutil.Process(number)
            if process.create_time() == began and process.status() != psutil.STATUS_ZOMBIE:
                print(f"MMiCE is already running at {url}")
                webbrowser.open(url)
                return True
    return False


@asynccontextmanager
async def open_browser(_app: st.App) -> AsyncIterator[None]:
    """Streamlit does this by itself for a plain script, but not for an `st.App`."""
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    url = f"{scheme}://{st.get_option('browser.serverAddress')}:{st.get_option('server.port')}"
    print(f"MMiCE is running at {url}\nKeep this window open while you work. Ctrl+C ends it.", flush=True)
    if not st.get_option("server.headless"):
        with suppress(InputError):  # the app works with a folder that it cannot write to
            process = psutil.Process()
            write_state(private_folder(data_folder()) / _RECORD, _Running, (process.pid, process.create_time(), url))
        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    yield
