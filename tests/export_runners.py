"""Really run each kind of export, on rows given as lists, and return its answers by name."""

import json
import shutil
import sqlite3
import subprocess

import duckdb
import openpyxl
import pandas as pd
import pytest

from anfiskit.saving import model_file


def program(name):
    return shutil.which(name) or pytest.skip(f"needs {name} on the path")


def text_of(model, suffix, **options):
    return model_file(model, suffix, **options)[0].decode()


def rows_of(table):
    return table.astype(object).where(table.notna(), None).to_numpy().tolist()


def _query(connection, model, table):
    kinds = ("DOUBLE PRECISION" if table[name].dtype.kind in "fi" else "TEXT" for name in table)
    quoted = ('"' + name.replace('"', '""') + '"' for name in table)
    connection.execute(f"CREATE TABLE data ({', '.join(map('{} {}'.format, quoted, kinds))})")
    marks = ", ".join(["(" + ", ".join("?" * table.shape[1]) + ")"] * len(table))
    connection.execute(f"INSERT INTO data VALUES {marks}", [v for r in rows_of(table) for v in r])
    cursor = connection.execute(text_of(model, ".sql"))
    return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


def in_sqlite(cases, _):
    return [_query(sqlite3.connect(":memory:"), *case) for case in cases]


def in_duckdb(cases, _):
    return [_query(duckdb.connect(config={"threads": 1}), *case) for case in cases]


def in_javascript(cases, folder):
    script = "const said = [];\n"
    for k, (model, table) in enumerate(cases):
        (folder / f"{k}.mjs").write_text(text_of(model, ".mjs"), encoding="utf-8")
        rows = json.dumps([dict(zip(table, row, strict=True)) for row in rows_of(table)])
        script += f"""{{
            const model = await import("./{k}.mjs");
            if (model.selfTest().length) throw new Error("model {k} fails its own test cases");
            said.push({rows}.map(model.predict));
        }}"""
    (folder / "run.mjs").write_text(script + "console.log(JSON.stringify(said));")
    output = subprocess.check_output([program("node"), folder / "run.mjs"])
    return [pd.DataFrame(rows) for rows in json.loads(output)]


def _c_literal(value, is_number):
    if value is None:
        return "NAN" if is_number else "0"
    return repr(value) if is_number else '"' + "".join(f"\\{b:o}" for b in value.encode()) + '"'


def in_c(cases, folder):
    results = []
    for model, table in cases:
        source = text_of(model, ".c")
        (folder / "model.c").write_text(source, encoding="utf-8")
        fields = source.split("} model_result;")[0].rsplit("typedef struct {\n")[-1].splitlines()
        members = {line.split("// ", 1)[1]: line.split(";")[0].split()[-1] for line in fields}
        members = {n: "*" + m.split("[")[0] if "[" in m else m for n, m in members.items()}
        numeric = [table[name].dtype.kind in "fi" for name in table]
        rows = ", ".join(f"{{{', '.join(map(_c_literal, r, numeric))}}}" for r in rows_of(table))
        prints = "".join(
            f'puts(r.{m[1:]} ? r.{m[1:]} : "");' if m[0] == "*" else f'printf("%.17g\\n", r.{m});'
            for m in members.values()
        )
        (folder / "run.c").write_text(f"""
            #define MODEL_SELF_TEST
            #define main self_test
            #include "model.c"
            #undef main
            #include <stdio.h>
            int main(void) {{
                model_row rows[] = {{{rows}}};
                for (int k = 0; k < {len(table)}; k++) {{
                    model_result r = predict(rows + k);
                    {prints}
                }}
                return self_test();
            }}""")
        flags = [
            "-std=c99",
            "-pedantic",
            "-Wall",
            "-Werror",
            "-Wno-unused-variable",
            "-Wno-address",
        ]
        subprocess.run([program("cc"), *flags, "run.c", "-lm"], cwd=folder, check=True)
        lines = subprocess.check_output([folder / "a.out"], text=True).splitlines()
        result = pd.DataFrame({name: lines[k :: len(members)] for k, name in enumerate(members)})
        numbers = {name: float for name, member in members.items() if member[0] != "*"}
        results.append(result.astype(numbers).replace("", None))
    return results


def in_workbook(cases, folder):
    """Type the rows into the first sheet, and have LibreOffice calculate it."""
    paths = [folder / f"{k}.xlsx" for k in range(len(cases))]
    for path, (model, table) in zip(paths, cases, strict=True):
        path.write_bytes(model_file(model, ".xlsx")[0])
        book = openpyxl.load_workbook(path)
        book.active.delete_rows(len(table) + 2, 100)
        for r, row in enumerate(rows_of(table), start=2):
            for c, value in enumerate(row, start=1):
                cell = book.active.cell(r, c, value)
                cell.data_type = "s" if isinstance(value, str) else "n"
        book.save(path)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [program("soffice"), profile, "--convert-to", "xlsx", "--outdir", folder / "done"]
    subprocess.run([*command, *paths], check=True, capture_output=True, timeout=600)
    results = []
    for path in paths:
        sheets = openpyxl.load_workbook(folder / "done" / path.name, data_only=True)
        assert {row[-1] for row in sheets["Test cases"].iter_rows(2, values_only=True)} == {True}
        names, *rows = sheets["Cases"].iter_rows(values_only=True)
        results.append(pd.DataFrame(rows, columns=names).replace("", None))
    return results


RUNNERS = [in_sqlite, in_duckdb, in_javascript, in_c, in_workbook]
