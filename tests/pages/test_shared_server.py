from streamlit import config
from streamlit.testing.v1 import AppTest

from declab.paths import APP_ROOT


def test_off_loopback_nobody_can_name_a_path(monkeypatch):
    monkeypatch.setattr("declab.runs.bench.Bench.warm_up", lambda self: None)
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
