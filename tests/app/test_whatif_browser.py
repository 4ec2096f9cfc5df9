"""The What-if and Learn pages in Chromium, on the real `reviews` preset."""

from collections.abc import Iterator
from pathlib import Path

import pytest
from browsing import Server, chromium, download, explain, go_to, lock, see, serving, visiting
from made_up import HOSTILE
from playwright.sync_api import Browser, Locator, Page, expect
from touring import settle

from mmice.explanation import Explanation
from mmice.text import apply


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    with serving(tmp_path_factory.mktemp("app")) as started:
        yield started


def choose(page: Page, name: str) -> None:
    page.get_by_role("radio", name=name).click()


def press(page: Page, name: str) -> None:
    page.get_by_role("button", name=name).first.click()


def version(page: Page) -> Locator:
    return page.locator(".mm-live textarea")


def test_lock_search_switch_a_change_off_and_type(browser: Browser, server: Server) -> None:
    text = "The plot is dull and the jokes are stale."
    with visiting(browser, server) as page:
        see(page, page.locator(".mm-best"))
        explain(page, text)
        see(page, page.locator(".mm-best", has_text="jokes"))
        lock(page, "dull")
        expect(page.locator(".mm-card del", has_text="dull")).to_have_count(0)
        explanation = Explanation.from_json(download(page))
        edit, answer = explanation.edits[0], page.locator(".mm-answer")
        assert explanation.options.constraints.locked and "dull" in edit.text

        press(page, "Try in What-if")
        expect(version(page)).to_have_value(edit.text)
        expect(answer.locator(".mm-sentence")).to_have_text("POSITIVE")
        expect(page.locator(".mm-share")).to_have_count(len(edit.changes))
        shares = page.locator(".mm-share .mm-on").all_inner_texts()
        assert sum(int(share.replace("−", "-").rstrip("%")) for share in shares) == pytest.approx(100, abs=2)

        page.get_by_text("Change 1", exact=True).click()
        without = apply(text, edit.changes[1:])
        expect(version(page)).to_have_value(without)
        expect(answer.locator(".mm-sentence")).to_have_text("NEGATIVE")

        # The box is never left, and no key is lost to the answers that arrive meanwhile.
        more = " But I loved it: a wonderful, brilliant film!"
        version(page).press("Control+End")
        version(page).press_sequentially(more, delay=30)
        see(page, page.locator("ins", has_text="brilliant film!"))
        expect(answer).to_contain_text("Flipped")
        expect(version(page)).to_be_focused()
        expect(version(page)).to_have_value(without + more)

        choose(page, "History")
        page.locator("[class*=st-key-draft-]").last.get_by_role("button").click()
        expect(version(page)).to_have_value(text)
        press(page, "Forward")
        expect(version(page)).to_have_value(edit.text)
        press(page, "Explain this version")
        expect(page.get_by_role("textbox", name="Text", exact=True)).to_have_value(edit.text)


def test_words_terms_and_a_second_model(browser: Browser, server: Server, findings: Path) -> None:
    with visiting(browser, server, "what-if") as page:
        version(page).fill("")
        see(page, page.get_by_text("Type a text to see"))
        version(page).fill(f"His cat film is wonderful. {HOSTILE}")
        choose(page, "Other words")
        page.locator(".mm-clickable", has_text="cat").get_by_role("button", name="wonderful").click()
        see(page, page.locator(".mm-line", has_text="→ NEGATIVE"))
        new = page.locator(".mm-line ins").first.inner_text()
        press(page, "Use")
        expect(version(page)).to_have_value(f"His cat film is {new}. {HOSTILE}")

        choose(page, "Swap terms")
        see(page, page.locator(".js-plotly-plot", has_text="male → female"))
        page.get_by_role("combobox", name="Terms to swap").click()
        page.get_by_role("option", name="A new list").click()
        page.get_by_role("textbox", name="Name", exact=True).fill("pets")
        page.get_by_role("textbox", name="One term a line").fill("cat, cats\ndog")
        press(page, "Save")
        expect(page.locator(".mm-error")).to_contain_text("line 2")
        page.get_by_role("textbox", name="One term a line").fill("cat\n<b>$x$</b>: dog")
        press(page, "Save")
        expect(page.locator(".js-plotly-plot")).to_contain_text("cat → <b>$x$</b>")
        assert (server.log.parent / "terms" / "en" / "pets.txt").is_file()

        choose(page, "Second model")
        page.get_by_role("textbox", name="Hugging Face name").fill(str(findings))
        page.keyboard.press("Enter")
        see(page, page.locator(".mm-opinions tr", has_text="The search's edit 1"))
        expect(page.locator(".mm-opinions tr", has_text="The original")).to_contain_text(["POSITIVE >99.9%"])
        expect(page.locator(".mm-opinions")).to_contain_text("praise")
        expect(page.locator(".mm-opinions")).to_contain_text(HOSTILE)
        assert page.get_by_test_id("stMain").locator("img, .katex, strong").count() == 0


