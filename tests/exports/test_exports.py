import re
import sqlite3
import warnings
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import stored_models
from export_runners import RUNNERS, in_sqlite, program, text_of
from playwright.sync_api import expect, sync_playwright

from anfiskit import ANFISClassifier, ANFISRegressor, FuzzySystem, InputError, load, save
from anfiskit.exports.answers import lower
from anfiskit.exports.expressions import Operation
from anfiskit.fuzzy import SHAPES, Category, Column, Input, LevelSet, Output, OutputTerm, Term
from anfiskit.fuzzy.additive import Rule, absent, additive_system, among, ramp
from anfiskit.workflows import Predictor
from anfiskit.workflows.models import Model

NASTY_NAME, NASTY_LEVEL = """it's "x"; --""", "</script>"
LEVELS = (NASTY_LEVEL, "=1+1", "??/ é\\", "Aa", "aa")


def random_system(seed):
    """Two shapes in turn, so that the seeds cover them all, with every other field at random."""
    random = np.random.default_rng(seed)
    shapes = [list(SHAPES.values())[(2 * seed + k) % len(SHAPES)] for k in (0, 1)]

    def term(name, shape):
        parameters = shape.start(random.uniform(1, 7), random.uniform(0.3, 3))
        return Term(name, shape.name, parameters, random.choice([None, 0.3]))

    numbers = [
        Input(name, (0, 8), tuple(map(term, "ab", shapes)), missing, limits, codes)
        for name, missing, limits, codes in [
            (NASTY_NAME, 4.0, (-1, 9), (-9.0,)),
            ("double", [2.0, None][seed % 3 == 0], None, ()),
        ]
    ]
    sets = (LevelSet("a", LEVELS[::3], 0.25), LevelSet("b", LEVELS[1:]))
    inputs = (*numbers, Category("ward\\", LEVELS, sets, (0.2,) * 5))
    columns = (Column(NASTY_NAME), Column("double", missing=True), Column("ward\\", NASTY_LEVEL))
    outputs = tuple(
        Output(
            name,
            (0, 1),
            (OutputTerm("flat", random.normal()), OutputTerm("line", 1, columns, (0.3, -1, 0.5))),
            floor=random.choice([None, 0.2]),
        )
        for name in ("f", NASTY_LEVEL)[: 1 + (seed % 3 > 0)]
    )
    return FuzzySystem(
        inputs,
        outputs,
        random.integers(-2, 3, (8, 3)),
        np.vstack([random.integers(3, size=(7, len(outputs))), [1] * len(outputs)]),
        weights=random.choice([0.5, 1], 8),
        uses_or=random.random(8) < 0.3,
        and_method=["product", "min"][seed % 2],
        or_method=["probor", "max"][seed // 2 % 2],
        output_method="sum" if seed % 4 == 3 else "average",
        link=["logistic", "identity", "softmax"][seed % 3],
    )


def random_mamdani(seed):
    system = random_system(seed)
    shapes = (Term("flat", "triangle", (0, 0.3, 0.6)), Term("line", "gaussian", (0.8, 0.2)))
    signs = np.where(np.arange(8)[:, None] == 2, -1, 1)
    return replace(
        system,
        outputs=tuple(Output(output.name, (0, 1), shapes) for output in system.outputs),
        consequents=system.consequents * signs,
        output_method=["centroid", "bisector", "mom", "som", "lom"][seed % 5],
        aggregation=["max", "sum", "probor"][seed % 3],
        implication=["min", "product"][seed // 2 % 2],
        n_samples=41,
        link="identity",
    )


def rows_for(system, count=20):
    random = np.random.default_rng(1)

    def column(variable):
        if isinstance(variable, Category):
            return random.choice([*variable.levels, " unheard of", None], count)
        low, high = variable.range
        usual = random.uniform(1.2 * low - 0.2 * high, 1.2 * high - 0.2 * low, count)
        odd = random.choice([np.nan, low, high, 5 * high, *variable.missing_codes], count)
        return np.where(random.random(count) < 0.3, odd, usual)

    table = pd.DataFrame({variable.name: column(variable) for variable in system.inputs})
    return table.dropna(how="all")  # a workbook takes an empty row for no case


RISK = additive_system(
    [
        Input(NASTY_NAME, (0, 200), missing=100.0),
        Category("smoker", ("no", "yes", NASTY_LEVEL), missing=(0.6, 0.3, 0.1)),
    ],
    [Output("died", (0, 1), ())],
    [
        Rule((), (-2,)),
        Rule((ramp(NASTY_NAME, 68, 193, 0.4),), (4.4,)),
        Rule((ramp(NASTY_NAME, 60, 20), among("smoker", ["yes", NASTY_LEVEL])), (1.5,)),
        Rule((absent(NASTY_NAME),), (-0.5,)),
    ],
    link="logistic",
)


@cache
def cases():
    stored = [load(stored_models.FOLDER / f"version_1/{k}.json") for k in ("classes", "tuned")]
    fitted = [stored_models.build(kind) for kind in ("regressor", "classifier", "classes")]
    labels = (stored_models.TARGET > 0.3).astype(int)
    flagging = ANFISClassifier(threshold=0.2).fit(stored_models.ROWS, labels)
    random = np.random.default_rng(0)
    X = pd.DataFrame({"dose": random.uniform(0, 5, 600), "ward": random.choice(["a", "b"], 600)})
    uneven = ANFISRegressor().fit(X, random.gamma(4, X["dose"] + 3 * (X["ward"] == "a")))
    assert uneven.error_scale_ is not None
    models = [
        uneven,
        *map(random_system, range(8)),
        *map(random_mamdani, range(5)),
        RISK,
        *stored,
        *fitted,
        flagging,
    ]
    return [(model, rows_for(getattr(model, "system_", model))) for model in models]


def _cells(column):
    return ["" if pd.isna(value) else value for value in column]


def assert_agrees(model, table, said):
    predictor = Predictor(model, allow_outside=True)
    with warnings.catch_warnings(action="ignore"):
        expected = predictor.predict(table)[list(predictor.added)]
    assert expected.notna().any(axis=None)
    for name, values in expected.items():
        if values.dtype.kind == "f":
            np.testing.assert_allclose(said[name].astype(float), values, 1e-9, 1e-9, err_msg=name)
        else:
            assert _cells(said[name]) == _cells(values), name


def operations(some):
    def within(x):
        return {x.name}.union(*map(within, x.operands)) if isinstance(x, Operation) else set()

    programs = [lower(Model.of(model)) for model, _ in some]
    return set().union(*(within(step.expression) for p in programs for step in p.steps + p.answers))


# All languages print the same steps. The slow ones need only models that use every operation.
SLOW = ("in_duckdb", "in_c", "in_workbook")


def test_the_models_for_slow_languages_use_every_operation():
    assert operations(cases()[::3]) == operations(cases())


@pytest.mark.parametrize("run", RUNNERS)
def test_exports_agree_with_predict_when_really_run(run, tmp_path, monkeypatch):
    monkeypatch.setattr("anfiskit.exports.workbook._READY_ROWS", 20)
    some = cases()[:: 3 if run.__name__ in SLOW else 1]
    for (model, table), said in zip(some, run(some, tmp_path), strict=True):
        assert_agrees(model, table, said)


def test_sql_reads_text_as_a_file_would_have_it_and_never_as_zero():
    table = pd.DataFrame(
        {NASTY_NAME: ["130.5", "", "n/a", "<40"], "smoker": [" YES", "1", "No", "no"]}
    )
    (said,) = in_sqlite([(RISK, table)], None)
    scores = np.array([-2 + 4.4 * 0.5, -2 + 4.4 * 0.4 - 0.5, -2 + 4.4 * 0.4 - 0.5, np.nan])
    np.testing.assert_allclose(said["prediction"].astype(float), 1 / (1 + np.exp(-scores)))


def test_sql_refuses_a_table_that_lacks_a_column():
    with pytest.raises(sqlite3.OperationalError, match="smoker"):
        in_sqlite([(RISK, pd.DataFrame({NASTY_NAME: [1.0]}))], None)


def test_sql_comes_with_test_cases_that_run_on_the_named_table():
    text = text_of(RISK, ".sql", table="my patients")
    connection = sqlite3.connect(":memory:")
    connection.executescript(re.sub("(?m)^-- ", "", text[text.index("-- CREATE TABLE") :]))
    said = pd.read_sql(text, connection)
    assert len(said) >= 10
    np.testing.assert_allclose(said["prediction"], said["expected prediction"], 1e-9)


@pytest.mark.parametrize("suffix", [".sql", ".js", ".c"])
def test_each_rule_has_a_comment_and_a_line(suffix):
    lines = text_of(RISK, suffix).splitlines()
    comments = [k for k, line in enumerate(lines) if re.match(r"\s*(--|//) Rule \d", line)]
    assert len(comments) == RISK.n_rules
    assert all(f"rule_{r}" in lines[k + 1] for r, k in enumerate(comments, start=1))


def test_a_model_too_large_for_a_language_is_refused_and_nothing_is_written(tmp_path):
    many = np.ones((1500, 1), int)
    large = FuzzySystem(RISK.inputs, RISK.outputs, many * [1, 0], many)
    with pytest.raises(InputError, match="limit"):
        save(large, tmp_path / "large.sql")
    assert list(tmp_path.iterdir()) == []


def test_the_calculator_answers_in_a_browser_and_loads_nothing(tmp_path):
    save(RISK, page_file := tmp_path / "risk.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(page_file.as_uri())
        expect(page.locator("#tested")).to_contain_text("12 of 12")
        page.get_by_label(NASTY_NAME).fill("40")
        page.get_by_label("smoker").select_option(NASTY_LEVEL)
        expect(page.get_by_role("status")).to_contain_text("0.2227")  # 1 / (1 + e**(2 - 1.5 / 2))
        page.get_by_label(NASTY_NAME).fill("4000")
        expect(page.get_by_role("status")).to_contain_text("check the value and its unit")
    assert (requests, errors) == ([page_file.as_uri()], [])
