"""Imports run one way, and each framework stays in its own layer."""

import ast
from collections import Counter

import pytest

from reliability.paths import ROOT

LAYERS = (
    *("solvers", "models", "hedging", "tables", "cohorts", "physicians"),
    *("clinical", "evaluation", "records", "reports", "server", "ui", "cli"),
)
HOMES = {"numba": {"solvers"}, "streamlit": {"server", "ui"}, "typer": {"cli"}, "plotly": {"reports"}}
HOMES["sqlite3"] = {"records"}
SOURCES = [path for path in (ROOT / "reliability").rglob("*.py") if path != ROOT / "reliability" / "__init__.py"]


def imports(path):
    """Every dotted name imported anywhere in the file, inside functions too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def layer_of(name):
    """The package's loose modules, such as `errors`, lie under every layer."""
    return LAYERS.index(name) if name in LAYERS else -1


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: str(path.relative_to(ROOT / "reliability")))
def test_a_module_imports_only_from_its_layer_and_those_before(path):
    layer = path.relative_to(ROOT / "reliability").parts[0]
    for package, *inside in imports(path):
        assert layer in HOMES.get(package, {layer}), f"{package} belongs in {HOMES[package]}"
        if package == "reliability":
            assert inside[0] in LAYERS or (ROOT / "reliability" / f"{inside[0]}.py").is_file(), "not by way of the top"
            assert layer_of(inside[0]) <= layer_of(layer)


def test_no_two_classes_share_a_name():
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in SOURCES)
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert names and [name for name, count in names.items() if count > 1] == []
