"""An audit as its users meet it: upload, run, verdict, report."""

import sys
from pathlib import Path

from browsing import chromium, see, serving, visiting
from made_up import HOSTILE
from playwright.sync_api import Page, expect
from touring import settle

sys.path.append(str(Path(__file__).parent.parent))

import audited


def section(page: Page, name: str) -> None:
    page.get_by_role("radio", name=name, exact=True).click()


def test_upload_run_verdict_report(tmp_path: Path) -> None:
    rows = [("HC-1", f"{HOSTILE} martes", "no", "sur"), *audited.rows(36)]
    file = audited.write(tmp_path / "notas.csv", rows)
    models = audited.arguments(audited.editor(tmp_path / "editor"))
    with serving(tmp_path, *models) as server, chromium() as browser, visiting(browser, server, "audit") as page:
        main = page.get_by_test_id("stMain")
        main.locator("input[type=file]").set_input_files(file)
        page.get_by_role("combobox", name="Right answers").click()
        page.get_by_role("option", name="urgente").click()
        page.keyboard.press("Escape")
        for number, label in enumerate(audited.LABELS, 1):
            page.get_by_role("combobox", name=f"name {number}").click()
            page.get_by_role("option", name=label).click()
        page.get_by_role("button", name="Score every row").click()
        see(page, page.get_by_text("Rows with a wrong answer: 19 of 37"))

        section(page, "The model's mistakes")
        page.get_by_role("button", name="Explain: 19 searches").click()
        see(page, page.get_by_text("On the test rows it flips"))
        expect(page.locator(".mm-finding").first).to_contain_text("martes")
        expect(page.get_by_role("button", name="Stop")).to_have_count(0)

        section(page, "Review")
        see(page, page.get_by_text("1 of 19"))
        expect(page.locator(".mm-judged").first).to_have_text(rows[0][1])
        page.keyboard.press("i")
        see(page, page.get_by_role("button", name="In the report"))
        page.keyboard.press("1")
        settle(page)
        page.keyboard.press("a")
        see(page, page.get_by_text("2 of 19"))
        see(page, page.locator(".mm-figures", has_text="Wrong on the original"))
        page.keyboard.press("b")
        see(page, page.locator(".mm-badge", has_text="Wrong on the original"))

        section(page, "Share")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the report").click()
        report = download.value.path().read_text(encoding="utf-8")
        assert [part in report for part in ("Wrong on the original", "&lt;img", "martes")] == [True] * 3
        assert [part in report.lower() for part in ("<img", audited.NAME.lower(), "hc-")] == [False] * 3

        page.get_by_role("button", name="All audits").click()
        see(page, page.get_by_text(str(tmp_path / "audits")))
        page.get_by_role("button", name="Delete", exact=True).click()
        page.get_by_role("button", name="Delete for good").click()
        expect(page.get_by_text("Past audits")).to_have_count(0)
        assert not list((tmp_path / "audits").iterdir())
