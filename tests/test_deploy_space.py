import shutil
from types import SimpleNamespace
from unittest.mock import create_autospec

import pytest
from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, RepoUrl
from huggingface_hub.repocard import metadata_load
from packaging.requirements import Requirement

from scripts import deploy_space


@pytest.fixture(autouse=True)
def hub(monkeypatch):
    api = create_autospec(HfApi, instance=True)
    api.create_repo.return_value = RepoUrl("https://huggingface.co/spaces/me/finder")
    monkeypatch.setattr(deploy_space, "HfApi", lambda: api)
    monkeypatch.setattr(deploy_space, "get_token", lambda: "made-up")
    return api


def refusal(*arguments):
    with pytest.raises(SystemExit) as stop:
        deploy_space.main(arguments)
    return stop.value.code


def test_the_staged_folder_is_a_space_that_zerogpu_can_build(tmp_path, hub):
    deploy_space.main(["--stage", str(tmp_path)])
    front = metadata_load(tmp_path / "README.md")
    assert front["python_version"] == "3.12"
    assert (tmp_path / front["app_file"]).is_file()
    lines = (line.partition("#")[0].strip() for line in (tmp_path / "requirements.txt").open())
    wanted = [Requirement(line) for line in lines if line]  # "." and "-r" would not parse.

    def admits(name, version):
        return all(version in each.specifier for each in wanted if each.name == name)

    assert admits("torch", "2.11.0") and not admits("torch", "2.12.0")
    assert admits("gradio", front["sdk_version"])
    assert not list(tmp_path.rglob("__pycache__"))
    assert not hub.mock_calls


def test_one_command_creates_the_space_and_replaces_the_product_in_one_commit(hub, capsys):
    hub.list_repo_files.return_value = [".gitattributes", "notes.md", "app/page.py", "app/retired.py"]
    deploy_space.main(["finder"])
    created = hub.create_repo.call_args.kwargs
    assert (created["repo_type"], created["space_hardware"]) == ("space", "zero-a10g")
    hub.create_commit.assert_called_once()
    space, operations = hub.create_commit.call_args.args
    sent = {each.path_in_repo for each in operations if isinstance(each, CommitOperationAdd)}
    deleted = [each.path_in_repo for each in operations if isinstance(each, CommitOperationDelete)]
    assert (space, deleted) == ("me/finder", ["app/retired.py"])
    assert {
        "app.py",
        "requirements.txt",
        "app/ui/page.js",
        "assets/default/model.safetensors",
        "assets/samples/sample.mp4",
    } <= sent
    assert not {"tests", "train", ".git"} & {name.partition("/")[0] for name in sent}
    assert capsys.readouterr().out.strip().endswith("spaces/me/finder")


def test_private_code_never_goes_to_a_public_space(hub):
    hub.space_info.return_value = SimpleNamespace(private=False)
    assert "is public" in refusal("me/finder", "--private")
    hub.create_commit.assert_not_called()


def test_each_failure_is_a_sentence(hub, tmp_path, monkeypatch):
    (tmp_path / "mine.txt").write_text("keep")
    assert "not an empty folder" in refusal("--stage", str(tmp_path))
    assert "not a Hub id" in refusal("a/b/c")
    hub.create_repo.side_effect = ConnectionError("no\nnetwork")
    assert refusal("me/finder").endswith("failed: no network.")
    shutil.copy(tmp_path / "mine.txt", tmp_path / "README.md")
    monkeypatch.setattr(deploy_space, "ROOT", tmp_path)
    assert "no front matter" in refusal("me/finder")
    monkeypatch.setattr(deploy_space, "get_token", lambda: None)
    assert "hf auth login" in refusal("me/finder")
