from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from anfiskit.studio.guard import MAX_FILE_BYTES


def ask(address, path="/", method="GET", **headers):
    """Send only headers, and always to the test's own server, whatever they say."""
    place = urlsplit(address)
    headers = {name: value.format(port=place.port) for name, value in headers.items()}
    with closing(HTTPConnection(place.hostname, place.port, timeout=120)) as connection:
        connection.request(method, path, headers=headers)
        return connection.getresponse()


@pytest.mark.parametrize(
    ("headers", "is_served"),
    [
        ({}, True),
        ({"Origin": "http://127.0.0.1:{port}"}, True),
        ({"Host": "localhost:{port}", "Origin": "http://localhost:{port}"}, True),
        ({"Host": "other.invalid:{port}"}, False),
        ({"Host": "other.invalid:{port}", "Origin": "http://other.invalid:{port}"}, False),
        ({"Origin": "http://other.invalid"}, False),
        ({"Origin": "http://127.0.0.1:1"}, False),
        ({"Origin": "null"}, False),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, False),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, True),
    ],
)
def test_only_its_own_host_and_origin_are_served(address, headers, is_served):
    assert ask(address, **headers).status == (200 if is_served else 403)
    assert ask(address, "/data/status", "POST", **headers).status == (410 if is_served else 403)


def test_an_upload_is_refused_before_its_body_is_read(address):
    def status(**headers):
        return ask(address, "/data/upload/a.csv", "POST", **headers).status

    assert status(**{"Content-Length": str(MAX_FILE_BYTES + 1)}) == 413
    assert status(**{"Transfer-Encoding": "chunked"}) == 411
    assert status(**{"Content-Length": str(MAX_FILE_BYTES)}) == 410  # past the guard


def test_the_page_may_load_only_from_the_studio(address):
    policy = ask(address).headers["Content-Security-Policy"]
    directives = dict(part.strip().split(" ", 1) for part in policy.split(";"))
    assert directives["default-src"] == "'self'"
    assert "unsafe" not in directives["script-src"]
    assert directives["frame-ancestors"] == "'none'"
