import os

import pytest

from anfiskit.errors import InputError
from anfiskit.files import atomic_write, decode, read_bytes, refuse_overwrite, write_text

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and permissions")


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old.csv"
    path.write_bytes(b"old")
    return path


@pytest.mark.parametrize("failure", [RuntimeError, KeyboardInterrupt])
def test_a_failed_write_leaves_the_old_file_and_no_other(old, failure):
    def write_half():
        with atomic_write(old) as file:
            file.write(b"half")
            raise failure

    with pytest.raises(failure):
        write_half()
    assert old.read_bytes() == b"old"
    assert list(old.parent.iterdir()) == [old]


@posix_only
def test_replacing_keeps_a_private_file_private_and_a_link_a_link(old):
    old.chmod(0o600)
    link = old.with_name("link.csv")
    link.symlink_to(old)
    write_text(link, "né\n")
    assert link.is_symlink()
    assert old.read_bytes() == b"n\xc3\xa9\n"
    assert old.stat().st_mode & 0o777 == 0o600


def test_an_input_is_not_overwritten_under_another_name(old, monkeypatch):
    monkeypatch.chdir(old.parent)
    os.link(old, "linked.csv")
    for name in ("old.csv", f"../{old.parent.name}/old.csv", "linked.csv"):
        with pytest.raises(InputError, match="also an input"):
            refuse_overwrite([None, name], [old, "-"])
    refuse_overwrite(["new.csv", None, "-"], [old, "-"])


def test_outputs_are_checked_before_the_work(tmp_path):
    with pytest.raises(InputError, match="another output"):
        refuse_overwrite([tmp_path / "a", tmp_path / "a"], [])
    with pytest.raises(InputError, match="no folder"):
        refuse_overwrite([tmp_path / "absent" / "a"], [])
    with pytest.raises(InputError, match="is a folder"):
        refuse_overwrite([tmp_path], [])


def test_a_file_that_cannot_be_used_is_named(old):
    with pytest.raises(InputError, match=r"old\.csv is larger than the limit"):
        read_bytes(old, limit=2)
    with pytest.raises(InputError, match=r"Cannot read .*absent"):
        read_bytes(old.with_name("absent"), limit=2)
    with pytest.raises(InputError, match=r"Cannot write .*absent"):
        write_text(old.with_name("absent") / "a", "")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_text_is_the_same_in_any_usual_encoding(encoding):
    text = "# règles de triage\nif fièvre is élevée then risk is high\n"
    assert decode(text.replace("\n", "\r\n").encode(encoding), "a.rules") == text


def test_a_picture_is_not_text():
    with pytest.raises(InputError, match=r"a\.png is not a text file"):
        decode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a.png")
