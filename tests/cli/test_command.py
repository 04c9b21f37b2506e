"""What every command does alike: starting, warning and failing."""

import io
import os
import re
import subprocess
import sys
import warnings
from concurrent.futures import BrokenExecutor
from pathlib import Path

import pytest
import typer

from anfiskit import load
from anfiskit.cli.app import COMMANDS, app
from anfiskit.errors import DataWarning, InputError

FORECAST = "forecast outbreak.csv --horizon 1"
FIT = "fit clinic.csv --target vaccinated"

HELP_PAGES = """
import sys
from anfiskit.cli.app import COMMANDS, app
for words in [[], *([command.__name__] for command in COMMANDS)]:
    assert app([*words, "--help"], standalone_mode=False) == 0
assert not {"numpy", "numba", "pandas"} & set(sys.modules)
"""


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], timeout=300, check=False, **options)


def on_loading(monkeypatch, action):
    monkeypatch.setattr("anfiskit.formats.models.load", lambda _: action())


def raising(error):
    def action():
        raise error

    return action


def test_no_help_page_imports_numpy_or_numba():
    done = python("-c", HELP_PAGES, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count(b"Usage:") == len(COMMANDS) + 1


def test_the_manual_names_every_option():
    manual = (Path(__file__).parents[2] / "docs/commands.md").read_text(encoding="utf-8")
    commands = typer.main.get_command(app).commands.values()
    options = {p.opts[0] for command in commands for p in command.params}
    assert {name for name in options if name[0] == "-"} <= set(re.findall(r"--[a-z-]+", manual))


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("forecast absent.csv", "absent.csv"),
        ("forecast ~absent.csv", "~absent.csv"),
        ("predict seven.csv risk.rules", "seven.csv is not a model"),
        ("forecast outbreak.csv --value admisions", "did you mean admissions?"),
        ("forecast outbreak.csv --horizon 0", "--horizon must be"),
        ("forecast outbreak.csv --target admissions", "--value"),
        ("forecast outbreak.csv --hub --explain", "leave out --explain"),
        (f"{FORECAST} --quantiles low", "--quantiles takes numbers"),
        (f"{FORECAST} --jobs 0", "--jobs"),
        ("forecast clinic.csv --time period --value vaccinated", "set --duplicates to sum"),
        ("backtest outbreak.csv --origins -3", "--origins must be"),
        (f"{FIT} --rules 0", "--n-rules must be a whole number"),
        (f"{FIT} --terms 40", "Use --partition auto"),
        (f"{FIT} --search-all", "--search-all needs an optimiser"),
        (f"{FIT} --start risk.rules --terms 3", "leave out --n-terms"),
        ("compare clinic.csv --target 5 --runs 3", "--solvers"),
        ("predict risk.rules clinic.csv", "--inputs"),
    ],
)
def test_bad_input_exits_with_2_and_one_message_in_the_users_terms(run, line, named):
    outcome = run(line)
    assert (outcome.code, outcome.out) == (2, "")
    assert outcome.err.count("Error: ") == 1
    assert named in outcome.err


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("forecast outbreak.csv --out ./outbreak.csv", "is also an input"),
        ("forecast outbreak.csv --model risk.rules --report risk.rules", "is also an input"),
        ("backtest absent.csv --rival . --out seven.csv", "is also an input"),
        (f"{FIT} --start risk.rules --out risk.rules", "is also an input"),
        ("compare clinic.csv --target 5 --test seven.csv --out seven.csv", "is also an input"),
        ("predict risk.rules seven.csv --out seven.csv", "is also an input"),
        ("show risk.rules --report risk.rules", "is also an input"),
        ("check risk.rules --complete risk.rules", "is also an input"),
        ("convert risk.rules risk.rules", "is also an input"),
        ("demo --out a --report a", "is also another output"),
        # The input is absent, so these are found before it is read.
        ("forecast absent.csv --out nowhere/x.csv", "no folder nowhere"),
        ("forecast absent.csv --out x.xlsx", "End it in .csv"),
        ("forecast absent.csv --report x.pdf", ".html"),
        ("forecast absent.csv --save x.fis", "only a .json"),
        ("fit absent.csv --target y --out x.csv", ".json, .rules, .fis"),
    ],
)
def test_outputs_are_checked_first_and_no_input_is_overwritten(run, folder, line, named):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    outcome = run(line)
    assert outcome.code == 2
    assert named in outcome.err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_failure_part_way_leaves_the_old_output_whole(run, folder, monkeypatch):
    monkeypatch.setattr("anfiskit.tables.reading.delimited.BLOCK_LETTERS", 500)
    with (folder / "patients.csv").open("a", encoding="utf-8") as file:
        file.write("hot,0,0,50,0,mild\n")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    outcome = run("predict risk.rules patients.csv --out seven.csv")
    assert outcome.code == 2
    assert "line 92" in outcome.err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_warning_is_one_plain_line_and_never_repeats_the_error(run, monkeypatch):
    def action():
        for sentence in ("[bold]x\x1b is odd.", "[bold]x\x1b is odd.", "y has a word."):
            warnings.warn(sentence, DataWarning, stacklevel=1)
        raise InputError("y has a word. Remove it.")

    on_loading(monkeypatch, action)
    assert run("show x").err == "Warning: [bold]x  is odd.\nError: y has a word. Remove it.\n"


