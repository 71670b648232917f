import numpy as np
import pytest

from ddm_vtg import ModelError
from train.recipes.recipe import SPACY_MODEL
from train.sampling.masking import pick_nouns

NOUNS = {"the red car stops at a gate": {"car", "gate"}, "a man is slicing an onion": {"man", "onion"}}


def picked(model=SPACY_MODEL):
    rng = np.random.default_rng(0)
    return {text: {noun.word for noun in pick_nouns([text] * 20, model, rng)} for text in NOUNS}


@pytest.mark.slow
def test_spacy_picks_the_nouns(recwarn):
    pytest.importorskip(SPACY_MODEL)
    assert picked() == NOUNS
    assert not [each for each in recwarn if "by their place" in str(each.message)]


def test_without_spacys_model_nouns_are_picked_by_their_place_and_a_warning_says_so(monkeypatch):
    def missing(*_, **__):
        raise OSError

    monkeypatch.setattr("spacy.load", missing)
    with pytest.warns(UserWarning, match="by their place"):
        assert picked() == NOUNS
    with pytest.raises(ModelError, match="spacy download en_core_web_trf"):
        picked("en_core_web_trf")
