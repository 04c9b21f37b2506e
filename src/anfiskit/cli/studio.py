"""The command that starts the local web app."""

import webbrowser
from threading import Thread

from typer import Argument

from anfiskit.cli.command import option, switch
from anfiskit.cli.terminal import Terminal


def studio(
    terminal: Terminal,
    file: str | None = Argument(None, metavar="FILE", help="A table or a model to start with."),
    port: int | None = option("N", "By default, any free port.", min=0, max=65535),
    browser: bool = switch("--browser/--no-browser", "Open the studio in the web browser.", True),
) -> None:
    """Forecast, fit, explore and score in the browser, with no code."""
    from anfiskit.studio.server import serve

    def announce(address: str) -> None:
        terminal.say(f"The studio is at {address}\nPress Ctrl-C to stop it.")
        if browser:  # some browsers do not return until they are closed
            Thread(target=webbrowser.open, args=[address], daemon=True).start()

    serve(file, port=port or 0, on_ready=announce)