def test_a_warning_that_is_also_a_notice_is_given_once(run, examples):
    table = examples["outbreak.csv"].query("region == 'Capital'")
    table.assign(admissions=table["admissions"].cumsum()).to_csv("totals.csv", index=False)
    assert run("forecast totals.csv --horizon 1").err.count("give --no-cumulative") == 1


@pytest.mark.parametrize(
    ("error", "code", "said"),
    [
        (KeyboardInterrupt(), 130, "Interrupted.\n"),
        (OSError(28, "No space left", "x"), 2, "Error: No space left: x.\n"),
        (MemoryError(), 2, "does not fit in memory"),
        (BrokenExecutor(), 2, "fewer --jobs"),
    ],
)
def test_mishaps_end_without_a_traceback(run, monkeypatch, error, code, said):
    on_loading(monkeypatch, raising(error))
    outcome = run("show x")
    assert outcome.code == code
    assert said in outcome.err


def test_a_missing_extra_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    outcome = run(f"{FORECAST} --scheduler unused")
    assert outcome.code == 2
    assert 'pip install ".[dask]"' in outcome.err


def test_compiling_is_announced_only_when_it_happens(run, awaiting_compile, monkeypatch):
    assert "Compiling" not in run("show risk.rules").err
    system = load("risk.rules")
    on_loading(monkeypatch, lambda: awaiting_compile[-1]() or system)
    assert run("show risk.rules").err.startswith("Compiling")


@pytest.mark.parametrize(("screen", "shown"), [(True, "fi?vre"), (False, "fièvre")])
def test_an_ascii_screen_shows_what_it_can_and_a_pipe_gets_utf8(
    run, folder, monkeypatch, screen, shown
):
    rules = (folder / "risk.rules").read_text(encoding="utf-8").replace("temperature", "fièvre")
    (folder / "french.rules").write_text(rules, encoding="utf-8")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", output := io.TextIOWrapper(io.BytesIO(), "ascii"))
        assert run("show french.rules", screen=screen).code == 0
    assert f"input {shown}".encode() in output.buffer.getvalue()


@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe as another error")
def test_the_real_program_is_quiet_into_a_closed_pipe(folder):
    reader, writer = os.pipe()
    os.close(reader)
    done = python("-m", "anfiskit", *FORECAST.split(), stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.returncode == 141
    assert not re.search(rb"Traceback|Error|Exception", done.stderr)


STOPPED_WHILE_WRITING = """
import os, signal, sys
from anfiskit.cli import main
from anfiskit.files import atomic_write
from anfiskit.formats import models

def write_half(_):
    with atomic_write("scored.csv") as file:
        file.write(b"patient")
        assert os.listdir()
        signal.raise_signal(signal.SIGTERM)

models.load, sys.argv = write_half, ["anfiskit", "show", "model.json"]
main()
"""


def test_a_terminated_command_leaves_no_part_file(tmp_path):
    (folder := tmp_path / "empty").mkdir()
    done = python("-c", STOPPED_WHILE_WRITING, cwd=folder, capture_output=True)
    assert (done.returncode, done.stderr, list(folder.iterdir())) == (143, b"", [])
