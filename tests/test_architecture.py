"""The rules on layout and imports that doc/architecture.rst states."""

import ast
import graphlib
import inspect
import pickle
from collections import defaultdict
from pathlib import Path

import pytest

import skteach

ROOT = Path(skteach.__file__).parent
MODULES = {path.relative_to(ROOT).with_suffix("").parts: path for path in ROOT.rglob("*.py")}
PUBLIC_CLASSES = [
    value
    for package in (skteach, skteach.datasets)
    for name in package.__all__
    if inspect.isclass(value := getattr(package, name))
]


def list_imports(path):
    """Yield the dotted parts of every name that a module imports, also inside functions."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import."
            yield from ((*node.module.split("."), alias.name) for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)


def test_no_directory_has_more_than_14_modules():
    directories = [parts[:-1] for parts in MODULES]
    assert max(map(directories.count, directories)) <= 14


def test_imports_between_sibling_modules_and_packages_are_acyclic():
    graph = defaultdict(set)
    for source, path in MODULES.items():
        for library, *imported in list_imports(path):
            if library == "skteach":
                pairs = enumerate(zip(source, imported, strict=False), start=1)
                depth = next(depth for depth, (first, second) in pairs if first != second)
                graph[source[:depth]].add(tuple(imported[:depth]))
    assert list(graphlib.TopologicalSorter(graph).static_order())  # It raises on a cycle.
    assert ("_utils",) not in graph
    assert graph["_persistence",] == graph["_svm",] == {("_utils",)}


def test_private_sklearn_names_are_imported_in_one_module():
    importers = {
        source
        for source, path in MODULES.items()
        for library, *imported in list_imports(path)
        if library == "sklearn" and any(part.startswith("_") for part in imported)
    }
    assert importers == {("_utils", "sklearn_private")}


@pytest.mark.parametrize("public_class", PUBLIC_CLASSES)
def test_getsource_returns_the_class_definition(public_class):
    source = inspect.getsource(public_class)
    assert ast.parse(source).body[0].name == public_class.__name__
    assert public_class.__doc__.splitlines()[0] in source


@pytest.mark.parametrize("public_class", [each for each in PUBLIC_CLASSES if hasattr(each, "fit")])
def test_estimators_pickle_under_public_names(public_class):
    assert b"._" not in pickle.dumps(public_class)
