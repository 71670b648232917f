"""Indexes that the real backbone left in a cache. Never remake one."""

import shutil
from unittest.mock import patch

import numpy as np
import pytest

from ddm_vtg.backbones import load_codebook
from ddm_vtg.index import IndexCache, Outline
from tests.helpers import STORED

RABBIT = STORED / "release-3/videos/rabbit.mp4"
RELEASE_3 = STORED / "release-3/cache/libraries/9749ab5b617cf61d84e9fe3f/indexes"


@pytest.fixture
def no_encoding(grounder):
    with patch.object(
        grounder.backbone, "encode_with_cells", side_effect=AssertionError("It was read again.")
    ):
        yield


def copy_of(folder, tmp_path):
    return IndexCache(shutil.copytree(folder, tmp_path / "indexes"))


@pytest.mark.usefixtures("no_encoding")
def test_version_3_answers_at_once(grounder, tmp_path):
    cache = copy_of(RELEASE_3, tmp_path)
    for video in (grounder.skim(RABBIT, cache=cache), next(grounder.index_chunks(RABBIT, cache=cache))):
        assert video.cells is None and video.skimmed and video.duration == video.recording.duration
        rabbit, truck = grounder.find_all(video, ["a cartoon rabbit", "a truck"])
        assert rabbit.presence > truck.presence and not truck.found


def test_version_3_gives_its_rabbit_a_fair_chance(grounder, tmp_path):
    """Without cells it gets 50%, so whether it passes the threshold depends on the processor."""
    video = grounder.skim(RABBIT, cache=copy_of(RELEASE_3, tmp_path))
    assert grounder.find(video, "a cartoon rabbit").presence > 0.4


@pytest.mark.usefixtures("no_encoding")
def test_version_4_opens_whole(grounder, tmp_path):
    video = grounder.index(RABBIT, cache=copy_of(STORED / "index-4/whole", tmp_path))
    assert (video.partial, video.shots, video.features.shape) == (False, (), (5, 768))
    assert len(video.cells) == 5 and video.recording.size == (160, 90)
    assert grounder.find(video, "a cartoon rabbit").moments[0].box is not None

    # The codes must mean today what they meant when they were stored.
    codebook, outline = load_codebook(), Outline.of(video.features)
    assert np.abs(video.outline.codes.astype(int) - outline.codes).max() <= 1
    np.testing.assert_allclose(video.outline.rivals, outline.rivals, atol=0.02)
    logits = codebook.logits(video.cells["codes"], codebook.nouns).astype(float)
    np.testing.assert_allclose(np.log(np.exp(logits).sum(-1)), video.cells["rivals"], atol=0.02)


@pytest.mark.usefixtures("no_encoding")
def test_a_skim_of_version_4_opens(grounder, tmp_path):
    cache = copy_of(STORED / "index-4/skim", tmp_path)
    video = grounder.skim(RABBIT, cache=cache)
    assert video.skimmed and len(video.cells) == 5 == len(video.known_outline.codes)
    assert [cache.load(path.stem).rows_read for path in cache.folder.iterdir()] == [(0,)]
    assert grounder.find(video, "a cartoon rabbit").found
