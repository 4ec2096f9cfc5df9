"""Steering, a user's own model and many tabs at once: in Chromium, on a plain function and tiny models."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest
import tiny
from browsing import Server, add, chromium, download, explain, go_to, lock, see, serving, upload, visiting
from made_up import stand_in_for_fluency
from playwright.sync_api import Browser, Locator, Page, expect

from mmice import Explainer
from mmice.choice import ModelChoice
from mmice.explanation import Explanation
from mmice.i18n import Translator
from mmice.presets import Preset, load_preset

TEXT = "The film is dull and the music was awful in 2019."
FUNCTION = f"""
import os, time

def predict(texts):
    while len(texts) > 1 and os.path.exists("hold"):
        time.sleep(0.02)
    counts = [[sum(word in text for word in words) for words in ({tiny.BAD}, {tiny.GOOD})] for text in texts]
    return [[(0.1, 0.6, 0.9)[min(count, 2)] for count in row] for row in counts]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory: pytest.TempPathFactory, sentiment: Path, findings: Path, masked: Path) -> Path:
    folder = tmp_path_factory.mktemp("steering")
    (folder / "model.py").write_text(FUNCTION)
    for name, predictor in (("sentiment", sentiment), ("findings", findings)):
        for role, model in (("predictor", predictor), ("editor", masked)):
            shutil.copytree(model, folder / "presets" / name / role)
        Preset(folder / "presets" / name, "predictor", "editor", "en").save()
    stand_in_for_fluency(folder, masked)
    tiny.classifier(folder / "handed over" / "final", num_labels=3)
    return folder


@pytest.fixture(scope="module")
def server(folder: Path, masked: Path) -> Iterator[Server]:
    models = (
        "--function",
        "model.py:predict",
        "--labels",
        "blame",
        "praise",
        "--editor",
        str(masked),
        "--language",
        "en",
    )
    with serving(folder, *models, HOME=str(folder)) as started:
        yield started


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser: Browser, server: Server) -> Iterator[Page]:
    with visiting(browser, server) as opened:
        explain(opened, TEXT)
        see(opened, button(opened, "Download as JSON"))
        yield opened


def button(page: Page, name: str) -> Locator:
    return page.get_by_test_id("stMain").get_by_role("button", name=name).first


def settled(page: Page, shows: str) -> Explanation:
    """The result of the question that put `shows` on the page. Until the page has run, the old one is still there."""
    see(page, page.get_by_test_id("stMain").get_by_text(shows).first)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    return Explanation.from_json(download(page))


def choose(page: Page, name: str) -> None:
    page.get_by_test_id("stSidebar").get_by_role("combobox", name="Model").click()
    page.get_by_role("option", name=name, exact=True).click()


@pytest.mark.slow
def test_thresholds_locks_bans_and_held_labels_reach_the_search_and_every_page(page: Page) -> None:
    button(page, "Thresholds").click()
    page.get_by_label("Threshold of label 1").fill("75")
    button(page, "Use these thresholds").click()
    see(page, page.locator(".mm-best .mm-deployed"))
    lock(page, "dull")
    add(page, "Lock all", "Dates")
    see(page, page.locator(".mm-limits", has_text="Dates"))
    first = settled(page, "A flip shows what the model responds to")
    assert [span.of(TEXT) for span in first.options.constraints.locked] == ["dull", "2019"]
    assert {edit.probabilities[0] for edit in first.edits} == {0.6}  # a flip only at the deployed threshold
    assert all("dull" in edit.text for edit in first.edits)

    button(page, "Ban th").click()
    banned = settled(page, "Banned:")
    (phrase,) = banned.options.constraints.banned
    assert any(phrase in edit.text for edit in first.edits)
    assert not any(phrase == change.new.strip() for edit in banned.edits for change in edit.changes)

    page.get_by_text("Hold the other labels").click()
    held = settled(page, "Other labels held")
    assert held.options.hold_others
    expect(page.get_by_text("No other label switches.")).to_have_count(len(held.edits))

    button(page, "More edits").click()
    more = settled(page, "earlier edit")
    assert more.options.constraints.unlike == tuple(edit.changes for edit in held.edits)

    button(page, "Clear all").click()
    for name, shows in (("Attribution", ".js-plotly-plot"), ("Search", ".mm-table"), ("Compare", ".mm-panel")):
        go_to(page, name, shows if name == "Compare" else f"{shows}:has-text('threshold 75%')")
    go_to(page, "Models", ".mm-facts:has-text('From removing words')")
    page.get_by_label("Threshold of label 1").fill("")
    button(page, "Use these names").click()
    go_to(page, "Explain", "textarea")
    expect(page.locator(".mm-deployed")).to_have_count(0)

    upload(page, held.to_json().encode())
    see(page, page.locator(".mm-limits", has_text="Other labels held"))
    button(page, "Close").click()
    expect(page.get_by_text("This is a saved explanation")).to_have_count(0)
    assert settled(page, "Other labels held").edits == held.edits


