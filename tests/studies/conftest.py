import pytest

from anfiskit.datasets import downloads


@pytest.fixture(scope="module")
def offline():
    """Hide the folder of public data, and fail every download."""

    def unreachable(*_):
        raise ConnectionError

    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("ANFISKIT_DATA", raising=False)
        patch.setattr(downloads, "_download", unreachable)
        yield
