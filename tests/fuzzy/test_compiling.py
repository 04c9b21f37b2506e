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


def test_a_damaged_cache_is_compiled_again(tmp_path):
    run(NUMBA_CACHE_DIR=str(tmp_path))
    (entry,) = (path for path in tmp_path.rglob("*") if path.is_file())
    whole = entry.read_bytes()
    middle = len(whole) // 2
    for damaged in (whole[:middle], whole[:middle] + bytes(500) + whole[middle + 500 :]):
        entry.write_bytes(damaged)
        assert run(NUMBA_CACHE_DIR=str(tmp_path)) == ["compiling", "[1.]"]
    assert run(NUMBA_CACHE_DIR=str(tmp_path)) == ["[1.]"]


def test_a_change_to_a_function_in_another_file_is_compiled(tmp_path):
    (tmp_path / "caller.py").write_text(
        "from anfiskit.fuzzy.compiling import kernel\nfrom callee import grow\n"
        "print(kernel(lambda x: grow(x))(3.0))"
    )
    for formula, expected in (("2 * x", "6.0"), ("x * x", "9.0")):
        (tmp_path / "callee.py").write_text(
            f"from anfiskit.fuzzy.compiling import step\n@step\ndef grow(x): return {formula}"
        )
        command = [sys.executable, "-B", tmp_path / "caller.py"]
        assert subprocess.check_output(command, text=True).split() == [expected]
        assert list(tmp_path.rglob("*.nbc"))
