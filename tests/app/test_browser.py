"""The app as its users meet it: in Chromium, on the real `reviews` preset."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from browsing import Server, add, chromium, download, explain, go_to, see, serving, upload, visiting
from made_up import HOSTILE, edit, explanation
from playwright.sync_api import Browser, Page, expect

from mmice.explanation import Explanation, ModelInfo
from mmice.presets import resources
from mmice.views.sentence import summary

TEXT = "The plot is dull and the jokes are worse."
SHOWS = {
    "Attribution": ".mm-heat",
    "Search": ".mm-table",
    "Compare": ".mm-panel",
    "Models": ".mm-facts:has-text('512 tokens')",
    "Explain": ".mm-best",
}


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with chromium() as launched:
        yield launched


def explained(page: Page, text: str) -> Explanation:
    explain(page, text)
    see(page, page.locator(".mm-best", has_text=text.split()[1]))
    return Explanation.from_json(download(page))


class TestWithModels:
    @pytest.fixture(scope="class")
    @staticmethod
    def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
        with serving(tmp_path_factory.mktemp("app")) as started:
            yield started

    @pytest.fixture
    def page(self, browser: Browser, server: Server) -> Iterator[Page]:
        with visiting(browser, server) as opened:
            see(opened, opened.get_by_role("button", name="Download as JSON"))
            yield opened

    def test_a_deep_link_works_on_a_cold_server(self, browser: Browser, server: Server) -> None:
        with visiting(browser, server, "search") as page:
            see(page, page.get_by_role("heading", name="How was the edit found?"))
            see(page, page.get_by_text("Step 1 of"))
            assert page.get_by_role("dialog").count() == 0

    def test_it_listens_on_this_computer_only(self, server: Server) -> None:
        sockets = [one for child in psutil.Process().children() for one in child.net_connections()]
        assert {one.laddr.ip for one in sockets if one.laddr.port == server.port} == {"127.0.0.1"}

    def test_a_text_is_explained_once_and_follows_to_every_page(self, page: Page, server: Server) -> None:
        result = explained(page, TEXT)
        assert result.contrast == "POSITIVE"
        expect(page.locator(".mm-card .mm-sentence")).to_have_text([summary(result, one) for one in result.edits])

        go_to(page, "Attribution", SHOWS["Attribution"])
        expect(page.locator(".mm-text").first).to_have_text(TEXT)
        see(page, page.locator(".mm-mask"))
        page.get_by_role("slider").press("Home")
        expect(page.locator(".mm-mask")).to_have_count(0)

        for name in ("Search", "Compare", "Models", "Explain"):
            go_to(page, name, SHOWS[name])
        # The time that it took is in the file, so a repeated search would differ.
        assert Explanation.from_json(download(page)) == result
        assert "jokes" not in page.url + server.log.read_text()

    @pytest.mark.slow
    def test_the_thesis_search_is_stepped_through(self, page: Page) -> None:
        go_to(page, "Search", SHOWS["Search"])
        page.get_by_role("radio", name="Thesis").click()
        see(page, page.get_by_text("Thesis search:"))
        page.get_by_role("button", name="Next").click()
        see(page, page.get_by_text("Round 1, level 2"))
        page.keyboard.press("ArrowLeft")
        see(page, page.get_by_text("Round 1, level 1"))

    @pytest.mark.slow
    def test_a_firmer_flip_is_searched_for(self, page: Page) -> None:
        page.get_by_role("radio", name="99%").click()
        see(page, page.get_by_text("Threshold: 99%"))
        assert Explanation.from_json(download(page)).options.threshold == 0.99

    def test_stop_keeps_the_flip_that_was_already_shown(self, page: Page) -> None:
        page.get_by_text("Advanced").click()
        page.get_by_role("radio", name="Thesis").click()
        page.get_by_role("spinbutton", name="Levels").fill("1000")
        page.get_by_role("button", name="Search with these settings").click()
        see(page, page.get_by_text("Found a flip."))
        see(page, page.locator(".mm-best"))
        page.get_by_test_id("stMain").get_by_role("button", name="Stop").click()
        see(page, page.get_by_text("Stopped early."))
        result = Explanation.from_json(download(page))
        assert (result.outcome, bool(result.edits)) == ("stopped", True)

    def test_hostile_texts_and_label_names_stay_text(self, page: Page) -> None:
        go_to(page, "Models", SHOWS["Models"])
        for number in (1, 2):
            page.get_by_label(f"Name of label {number}").fill(f"{HOSTILE} {number}")
        page.get_by_label("Threshold of label 2").fill("60")
        page.get_by_role("button", name="Use these names").click()
        see(page, page.locator(".mm-badge", has_text=HOSTILE))
        go_to(page, "Explain", "textarea")
        explained(page, f"A dull film. {HOSTILE}")
        main = page.get_by_test_id("stMain")
        page.get_by_role("button", name="Lock or ban words").click()
        add(page, "Never write these words", HOSTILE)
        see(page, page.locator(".mm-banned"))
        page.get_by_role("button", name="Thresholds").click()
        for name, shows in SHOWS.items():
            go_to(page, name, shows)
            expect(main).to_contain_text(HOSTILE)
            expect(page.locator(".mm-status")).to_have_count(0)
            assert main.locator("img, .katex").count() == 0
            assert set(main.locator("strong").all_inner_texts()).isdisjoint(HOSTILE.split("**")[1::2])

    def test_a_download_opens_again_and_other_weights_are_pointed_out(self, page: Page) -> None:
        result = Explanation.from_json(download(page))
        explained(page, TEXT)
        upload(page, result.to_json().encode())
        see(page, page.get_by_text("This is a saved explanation"))
        expect(page.locator(".mm-best .mm-sentence")).to_have_text(summary(result, result.edits[0]))
        assert page.get_by_text("The loaded model differs").count() == 0

        other = replace(result.models, predictor=ModelInfo("retrained", "0" * 16))
        upload(page, replace(result, models=other).to_json().encode())
        see(page, page.get_by_text("The loaded model differs"))

    @pytest.mark.slow
    def test_empty_and_overlong_texts(self, page: Page) -> None:
        explain(page, "  ")
        see(page, page.get_by_text("Type or paste a text to explain."))
        go_to(page, "Attribution", "h1:has-text('Which words')")
        explain(page, "It was a long, dull evening. " * 70 + "Never read.")
        see(page, page.locator(".mm-unread", has_text="Never read."))

    @pytest.mark.slow
    def test_spanish_follows_the_browser_and_hateful_samples_wait(self, browser: Browser, server: Server) -> None:
        with visiting(browser, server, locale="es-CL") as page:
            see(page, page.locator(".mm-best", has_text="el modelo dice"))
            page.get_by_role("radio", name="English").click()
            see(page, page.locator(".mm-best", has_text="the model says"))
            page.get_by_role("combobox", name="Model").click()
            page.get_by_role("option", name="toxicity").click()
            see(page, page.get_by_text("Content notice"))
            expect(page.get_by_role("textbox", name="Text", exact=True)).to_have_count(0)


@pytest.mark.slow
def test_a_preset_is_trained_stopped_resumed_and_used(browser: Browser, tmp_path: Path) -> None:
    rows = (resources() / "sample_data" / "train_tickets.csv").read_text(encoding="utf-8")
    with serving(tmp_path) as server, visiting(browser, server, "train") as page:
        main = page.get_by_test_id("stMain")
        page.get_by_role("radio", name="Only a classifier").click()
        main.locator("input[type=file]").set_input_files(
            {"name": "tickets.csv", "mimeType": "text/csv", "buffer": rows.encode("utf-16")}
        )
        see(page, page.get_by_text("tickets.csv has 150 rows"))
        page.get_by_label("Name of the new preset").fill("tickets")
        page.get_by_role("spinbutton", name="Minutes").fill("1")
        page.get_by_role("button", name="Start training").click()
        see(page, page.get_by_text("How the classifier learns"))
        main.get_by_role("button", name="Stop").click()
        see(page, page.get_by_role("button", name="Resume"))

        page.reload()
        page.get_by_role("button", name="Resume").click()
        see(page, page.get_by_text("The preset tickets is ready"))
        see(page, page.get_by_text("The classifier's scores"))
        page.get_by_role("button", name="Use it").click()
        explain(page, "Can I move my appointment to Friday?")
        assert Explanation.from_json(download(page)).models.preset == "tickets"


def test_a_saved_explanation_opens_with_no_model(browser: Browser, tmp_path: Path) -> None:
    saved = explanation("A dull film.", edit("A dull film.", "A fine film."))
    with (
        serving(tmp_path, HF_HUB_CACHE=str(tmp_path / "empty"), HF_HUB_OFFLINE="1") as server,
        visiting(browser, server) as page,
    ):
        see(page, page.get_by_text("Loading the models"))
        expect(page.locator(".mm-error")).to_contain_text("cannot be reached")
        upload(page, b"{}")
        expect(page.get_by_text("not a saved explanation")).to_be_visible()
        upload(page, saved.to_json().encode())
        expect(page.locator(".mm-best ins", has_text="fine")).to_be_visible()
