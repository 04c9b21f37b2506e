import io
import shlex
import sys
from typing import NamedTuple

import pandas as pd
import pytest

from anfiskit import datasets, save
from anfiskit.cli.app import app


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def table(self):
        assert self.code == 0, self.err
        return pd.read_csv(io.StringIO(self.out))


@pytest.fixture(scope="session")
def examples():
    outbreak = datasets.simulate_outbreak(n_regions=3).groupby("region").tail(70)
    return {
        "outbreak.csv": outbreak.reset_index(drop=True),
        "patients.csv": datasets.simulate_patients(n_rows=90),
        "clinic.csv": datasets.simulate_clinic(n_rows=60),
        "seven.csv": datasets.sample_patients(),
    }


@pytest.fixture
def folder(examples, tmp_path, monkeypatch):
    """The working folder, with the example tables and risk.rules in it."""
    monkeypatch.chdir(tmp_path)
    for name, table in examples.items():
        table.to_csv(name, index=False)
    save(datasets.covid_risk(), "risk.rules")
    return tmp_path


@pytest.fixture
def awaiting_compile(monkeypatch):
    """What commands ask to be called on compiling."""
    callbacks = []
    monkeypatch.setattr("anfiskit.fuzzy.compiling.on_first_compile", callbacks.append)
    return callbacks


@pytest.fixture
def run(folder, awaiting_compile, monkeypatch, capsys):
    """Run a command line in this process, into a pipe or as if on a screen."""

    def run(line, *, screen=False):
        monkeypatch.setattr(sys, "argv", ["anfiskit", *shlex.split(line)])
        monkeypatch.setattr(sys.stdout, "isatty", lambda: screen)
        with pytest.raises(SystemExit) as stop:
            app()
        return Outcome(stop.value.code, *capsys.readouterr())

    return run
