import os
from contextlib import closing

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


@pytest.fixture(scope="module")
def tab(browser):
    """One tab for all the tests, since Chromium starts several processes for each."""
    return browser.new_page(reduced_motion="reduce")  # an animation keeps a core busy


@pytest.fixture
def user(tab, address):
    """A visitor with an empty workspace, who may meet no script error and no outside request."""
    tab.goto("about:blank")
    tab.context.clear_cookies()
    tab.set_viewport_size({"width": 1000, "height": 600})
    tab.emulate_media(color_scheme="light")
    with closing(Visitor(tab, address)) as visitor:
        yield visitor
    assert visitor.faults == []
