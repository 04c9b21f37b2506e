"""The command that starts the local web app."""

import webbrowser
from threading import Thread
from typing import Annotated

from typer import Argument, Option

from anfiskit.cli.terminal import Terminal


def studio(
    terminal: Terminal,
    file: Annotated[
        str | None, Argument(metavar="FILE", help="A table or a model to start with.")
    ] = None,
    port: Annotated[
        int | None, Option(metavar="N", min=0, max=65535, help="By default, any free port.")
    ] = None,
    browser: Annotated[bool, Option(help="Open the studio in the web browser.")] = True,
) -> None:
    """Forecast, fit, explore and score in the browser, with no code."""
    from anfiskit.studio.server import serve

    def announce(address: str) -> None:
        terminal.say(f"The studio is at {address}\nPress Ctrl-C to stop it.")
        if browser:  # some browsers do not return until they are closed
            Thread(target=webbrowser.open, args=[address], daemon=True).start()

    serve(file, port=port or 0, on_ready=announce)
