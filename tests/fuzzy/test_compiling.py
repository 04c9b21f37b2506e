import os
import subprocess
import sys
from dataclasses import replace

import numba
import pytest

from anfiskit.fuzzy import SHAPES, compiling


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """Run a fresh copy of a shape, cached under `tmp_path`, and say whether it was compiled."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(compiling, "_announcements", [])

    def run():
        announced = []
        compiling.on_first_compile(lambda: announced.append(True))
        assert replace(SHAPES["gaussian"]).membership([0.0], (0, 1)) == 1
        return announced == [True]

    return run


def test_only_the_first_run_compiles_and_says_so(compiles):
    assert [compiles(), compiles()] == [True, False]


def test_an_unwritable_cache_costs_only_compile_time(compiles, tmp_path, monkeypatch):
    (tmp_path / "file").touch()  # nobody, not even root, can make a folder inside a file
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "file" / "cache"))
    monkeypatch.setattr(numba.config, "CACHE_LOCATOR_CLASSES", "UserProvidedCacheLocator")
    assert [compiles(), compiles()] == [True, True]


def test_a_damaged_cache_is_compiled_again(compiles, tmp_path):
    compiles()
    (entry,) = (path for path in tmp_path.rglob("*") if path.is_file())
    whole = entry.read_bytes()
    middle = len(whole) // 2
    for damaged in (whole[:middle], whole[:middle] + bytes(500) + whole[middle + 500 :]):
        entry.write_bytes(damaged)
        assert compiles()
    assert not compiles()


def test_a_change_to_a_function_or_a_constant_in_another_file_is_compiled(tmp_path):
    (package := tmp_path / "sums").mkdir()
    (package / "kernels.py").write_text(
        "from anfiskit.fuzzy.compiling import kernel\n"
        "from sums import sizes\nfrom sums.steps import grow\n"
        "@kernel\ndef grown(x): return grow(x)\n"
        "@kernel\ndef padded(x): return x + sizes.PADDING"
    )
    script = "from sums.kernels import grown, padded; print(grown(3.0), padded(3.0))"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for formula, padding, expected in (("2 * x", 1, "6.0 4.0"), ("x * x", 2, "9.0 5.0")):
        (package / "sizes.py").write_text(f"PADDING = {padding}")
        (package / "steps.py").write_text(
            f"from anfiskit.fuzzy.compiling import step\n@step\ndef grow(x): return {formula}"
        )
        command = [sys.executable, "-B", "-c", script]
        printed = subprocess.check_output(command, text=True, cwd=tmp_path, env=environment)
        assert printed.strip() == expected
        assert len(list(tmp_path.rglob("*.nbc"))) == 2
