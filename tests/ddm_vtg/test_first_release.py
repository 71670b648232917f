"""What the first release left is used as it is, and the answer says so."""

import pickle
from dataclasses import replace

import pytest

from ddm_vtg import Grounder, Limits
from ddm_vtg.backbones import FIRST_SIGLIP
from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.index import Entry, IndexCache, Store
from ddm_vtg.stored import OLDER_MODEL, completed, first_index
from tests.helpers import STORED


@pytest.fixture
def pickled(sample_path):
    return replace(pickle.loads((STORED / "answers-1" / "sample.pickle").read_bytes()), path=sample_path)


@pytest.mark.parametrize("first_release", [True, False])
def test_only_the_first_releases_own_index_stands_in_for_a_new_one(
    grounder, pickled, tmp_path, first_release
):
    store = Store(cache := IndexCache(tmp_path), pickled.path, 1.0, "pyav")
    store.find(grounder.backbone, FIRST_SIGLIP)
    cache.save(store.key, Entry(pickled, (640, 360), None, first_release))
    assert (first_index(store, grounder.backbone, Limits()) is not None) == first_release
    if first_release:
        found = grounder.index(pickled.path, cache=cache)
        assert found.backbone == FIRST_SIGLIP and found.shots[-3:] == (7, 11, 18)


def test_a_pickled_index_gains_its_shots_if_its_file_is_there(pickled, tmp_path):
    assert completed(pickled).shots[-3:] == (7, 11, 18)
    assert completed(replace(pickled, path=tmp_path / "gone.mp4")).shots is None


def test_a_bundled_name_means_the_older_checkpoint_for_the_older_features():
    assert (
        Checkpoint.load("baseline", FIRST_SIGLIP).backbone
        == FIRST_SIGLIP
        != Checkpoint.load("baseline").backbone
    )


@pytest.mark.slow
def test_an_answer_says_when_the_older_model_gave_it(grounder, pickled, sample):
    older = grounder.find(pickled, "a white dog")
    assert older.found and OLDER_MODEL in older.warnings
    assert OLDER_MODEL not in grounder.find(sample, "a white dog").warnings
    assert OLDER_MODEL not in Grounder.load("siglip1").find(pickled, "a white dog").warnings
