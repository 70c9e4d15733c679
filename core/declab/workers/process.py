"""A worker process: calls the functions that the server sends it, and ends when the server's pipe closes."""

import os
import pickle
import queue
import signal
import threading
import traceback
from contextlib import suppress
from typing import Any, BinaryIO

from declab.errors import InputError
from declab.progress import Unfinished


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server
    if hasattr(os, "nice"):
        os.nice(5)  # pages come before training
    incoming, replies = _private_pipes()
    requests: queue.Queue[bytes] = queue.Queue()
    threading.Thread(target=_listen, args=(incoming, requests), daemon=True).start()
    while True:
        reply: tuple[bool, Any]
        try:
            reply = True, pickle.loads(requests.get())()
        except Unfinished as unfinished:
            reply = True, unfinished
        except InputError as error:
            reply = False, str(error)
        except Exception as error:
            traceback.print_exc()
            reply = False, f"Something went wrong in the worker ({type(error).__name__}: {error})."
        pickle.dump(reply, replies)
        replies.flush()


def _private_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Moves the server's pipes off standard input and output, which libraries touch.

    A print would spoil a reply. On Windows, importing scipy hangs for as long as a thread is reading standard input.
    """
    incoming, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)
    return incoming, replies


def _listen(incoming: BinaryIO, requests: queue.Queue[bytes]) -> None:
    """On its own thread, so that even a long job ends with the server."""
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(incoming))
    os._exit(0)


if __name__ == "__main__":
    main()
