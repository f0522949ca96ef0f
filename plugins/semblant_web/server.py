"""The socket, and uvicorn on it."""

import contextlib
import os
import socket
import threading
import time
from collections.abc import Iterator

import uvicorn
from fastapi import FastAPI
from starlette.types import ASGIApp

from semblant import InputError

# In seconds: how often the server is looked at, and how long a job has to commit what it has.
_TICK, _PATIENCE = 0.1, 1.0


def listen(host: str, port: int) -> socket.socket:
    """Bound here and not by uvicorn, so that a failure is one line and a free port is known."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise InputError(
            f"cannot listen on {host}, port {port} ({cause}); choose another --port or --host"
        ) from error
    # Otherwise each small reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def create_server(app: ASGIApp) -> uvicorn.Server:
    # No access log: the addresses that are asked for hold tokens and participants' keys.
    config = uvicorn.Config(app, log_level="warning", access_log=False, ws="none")
    return uvicorn.Server(config)


def run(app: FastAPI, listener: socket.socket) -> None:
    """Serve until Ctrl-C, which waits only for the requests that write. A second waits for none.

    A thread cannot be interrupted, so a search or a job that is slow to end goes with the process.
    The store then loses no more than that job's open transaction.
    """
    server, site, ended = create_server(app), app.state.site, threading.Event()
    # The workers' tracker then removes their semaphores, which is no cause for a warning.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")

    def hurry() -> None:
        while not server.should_exit:
            if ended.wait(_TICK):
                return
        time.sleep(2 * _TICK)  # By then uvicorn takes no more requests.
        while site.writing and not server.force_exit:
            time.sleep(_TICK)
        site.stop(_PATIENCE)
        if not ended.wait(3 * _TICK):
            os._exit(0)

    threading.Thread(target=hurry, daemon=True).start()
    try:
        server.run([listener])
    finally:
        if not server.force_exit:
            ended.set()


@contextlib.contextmanager
def running(app: ASGIApp, port: int = 0) -> Iterator[int]:
    """Serve on loopback from a thread, and give the port."""
    with listen("127.0.0.1", port) as listener:
        server, port = create_server(app), listener.getsockname()[1]

        def run() -> None:
            # Closed even if it fails to start, so that no client waits for it.
            with listener:
                server.run([listener])

        (thread := threading.Thread(target=run)).start()
        try:
            yield port
        finally:
            server.should_exit = True
            thread.join()
