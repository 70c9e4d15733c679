import bz2
import gzip
import hashlib
import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from declab import InputError, load_dataset
from declab.data import builtin, downloads

IMAGES, LABELS = np.arange(4 * 28 * 28).reshape(4, 28, 28).astype(np.uint8), np.array([0, 1, 9, 1], np.uint8)


def idx(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()


FILES = {name: gzip.compress(idx(IMAGES if "images" in name else LABELS)) for name in builtin.SOURCES["MNIST"].md5s}


class Mirror(BaseHTTPRequestHandler):
    """Serves /BEHAVIOUR/FILE."""

    def do_GET(self):
        _, behaviour, name = self.path.split("/")
        content = b"<html>Log in</html>" if behaviour == "login" else FILES[name]
        if behaviour == "hang":
            self.server.closing.wait()
            return
        self.send_response(503 if behaviour == "fail" else 200)
        self.send_header("Content-Length", str(10**6 if behaviour == "trickle" else len(content)))
        self.end_headers()
        self.wfile.write(content[:20] if behaviour in ("cut", "stall", "trickle") else content)
        if behaviour == "stall":
            self.server.closing.wait()
        with suppress(OSError):
            while behaviour == "trickle" and not self.server.closing.wait(0.01):
                self.wfile.write(b"x")

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def offline(tmp_path, monkeypatch):
    """No test can reach the real mirrors."""
    monkeypatch.setenv("DECLAB_DATA", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name, source in builtin.SOURCES.items():
        monkeypatch.setitem(builtin.SOURCES, name, replace(source, url="nowhere://"))


@pytest.fixture
def serve(monkeypatch):
    """Points MNIST at a server on this machine."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Mirror)
    server.closing = threading.Event()

    def serve(behaviour, context=None):
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"{'https' if context else 'http'}://127.0.0.1:{server.server_port}/{behaviour}/"
        md5s = {name: hashlib.md5(content).hexdigest() for name, content in FILES.items()}
        monkeypatch.setitem(builtin.SOURCES, "MNIST", replace(builtin.SOURCES["MNIST"], url=url, md5s=md5s))

    yield serve
    server.closing.set()
    server.shutdown()
    server.server_close()


@pytest.fixture
def self_signed(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test -addext"
    subprocess.run([*command.split(), "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    return context


def test_the_default_set_is_bundled_and_can_be_cut():
    assert load_dataset("mnist-test").x.shape == (10_000, 1, 28, 28)
    cut = load_dataset("mnist-test", classes=["3", "8"], size=50)
    assert (len(cut), cut.classes[1]) == (50, ["3", "8"])


def test_usps_loads_from_its_files_then_from_a_copy_unless_that_is_cut_short(tmp_path):
    for name, label in (("usps.bz2", 1), ("usps.t.bz2", 2)):
        line = f"{label} " + " ".join(f"{i + 1}:{(i * label) % 2 * 2 - 1}" for i in range(256)) + "\n"
        (tmp_path / name).write_bytes(bz2.compress(line.encode()))
    assert load_dataset("usps").classes[1] == ["0", "1"]
    copy = tmp_path / "declab-USPS.npz"
    copy.write_bytes(copy.read_bytes()[:-9])
    assert load_dataset("usps").classes[1] == ["0", "1"]
    (tmp_path / "usps.bz2").write_bytes(b"")
    assert load_dataset("usps").classes[1] == ["0", "1"]


def test_files_that_torchvision_unpacked_are_used(tmp_path):
    (raw := tmp_path / "FashionMNIST/raw").mkdir(parents=True)
    for name, content in FILES.items():
        (raw / name).with_suffix("").write_bytes(gzip.decompress(content))
    assert load_dataset("fashion-mnist").classes[1] == ["boot", "T-shirt", "trouser"]


def test_a_set_is_downloaded(serve, tmp_path):
    serve("well")
    np.testing.assert_equal(builtin.BUILTIN["mnist"](), (np.tile(IMAGES, (2, 1, 1)), np.tile(LABELS, 2)))
    assert {path.name: path.read_bytes() for path in (tmp_path / "MNIST/raw").iterdir()} == FILES


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [
        ("hang", "silent for 0.5 seconds"),
        ("stall", "silent for 0.5 seconds"),
        ("trickle", "under 10 kB a second"),
        ("fail", "503"),
        ("cut", "incomplete"),
        ("login", "another file"),
    ],
)
def test_a_failed_download_gives_its_cause_and_leaves_nothing(serve, behaviour, cause, tmp_path, monkeypatch):
    if "second" in cause:
        monkeypatch.setattr(downloads, "PATIENCE_SECONDS", 0.5)
    serve(behaviour)
    with pytest.raises(InputError, match=f"{cause}.*put whole copies of") as caught:
        load_dataset("mnist")
    assert str(tmp_path / "MNIST/raw") in str(caught.value)
    assert not any(path.is_file() for path in tmp_path.rglob("*"))
    assert socket.getdefaulttimeout() is None


def test_a_refused_certificate_is_named_and_the_advice_works(self_signed, serve, tmp_path, monkeypatch):
    serve("well", self_signed)
    with pytest.raises(InputError, match=r"certificate was refused: self.signed.*SSL_CERT_FILE"):
        load_dataset("mnist")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    assert len(load_dataset("mnist")) == 8


def test_an_interrupted_download_is_not_taken_for_data(tmp_path):
    for name in ("usps.bz2", "usps.t.bz2"):
        (tmp_path / name).write_bytes(bz2.compress(b"1 1:0" * 999)[:30])
    with pytest.raises(InputError, match="cut short"):
        load_dataset("usps")
