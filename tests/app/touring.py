"""Walking through the app's pages, whichever there are."""

from browsing import see
from playwright.sync_api import Page, expect

from mmice.presets import resources

PAGES = [script.stem.partition("_")[2] for script in sorted((resources() / "pages").glob("[0-9]*_*.py"))]
SECRET = "Zorbavich"


def settle(page: Page) -> None:
    """Wait until the page is drawn and its work is done, with no error shown."""
    busy = page.locator(
        ".mm-status, [data-stale=true], [data-test-script-state]:not([data-test-script-state=notRunning])"
    )
    for _ in range(2):
        page.wait_for_timeout(150)  # a click takes a moment to start the script
        expect(busy).to_have_count(0)
    see(page, page.get_by_role("heading", level=1))


def open_page(page: Page, name: str) -> None:
    link = page.get_by_test_id("stSidebarNav").get_by_role("link").nth(PAGES.index(name))
    link.click()
    expect(link).to_have_attribute("aria-current", "page")
    settle(page)


def table(rows: int) -> dict:
    """A file to upload."""
    content = "text,label\n" + "".join(
        f"{SECRET} {at} was {('dull', 'great')[at % 2]}.,{at % 2}\n" for at in range(rows)
    )
    return {"name": "visits.csv", "mimeType": "text/csv", "buffer": content.encode()}


def audit(page: Page) -> None:
    """On the Audit page, audit a small file to its end."""
