"""The lab as a visit has it."""

import shutil

from app.lab.bench import Bench
from ddm_vtg.files import assets_dir
from ddm_vtg.lab import OWN, Setup, run_heading
from tests.app.rig import clock, length


def test_a_filter_on_a_long_video_encodes_one_bounded_stretch_once(make_host, tmp_path):
    host = make_host(lab_seconds=5)
    visitor = host.visit("a")
    whole = visitor.open(clock(tmp_path / "clock.mp4", 40)).whole()
    began, lab = host.backbone.encoded, Bench(visitor)
    for _ in range(2):
        plain, dark = lab.compare([Setup(OWN, "a dog"), Setup(OWN, "a dog", filter="darkness")])
    assert host.backbone.encoded - began == 5
    start, end = dark.footage.stretch
    assert plain.footage.stretch == (start, start + 5) and length(lab.film(dark)) == end
    assert all(start <= m.start < m.end <= end for m in dark.answer.moments)
    assert dark.stills()[0].max() < 60 < plain.stills()[0].max()
    assert "simulated darkness" in run_heading("B", dark) and "Only 0:" in run_heading("B", dark)
    assert visitor.video.index is whole


def test_the_host_can_install_checkpoints(make_host, tmp_path):
    folder = shutil.copytree(assets_dir() / "baseline", tmp_path / "mine")
    host = make_host(other_checkpoints=(str(folder),))
    (visit := host.visit("a")).update()
    a, b = Bench(visit).compare([Setup("sample", "a dog"), Setup("sample", "a dog", "mine")])
    assert a.answer.saliency != b.answer.saliency
