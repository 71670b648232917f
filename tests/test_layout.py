"""The rules of docs/architecture.md, under Folders."""

import ast
import importlib.util

import pytest

from tests.helpers import ROOT

MOST_FILES = 13


def imported(folder):
    """Each absolute import under the folder: the file, the module, and the name taken from it."""
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name, "") for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield from ((path, node.module, alias.name) for alias in node.names)


@pytest.mark.parametrize("folder", ["app", "train"])
def test_the_library_is_used_through_its_folders_and_never_a_module_inside_one(folder):
    uses = [use for use in imported(folder) if use[1].startswith("ddm_vtg.")]
    assert uses
    for path, module, name in uses:
        assert module.count(".") == 1, f"{path} imports {module}"
        if name and (ROOT / module.replace(".", "/")).is_dir():
            value = getattr(importlib.import_module(module), name)
            assert not isinstance(value, type(ast)), f"{path} imports the module {module}.{name}"


@pytest.mark.parametrize(
    ("folder", "others"), [("ddm_vtg", {"app", "train", "gradio"}), ("app", {"train"}), ("train", {"app"})]
)
def test_no_package_imports_one_above_or_beside_it(folder, others):
    assert not {module.partition(".")[0] for _, module, _ in imported(folder)} & others


@pytest.mark.parametrize("top", ["ddm_vtg", "app", "train", "tests"])
def test_no_folder_is_crowded(top):
    for folder in (ROOT / top).rglob(""):
        files = [path for path in folder.iterdir() if path.is_file() and path.suffix != ".pyc"]
        assert len([path for path in files if path.name != "__init__.py"]) <= MOST_FILES, folder
