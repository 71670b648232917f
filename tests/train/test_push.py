import json
from types import SimpleNamespace
from unittest.mock import create_autospec

import pytest
from huggingface_hub import HfApi, ModelCard, RepoUrl

from ddm_vtg.errors import ModelError
from train.push import push, write_card


@pytest.fixture(autouse=True)
def hub(monkeypatch):
    api = create_autospec(HfApi, instance=True)
    api.create_repo.return_value = RepoUrl("me/dogs")
    monkeypatch.setattr("train.push.HfApi", lambda: api)
    monkeypatch.setattr("train.push.get_token", lambda: "made-up")
    return api


@pytest.fixture
def folder(tmp_path):
    config = {
        "format_version": 1,
        "backbone": "org/net",
        "clip_seconds": 1.0,
        "model": {},
        "calibration": None,
    }
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "state").mkdir()
    for name in ("model.safetensors", "bank.safetensors", "notes.txt", "state/optimizer.safetensors"):
        (tmp_path / name).write_bytes(b"bytes")
    return tmp_path


def test_only_the_checkpoint_and_a_card_go_up(folder, hub):
    assert push(folder, "dogs").endswith("me/dogs")
    hub.create_repo.assert_called_once_with("dogs", private=False, exist_ok=True)
    repo_id, operations = hub.create_commit.call_args.args
    assert repo_id == "me/dogs"
    assert {operation.path_in_repo: str(operation.path_or_fileobj) for operation in operations} == {
        name: str(folder / name)
        for name in ("config.json", "model.safetensors", "bank.safetensors", "README.md")
    }
    card = ModelCard((folder / "README.md").read_text())
    assert card.data.base_model == "org/net"
    assert "not calibrated" in card.text


def test_an_existing_card_is_kept(folder):
    (folder / "README.md").write_text("my words")
    push(folder, "me/dogs")
    assert (folder / "README.md").read_text() == "my words"


def test_a_private_upload_never_goes_to_a_public_repository(folder, hub):
    hub.repo_info.return_value.private = False
    with pytest.raises(ModelError, match="is public"):
        push(folder, "me/dogs", private=True)
    hub.create_commit.assert_not_called()
    hub.repo_info.return_value.private = True
    push(folder, "me/dogs", private=True)
    hub.create_repo.assert_called_with("me/dogs", private=True, exist_ok=True)
    hub.create_commit.assert_called_once()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda folder: (folder / "config.json").unlink(), "is not a checkpoint"),
        (lambda folder: (folder / "config.json").write_text("{"), "damaged"),
        (lambda folder: (folder / "config.json").write_text("{}"), "does not describe"),
        (lambda folder: [path.unlink() for path in folder.glob("*.safetensors")], "no .safetensors"),
    ],
)
def test_a_broken_checkpoint_is_not_sent(folder, hub, spoil, cause):
    spoil(folder)
    with pytest.raises(ModelError, match=cause):
        push(folder, "me/dogs")
    assert not hub.method_calls


def test_a_bad_id_or_no_login_is_not_sent(folder, hub, monkeypatch):
    with pytest.raises(ModelError, match="not a Hub id"):
        push(folder, "my best/model/ever")
    monkeypatch.setattr("train.push.get_token", lambda: None)
    with pytest.raises(ModelError, match="not logged in"):
        push(folder, "me/dogs")
    assert not hub.method_calls


@pytest.mark.parametrize(
    ("status", "cause"), [(401, "accept your token"), (403, "may not write"), (None, "no route")]
)
def test_failures_name_their_cause(folder, hub, status, cause):
    error = OSError("no\nroute")
    error.response = SimpleNamespace(status_code=status)
    hub.create_commit.side_effect = error
    with pytest.raises(ModelError, match=f"upload to me/dogs failed: .*{cause}"):
        push(folder, "me/dogs")


def test_the_card_states_the_facts_and_keeps_names_as_text(tmp_path):
    facts = {
        "backbone": "open_clip:ViT-B-32/openai",
        "recipe": "<b>`mine`",
        "data": [tmp_path / "train.csv"],
        "scores": {"R1@0.5": 71.234, "a|b": 1, "empty": float("nan")},
    }
    card = ModelCard(write_card(tmp_path, facts).read_text())
    assert (card.data.library_name, card.data.base_model) == ("ddm-vtg", None)
    for line in ("Recipe: `` <b>`mine` ``", "Data: `train.csv`", "| `R1@0.5` | 71.23 |", r"| `a\|b` | 1 |"):
        assert line in card.text
    assert "empty" not in card.text
