from dataclasses import replace
from types import SimpleNamespace

from tests.helpers.answers import make_moment
from train.evaluation import metrics


def test_a_label_rounded_past_the_end_is_held_by_a_band_that_reaches_it():
    moment = replace(make_moment(2, 50 / 3, 0.9), start_band=(1, 3), end_band=(15, 50 / 3))
    answer = SimpleNamespace(moments=[moment], duration=50 / 3)

    def cover(window):
        case = SimpleNamespace(row=SimpleNamespace(windows=[window]), nearest=lambda _: (0.9, window))
        return metrics.bands([(case, answer)])["cover"]

    assert (cover((2, 16.67)), cover((2, 14))) == (100, 50)
