"""Indexing on a ZeroGPU Space, against a mock of `spaces`."""

import pickle
import sys
import threading
from types import SimpleNamespace
from unittest.mock import patch

import gradio as gr
import numpy as np
import pytest

from app.server.host import Host
from app.server.settings import Settings
from ddm_vtg import Limits, ModelError
from tests.app.rig import QuickBackbone, clock, until


class Crossing(QuickBackbone):
    def __reduce__(self):
        return Crossing, ()


@pytest.fixture
def zero_gpu(tmp_path, monkeypatch):
    """A host with a mock of `spaces`. Each GPU call first runs the next of `script`."""
    rig = SimpleNamespace(calls=[], script=[], cpu=QuickBackbone(), loads=[])

    def gpu(task, duration):
        def call(*arguments):
            if rig.script:
                rig.script.pop(0)()
            rig.calls.append((len(arguments[1]), duration(*arguments)))
            return pickle.loads(pickle.dumps(task(*pickle.loads(pickle.dumps(arguments)))))

        return call

    monkeypatch.setitem(sys.modules, "spaces", SimpleNamespace(GPU=gpu))
    monkeypatch.setattr("ddm_vtg.grounder.load_backbone", lambda *_: rig.cpu)
    monkeypatch.setattr("app.server.models.load_backbone", lambda *_: rig.loads.append(1) or Crossing())
    rig.host = Host(Settings(tmp_path / "visitors", Limits(), zero_gpu=True, offline=True))
    return rig


def test_zerogpu_gets_few_full_calls_and_the_cpu_goes_on_when_it_refuses(
    zero_gpu, tmp_path, monkeypatch, caplog
):
    def spent():
        raise gr.Error("Come back tomorrow", title="ZeroGPU quota exceeded")

    host, path = zero_gpu.host, clock(tmp_path / "clock.mp4", 100)
    host.models.claim_gpu()
    whole = host.visit("a").open(path).whole()
    assert (zero_gpu.calls, zero_gpu.cpu.encoded) == ([(100, 11)], 0)
    assert host.models.get().find(whole, "a dog").duration == 100 and len(zero_gpu.calls) == 1

    monkeypatch.setattr("app.server.models.GPU_FRAMES", 64)
    host.models.claim_gpu()
    zero_gpu.script += [lambda: None, spent]
    mixed = (video := host.visit("b").open(path)).whole()
    assert "No GPU was granted" in video.notice and "Come back tomorrow" in caplog.text
    assert zero_gpu.cpu.encoded == 36
    np.testing.assert_allclose(mixed.features, whole.features, atol=1e-4)


def test_the_first_call_is_small_so_that_the_visitors_token_is_still_fresh(zero_gpu, tmp_path):
    zero_gpu.host.models.claim_gpu()
    zero_gpu.host.visit("a").open(clock(tmp_path / "clock.mp4", 400, size=(32, 32))).whole()
    assert len(zero_gpu.calls) == 2 and zero_gpu.calls[0][0] <= 128


def test_one_visitors_wait_for_a_gpu_holds_up_nobody_else(zero_gpu, tmp_path):
    host, granted = zero_gpu.host, threading.Event()
    host.models.claim_gpu()
    zero_gpu.script.append(granted.wait)
    waiting = host.visit("a").open(clock(tmp_path / "a.mp4"))
    until(lambda: not zero_gpu.script)
    assert host.visit("b").open(clock(tmp_path / "b.mp4", seed=1)).whole().duration == 8
    assert not waiting.complete
    granted.set()
    assert waiting.whole().duration == 8


def test_after_a_failed_warm_up_the_gpu_is_never_tried_outside_the_emulation(zero_gpu, tmp_path, caplog):
    with patch("ddm_vtg.grounder.load_backbone", side_effect=ModelError("The Hub is down.")):
        zero_gpu.host.models.claim_gpu()
    assert "the CPU is used" in caplog.text
    assert zero_gpu.host.visit("a").open(clock(tmp_path / "a.mp4")).whole().duration == 8
    assert (zero_gpu.loads, zero_gpu.cpu.encoded) == ([], 8)
