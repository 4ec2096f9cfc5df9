"""How long the What-if page takes to answer, from the key or click to the frame that shows it."""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from playwright.sync_api import Page

from benchmarks.figures import header, line, mean_and_interval
from mmice.tables import read_table
from tests.app.browsing import chromium, see, serving, visiting

# The browser's own clock, so that Playwright's round trips do not count.
_WATCH = """([css, text, wanted]) => {
  let started
  const start = (event) => (started ??= event.timeStamp)
  for (const name of ["keydown", "click"]) addEventListener(name, start, { capture: true, once: true })
  window.waited = new Promise((resolve) => {
    const look = () => {
      const shown = [...document.querySelectorAll(css)].some((one) => one.textContent.includes(text))
      started && shown === wanted ? resolve(performance.now() - started) : requestAnimationFrame(look)
    }
    look()
  })
}"""
_DIFF = ".mm-answer + .mm-text ins"  # drawn in one piece with the probabilities


def _milliseconds(page: Page, act: Callable[[], None], css: str, text: str = "", wanted: bool = True) -> float:
    page.evaluate(_WATCH, [css, text, wanted])
    act()
    page.wait_for_function("() => window.waited.then((time) => (window.time = time))")
    return page.evaluate("window.time")


def tour(page: Page, texts: Sequence[str]) -> dict[str, list[float]]:
    times: dict[str, list[float]] = defaultdict(list)
    box, original = (page.get_by_role("textbox", name=name, exact=True) for name in ("Your version", "Text"))
    page.get_by_test_id("stExpander").locator("summary").first.click()
    for text in texts:
        original.fill(text)
        original.press("Control+Enter")
        page.wait_for_function("(text) => document.querySelector('.mm-live textarea')?.value === text", arg=text)
        page.get_by_role("radio", name="Changes").click()
        see(page, page.get_by_role("button", name="Try").first.or_(page.get_by_text("The search found no edit")))
        box.press("Control+End")
        box.press_sequentially(" zq")
        see(page, page.locator(".mm-share"))
        for typed in ("zqa", "zqab", "zqabc"):
            page.wait_for_timeout(300)
            times["Type a letter"].append(_milliseconds(page, partial(page.keyboard.press, typed[-1]), _DIFF, typed))
        box.press("Control+Home")
        box.press_sequentially("Oh ")
        see(page, page.locator(".mm-share").nth(1))
        page.wait_for_timeout(300)
        off = page.get_by_text("Change 2", exact=True).click
        times["Switch a change off"].append(_milliseconds(page, off, _DIFF, "zqabc", wanted=False))
        page.get_by_role("radio", name="Other words").click()
        word = page.locator(".mm-clickable .mm-word").nth(2).click
        times["List a word's alternatives"].append(_milliseconds(page, word, ".mm-line"))
    return times


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.whatif", description=__doc__)
    parser.add_argument("file", help="short texts, in any file that mmice reads")
    parser.add_argument("--preset", default="reviews")
    parser.add_argument("--text-column", metavar="C")
    parser.add_argument("--n", type=int, default=10, help="how many texts, from the top (default: 10)")
    args = parser.parse_args()
    texts = list(dict.fromkeys(" ".join(text.split()) for text in read_table(args.file).texts(args.text_column)))
    with (
        tempfile.TemporaryDirectory() as folder,
        chromium() as browser,
        serving(Path(folder), "--preset", args.preset) as server,
        visiting(browser, server, "what-if") as page,
    ):
        notice, box = page.get_by_role("button", name="Show them"), page.get_by_role("textbox", name="Your version")
        see(page, notice.or_(box))
        if notice.count():
            notice.click()
        see(page, box)
        times = tour(page, texts[: args.n])
    print(header("What-if page", "Milliseconds", "95th percentile", "Times measured"))
    for name, some in times.items():
        print(line(name, mean_and_interval(some, "{:.0f}".format), f"{np.quantile(some, 0.95):.0f}", str(len(some))))


if __name__ == "__main__":
    main()
