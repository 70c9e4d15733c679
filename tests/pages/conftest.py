import os

import pytest
from playwright.sync_api import expect

from tests import driving

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def browser():
    if not driving.CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Browser tests need Chromium on PATH.")
    with driving.chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    path = tmp_path_factory.mktemp("server") / "log"
    with path.open("wb") as log, driving.serve(log=log, home=path.parent) as server:
        yield server
    assert "Traceback" not in path.read_text()


@pytest.fixture
def visit(browser, server):
    """Opens an address as a new visitor. No page may fail, or ask any other host for anything."""
    pages, faults = [], []

    def visit(address=""):
        pages.append(page := driving.new_visitor(browser))
        page.on("pageerror", faults.append)
        page.on(
            "request",
            lambda request: (
                request.url.startswith((server.url, "data:", "blob:", "file:")) or faults.append(request.url)
            ),
        )
        page.goto(address if address.startswith("file:") else server.url + address)
        return page

    yield visit
    for page in pages:
        faults += page.get_by_test_id("stException").all_inner_texts()
        page.context.close()
    assert faults == []
