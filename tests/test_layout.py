"""The rules in docs/architecture.md."""

import ast
from collections import Counter
from pathlib import Path

from declab.methods import METHODS

CHECKOUT = Path(__file__).parents[1]
PACKAGE = CHECKOUT / "core/declab"
SOURCES = [
    path for folder in (PACKAGE, CHECKOUT / "pages") for path in folder.rglob("*.py") if not path.name.startswith("__")
]
LAYERS = [
    "equations", "errors", "paths", "progress", "memo", "spec", "nn", "methods", "engine", "data", "analysis",
    "figures", "runs", "workers", "live", "lessons", "serving", "estimators", "commands", "cli",
]  # fmt: skip


def nodes(path):
    return ast.walk(ast.parse(path.read_text("utf-8")))


def imports(path):
    """Those inside functions and for type checking too."""
    for node in nodes(path):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)


def test_each_layer_imports_only_those_before_it():
    upwards = [
        (path.name, ".".join(name))
        for path in set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("__*"))
        for name in imports(path)
        if name[0] in ("pages", "benchmarks", "tests")
        or (
            name[0] == "declab"
            and LAYERS.index(name[1]) > LAYERS.index(path.relative_to(PACKAGE).parts[0].removesuffix(".py"))
        )
    ]
    assert upwards == []


def test_nothing_compares_a_methods_name():
    comparing = [
        (path.name, node.lineno)
        for path in SOURCES
        for node in nodes(path)
        if isinstance(node, ast.Compare | ast.MatchValue)
        and any(isinstance(part, ast.Constant) and part.value in METHODS for part in ast.walk(node))
    ]
    assert comparing == []


def test_no_file_name_is_used_twice():
    assert [name for name, count in Counter(path.name for path in SOURCES).items() if count > 1] == []


def test_tests_do_not_import_the_benchmarks():
    assert not [path for path in CHECKOUT.glob("tests/**/*.py") for name in imports(path) if name[0] == "benchmarks"]
