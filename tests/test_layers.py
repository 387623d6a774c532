"""Each layer imports only from those before it."""

import ast
import re

import pytest
from samples import ROOT

LAYERS = [
    "version errors options",
    "support",
    "families",
    "blocks",
    "formula",
    "data",
    "encoding",
    "estimation",
    "inference",
    "report",
    "export",
    "api",
    "__init__ sklearn cli __main__",
    "validation",
]
RANKS = {name: rank for rank, layer in enumerate(LAYERS) for name in layer.split()}
PACKAGE = ROOT / "logit_report"
MODULES = [path for path in sorted(PACKAGE.rglob("*.py")) if "templates" not in path.parts]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from ([*alias.name.split("."), "__init__"] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def layer_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


@pytest.mark.parametrize("layer", sorted(set(map(layer_of, MODULES))))
def test_a_layer_imports_only_from_earlier_ones(layer):
    names = [name for path in MODULES if layer_of(path) == layer for name in imports(path)]
    assert not [name for name in names if name[0] == "logit_report" and RANKS[name[1]] > RANKS[layer]]


def test_only_the_cross_check_imports_statsmodels():
    users = {path for path in MODULES for name in imports(path) if name[0] == "statsmodels"}
    assert users and all(PACKAGE / "inference/statsmodels" in path.parents for path in users)


def reaches_for_rows(path):
    """Its imports of what reads rows or fits them, and its uses of a model's own rows."""
    for name in imports(path):
        if name[:2] == ["logit_report", "blocks"] or name[-1] in ("sample_of", "refit", "fit_blocks"):
            yield ".".join(name)
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Attribute):
            text = ast.unparse(node)
            if re.search(r"(model|copy|copies\[\w+\])\.(blocks|rows|likelihood|original)$|\.pilot$", text):
                yield text


def test_the_report_reads_results_and_never_rows():
    """The lesson is the exception, since it works the descent anew."""
    modules = [path for path in MODULES if layer_of(path) == "report" and "textbook" not in path.parts]
    assert not [(path.name, found) for path in modules for found in reaches_for_rows(path)]
    assert list(reaches_for_rows(PACKAGE / "inference/diagnostics/checks.py"))
