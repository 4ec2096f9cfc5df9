"""What docs/privacy.md promises of the app on one's own computer, on the real `reviews` preset."""

import http.client
import stat
import sys
from pathlib import Path

import psutil
import pytest
from browsing import chromium, explain, see, serving, visiting
from playwright.sync_api import expect
from touring import PAGES, SECRET, audit, open_page, settle, table
from watching import Watch

from mmice import hub
from mmice.cli import main
from mmice.i18n import Translator

t = Translator()
TEXT = f"Mr {SECRET} found the plot dull."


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
def server(folder, watch):
    assert main(["fetch", "reviews"]) == 0
    program = (sys.executable, str(Path(__file__).with_name("faulty.py")))
    places = {"MMICE_HOME": str(folder / "home"), "TMPDIR": str(folder / "temporary")}
    with serving(folder, program=program, **places, **watch.environment) as started:
        yield started


def download_all(page):
    for button in page.get_by_test_id("stMain").get_by_test_id("stDownloadButton").get_by_role("button").all():
        if button.is_visible():
            with page.expect_download() as started:
                button.click()
            assert SECRET not in started.value.url + started.value.suggested_filename


def try_each_part(page):
    for at in range(page.get_by_test_id("stMain").get_by_role("radiogroup").last.get_by_role("radio").count()):
        page.get_by_test_id("stMain").get_by_role("radiogroup").last.get_by_role("radio").nth(at).click()
        settle(page)


def save_a_preset(page):
    page.get_by_label(t("save.name")).fill("mine")
    page.get_by_role("button", name=t("save.button")).click()
    see(page, page.get_by_text("mine").first)


def upload_a_large_file(page):
    # Over the size at which the web server would move it to a temporary file.
    page.get_by_test_id("stMain").locator("input[type=file]").first.set_input_files(table(60_000))
    see(page, page.get_by_text("has 60000 rows"))


VISITS = {"What-if": try_each_part, "Audit": audit, "Models": save_a_preset, "Train": upload_a_large_file}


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

    written = {Path(name.removeprefix("file:")) for name in watch.noted("wrote") - {":memory:"}}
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
        see(page, page.locator(".mm-best", has_text="FaultyDownload"))
        page.get_by_role("button", name="JSON").click()
        expect(page.get_by_test_id("stDownloadButtonError")).not_to_contain_text(SECRET)
    assert SECRET not in server.log.read_text()
