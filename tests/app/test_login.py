"""A server for several people, with an identity provider of our own on this computer."""

import json
import secrets
from contextlib import contextmanager

import pytest
import streamlit as st
from browsing import chromium, free_port, see, serving, visiting
from playwright.sync_api import expect
from provider import identity_provider
from streamlit.testing.v1 import AppTest
from touring import SECRET, open_page, save_preset, settle, start_audit, t

from mmice.cli import build_parser, main
from mmice.cli.app import server_settings
from mmice.presets import Preset
from mmice.storage import private_folder
from mmice.ui import launch


def login_file(path, **changes):
    settings = {
        "redirect_uri": "https://mmice.example/oauth2callback",
        "cookie_secret": secrets.token_hex(),
        "client_id": "mmice",
        "client_secret": "unchecked",
        "server_metadata_url": "https://login.example/.well-known/openid-configuration",
    } | changes
    path.write_text("[auth]\n" + "".join(f"{name} = {json.dumps(one)}\n" for name, one in settings.items() if one))
    return str(path)


@pytest.mark.parametrize(
    ("changes", "more", "message"),
    [
        (None, [], "needs --login"),
        ({"client_secret": ""}, [], "lacks client_secret"),
        ({"cookie_secret": "secret"}, [], "32 random characters"),
        ({"redirect_uri": "http://mmice.example/oauth2callback"}, [], "unencrypted"),
        ({"server_metadata_url": "http://login.example/metadata"}, [], "unencrypted"),
        ({"redirect_uri": "https://mmice.example/"}, [], "/oauth2callback"),
        ({}, ["--https", "no.pem", "no.key"], "not a certificate"),
    ],
)
def test_it_does_not_listen_further_without_a_safe_login(tmp_path, monkeypatch, capsys, changes, more, message):
    monkeypatch.setattr(launch, "serve", lambda *_: pytest.fail("it was served"))
    login = [] if changes is None else ["--login", login_file(tmp_path / "login.toml", **changes)]
    assert main(["app", "--listen", "0.0.0.0", *login, *more]) == 2
    assert message in capsys.readouterr().err


def test_with_a_login_it_listens_where_told_and_answers_to_its_own_name(tmp_path):
    login = login_file(tmp_path / "login.toml")
    settings = server_settings(build_parser().parse_args(["app", "--listen", "0.0.0.0", "--login", login]))
    assert (settings["server.address"], settings["server.allowedHosts"]) == ("0.0.0.0", "mmice.example")


def test_streamlit_told_directly_to_listen_further_shows_nothing(monkeypatch):
    option = st.get_option
    monkeypatch.setattr(st, "get_option", lambda name: "0.0.0.0" if name == "server.address" else option(name))
    app = AppTest.from_string("from mmice.ui import door; door.draw()", default_timeout=60).run()
    assert "has no login" in app.error[0].value
    assert not app.text_area
    assert not app.sidebar.children


@pytest.fixture(scope="module")
def shared(tmp_path_factory, sentiment, masked):
    folder, port = tmp_path_factory.mktemp("shared"), free_port()
    Preset(private_folder(folder / "presets" / "of-the-server"), "owner/model").save()
    with identity_provider() as metadata, chromium() as browser:
        address = f"http://127.0.0.1:{port}/oauth2callback"
        login = login_file(folder / "login.toml", redirect_uri=address, server_metadata_url=metadata)
        with serving(
            folder, "--login", login, "--predictor", str(sentiment), "--editor", str(masked), port=port
        ) as app:

            @contextmanager
            def visit(account=None, path=""):
                with visiting(browser, app, path, also=[metadata.partition(".well-known")[0]]) as page:
                    if account:
                        page.get_by_role("button", name="Log in").click()
                        page.get_by_role("link", name=account).click()
                        see(page, page.get_by_role("button", name="Log out"))
                    yield page

            yield visit, folder


def test_every_address_shows_only_the_login_until_then_and_after_logging_out(shared):
    visit, _ = shared

    def is_shut_out(page):
        expect(page.get_by_role("button", name="Log in")).to_be_visible()
        settle(page)
        assert page.locator("textarea, input, [data-testid=stSidebarNav], [role=dialog]").count() == 0

    with visit(path="audit") as page:
        is_shut_out(page)
    with visit("first") as page:
        page.get_by_role("button", name="Log out").click()
        is_shut_out(page)


def test_visitors_see_neither_each_others_work_nor_the_servers_folders(shared, sentiment):
    visit, folder = shared

    def everything(page):
        seen = []
        for name in ("Audit", "Models", "Train"):
            open_page(page, name)
            seen.append(page.content())
        page.get_by_test_id("stSidebar").get_by_role("combobox").click()
        seen += page.get_by_role("option").all_inner_texts()
        page.keyboard.press("Escape")
        return "".join(seen)

    with visit("first") as page:
        open_page(page, "Models")
        save_preset(page, "of-the-first")
        open_page(page, "Audit")
        start_audit(page)
    with visit("second") as page:
        second = everything(page)
        open_page(page, "Models")
        assert page.get_by_role("button", name=t("models.browse")).count() == 0
        (theirs,) = folder.glob("visitors/*/presets/of-the-first")
        for path in (theirs, theirs.relative_to(folder), "presets"):
            page.get_by_role("textbox", name="Predictor").fill(str(path))
            page.get_by_role("button", name="Load", exact=True).click()
            expect(page.locator(".mm-error")).to_contain_text("On a shared server")
            open_page(page, "Train")  # which clears the message
            open_page(page, "Models")
    with visit("first") as page:
        first = everything(page)
        open_page(page, "Audit")
        page.get_by_role("button", name=t("audit.delete")).click()
        page.get_by_role("button", name=t("audit.delete_confirm")).click()
        expect(page.get_by_text("visits.csv")).to_have_count(0)

    assert all(own in first for own in ("of-the-first", "visits.csv"))
    assert not any(own in second for own in ("of-the-first", "visits.csv", SECRET))
    assert not any(name in first + second for name in ("of-the-server", str(folder), str(sentiment)))
