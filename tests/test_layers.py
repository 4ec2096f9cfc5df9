"""Data flows one way, as docs/architecture.md says."""

import ast
from pathlib import Path

import pytest

import mmice

PACKAGE = Path(mmice.__file__).parent
LAYERS = [
    {"text", "constraints", "settings"},
    {"explanation", "attribution"},
    {"predictor", "editor", "metrics"},
    {"search"},
    {"explainer"},
    {"whatif", "audit", "training", "lessons"},
    {"views"},
    {"ui"},
    {"cli"},
]


def imports():
    """Each of the package's parts, with every module that it imports, in functions too."""
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((part, f"{prefix}{alias.name}".split(".")) for alias in node.names)


def test_no_layer_imports_a_later_one():
    place = {part: at for at, layer in enumerate(LAYERS) for part in layer}
    ours = {(part, name[1]) for part, name in imports() if name[0] == "mmice"}
    assert place.keys() <= {part for part, _ in ours}
    assert {(part, other) for part, other in ours if place.get(other, -1) > place.get(part, len(LAYERS))} == set()


@pytest.mark.parametrize(("module", "parts"), [(["streamlit"], {"ui"}), (["mmice", "ui"], {"ui", "cli"})])
def test_the_library_knows_nothing_of_the_app(module, parts):
    assert {part for part, name in imports() if name[: len(module)] == module} == parts
