"""SigLIP's exact and fast paths, open_clip, and the choice of a device."""

import os
import pickle
import shutil
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import open_clip
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file

from ddm_vtg import ModelError
from ddm_vtg.backbones import DEFAULT_BACKBONE, FIRST_SIGLIP, load_backbone, siglip, towers
from ddm_vtg.backbones.int8 import transformer
from ddm_vtg.backbones.int8.graph import quantise
from ddm_vtg.backbones.towers import TorchFrames
from ddm_vtg.runtime import devices, hub
from ddm_vtg.video import frames_at
from tests.helpers.videos import index

CPU, ON_CPU = torch.device("cpu"), devices.Placement("cpu")


def cosines(a, b):
    return (a * b).sum(-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)


@pytest.fixture(scope="module")
def pictures(sample_path):
    """A city, a dog, a cockatoo and a rabbit."""
    return [Image.fromarray(x) for x in frames_at(sample_path, [3, 9, 14, 20], height=360)]


def resized(pictures, side):
    return np.stack([picture.resize((side, side), Image.Resampling.BILINEAR) for picture in pictures])


@pytest.fixture(scope="module")
def fast():
    return load_backbone(device="cpu")


@pytest.fixture(scope="module")
def reference(fast, pictures):
    """Frames and a sentence, through `transformers` alone."""
    from transformers import AutoModel, AutoProcessor

    model, processor = AutoModel.from_pretrained(fast.folder), AutoProcessor.from_pretrained(fast.folder)
    inputs = processor(
        images=pictures, text=["a white dog"], padding="max_length", max_length=64, return_tensors="pt"
    )
    with torch.inference_mode():
        output = model(pixel_values=inputs["pixel_values"], input_ids=inputs["input_ids"])
    return output.vision_model_output.pooler_output.numpy(), output.text_model_output.pooler_output[0].numpy()


def test_the_exact_path_is_what_transformers_gives(pictures, reference):
    features = load_backbone(device="cpu", exact=True).encode_frames(resized(pictures, 224))
    assert cosines(features, reference[0]).min() > 0.9995
    [text] = load_backbone(device="cpu", exact=True).encode_texts(["A white dog"])
    assert cosines(text.sentence, reference[1]) > 0.9999


def test_the_first_siglips_exact_path_gives_the_published_features(shared_data):
    exact = load_backbone(FIRST_SIGLIP, "cpu", exact=True)
    video = index(shared_data / "moments/videos/video7026.mp4", exact, clip_seconds=5)
    published = np.load(shared_data / "moments/features/video7026.npz")["features"][2::5]
    assert cosines(video.features, published.astype(np.float32)).min() > 0.999


def test_the_fast_path_is_the_default_and_stays_close(fast, pictures, reference):
    features = fast.encode_frames(resized(pictures, 224))
    assert fast.precision.startswith("int8") and not fast.exact
    assert cosines(features, reference[0]).min() > 0.993
    assert np.allclose(np.linalg.norm(features, axis=1), np.linalg.norm(reference[0], axis=1), rtol=0.05)


def test_a_frames_features_do_not_depend_on_its_batch(fast, pictures):
    frames = np.concatenate([resized(pictures[:2], 224), np.zeros((1, 224, 224, 3), np.uint8)])
    alone = np.concatenate([fast.encode_frames(frame[None]) for frame in frames])
    assert np.array_equal(fast.encode_frames(frames[::-1])[::-1], alone)


def test_a_sentence_comes_with_its_tokens(fast, reference):
    short, long = fast.encode_texts(["A white dog", "dog " * 100])
    assert cosines(short.sentence, reference[1]) > 0.998
    assert "".join(short.pieces) == " a white dog" and short.tokens.shape == (len(short.pieces), 768)
    assert (short.truncated, long.truncated, len(long.tokens)) == (False, True, 63)


def test_no_two_neighbouring_weights_can_overflow_16_bits():
    weights = np.random.default_rng(0).uniform(-1, 1, (256, 64))
    levels, scales = quantise(weights)
    pairs = levels.astype(int).reshape(-1, 2, 64)
    assert 255 * max(pairs.clip(min=0).sum(1).max(), -pairs.clip(max=0).sum(1).min()) < 2**15
    assert np.abs(levels * scales - weights).max() < 0.01


def test_after_the_first_download_no_address_is_opened(fast, monkeypatch):
    opened = []
    for owner, name in ((socket.socket, "connect"), (socket, "getaddrinfo")):
        monkeypatch.setattr(owner, name, lambda *arguments, **_: opened.append(arguments) or 1 / 0)
    fresh = siglip.Siglip(DEFAULT_BACKBONE, ON_CPU, exact=False)
    fresh.prepare()
    assert len(fresh.encode_texts(["a dog"])[0].sentence) == 768
    assert not opened


@pytest.mark.parametrize(
    ("error", "cause"), [(OSError(), "check its name"), (OSError(28, ""), "disk is full")]
)
def test_a_download_that_fails_gets_one_sentence(monkeypatch, error, cause):
    def refuse(*_, **__):
        raise error

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    with pytest.raises(ModelError, match=f"could not be downloaded: .*{cause}"):
        load_backbone("nobody/nothing")


