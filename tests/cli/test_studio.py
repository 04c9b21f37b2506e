import socket
import sys
from queue import SimpleQueue

import pytest


def test_without_the_extra_it_says_what_to_install(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    monkeypatch.delitem(sys.modules, "anfiskit.studio.server", raising=False)
    outcome = run("studio")
    assert outcome.code == 2
    assert 'pip install ".[studio]"' in outcome.err


def test_a_taken_port_and_an_absent_file_are_named(run):
    pytest.importorskip("uvicorn")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        outcome = run(f"studio --no-browser --port {port}")
    assert outcome.code == 2
    assert f"Port {port} is taken" in outcome.err
    outcome = run("studio --no-browser absent.csv")
    assert outcome.code == 2
    assert "absent.csv" in outcome.err


def test_it_listens_on_loopback_opens_the_browser_and_stops_quietly(run, monkeypatch):
    pytest.importorskip("uvicorn")
    opened, bound = SimpleQueue(), []

    def serve_until_interrupted(_, sockets):
        bound.extend(listener.getsockname() for listener in sockets)
        raise KeyboardInterrupt

    monkeypatch.setattr("webbrowser.open", opened.put)
    monkeypatch.setattr("uvicorn.Server.run", serve_until_interrupted)
    monkeypatch.setattr("anfiskit.studio.workers._Worker.start", lambda _: None)
    monkeypatch.setattr("anfiskit.studio.warm_up.prepare_to_draw", lambda: None)
    outcome = run("studio")
    [(host, port)] = bound
    assert (outcome.code, host) == (0, "127.0.0.1")
    assert opened.get(timeout=60) == f"http://127.0.0.1:{port}"