def test_words_are_chosen_by_keys_or_a_drag_and_a_bad_pattern_changes_nothing(page: Page) -> None:
    button(page, "Lock or ban words").click()
    page.get_by_role("radio", name="Change only these").click()
    see(page, page.get_by_text("Edits change only the chosen words"))
    page.locator(".mm-word").first.focus()
    for key in ("ArrowRight", "Enter", "ArrowRight", "ArrowRight", "Shift+Enter"):
        page.keyboard.press(key)
    see(page, page.locator(".mm-limits .mm-chosen", has_text="film is dull"))
    page.locator(".mm-word", has_text="music").drag_to(page.locator(".mm-word", has_text="awful"))
    see(page, page.locator(".mm-limits .mm-chosen", has_text="music was awful"))
    add(page, "Lock all", "(unclosed")
    constraints = settled(page, "not a regular expression").options.constraints
    assert ([span.of(TEXT) for span in constraints.only], constraints.locked) == (
        ["film is dull", "music was awful"],
        (),
    )

    button(page, "Other formats").click()
    with page.expect_download() as started:
        page.get_by_role("button", name="CSV").click()
    assert TEXT in started.value.path().read_text(encoding="utf-8-sig")


def test_a_handed_folder_becomes_a_preset_with_no_path_typed(page: Page, folder: Path) -> None:
    go_to(page, "Models", ".mm-facts")
    button(page, "Choose its folder").click()
    for name in ("handed over", "final · model"):
        page.get_by_role("dialog").get_by_role("button", name=name).click()
    see(page, page.get_by_text("The model's files do not say"))
    button(page, "Yes, several or none").click()
    see(page, page.locator(".mm-badge", has_text="LABEL_2"))
    for number, name in enumerate(("nodule", "cyst", "cyst"), 1):
        page.get_by_label(f"Name of label {number}").fill(name)
    page.get_by_label("Threshold of label 2").fill("12.5")
    button(page, "Use these names").click()
    see(page, page.get_by_text("Each label needs a name of its own"))
    page.get_by_label("Name of label 3").fill("effusion")
    button(page, "Use these names").click()
    see(page, page.locator(".mm-badge", has_text="effusion"))
    page.get_by_label("Name of the preset").fill("chest")
    button(page, "Save preset").click()
    see(page, page.get_by_text("chest is now in the list"))
    saved = load_preset("chest", folder)
    assert (saved.labels, saved.multilabel, saved.thresholds) == (("nodule", "cyst", "effusion"), True, {"cyst": 0.125})

    page.get_by_text("Or type its name").click()
    page.get_by_label("Predictor: Hugging Face name or folder").fill("not a model")
    button(page, "Load").click()
    expect(page.locator(".mm-error")).to_contain_text("There is no folder")
    button(page, "Go back to the previous model").click()
    button(page, "Train one on my file").click()
    expect(page.get_by_role("radio", name="editor", checked=True)).to_be_visible()


def test_eight_tabs_in_two_browsers_each_get_their_own_answer(
    browser: Browser, server: Server, folder: Path, masked: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(folder)
    function = "model.py:predict"
    texts = [f"The {thing} is {word} today." for thing, word in zip(tiny.THINGS, tiny.BAD * 2, strict=False)]
    models = [function, function, *["sentiment", "findings"] * 3]

    @cache
    def alone(name: str) -> Explainer:
        own = ModelChoice(None, None, str(masked), "en", ("blame", "praise"), function=function)
        return (own if name == function else ModelChoice(str(folder / "presets" / name))).load()

    def ask(at: int) -> None:
        see(tabs[at], tabs[at].locator("textarea"))
        # With no GPU, animating eight pages takes more work than their searches.
        tabs[at].add_style_tag(content="progress, header { display: none !important }")
        if models[at] != function:
            choose(tabs[at], models[at])
        explain(tabs[at], texts[at])

    with ExitStack() as stack:
        browsers = [stack.enter_context(visiting(browser, server)) for _ in range(2)]
        tabs = [*browsers, *(one.context.new_page() for one in browsers * 3)]
        for at, tab in enumerate(tabs):
            if tab not in browsers:
                tab.goto(server.url)
            ask(at)
        for tab in tabs:
            see(tab, button(tab, "Download as JSON"))

        # Only two of the three models stay loaded, and the function can hold the workers only if it is one of them.
        tabs[0].get_by_role("radio", name="95%").click()
        see(tabs[0], tabs[0].get_by_test_id("stMain").get_by_text("Threshold:").first)
        (folder / "hold").touch()  # the first two searches now keep both workers, so all eight are under way
        stack.callback((folder / "hold").unlink, missing_ok=True)
        for tab in tabs:
            tab.get_by_role("radio", name="75%").click()
            see(tab, button(tab, "Stop"))
        see(tabs[2], tabs[2].get_by_text(Translator()("work.waiting")))
        for stopped in (0, 2):
            button(tabs[stopped], "Stop").click()
        tabs[3].reload()
        ask(3)
        models[4:6] = "findings", function
        for switched in (4, 5):
            choose(tabs[switched], models[switched])
        (folder / "hold").unlink()
        for stopped in (0, 2):
            button(tabs[stopped], "Run again").click()
            expect(button(tabs[stopped], "Run again")).to_have_count(0)

        for at, tab in enumerate(tabs):
            got = settled(tab, "model calls in" if at == 3 else "Threshold:")
            expected = alone(models[at]).explain(texts[at], n_edits=3, threshold=got.options.threshold)
            assert (got.text, got.outcome, got.calls) == (expected.text, expected.outcome, expected.calls)
            assert (got.prediction, got.edits) == (expected.prediction, expected.edits)
            assert [text for text in texts if text.split(" is ")[0] in tab.content()] == [texts[at]]
