"""Folders as they are, and the skim of a long video."""

import numpy as np
import pytest

from ddm_vtg.index import IndexCache, index_chunks, list_videos
from tests.helpers.videos import Quarters, index, write_film


def fill(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name.replace(" (1)", ""))


def test_proxies_previews_bins_and_copies_are_left_out_and_named(tmp_path):
    kept = ["DJI_0001.MP4", "alone/GL010007.LRV", "card/GX010042.MP4", "dog.mp4"]
    spare = ["DJI_0001.LRF", "card/GL010042.LRV", "dog (1).mp4", "Proxy/dog.mov"]
    fill(
        tmp_path,
        *kept,
        *spare,
        "@eaDir/dog.mp4/film.mp4",
        "#recycle/old.mp4",
        "card/GX010042.THM",
        "._dog.mp4",
    )
    listing = list_videos(tmp_path)
    assert list(listing.videos) == kept and listing.left_out.keys() == {*spare, "@eaDir", "#recycle"}


def test_a_linked_folder_is_followed_once_or_else_named(tmp_path):
    fill(tmp_path, "in/a.mp4", "out/b.mp4")
    try:
        (tmp_path / "in/drive").symlink_to(tmp_path / "out")
        (tmp_path / "in/loop").symlink_to(tmp_path / "in")
    except OSError:
        pytest.skip("this system allows no links")
    assert list(list_videos(tmp_path / "in").videos) == ["a.mp4", "drive/b.mp4"]
    assert "leads out" in list_videos(tmp_path / "in", follow_links=False).left_out["drive"]


def test_a_skim_sees_the_far_end_early_and_changes_nothing_in_the_end(tmp_path):
    colours = np.random.default_rng(0).integers(60, 200, (400, 3), np.uint8)
    colours[371:377] = [(250, n, 0) for n in range(0, 30, 5)]
    path = write_film(tmp_path / "a.mp4", (np.broadcast_to(x, (32, 32, 3)) for x in colours), 1)
    plain, backbone, seen = index(path, first := Quarters()), Quarters(), []
    for each in index_chunks(
        path, backbone, cache=IndexCache(tmp_path), aim=lambda: np.array([[1.0, 0, 0] * 4])
    ):
        seen.append((each, backbone.encoded))
    skim, encoded = next(pair for pair in seen if pair[0].skimmed)
    assert not seen[0][0].skimmed and (skim.partial, skim.duration) == (True, 400) and encoded < 220
    assert np.array_equal(skim.features[370:378], plain.features[370:378])
    whole = seen[-1][0]
    assert np.array_equal(whole.features, plain.features) and (whole.shots, whole.skimmed) == (
        plain.shots,
        False,
    )
    assert backbone.encoded <= first.encoded + 2
