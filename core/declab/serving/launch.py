"""Starts the dashboard."""

import os
import socket

from declab.errors import InputError
from declab.paths import APP_ROOT
from declab.serving.access import proxy_name


def launch(host: str, port: int | None, base_path: str | None = None, proxy: str | None = None) -> None:
    try:
        socket.create_server((host, port or 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", None) or error).split(" (while")[0]
        raise InputError(
            f"Cannot listen on {host}, port {port or 'any'} ({cause}). Choose another --port or --host."
        ) from error
    from declab.serving.visitors import visitors

    visitors()  # the workers' imports take longest, so they begin first
    from streamlit.web.cli import main

    if proxy:
        os.environ["DECLAB_PROXY"] = proxy
    # The other options are in .streamlit/config.toml beside app.py, where `streamlit run` finds them too.
    options = {"address": host, "port": port, "baseUrlPath": base_path}
    if name := proxy_name():
        options |= {"corsAllowedOrigins": f"https://{name}", "headless": "true"}
    main(["run", str(APP_ROOT / "app.py"), *(f"--server.{key}={value}" for key, value in options.items() if value)])
