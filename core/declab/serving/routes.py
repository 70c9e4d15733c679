"""The routes and middleware that app.py hands to Streamlit."""

import asyncio
import gc
import json
import secrets
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from declab.errors import InputError
from declab.paths import PLOTLY_JS
from declab.runs.lab import the_lab
from declab.serving.board import BOARDS
from declab.serving.launch import is_loopback

COOKIE = "declab_visitor"
_LONGEST_POLL = 1.5
_MOST_REQUEST_BYTES = 100_000


async def _feed(request: Request) -> Response:
    """Takes one event, or waits a moment for the board to change. The token is the board's only key."""
    board = BOARDS.get(request.path_params["token"])
    if board is None:
        return PlainTextResponse("This board is gone.", 404)
    if int(request.headers.get("content-length", _MOST_REQUEST_BYTES)) >= _MOST_REQUEST_BYTES:
        return PlainTextResponse("The request is too large.", 413)
    try:
        asked = json.loads(await request.body())
        if "event" in asked:
            await run_in_threadpool(board.handle, asked["event"])
            return JSONResponse({})
        seen, webgl = asked["seen"], bool(asked["webgl"])
    except (InputError, ValueError, LookupError, TypeError, ClientDisconnect) as error:
        return PlainTextResponse(str(error), 400)
    deadline = time.monotonic() + _LONGEST_POLL
    while board.is_current(seen):
        if time.monotonic() > deadline:
            return JSONResponse({})
        await asyncio.sleep(0.025)
    return Response(await run_in_threadpool(board.news, seen, webgl), media_type="application/json")


async def _plotly(request: Request) -> Response:
    return FileResponse(PLOTLY_JS, media_type="text/javascript", headers={"Cache-Control": "max-age=86400"})


ROUTES = [Route("/declab/board/{token}", _feed, methods=["POST"]), Route("/declab/plotly.js", _plotly)]


class Visitors:
    """Gives each browser a secret cookie, and counts its open connections."""

    def __init__(self, app: ASGIApp, local: Callable[[], bool]) -> None:
        self._app, self._local = app, local

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        connection = HTTPConnection(scope)
        visitor = connection.cookies.get(COOKIE)
        if self._local() and not is_loopback(connection.url.hostname):
            # A local server opens local files, so no other site's name may lead to it.
            refusal = PlainTextResponse("This server answers only as localhost. Start it with --host to share it.", 403)
            return await (
                refusal(scope, receive, send) if scope["type"] == "http" else send({"type": "websocket.close"})
            )
        if scope["type"] == "websocket" and visitor:
            presence = the_lab().workspace(visitor).presence
            presence.note(+1)
            try:
                return await self._app(scope, receive, send)
            finally:
                presence.note(-1)

        async def with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start" and "text/html" in MutableHeaders(scope=message).get(
                "content-type", ""
            ):
                cookie = f"{COOKIE}={secrets.token_urlsafe(24)}; Path=/; Max-Age=2592000; HttpOnly; SameSite=Lax"
                MutableHeaders(scope=message).append("set-cookie", cookie)
            await send(message)

        return await self._app(scope, receive, send if visitor else with_cookie)


@asynccontextmanager
async def lifespan(app: Any) -> AsyncIterator[None]:
    lab = the_lab()
    gc.freeze()  # the libraries' objects never die, and scanning them makes each collection a pause
    try:
        yield
    finally:
        lab.bench.close()
