from functools import partial

import numpy as np
import pandas as pd
import pytest

from anfiskit.studies import bbo, rsa


@pytest.fixture(autouse=True)
def small_studies(monkeypatch):
    monkeypatch.setattr(rsa, "run", partial(rsa.run, runs=1))
    monkeypatch.setattr(bbo, "run", partial(bbo.run, most_terms=2, cv=2))


def test_a_clinics_own_files_give_a_plan_at_its_rate(run, examples):
    examples["clinic.csv"].head(3).drop(columns="vaccinated").to_csv("slots.csv", index=False)
    plan = run("reproduce bbo --data clinic.csv --slots slots.csv --rate 12.5 --out -").table
    assert len(plan) == 3
    assert (plan["staff"] == np.ceil(plan["expected"] / 12.5)).all()


def test_one_series_of_a_table_is_studied_and_its_scores_are_written(run, examples):
    outcome = run("reproduce rsa --data outbreak.csv --only Coast --seed 3 --out scores.csv")
    assert "the next ten days" in outcome.out
    changes = examples["outbreak.csv"].query("region == 'Coast'")["admissions"].diff().tail(17)
    rmse = pd.read_csv("scores.csv").set_index(["split", "model"])["rmse"]
    assert rmse["in time order", "same as yesterday"] == pytest.approx((changes**2).mean() ** 0.5)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("rsa --rate 5", "does not take --rate"),
        ("risk --target outcome", "give --data"),
        ("risk --data patients.csv --target outcom", "did you mean outcome"),
        ("bbo --rate -1", "above zero"),
        ("bbo --data clinic.csv --out clinic.csv", "clinic.csv"),
    ],
)
def test_a_mistake_is_named_before_the_work(run, line, cause):
    outcome = run(f"reproduce {line}")
    assert outcome.code == 2
    assert cause in outcome.err
