import os
from contextlib import ExitStack

import pytest

pytest.importorskip("uvicorn", reason="needs the studio extra")
pytest.importorskip("playwright", reason="needs the dev extra")

from studio_driver import CHROMIUM, Visitor, chromium, studio_at


@pytest.fixture(scope="session")
def scratch(tmp_path_factory):
    """The server's folder for temporary files."""
    return tmp_path_factory.mktemp("studio")


@pytest.fixture(scope="session")
def address(scratch):
    with studio_at(env=os.environ | {"TMPDIR": str(scratch)}) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    """Playwright holds the thread's event loop, so it must end before other modules' tests."""
    if CHROMIUM is None:
        pytest.skip("needs Chromium on PATH: apt-get install chromium")
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, address):
    """Open separate browsers. None may meet a script error or an outside request."""
    visitors = []
    with ExitStack() as stack:

        def visit(**options):
            context = browser.new_context(**options)
            stack.callback(context.close)
            visitors.append(Visitor(context, address))
            return visitors[-1]

        yield visit
        for visitor in visitors:
            assert visitor.faults == []