@pytest.fixture
def tiny(fast, tmp_path, monkeypatch):
    """The folder of a small random SigLIP, whose side is no multiple of its patch, with one huge channel."""
    from transformers import SiglipConfig, SiglipModel

    monkeypatch.setenv("DDM_VTG_CACHE", str(tmp_path / "cache"))
    tower = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 4}
    torch.manual_seed(0)
    model = SiglipModel(
        SiglipConfig(text_config=tower, vision_config=tower | {"image_size": 45, "patch_size": 7})
    )
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            if name.endswith("bias") or "norm" in name:
                parameter += torch.randn_like(parameter) * 0.1
        model.vision_model.embeddings.patch_embedding.bias[5] = 10
    model.save_pretrained(tmp_path / "tiny")
    for name in (names := ("tokenizer_config.json", "spiece.model")):
        shutil.copy(hub.model_folder(FIRST_SIGLIP, names, weights=False) / name, tmp_path / "tiny")
    return tmp_path / "tiny"


def test_a_siglip_of_another_shape_converts_too(tiny, pictures):
    quick, exact = (
        load_backbone(str(tiny), "cpu", x).encode_frames(resized(pictures, 45)) for x in (False, True)
    )
    assert np.linalg.norm(quick - exact) < 0.15 * np.linalg.norm(exact - exact.mean(0))


def test_the_conversion_is_cached_and_made_again_if_damaged_or_stale(tiny, pictures, monkeypatch):
    calls, convert = [], transformer.convert_frames
    monkeypatch.setattr(
        transformer, "convert_frames", lambda *arguments: calls.append(1) or convert(*arguments)
    )

    def start():
        return siglip.Siglip(str(tiny), ON_CPU, exact=False).encode_frames(resized(pictures, 45)).tobytes()

    first = start()
    assert (start(), len(calls)) == (first, 1)
    [stored] = (tiny.parent / "cache/encoders").iterdir()
    stored.write_bytes(stored.read_bytes()[:-99])
    assert (start(), len(calls)) == (first, 2)
    os.utime(tiny / "model.safetensors", (0, 0))
    assert (start(), len(calls)) == (first, 3)
    monkeypatch.setenv("DDM_VTG_CACHE", str(stored))  # A file, so nothing can be written under it.
    assert (start(), len(calls)) == (first, 4)


@pytest.mark.parametrize("exact", [False, True])
def test_damaged_weights_are_named(tiny, exact):
    (tiny / "model.safetensors").write_bytes(b"damaged")
    with pytest.raises(ModelError, match="may be damaged"):
        load_backbone(str(tiny), "cpu", exact).prepare(texts=False)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("exact", [False, True])
def test_a_backbone_pickles_as_its_name_and_works_in_a_fork(tiny, pictures, exact):
    backbone, frames = load_backbone(str(tiny), "cpu", exact), resized(pictures, 45)
    expected = backbone.encode_frames(frames)
    assert pickle.loads(pickle.dumps(backbone)) is backbone
    if (pid := os.fork()) == 0:
        signal.alarm(60)
        try:
            os._exit(0 if np.allclose(backbone.encode_frames(frames), expected, atol=1e-4) else 1)
        finally:
            os._exit(2)
    assert os.waitpid(pid, 0)[1] == 0


@pytest.mark.parametrize(("cuda", "mps", "kind"), [(1, 1, "cuda"), (0, 1, "mps"), (0, 0, "cpu")])
def test_a_gpu_is_used_if_there_is_one_in_half_precision_and_large_batches(
    tiny, monkeypatch, cuda, mps, kind
):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(cuda))
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: bool(mps))
    monkeypatch.setattr(devices, "try_device", lambda device: None)
    monkeypatch.setattr(devices, "half_works", lambda device: True)
    backbone = load_backbone(str(tiny))
    assert backbone.place.device.type == kind
    assert (backbone.precision == "float16") == (backbone.batch_size == 128) == (kind != "cpu")
    assert load_backbone(str(tiny), exact=True).precision == "float32"


def fail(message):
    def raising(*_):
        raise RuntimeError(message)

    return raising


