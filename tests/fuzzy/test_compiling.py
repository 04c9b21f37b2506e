import os
import subprocess
import sys

SCRIPT = """
from anfiskit.fuzzy import SHAPES
from anfiskit.fuzzy.compiling import on_first_compile
on_first_compile(lambda: print("compiling"))
print(SHAPES["gaussian"].membership([0.0], (0, 1)))
"""


def run(**environment):
    command = [sys.executable, "-c", SCRIPT]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_only_the_first_run_compiles_and_says_so(tmp_path):
    assert run(NUMBA_CACHE_DIR=str(tmp_path)) == ["compiling", "[1.]"]
    assert run(NUMBA_CACHE_DIR=str(tmp_path)) == ["[1.]"]


def test_an_unwritable_cache_costs_only_compile_time(tmp_path):
    (tmp_path / "file").touch()  # nobody, not even root, can make a folder inside a file
    found = run(
        NUMBA_CACHE_DIR=str(tmp_path / "file" / "cache"),
        NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator",
    )
    assert found == ["compiling", "[1.]"]