def test_a_class_guesses_first_and_follows_the_method(browser: Browser, server: Server) -> None:
    with visiting(browser, server, "learn") as page:
        version(page).fill("The acting in this film is wonderful, I think.")
        press(page, "Keep it")
        see(page, page.get_by_text("1 guess is kept"))
        assert page.locator("del, ins").count() == 0
        version(page).fill("The acting in this film is as bad as acting can be.")
        press(page, "Show the search's edit")
        see(page, page.get_by_text("The search flips it with fewer characters"))
        expect(page.locator(".mm-contest tbody .mm-badge")).to_have_text(["No flip", "✓ Flips", "✓ Flips"])

        press(page, "How it works")
        see(page, page.get_by_text("1. Ask the model"))
        for shows in (".mm-heat", ".mm-mask", "text=of this step's", "text=Each new best", ".mm-best"):
            page.keyboard.press("ArrowRight")
            see(page, page.locator(shows))


def drawn(page: Page, text: str) -> bytes:
    version(page).fill(text)
    settle(page)
    return version(page).screenshot(animations="disabled")


def test_presentation_mode_enlarges_and_masks(browser: Browser, server: Server) -> None:
    with visiting(browser, server) as page:
        main = page.get_by_test_id("stMain")
        explain(page, "That bitch made a dull film.")
        see(page, page.locator(".mm-best", has_text="bitch"))
        size = "() => parseFloat(getComputedStyle(document.querySelector('.mm-text')).fontSize)"
        before = page.evaluate(size)
        page.get_by_text("Presentation mode").click()
        see(page, page.locator(".mm-best", has_text="b••••"))
        assert page.evaluate(size) > 1.2 * before
        expect(page.locator("[data-mm-covered] textarea")).to_have_value("That bitch made a dull film.")
        for name, shows in (("Search", ".mm-table"), ("Attribution", ".mm-mask"), ("What-if", ".mm-line")):
            go_to(page, name, shows)
            assert "bitch" not in main.inner_text()

        # In a font whose letters are equally wide, these pairs differ only in the letters after the first.
        page.add_style_tag(content=".mm-live textarea { font-family: monospace !important; }")
        # The box is still taking the focus when it is first drawn.
        assert any(drawn(page, "A sudaca") == drawn(page, "A skanks") for _ in range(3))
        assert drawn(page, "A sonata") != drawn(page, "A skates")


def test_lessons_open_with_no_model(browser: Browser, tmp_path: Path) -> None:
    with (
        serving(tmp_path, HF_HUB_CACHE=str(tmp_path / "empty"), HF_HUB_OFFLINE="1") as server,
        visiting(browser, server, "learn") as page,
    ):
        press(page, "Saved lessons")
        expect(page.get_by_text("the thesis search needs")).to_be_visible()
        for title, shows in (("Attributions disagree", ".mm-heat"), ("Metrics disagree", ".mm-panel")):
            choose(page, title)
            see(page, page.locator(shows))
        press(page, "See all the edits compared")
        see(page, page.get_by_text("The flipping edits that were compared"))
        go_to(page, "Learn", ".mm-panel")
        choose(page, "Several rounds")
        press(page, "Step through this search")
        see(page, page.get_by_text("Step 1 of"))
