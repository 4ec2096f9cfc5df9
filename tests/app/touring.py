"""Walking through the app's pages, whichever there are."""

from browsing import see
from playwright.sync_api import Page, expect

from mmice.i18n import Translator
from mmice.presets import resources

t = Translator()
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


def upload_rows(page: Page, count: int) -> None:
    rows = (f"{SECRET} {at}: the film is {('dull.,NEGATIVE', 'great.,POSITIVE')[at % 2]}\n" for at in range(count))
    file = {"name": "visits.csv", "mimeType": "text/csv", "buffer": f"text,label\n{''.join(rows)}".encode()}
    page.get_by_test_id("stMain").locator("input[type=file]").first.set_input_files(file)
    see(page, page.get_by_text(t("train.rows", name="visits.csv", count=count)))


def start_audit(page: Page) -> None:
    upload_rows(page, 4)
    page.get_by_role("button", name=t("audit.start")).click()
    see(page, page.get_by_role("button", name=t("audit.all_audits")))


def save_preset(page: Page, name: str = "mine") -> None:
    page.get_by_label(t("save.name")).fill(name)
    page.get_by_role("button", name=t("save.button")).click()
    see(page, page.get_by_text(t("save.done", name=name)))
