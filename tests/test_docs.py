import re
from pathlib import Path

import pytest

import anfiskit

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def text(page):
    return page.read_text(encoding="utf-8")


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", text(page), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", text(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=name)
def test_a_pages_examples_run_in_order_offline(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ANFISKIT_DATA", raising=False)
    namespace = {"__name__": "__main__"}
    for number, source in enumerate(examples(page), start=1):
        exec(compile(source, f"{name(page)}, example {number}", "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_a_pages_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_every_public_name_loads_and_is_in_the_api_page():
    listed = text(ROOT / "docs/api.md")
    for public in anfiskit.__all__:
        assert getattr(anfiskit, public).__doc__
        assert f"`{public}" in listed


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=name)
def test_the_api_page_lists_every_name_that_a_page_imports(page):
    listed = set(re.findall(r"\w+", text(ROOT / "docs/api.md")))
    lines = re.findall(r"^from (anfiskit\S*) import (.*)", "\n".join(examples(page)), re.MULTILINE)
    for module, names in lines:
        assert f"`{module}`" in text(ROOT / "docs/api.md")
        assert set(names.split(", ")) <= listed
