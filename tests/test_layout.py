"""The rules of docs/architecture.md, under Folders."""

import ast
import graphlib
import importlib.util
import subprocess
import sys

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


LAYERS = """
errors console spans | arguments files | runtime video | backbones | index | results model tracks query
| inference export second_look | uncertainty speech | stored writing | checkpoint | senses views | answers
| grounder | lab | cli
"""


def relative_imports(top):
    """Each module's, as paths without a suffix, whether or not they run: a folder is its `__init__`."""
    for path in (ROOT / top).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
                for name in (base / alias.name for alias in node.names):
                    target = name if name.with_suffix(".py").exists() or name.is_dir() else base
                    yield path.with_suffix(""), target / "__init__" if target.is_dir() else target


def test_imports_inside_the_library_point_one_way():
    layers = {name: n for n, layer in enumerate(LAYERS.split("|")) for name in layer.split()}
    for pair in relative_imports("ddm_vtg"):
        user, used = (path.relative_to(ROOT / "ddm_vtg").parts[0] for path in pair)
        assert user == used or user.startswith("__") or layers[user] > layers[used], pair


@pytest.mark.parametrize("top", ["ddm_vtg", "app", "train"])
def test_no_modules_form_a_circle(top):
    order = graphlib.TopologicalSorter()
    for user, used in relative_imports(top):
        order.add(user, used)
    assert len(list(order.static_order())) > 20


def test_the_decoding_process_imports_nothing_heavy():
    """One is started for every picture that is read."""
    code = "import sys, ddm_vtg.video.decoder.worker; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert "av" in loaded and not {"scipy", "torch", "cv2", "huggingface_hub"} & set(loaded)
