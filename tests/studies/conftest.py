import pytest

from anfiskit.datasets import downloads
from anfiskit.studies.bbo import paper as bbo_paper
from anfiskit.studies.risk import paper as risk_paper


@pytest.fixture(scope="module", autouse=True)
def few_epochs():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bbo_paper, "EPOCHS", 5)
        patch.setattr(risk_paper, "EPOCHS", 5)
        yield


@pytest.fixture(scope="module")
def offline():
    """Hide the folder of public data, and fail every download."""

    def unreachable(*_):
        raise ConnectionError

    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("ANFISKIT_DATA", raising=False)
        patch.setattr(downloads, "_download", unreachable)
        yield
