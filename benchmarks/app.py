"""What a user waits for in the browser."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page

from tests.app.browsing import chromium, serving, visiting


def _until(page: Page, selector: str, holding: str = "") -> None:
    """Checked at every frame, since Playwright's own waits poll ever more slowly."""
    found = "([css, text]) => [...document.querySelectorAll(css)].some(one => one.textContent.includes(text))"
    page.wait_for_function(found, arg=[selector, holding], polling="raf")


def _rest(page: Page) -> None:
    """As a user would, let the page finish, so that what is left of one action is not charged to the next."""
    page.wait_for_timeout(1000)
    _until(page, "[data-test-script-state=notRunning]")


def tour(folder: Path, texts: dict[str, Sequence[str]]) -> dict[str, list[float]]:
    seconds: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def timing(name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        seconds[f"App: {name}"].append(time.perf_counter() - started)

    def go(name: str) -> None:
        page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).dispatch_event("click")

    with chromium() as browser, serving(folder) as server, visiting(browser, server) as page:
        with timing("first answer after start-up"):
            with timing("first screen"):
                _until(page, "textarea")
            _until(page, "button", "Download as JSON")
        for size, some in texts.items():
            for text in some:
                page.get_by_role("textbox", name="Text", exact=True).fill(" ")
                page.keyboard.press("Control+Enter")
                _until(page, ".mm-note", "Type or paste")
                page.get_by_role("textbox", name="Text", exact=True).fill(text)
                with timing(f"three edits, {size}"):
                    with timing(f"first flip, {size}"):
                        page.keyboard.press("Control+Enter")
                        _until(page, ".mm-best")
                    _until(page, "button", "Download as JSON")
                _rest(page)
                with timing(f"change of page, {size}"):
                    go("Search")
                    _until(page, ".mm-table")
                _rest(page)
                with timing(f"a step, {size}"):
                    page.keyboard.press("ArrowRight")
                    _until(page, ".mm-badge", "Step 2 of")
                with timing(f"Attribution's heatmaps, {size}"):
                    go("Attribution")
                    _until(page, ".mm-heat")
                _until(page, ".mm-mask")
                _rest(page)
                page.get_by_role("slider").focus()
                with timing(f"a slider, {size}"):
                    page.keyboard.press("Home")
                    page.wait_for_function("() => !document.querySelector('.mm-mask')", polling="raf")
                page.keyboard.press("End")  # the slider is remembered, and the next text needs masks to remove
                _rest(page)
                with timing(f"Compare, {size}"):
                    go("Compare")
                    _until(page, ".mm-panel")
                _rest(page)
                with timing(f"back to Explain, {size}"):
                    go("Explain")
                    _until(page, ".mm-best")
                _rest(page)
    return seconds
