"""Serve the studio on loopback."""

import errno
import gc
import socket
import warnings
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

import uvicorn

from anfiskit.errors import AnfisWarning, InputError
from anfiskit.files import read_bytes
from anfiskit.studio.guard import HOST, MAX_FILE_BYTES
from anfiskit.studio.workers import Workers


def serve(file: str | None, *, port: int, on_ready: Callable[[str], None]) -> None:
    """Run the studio until Ctrl-C.

    Parameters
    ----------
    file : str or None
        A table or a model, which each new tab opens.
    port : int
        0 takes any that is free.
    on_ready : callable
        Gets the address, once a browser can connect to it.
    """
    data = read_bytes(file, limit=MAX_FILE_BYTES) if file else b""
    with _listen(port) as listener, Workers(preload="anfiskit.studio.jobs") as workers:
        # Imported here, so that the first worker loads its libraries while this process does.
        from anfiskit.studio.app import make_app
        from anfiskit.studio.sources import File

        port = listener.getsockname()[1]
        app = make_app(workers, File(file, data) if file else None, port)
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)
        # Figures leave cycles behind, and each collection of them would search every library too.
        import_module("anfiskit.plots.picture")
        gc.freeze()
        on_ready(f"http://{HOST}:{port}")
        # This process only draws, and a figure shows for itself where no rule fires.
        quiet = warnings.catch_warnings(action="ignore", category=AnfisWarning)
        with quiet, suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        why = "is taken" if error.errno == errno.EADDRINUSE else "cannot be used"
        raise InputError(
            f"Port {port} {why}. Give another --port, or leave it out to get a free one."
        ) from error
    # Connections inherit this. Without it, each answer to a slider may wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
