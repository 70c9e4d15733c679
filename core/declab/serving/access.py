"""Who is asking: a visitor's cookie, and whether they sit at the server's own machine."""

import ipaddress
import os
import secrets
from collections.abc import Callable, Iterable
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from declab.serving.visitors import visitors

COOKIE = "declab_visitor"
_REFUSAL = "This server answers only as localhost. Start it with --host to share it, or --proxy NAME behind a proxy."


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def proxy_name() -> str | None:
    """The host name under which a proxy offers this server, given as a name or as a whole address."""
    named = os.environ.get("DECLAB_PROXY", "")
    return urlsplit(named if "//" in named else f"//{named}").hostname


def is_direct(address: str | None, headers: Iterable[str]) -> bool:
    """Whether a request surely comes from this machine, and so may name its files."""
    forwarded = any(name.lower().startswith(("forwarded", "x-forwarded-", "x-real-ip", "via")) for name in headers)
    return is_loopback(address) and not proxy_name() and not forwarded


class Gatekeeper:
    """Refuses unexpected host names, gives each browser a secret cookie, and counts its open connections."""

    def __init__(self, app: ASGIApp, address: Callable[[], str | None]) -> None:
        self._app, self._address = app, address

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        connection = HTTPConnection(scope)
        visitor = connection.cookies.get(COOKIE)
        if is_loopback(self._address()) and not _is_expected(connection):
            refusal = PlainTextResponse(_REFUSAL, 403)
            return await (
                refusal(scope, receive, send) if scope["type"] == "http" else send({"type": "websocket.close"})
            )
        if scope["type"] == "websocket" and visitor:
            presence = visitors().find(visitor).workspace.presence
            presence.note(+1)
            try:
                return await self._app(scope, receive, send)
            finally:
                presence.note(-1)

        async def with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                # With no Path, the browser keeps it to the folder of the page, and from a hub's other servers.
                cookie = f"{COOKIE}={secrets.token_urlsafe(24)}; Max-Age=2592000; HttpOnly; SameSite=Lax"
                if "text/html" in headers.get("content-type", ""):
                    headers.append("set-cookie", cookie)
            await send(message)

        return await self._app(scope, receive, send if visitor else with_cookie)


def _is_expected(connection: HTTPConnection) -> bool:
    """A local server opens local files, so no other site's name may lead to it."""
    names = [connection.url.hostname]
    if "origin" in connection.headers:
        names.append(urlsplit(connection.headers["origin"]).hostname)
    return all(is_loopback(name) or (name and name == proxy_name()) for name in names)
