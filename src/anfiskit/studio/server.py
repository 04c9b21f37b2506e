"""Serve the studio on loopback."""

import errno
import socket
import warnings
from collections.abc import Callable
from contextlib import closing, suppress
from threading import Thread

import uvicorn

from anfiskit.errors import AnfisWarning, InputError
from anfiskit.files import read_bytes
from anfiskit.notices import Option
from anfiskit.studio.guard import HOST, MAX_FILE_BYTES, RESPONSE_HEADERS
from anfiskit.studio.script import File
from anfiskit.studio.workers import Workers


def serve(file: str | None, *, port: int, on_ready: Callable[[str], None]) -> None:
    """Run the studio until Ctrl-C, and give `on_ready` its address. Port 0 is any that is free.

    Each new workspace opens `file`, a table or a model.
    """
    data = read_bytes(file, limit=MAX_FILE_BYTES) if file else b""
    with (
        _listen(port) as listener,
        closing(Workers("anfiskit.studio.warm_up:FILES")) as for_files,
        closing(Workers("anfiskit.studio.warm_up:ANALYSES")) as for_analyses,
    ):
        # Imported here, so that the first workers load their libraries while this process does.
        from anfiskit.studio.app import build_app
        from anfiskit.studio.warm_up import prepare_to_draw

        port = listener.getsockname()[1]
        app = build_app(port, for_files, for_analyses, File(file, data) if file else None)
        config = uvicorn.Config(
            app,
            headers=list(RESPONSE_HEADERS.items()),
            ws="none",
            lifespan="off",
            log_level="warning",
            timeout_graceful_shutdown=2,
        )
        on_ready(f"http://{HOST}:{port}")
        # This process only draws, and a figure shows for itself where no rule fires.
        quiet = warnings.catch_warnings(action="ignore", category=AnfisWarning)
        with quiet, suppress(KeyboardInterrupt):
            Thread(target=prepare_to_draw, daemon=True).start()
            uvicorn.Server(config).run([listener])


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        why = "is taken" if error.errno == errno.EADDRINUSE else "cannot be used"
        raise InputError(
            "Port {port} {why}. Give another {option}, or leave it out to get a free one.",
            port=port,
            why=why,
            option=Option("port"),
        ) from error
    # Connections inherit this. Without it, each answer to a slider may wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
