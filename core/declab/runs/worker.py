"""A worker process: calls the functions that the server sends it, and ends when the server's pipe closes."""

import os
import pickle
import pkgutil
import queue
import signal
import sys
import threading
import traceback
from contextlib import suppress
from typing import Any

from declab.errors import InputError
from declab.runs.tasks import Unfinished


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server
    if hasattr(os, "nice"):
        os.nice(5)  # pages come before training
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a library's print must not reach the pipe
    requests: queue.Queue[bytes] = queue.Queue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    while True:
        reply: tuple[bool, Any]
        try:
            function, arguments = pickle.loads(requests.get())
            reply = True, pkgutil.resolve_name(function)(*arguments)
        except Unfinished as unfinished:
            reply = True, unfinished
        except InputError as error:
            reply = False, str(error)
        except Exception as error:
            traceback.print_exc()
            reply = False, f"Something went wrong in the worker ({type(error).__name__}: {error})."
        pickle.dump(reply, replies)
        replies.flush()


def _listen(requests: queue.Queue[bytes]) -> None:
    """On its own thread, so that even a long job ends with the server."""
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    os._exit(0)


if __name__ == "__main__":
    main()
