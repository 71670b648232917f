"""Folders as they are."""

import pytest

from ddm_vtg.index import list_videos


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


def test_a_copy_is_kept_if_its_subtitles_differ(tmp_path):
    fill(tmp_path, "a.b.mp4", "a.b (1).mp4", "c.mp4", "c (1).mp4", "a.b.en.srt")
    assert list_videos(tmp_path).left_out.keys() == {"c (1).mp4"}