def test_a_card_that_does_not_work_gives_way_to_the_cpu_unless_it_was_named(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(devices, "try_device", fail("CUDA error: no kernel image is available\nand so on"))
    assert devices.Placement().device == CPU
    assert "(CUDA error: no kernel image is available), so the CPU is used" in caplog.text
    with pytest.raises(ModelError, match="cuda:7 does not work"):
        devices.Placement("cuda:7")


def test_weights_that_do_not_fit_go_to_the_cpu_unless_the_card_was_named(tiny, pictures, monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(devices, "try_device", lambda device: None)
    monkeypatch.setattr(torch.nn.Module, "to", fail("CUDA out of memory"))
    backbone = load_backbone(str(tiny))
    assert backbone.encode_frames(resized(pictures, 45)).shape == (4, 64)
    assert backbone.precision.startswith("int8") and "too little free memory" in caplog.text
    with pytest.raises(ModelError, match="too little free memory"):
        load_backbone(str(tiny), "cuda").prepare()


def test_all_work_on_mps_is_done_by_one_thread(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(devices, "try_device", lambda device: None)
    with ThreadPoolExecutor(4) as pool:
        threads = pool.map(lambda _: devices.Placement("mps").run(threading.get_ident), range(20))
    assert len(set(threads)) == 1


@pytest.mark.parametrize(("name", "cause"), [("abacus", "no device named"), ("cuda", "not available")])
def test_a_device_that_is_not_there_is_named(monkeypatch, name, cause):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(ModelError, match=cause):
        devices.Placement(name)


def test_the_gpus_half_precision_path_agrees_when_run_on_the_cpu(tiny, pictures, monkeypatch):
    monkeypatch.setattr(towers, "fast_dtype", lambda device: torch.float16)
    half, frames = siglip.Siglip(str(tiny), ON_CPU, exact=False), resized(pictures, 45)
    monkeypatch.setattr(siglip.Siglip, "int8", False)
    features, exact = half.encode_frames(frames), load_backbone(str(tiny), "cpu", True).encode_frames(frames)
    assert features.dtype == np.float32 and 0 < np.abs(features - exact).max() < 0.02


@pytest.mark.parametrize("error", [torch.OutOfMemoryError("CUDA"), RuntimeError("MPS backend out of memory")])
def test_out_of_memory_halves_the_batch_for_good_and_loses_no_frame(error):
    device, sizes = SimpleNamespace(room=5), []

    def tower(pixels):
        sizes.append(len(pixels))
        if len(pixels) > device.room:
            raise error
        return pixels[:, :, 0, 0]

    encode, frames = TorchFrames(tower, CPU, 16), np.arange(54, dtype=np.uint8).reshape(18, 1, 1, 3)
    assert np.array_equal(encode(frames), frames[:, 0, 0])
    assert sizes == [16, 8, 4, 4, 4, 4, 2]
    device.room = 0
    with pytest.raises(ModelError, match="no memory left for one frame"):
        encode(frames)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """A small random open_clip model, and its name as a backbone."""
    folder = tmp_path_factory.mktemp("open_clip")
    (folder / "Tiny.json").write_text(
        '{"embed_dim": 24, "vision_cfg": {"image_size": 32, "layers": 1, "width": 64, "patch_size": 8},'
        '"text_cfg": {"context_length": 12, "vocab_size": 49408, "width": 32, "heads": 2, "layers": 1}}'
    )
    open_clip.add_model_config(folder)
    torch.manual_seed(0)
    model, _, preprocess = open_clip.create_model_and_transforms("Tiny")
    save_file(model.state_dict(), folder / "weights.safetensors")
    return model.eval(), preprocess, f"open_clip:Tiny:{folder / 'weights.safetensors'}"


@pytest.mark.parametrize(("exact", "least"), [(True, 0.9999), (False, 0.99)])
@torch.inference_mode()
def test_open_clip_reads_a_video_as_its_own_preprocessing_does(clip, sample_path, exact, least):
    model, preprocess, name = clip
    video = index(sample_path, load_backbone(name, "cpu", exact), clip_seconds=5)
    shown = frames_at(sample_path, [2.5, 7.5, 12.5, 17.5, 22.5], height=360)
    expected = model.encode_image(
        torch.stack([preprocess(Image.fromarray(x)) for x in shown]), normalize=False
    )
    assert video.backbone == name and cosines(video.features, expected.numpy()).min() > least


@torch.inference_mode()
def test_open_clip_gives_a_sentence_and_its_tokens(clip):
    model, _, name = clip
    short, long = load_backbone(name, "cpu", True).encode_texts(["A cockatoo sings", "dog " * 20])
    expected = model.encode_text(open_clip.get_tokenizer("Tiny")(["A cockatoo sings"]), normalize=False)
    assert np.allclose(short.sentence, expected[0], atol=1e-5)
    assert "".join(short.pieces) == " a cockatoo sings" and short.tokens.shape == (len(short.pieces), 24)
    assert (short.truncated, long.truncated) == (False, True)
    [hidden] = load_backbone(f"{name}:hidden", "cpu", True).encode_texts(["A cockatoo sings"])
    assert hidden.tokens.shape == (len(short.pieces) + 2, 32)


def test_a_wrong_open_clip_name_or_file_is_named(clip, tmp_path):
    (tmp_path / "damaged.safetensors").write_text("damaged")
    for name, cause in [
        ("Nothing:openai", "no architecture named"),
        ("ViT-B-32", "one of ViT-B-32's tags .*openai"),
        (f"Tiny:{tmp_path}/damaged.safetensors", "damaged or do not fit"),
    ]:
        with pytest.raises(ModelError, match=cause):
            load_backbone(f"open_clip:{name}", "cpu")
