import doctest
import re

import pytest

from reliability import evaluate, load_cohort
from reliability.paths import ROOT

PAGES = [ROOT / "README.md", ROOT / "data" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", ["library.md", "follow-up.md"])
def test_the_examples_run(page):
    failed, attempted = doctest.testfile(str(ROOT / "docs" / page), module_relative=False, encoding="utf-8")
    assert attempted and not failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], file


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_file_of_the_package_that_is_named_is_there(page):
    files = [path.as_posix() for folder in ("reliability", "tests") for path in (ROOT / folder).rglob("*.py")]
    named = re.findall(r"`([a-z_]+/[a-z_/]+\.py)`", page.read_text(encoding="utf-8"))
    assert [each for each in named if not any(file.endswith(f"/{each}") for file in files)] == []


@pytest.mark.parametrize("model", ["svm", "rvm"])
def test_the_readmes_headline_figures_are_the_products(model):
    def row(name, result, single):
        auc = "{:.3f} ({:.3f} to {:.3f})".format(result.auc, *result.auc_interval)
        return f"| {name} | {auc} |{single}| {result.reliable_rate:.0%} | {result.reliable_accuracy:.0%} |"

    result, lines = evaluate(load_cohort("cad"), model), (ROOT / "README.md").read_text("utf-8").splitlines()
    assert row(model.upper(), result, f" {result.single_rate:.0%} ") in lines
    assert row("Physicians' rule", result.baseline, " ") in lines
