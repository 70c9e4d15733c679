"""Starts the dashboard."""

import ipaddress
import socket

from declab.errors import InputError
from declab.paths import APP_ROOT


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def launch(host: str, port: int | None) -> None:
    try:
        socket.create_server((host, port or 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", None) or error).split(" (while")[0]
        raise InputError(
            f"Cannot listen on {host}, port {port or 'any'} ({cause}). Choose another --port or --host."
        ) from error
    from streamlit.web.cli import main

    # The other options are in .streamlit/config.toml beside app.py, where `streamlit run` finds them too.
    main(["run", str(APP_ROOT / "app.py"), f"--server.address={host}", *([f"--server.port={port}"] if port else [])])
