import os
from pathlib import Path

import pytest
from hypothesis import settings

# The suite has a process for each core, and their libraries' own threads would only collide.
for limit in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(limit, "1")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which the repository does not hold."""
    folder = os.environ.get("ANFISKIT_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the public data sets: set ANFISKIT_DATA to their folder")
    return Path(folder)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("ANFISKIT_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"ANFISKIT_NO_SKIPS is set, but this test skipped: {report.longrepr}"
    return report
