import gzip
import hashlib
import io
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from anfiskit import InputError
from anfiskit.datasets import SOURCES, UnavailableError, fetch
from anfiskit.datasets.downloads import Source

TABLE = b"date,cases\n2020-01-01,3\n"
WHO = (
    b"\xef\xbb\xbfDate_reported,Country_code,Country,New_cases,Cumulative_cases\n"
    b"2021-11-02,IN,India,4,4\n2021-11-03,IN,India,5,9\n2021-11-03,ID,Indonesia,6,6\n"
)


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def zipped(name, content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Serve files from a loopback server, as the only sources that there are."""
    served = tmp_path / "served"
    served.mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    sources = {}
    monkeypatch.setattr("anfiskit.datasets.downloads.SOURCES", sources)
    monkeypatch.delenv("ANFISKIT_DATA", raising=False)
    monkeypatch.setenv("ANFISKIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def publish(name, content, **fields):
        (served / "file").write_bytes(content)
        url = f"http://127.0.0.1:{server.server_port}/file"
        sources[name] = Source("", "", **{"url": url, "sha256": sha256(content)} | fields)
        return served / "file"

    yield publish
    server.shutdown()
    server.server_close()


def test_a_file_is_downloaded_once(publish):
    served = publish("cases/a.csv.gz", TABLE)
    path = fetch("cases/a.csv.gz")
    assert (path.name, path.read_bytes()) == ("a.csv", TABLE)
    served.unlink()
    assert fetch("cases/a.csv.gz") == path


def test_a_damaged_copy_in_the_cache_is_replaced(publish):
    publish("a.csv", TABLE)
    fetch("a.csv").write_bytes(b"half")
    assert fetch("a.csv").read_bytes() == TABLE


def test_the_data_folder_comes_first(publish, tmp_path, monkeypatch):
    publish("a.csv.gz", TABLE)
    (tmp_path / "a.csv").write_bytes(b"mine")
    monkeypatch.setenv("ANFISKIT_DATA", str(tmp_path))
    assert fetch("a.csv.gz").read_bytes() == b"mine"


def test_a_changed_file_is_refused_and_not_kept(publish, tmp_path):
    publish("a.csv", TABLE).write_bytes(b"something else")
    with pytest.raises(UnavailableError, match="checksum"):
        fetch("a.csv")
    assert not list((tmp_path / "cache").iterdir())


def test_a_failed_download_says_how_to_supply_the_file(publish):
    publish("cases/a.csv", TABLE).unlink()
    with pytest.raises(UnavailableError, match=r"cases/a\.csv.*ANFISKIT_DATA"):
        fetch("cases/a.csv")


def test_a_file_with_no_address_says_where_it_comes_from(publish):
    publish("a.csv", TABLE, url="", made_from="the hub's archive")
    with pytest.raises(UnavailableError, match=r"the hub's archive.*ANFISKIT_DATA"):
        fetch("a.csv")


def test_a_member_of_an_archive_is_checked_by_its_own_checksum(publish):
    publish("a.csv", zipped("inner.csv", TABLE), member="inner.csv", sha256=sha256(TABLE))
    assert fetch("a.csv").read_bytes() == TABLE


def test_india_is_cut_from_the_archive(publish):
    archive = zipped("global.csv", WHO)
    publish("daily.csv", archive, cut="india")
    publish("window.csv", archive, cut="india_omicron")
    assert fetch("daily.csv").read_bytes() == WHO.removesuffix(b"2021-11-03,ID,Indonesia,6,6\n")
    assert fetch("window.csv").read_bytes() == b"date,new_cases,cumulative_cases\n2021-11-03,5,9\n"


def test_a_mistyped_name_gets_a_suggestion(publish):
    publish("cases/india.csv", TABLE)
    with pytest.raises(InputError, match=r"did you mean cases/india\.csv"):
        fetch("india.csv")


def test_the_checksums_are_those_of_the_public_files(data):
    for name, source in SOURCES.items():
        if source.sha256 and not source.cut and (data / name).exists():
            content = (data / name).read_bytes()
            assert sha256(gzip.decompress(content) if name.endswith(".gz") else content) == (
                source.sha256
            ), name
