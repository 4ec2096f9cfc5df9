"""Starts the real app, and drives real Chromium against it."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

# Long enough for a first run to download the models.
TIMEOUT_MS = 180_000
MMICE = (sys.executable, "-m", "mmice")


@dataclass(frozen=True)
class Server:
    port: int
    log: Path

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def serving(
    folder: Path, *arguments: str, program: Sequence[str] = MMICE, port: int | None = None, **environment: str
) -> Iterator[Server]:
    """`mmice app`, started in a folder that has no Streamlit settings of its own."""
    server = Server(port or free_port(), folder / "errors.log")
    command = [*program, "app", "--port", str(server.port), "--no-browser", *arguments]
    environment = {**os.environ, "MMICE_HOME": str(folder), "PYTHONUNBUFFERED": "1", **environment}
    with (
        server.log.open("w") as log,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log) as app,
    ):
        try:
            while server.url not in server.log.read_text():
                assert app.poll() is None, server.log.read_text()
                time.sleep(0.1)
            yield server
        finally:
            app.kill()


@contextmanager
def chromium() -> Iterator[Browser]:
    """The one on PATH, or else the one from `playwright install chromium`."""
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@contextmanager
def visiting(
    browser: Browser, server: Server, path: str = "", locale: str = "en-US", also: Sequence[str] = ()
) -> Iterator[Page]:
    """A new browser, which must ask nothing of any host but the app and `also`, and leave no error in the log."""
    requested: list[str] = []
    console: list[str] = []
    with browser.new_context(locale=locale, viewport={"width": 1400, "height": 1000}) as context:
        context.set_default_timeout(TIMEOUT_MS)
        context.on("request", lambda request: requested.append(request.url))
        context.on("console", lambda message: console.append(message.text))
        page = context.new_page()
        response = page.goto(f"{server.url}/{path}")
        assert response
        assert "default-src 'self'" in response.headers["content-security-policy"]
        yield page
    assert [url for url in requested if not url.startswith((f"{server.url}/", "data:", "blob:", *also))] == []
    # A request that the policy blocked was still an attempt.
    assert [message for message in console if "Content Security Policy" in message] == []
    assert "message withheld" not in server.log.read_text()


def see(page: Page, wanted: Locator) -> None:
    """Wait for something, but fail at once if the app shows an error instead."""
    error = page.locator(".mm-error")
    expect(wanted.or_(error).first).to_be_visible()
    assert not (shown := error.all_inner_texts()), shown


def go_to(page: Page, name: str, shows: str) -> None:
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()
    see(page, page.locator(shows))


def explain(page: Page, text: str) -> None:
    page.get_by_role("textbox", name="Text", exact=True).fill(text)
    page.get_by_role("button", name="Explain", exact=True).click()


def download(page: Page) -> bytes:
    button = page.get_by_role("button", name="Download as JSON")
    see(page, button)
    with page.expect_download() as started:
        button.click()
    return started.value.path().read_bytes()


def upload(page: Page, content: bytes) -> None:
    file = {"name": "explanation.json", "mimeType": "application/json", "buffer": content}
    uploader = page.locator("input[type=file]")
    expect(uploader).to_have_count(1)  # one that was just used stays beside its successor until the run ends
    uploader.set_input_files(file)


def lock(page: Page, word: str) -> None:
    """Click the word in Explain's text, and wait until it shows as locked."""
    if not page.locator(".mm-clickable").count():
        page.get_by_role("button", name="Lock or ban words").click()
    page.locator(".mm-clickable").get_by_role("button", name=word, exact=True).first.click()
    see(page, page.locator(".mm-limits .mm-locked", has_text=word))


def add(page: Page, name: str, phrase: str) -> None:
    """Type a phrase into one of the lists of locks and bans."""
    box = page.get_by_role("combobox", name=name)
    box.fill(phrase)
    page.get_by_role("option", name=phrase).click()
    page.keyboard.press("Escape")
