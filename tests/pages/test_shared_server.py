import pytest
from streamlit import config
from streamlit.testing.v1 import AppTest

from declab.paths import APP_ROOT
from declab.serving.access import is_direct
from tests.driving import go_to, new_visitor, press, serve, wait_for, wait_for_badge


def test_off_loopback_nobody_can_name_a_path(monkeypatch):
    monkeypatch.setattr("declab.workers.backend.Backend.warm_up", lambda self: None)
    fields = {}
    for address in ("127.0.0.1", "0.0.0.0"):  # only the option is set: nothing listens
        monkeypatch.setattr(
            "streamlit.get_option",
            lambda name, address=address: address if name == "server.address" else config.get_option(name),
        )
        app = AppTest.from_file(str(APP_ROOT / "pages/data.py"), default_timeout=60)
        app.query_params["data"] = "toy-blobs"
        sources = app.run().segmented_control[0].options
        fields[address] = "Path" in sources, len(app.segmented_control[0].set_value("Saved run").run().text_input)
    assert fields == {"127.0.0.1": (True, 1), "0.0.0.0": (False, 0)}


def test_behind_a_named_proxy_and_under_a_base_path(browser):
    with serve("--base-path", "/user/ada/declab", "--proxy", "hub.localhost") as server, new_visitor(browser) as page:
        page.goto(f"http://hub.localhost:{server.port}/user/ada/declab/?data=toy-blobs&schedule=0.1")
        wait_for(page, "Ready. Press Play")
        press(page, "Play")
        wait_for(page, "Train on")
        wait_for_badge(page, "C0")
        page.reload()
        wait_for(page, "Train on")
        go_to(page, "Data")
        wait_for(page, "In use now")
        assert page.get_by_text("Path", exact=True).count() == 0


@pytest.mark.parametrize("header", ["X-Forwarded-For", "Forwarded", "X-Real-IP"])
def test_a_forwarded_request_is_never_taken_for_a_local_one(header):
    assert is_direct("127.0.0.1", ["Host"])
    assert not is_direct("127.0.0.1", ["Host", header])
