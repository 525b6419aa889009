"""The rules of docs/architecture.md that import-linter cannot check."""

import ast
import re
from collections import Counter

from tests.support import ROOT

PACKAGE = ROOT / "src/ridecast"
MODULES = [path for path in PACKAGE.rglob("*.py") if path.name != "__init__.py"]


def test_folders_stay_small_and_file_names_tell_modules_apart():
    assert max(Counter(path.parent for path in MODULES).values()) <= 16
    names = Counter(path.name for path in MODULES if path.parent.name != "stages")
    assert len([name for name, count in names.items() if count > 1]) <= 2


def test_only_the_grid_computes_with_the_length_of_a_step():
    def computes(node):
        operands = [node.left, node.right] if isinstance(node, ast.BinOp) else []
        if isinstance(node, ast.Compare) and not isinstance(node.ops[0], ast.Eq | ast.NotEq):
            operands = [node.left, *node.comparators]
        return any(isinstance(one, ast.Attribute) and one.attr == "step" for one in operands)

    found = {
        path.name for path in MODULES if any(map(computes, ast.walk(ast.parse(path.read_bytes()))))
    }
    assert found == {"grid.py"}


def test_the_page_names_every_package_and_no_file_that_is_gone():
    page = (ROOT / "docs/architecture.md").read_text()
    packages = {path.parent.name for path in MODULES if path.parent != PACKAGE}
    assert [name for name in packages if f"{name}/" not in page] == []
    files = re.findall(r"`([\w/]+\.py)`", page)
    assert [name for name in files if not any(path.match(name) for path in MODULES)] == []
