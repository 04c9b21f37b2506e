"""Check a submission against a tasks.json, with nothing of anfiskit's: only json and csv."""

import csv
import json
from collections import defaultdict
from pathlib import Path


def _listed(entry, *keys):
    return [
        str(value) for key in keys or ("required", "optional") for value in entry.get(key) or ()
    ]


def _fits(row, group):
    ids = group["task_ids"]
    cells = (row[name] in (_listed(entry) or ["NA"]) for name, entry in ids.items())
    return all(cells) and row["output_type"] in group["output_type"]


def check(submission, tasks):
    """Assert every rule, and return the rows."""
    with Path(submission).open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    rounds = json.loads(Path(tasks).read_text(encoding="utf-8"))["rounds"]
    (date,) = {row[rounds[0]["round_id"]] for row in rows}
    (round_,) = (
        each
        for each in rounds
        if any(date in _listed(g["task_ids"][each["round_id"]]) for g in each["model_tasks"])
    )
    groups = round_["model_tasks"]
    names = list(dict.fromkeys(name for group in groups for name in group["task_ids"]))
    assert set(rows[0]) == {*names, "output_type", "output_type_id", "value"}

    by_task = defaultdict(lambda: defaultdict(list))
    for row in rows:
        by_task[tuple(row[name] for name in names)][row["output_type"]].append(row)
    for key, by_kind in by_task.items():
        for kind, own in by_kind.items():
            (group,) = (group for group in groups if _fits(own[0], group))
            _check_values(kind, own, group["output_type"][kind])
            for other, rules in group["output_type"].items():
                implied = _listed(rules.get("output_type_id", {}), "required")
                sampling = rules.get("output_type_id_params", {}).get("is_required")
                assert other in by_kind or not rules.get("is_required", implied or sampling)
            for place, name in enumerate(names):
                for value in _listed(group["task_ids"][name], "required") * (name == "horizon"):
                    assert any(
                        k[place] == value
                        and k[names.index("location")] == key[names.index("location")]
                        for k in by_task
                    )
    for group in groups:
        params = group["output_type"].get("sample", {}).get("output_type_id_params", {})
        draws = defaultdict(set)
        for row in rows:
            if row["output_type"] == "sample" and row["target"] in _listed(
                group["task_ids"]["target"]
            ):
                draws[row["output_type_id"]].add(
                    tuple(row[name] for name in params.get("compound_taskid_set", ()))
                )
        assert all(len(keys) == 1 for keys in draws.values())
    return rows


def _check_values(kind, rows, rules):
    ids, values = [row["output_type_id"] for row in rows], [float(row["value"]) for row in rows]
    assert len(set(ids)) == len(ids)
    assert min(values) >= rules["value"].get("minimum", -1e300)
    assert max(values) <= rules["value"].get("maximum", 1e300)
    assert rules["value"]["type"] != "integer" or all(value == int(value) for value in values)
    if kind in ("quantile", "cdf"):
        assert ids == _listed(rules["output_type_id"])
        assert values == sorted(values)
    elif kind == "sample":
        params = rules["output_type_id_params"]
        assert params["min_samples_per_task"] <= len(ids) <= params["max_samples_per_task"]
        assert max(map(len, ids)) <= params.get("max_length", 99)
        assert params["type"] != "integer" or all(map(str.isdigit, ids))
    else:
        assert ids == ["NA"]
