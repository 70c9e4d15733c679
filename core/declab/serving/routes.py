"""The routes that app.py hands to Streamlit."""

import asyncio
import gc
import traceback
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from declab.figures.style import to_json
from declab.paths import PLOTLY_JS
from declab.serving.board import BOARDS
from declab.serving.feed import Feed
from declab.serving.visitors import visitors

_GONE = 4404  # the code with which the socket of an unknown board closes
_LOOK_EVERY = 0.02  # seconds


async def _feed(socket: WebSocket) -> None:
    """The token is a board's only key."""
    await socket.accept()
    if (board := BOARDS.get(socket.path_params["token"])) is None:
        return await socket.close(_GONE)
    feed, drawn = Feed(board), asyncio.Event()
    sending = asyncio.create_task(_send_news(socket, feed, drawn))
    try:
        async for sent in socket.iter_json():
            if sent == "drawn":
                drawn.set()
            elif reply := await run_in_threadpool(_take, feed, sent):
                with suppress(WebSocketDisconnect, RuntimeError):  # the page has gone; its last gestures still count
                    await socket.send_text(to_json(reply))
    finally:
        sending.cancel()


async def _send_news(socket: WebSocket, feed: Feed, drawn: asyncio.Event) -> None:
    """Each update waits until the browser has drawn the last, so that a slow one is never left behind."""
    with suppress(WebSocketDisconnect, RuntimeError):
        while True:
            while not feed.has_news:
                await asyncio.sleep(_LOOK_EVERY)
            try:
                news = await run_in_threadpool(feed.news)
            except Exception as error:
                await socket.send_json(_fault(error))
                continue
            drawn.clear()
            await socket.send_text(news)
            await drawn.wait()


def _take(feed: Feed, sent: Any) -> dict[str, Any]:
    try:
        return feed.take(sent)
    except Exception as error:
        return _fault(error)


def _fault(error: Exception) -> dict[str, Any]:
    traceback.print_exception(error)
    return {"notice": f"Something went wrong in the server ({type(error).__name__}). Its console has the details."}


async def _download(request: Request) -> Response:
    board = BOARDS.get(request.path_params["token"])
    if board is None or board.download is None:
        return PlainTextResponse("This file is gone.", 404)
    name, content = board.download
    headers = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(name)}", "Cache-Control": "no-store"}
    return Response(content, headers=headers, media_type="application/octet-stream")


async def _plotly(request: Request) -> Response:
    return FileResponse(PLOTLY_JS, media_type="text/javascript", headers={"Cache-Control": "max-age=86400"})


# Streamlit puts only its own routes under the base path, which is not known yet when these are made.
ROUTES = [
    WebSocketRoute("/{base:path}declab/board/{token}", _feed),
    Route("/{base:path}declab/board/{token}/download", _download),
    Route("/{base:path}declab/plotly.js", _plotly),
]


@asynccontextmanager
async def lifespan(app: Any) -> AsyncIterator[None]:
    backend = visitors().backend
    gc.freeze()  # the libraries' objects never die, and scanning them pauses a full collection for 70 ms
    try:
        yield
    finally:
        backend.close()
