"""Downloads and sessions."""

import os
import subprocess
import sys
from unittest.mock import Mock

import pytest

from ddm_vtg.backbones import DEFAULT_BACKBONE, siglip
from ddm_vtg.errors import ModelError
from ddm_vtg.runtime import model_folder
from ddm_vtg.runtime.devices import Placement
from tests.helpers import ROOT


@pytest.mark.parametrize("missing", ["tokenizer.model", "preprocessor_config.json"])
def test_a_cache_that_another_program_filled_gets_the_files_that_it_lacks(
    grounder, tmp_path, monkeypatch, missing
):
    whole = grounder.backbone.folder
    for file in whole.iterdir():
        if file.name != missing:
            (tmp_path / file.name).symlink_to(file)

    def download(name, allow_patterns, **_):
        assert missing in allow_patterns
        (tmp_path / missing).symlink_to(whole / missing)
        return tmp_path

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda _, file, **__: str(tmp_path / file))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: None)
    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    backbone = siglip.Siglip(DEFAULT_BACKBONE, Placement("cpu"), exact=False)
    assert (backbone.shape, backbone.frame_resample) == (grounder.backbone.shape, "bilinear")
    assert backbone.encode_texts(["a dog"])[0].pieces == (" a", " dog")


def test_onnx_runtime_is_loaded_in_one_place_and_never_with_its_telemetry_on():
    sources = [path for top in ("ddm_vtg", "app", "train") for path in (ROOT / top).rglob("*.py")]
    assert [path.name for path in sources if "import onnxruntime" in path.read_text("utf-8")] == [
        "sessions.py"
    ]
    script = """
import os, sys
seen = []
def watch(event, values):
    if event == "import" and values[0] == "onnxruntime":
        seen.append(os.getenv("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(watch)
from ddm_vtg.speech.whisper import Whisper
Whisper("cpu")
print(seen[0])
"""
    environment = {key: value for key, value in os.environ.items() if key != "ORT_DISABLE_TELEMETRY"}
    assert (
        subprocess.check_output([sys.executable, "-c", script], env=environment, text=True, cwd=ROOT) == "1\n"
    )


def test_a_card_whose_half_precision_gives_nan_is_used_in_float32(monkeypatch):
    import torch

    from ddm_vtg.runtime import devices

    assert devices.half_works.__wrapped__(torch.device("cpu"))
    plain = devices.F.gelu
    monkeypatch.setattr(devices.F, "gelu", lambda x: x * torch.nan if x.dtype == torch.float16 else plain(x))
    assert not devices.half_works.__wrapped__(torch.device("cpu"))
    monkeypatch.setattr(devices, "half_works", lambda _: False)
    assert devices.fast_dtype(torch.device("cuda")) == torch.float32


@pytest.mark.slow
def test_the_device_check_runs_every_path_and_notices_a_wrong_one(monkeypatch):
    from ddm_vtg.backbones.openclip import OpenClip
    from ddm_vtg.cli.devices import AGREES, check

    plain = OpenClip.encode_frames
    monkeypatch.setattr(
        OpenClip, "encode_frames", lambda self, x: plain(self, x) * (1 if self.exact else float("nan"))
    )
    results = list(check("cpu", blocks=1))
    assert len(results) == 6 and [x.name for x in results if not x.cosine >= AGREES] == ["OpenCLIP's frames"]


@pytest.mark.skipif(sys.platform == "win32", reason="these are the codes of Linux and macOS")
@pytest.mark.parametrize(
    ("said", "cause", "tries"),
    [
        ("CAS service error : IO Error: No space left on device (os error 28)", "the disk is full", 1),
        ('IoError(Os { code: 28, kind: StorageFull, message: "No space left" })', "the disk is full", 1),
        ("CAS service error : IO Error: Connection reset by peer (os error 104)", "the connection", 2),
    ],
)
def test_a_disk_that_fills_under_xet_is_named_and_not_tried_again(monkeypatch, said, cause, tries):
    download = Mock(side_effect=RuntimeError(f"Data processing error: {said}"))
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: None)
    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    with pytest.raises(ModelError, match=cause):
        model_folder(DEFAULT_BACKBONE, ["config.json"])
    assert download.call_count == tries
