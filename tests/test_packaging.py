"""The package as a user gets it. These build and install, so they run only with `-m packaging`."""

import os
import socket
import subprocess
import sys
import time
import urllib.request
import venv
from pathlib import Path

import pytest

pytestmark = pytest.mark.packaging

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def install(source, folder):
    """Install anfiskit alone into a folder, and list its files."""
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "-t", folder, source)
    package = folder / "anfiskit"
    return {path.relative_to(package).as_posix() for path in package.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    return folder


def test_the_wheel_the_sdist_and_a_git_url_hold_every_file(dist, tmp_path):
    listed = run("git", "ls-tree", "-r", "--name-only", "HEAD", cwd=ROOT / "src/anfiskit")
    sources = [*dist.glob("*.whl"), *dist.glob("*.tar.gz"), f"git+{ROOT.as_uri()}"]
    assert len(sources) == 3
    for number, source in enumerate(sources):
        assert install(source, tmp_path / str(number)) >= set(listed.split())


def test_a_plain_install_runs_outside_the_checkout_and_writes_nothing_to_itself(dist, tmp_path):
    venv.create(tmp_path / "venv", with_pip=True)
    scripts = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    wheel = next(dist.glob("*.whl"))
    run(scripts / "python", "-m", "pip", "install", wheel)
    # A file in the place of each cache folder keeps even root from writing there.
    package = next((tmp_path / "venv").rglob("site-packages/anfiskit"))
    for cache in list(package.rglob("__pycache__")):
        cache.rename(cache.with_name("bytecode"))
        cache.touch()
    before = sorted(package.rglob("*"))
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "LC_ALL": "C"}
    options = {"cwd": tmp_path, "env": environment}

    assert "forecast" in run(scripts / "anfiskit", "demo", **options)
    assert list(tmp_path.glob("*.html"))
    for study in ("rsa", "risk", "bbo"):
        assert "published" in run(scripts / "anfiskit", "reproduce", study, **options).lower()

    run(scripts / "python", "-m", "pip", "install", f"{wheel}[studio]")
    assert "anfiskit" in studio_page(scripts / "anfiskit", **options)
    assert sorted(package.rglob("*")) == before


def studio_page(program, **options):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    command = [program, "studio", "--port", str(port), "--no-browser"]
    with subprocess.Popen(command, **options) as server:
        try:
            for _ in range(120):
                try:
                    return direct.open(f"http://127.0.0.1:{port}", timeout=30).read().decode()
                except OSError:
                    time.sleep(0.5)
            pytest.fail("the studio did not start")
        finally:
            server.terminate()
