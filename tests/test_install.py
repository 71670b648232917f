"""The wheel, unpacked somewhere else. Its dependencies are this environment's."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.app.rig import fetched, free_port, until
from tests.helpers.made_up import write_data
from tests.test_compatibility import COMMANDS

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
SOURCES = ("ddm_vtg", "app", "train", "assets")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    copy = tmp_path_factory.mktemp("source")
    for name in SOURCES:
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation"]
    subprocess.run(build, cwd=copy, check=True, capture_output=True)
    return next((copy / "dist").glob("*.whl"))


def test_the_wheel_holds_every_file_under_one_name(wheel):
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    files = [
        path.relative_to(ROOT) for name in SOURCES for path in (ROOT / name).rglob("*") if path.is_file()
    ]
    paths = {path.as_posix().removeprefix("ddm_vtg/") for path in files if "__pycache__" not in path.parts}
    assert names == {f"ddm_vtg/{path}" for path in paths}


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_prints_the_wheels_version_which_the_changelog_begins_with(wheel, command, capsys):
    version = wheel.name.split("-")[1]
    with pytest.raises(SystemExit):
        COMMANDS[command](["--version"])
    assert capsys.readouterr().out == f"{command} {version}\n"
    assert (ROOT / "CHANGELOG.md").read_text(encoding="utf-8").split("\n## ")[1].startswith(version)


@pytest.mark.slow
def test_the_three_commands_work_from_it_with_no_network(wheel, sample, tmp_path):
    site = tmp_path / "site"
    zipfile.ZipFile(wheel).extractall(site)

    env = os.environ | {"PYTHONPATH": str(site), "HF_HUB_OFFLINE": "1"}

    def line(command, *arguments):
        module, function = PROJECT["scripts"][command].split(":")
        code = f"import {module} as m; assert m.__file__.startswith({str(site)!r}); exit(m.{function}())"
        return [sys.executable, "-c", code, *arguments]

    def run(*words):
        return subprocess.check_output(line(*words), cwd=tmp_path, env=env, text=True)

    found = run("ddm-vtg", "find", site / "ddm_vtg/assets/samples/sample.mp4", "a white dog", "--json")
    assert json.loads(found)["moments"][0]["start"] == pytest.approx(7, abs=1)
    write_data(tmp_path, 2, 1)
    run("ddm-vtg-train", "fit", "scratch", "--text=text", "--out=run", "--set=schedule.max_steps=1")
    assert (tmp_path / "run" / "model.safetensors").is_file()

    port = free_port()
    with subprocess.Popen(line("ddm-vtg-app", f"--port={port}"), cwd=tmp_path, env=env) as server:
        try:
            page = until(lambda: server.poll() is not None or fetched(f"http://127.0.0.1:{port}"), 0.25)
        finally:
            server.kill()
    assert "showChosenCard" in page


def test_a_space_gets_every_dependency_and_users_get_none_of_trainings():
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    assert set(PROJECT["dependencies"]) <= set(lines)
    assert not set(PROJECT["dependencies"]) & set(PROJECT["optional-dependencies"]["train"])


def test_no_gradio_is_allowed_that_lets_another_site_use_a_visitors_cookie():
    [gradio] = [x for x in map(Requirement, PROJECT["dependencies"]) if x.name == "gradio"]
    assert "6.32.99" not in gradio.specifier and "6.33.0" in gradio.specifier
