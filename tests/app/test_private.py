"""What docs/privacy.md promises of the app on one's own computer."""

import http.client
import re
import stat
import sys
from pathlib import Path

import psutil
import pytest
from browsing import chromium, explain, see, serving, visiting
from playwright.sync_api import expect
from touring import PAGES, SECRET, open_page, save_preset, settle, start_audit, t, upload_rows
from watching import Watch

from mmice import hub
from mmice.cli import main

TEXT = f"The plot is dull, says {SECRET}."


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The server's data folder is `home`, and its temporary one `temporary`."""
    made = tmp_path_factory.mktemp("private")
    (made / "temporary").mkdir()
    return made


@pytest.fixture(scope="module")
def watch(folder):
    return Watch(folder / "notes")


@pytest.fixture(scope="module")
def server(folder, watch, sentiment, masked):
    models = ("--predictor", str(sentiment), "--editor", str(masked))
    assert main(["fetch", *models]) == 0
    program = (sys.executable, str(Path(__file__).with_name("faulty.py")))
    places = {"MMICE_HOME": str(folder / "home"), "TMPDIR": str(folder / "temporary")}
    with serving(folder, *models, program=program, **places, **watch.environment) as started:
        yield started


def download_all(page):
    for button in page.get_by_test_id("stDownloadButton").get_by_role("button").all():
        if button.is_visible():
            with page.expect_download() as started:
                button.click()
            assert SECRET not in started.value.url + started.value.suggested_filename


def try_each_part(page, group):
    parts = page.get_by_role("radiogroup", name=group).get_by_role("radio").all()
    assert parts
    for part in parts:
        part.click()
        settle(page)
        download_all(page)


def learn(page):
    for name in ("guess", "slide", "lesson"):
        page.get_by_role("button", name=t(f"{name}.name"), exact=True).click()
        settle(page)


def audit(page):
    start_audit(page)
    page.get_by_role("button", name=re.compile(r"^Explain(:| once)")).click()
    see(page, page.get_by_text("Searches: 4."))
    try_each_part(page, t("audit.section"))


def export(page):
    page.get_by_role("button", name=t("files.export")).click()
    see(page, page.get_by_text(t("files.holds_text")))
    download_all(page)
    page.keyboard.press("Escape")
    expect(page.get_by_text(t("files.holds_text"))).to_be_hidden()


VISITS = {
    "Explain": export,
    "What-if": lambda page: try_each_part(page, t("what-if.tools")),
    "Audit": audit,
    "Learn": learn,
    "Models": save_preset,
    "Train": lambda page: upload_rows(page, 60_000),  # past the size at which uploads would go to a temporary file
}


@pytest.fixture(scope="module")
def tour(browser, server):
    """Every address that the browser used, and what it stored. `visiting` checks that all are the app's own."""
    addresses = []
    with visiting(browser, server) as page:
        page.on("request", lambda request: addresses.append(request.url))
        page.on("framenavigated", lambda frame: addresses.append(frame.url))
        explain(page, TEXT)
        see(page, page.locator(".mm-best", has_text=SECRET))
        for name in PAGES:
            open_page(page, name)
            VISITS.get(name, settle)(page)
            settle(page)
            download_all(page)
            addresses.append(page.title())
        stored = page.evaluate("JSON.stringify([localStorage, sessionStorage, document.cookie])")
    return [*addresses, stored]


def test_no_text_is_in_an_address_the_browsers_storage_or_the_log(tour, server):
    assert any("/media/" in address or "upload" in address for address in tour)
    assert SECRET.lower() not in ("".join(tour) + server.log.read_text()).lower()


def test_the_server_opens_no_connection(tour, server, watch):
    assert watch.noted("connected") == set()
    # Compiled libraries open their sockets unseen by Python.
    (process,) = (child for child in psutil.Process().children() if str(server.port) in child.cmdline())
    assert {one.laddr for one in process.net_connections()} == {("127.0.0.1", server.port)}


def test_nothing_is_written_outside_the_data_folder(tour, folder, watch):
    def is_harmless(path):
        # Python writes "blat" to a file directly in the temporary folder, to find out whether it may.
        probe = path.parent == folder / "temporary" and len(path.name) == 8
        return probe or "__pycache__" in path.parts or path.is_relative_to(hub.cache()) or path == Path("/dev/null")

    written = {Path(name.removeprefix("file://")) for name in watch.noted("wrote") - {":memory:"}}
    inside = {path for path in written if path.is_relative_to(folder / "home")}
    assert inside
    assert [path for path in written - inside if not is_harmless(path)] == []
    assert [path for path in (folder / "temporary").rglob("*") if path.is_file()] == []


def test_audits_and_presets_are_for_their_owner_alone(tour, folder):
    stored = [folder / "home", *(folder / "home").rglob("*")]
    assert folder / "home" / "presets" / "mine" / "preset.json" in stored
    assert any(SECRET.encode() in path.read_bytes() for path in stored if path.is_file())  # the audit
    assert [path for path in stored if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def status_of(server, path, method="GET", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
    try:
        connection.request(method, path, headers={name.replace("_", "-"): one for name, one in headers.items()})
        return connection.getresponse().status
    finally:
        connection.close()


@pytest.mark.parametrize("path", ["/", "/_stcore/health", "/_stcore/stream"])
def test_a_foreign_host_or_origin_is_refused(server, watch, path):
    asking, welcome = {}, 200
    if path.endswith("stream"):
        asking = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec_WebSocket_Version": "13"}
        asking, welcome = asking | {"Sec_WebSocket_Key": "AAAAAAAAAAAAAAAAAAAAAA=="}, 101
    own, other = f"localhost:{server.port}", f"other.example:{server.port}"
    assert status_of(server, path, Host=own, Origin=f"http://{own}", **asking) == welcome
    for host, origin in [
        (other, None),
        (other, f"http://{other}"),
        (f"localhost.{other}", None),
        ("[", None),
        (own, f"http://{other}"),
        (own, "http://localhost:1"),
        (own, "null"),
    ]:
        assert status_of(server, path, Host=host, **({"Origin": origin} if origin else {}), **asking) == 403
    assert watch.noted("connected") == set()


def test_a_fault_shows_no_traceback_and_logs_no_text(tour, browser, server):
    with browser.new_context() as context:
        page = context.new_page()
        for count, fault in enumerate(("FaultyPage", "FaultyCallback", "FaultyJob"), 1):
            page.goto(server.url)
            explain(page, f"{TEXT} {fault}")
            expect(page.locator(".mm-error").first).to_contain_text("ValueError")
            assert SECRET not in "".join(page.locator(".mm-error").all_inner_texts())
            assert page.get_by_test_id("stException").count() == 0
            assert server.log.read_text().count("ValueError (message withheld)") >= count
        explain(page, f"{TEXT} FaultyDownload")
        expect(page.locator(".mm-best", has_text="FaultyDownload")).to_be_visible()
        page.get_by_role("button", name="JSON").click()
        expect(page.get_by_test_id("stDownloadButtonError")).not_to_contain_text(SECRET)
    assert SECRET not in server.log.read_text()
