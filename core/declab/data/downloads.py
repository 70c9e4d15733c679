"""Fetches one file: whole and checked, or not at all."""

import hashlib
import ssl
import time
import uuid
from http.client import HTTPException
from pathlib import Path
from urllib.error import URLError
from urllib.request import Request, urlopen

import certifi
from tqdm import tqdm

from declab.errors import InputError

PATIENCE_SECONDS = 30.0
_SLOWEST_BYTES_PER_SECOND = 10_000
_MOST_BYTES = 100_000_000


def download(url: str, md5: str, path: Path) -> None:
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")  # two visitors may fetch the same file
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        content = _fetch(url, path.name)
        if hashlib.md5(content, usedforsecurity=False).hexdigest() != md5:
            raise InputError("what arrived is incomplete or is another file, such as a network's login page")
        try:
            partial.write_bytes(content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except (OSError, HTTPException, InputError) as error:
        raise InputError(f"{url} could not be downloaded ({_cause(error)}).") from error


def _fetch(url: str, title: str) -> bytearray:
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())  # python.org's Python for macOS comes with no certificates
    request = Request(url, headers={"User-Agent": "declab"})
    content = bytearray()
    with (
        urlopen(request, timeout=PATIENCE_SECONDS, context=context) as response,
        tqdm(desc=title, total=response.length, unit="B", unit_scale=True, leave=False, delay=1) as bar,
    ):
        began = time.monotonic()
        while block := response.read1(1 << 16):  # `read` would wait for a full block, however slowly it came
            content += block
            bar.update(len(block))
            if time.monotonic() - began > PATIENCE_SECONDS + len(content) / _SLOWEST_BYTES_PER_SECOND:
                raise InputError(f"it came at under {_SLOWEST_BYTES_PER_SECOND // 1000} kB a second")
            if len(content) > _MOST_BYTES:
                raise InputError("it is far larger than it should be")
    return content


def _cause(error: Exception) -> str:
    cause = error.reason if type(error) is URLError else error  # an HTTPError's reason leaves out its code
    if isinstance(cause, ssl.SSLCertVerificationError):
        return (
            f"the server's certificate was refused: {cause.verify_message}. If your network inspects HTTPS, set "
            "SSL_CERT_FILE to its certificate"
        )
    if isinstance(cause, TimeoutError):
        return f"the server was silent for {PATIENCE_SECONDS:g} seconds"
    return str(cause).strip() or type(cause).__name__
