"""The second look at the leading moments of some evidence."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..checkpoint import bundled
from ..errors import DDMError
from ..query import parts_of, plain_english, things_in
from ..results import Moment
from ..senses import Context
from ..uncertainty import QUICK_ALONE
from .chances import with_looks
from .evidence import Evidence, at_most

RIVAL = 0.3  # The second moment is looked at if it has this share of the best one's relevance.
APART = 2  # Clips. Otherwise the best one is looked at again, if it has a frame this far from its peak.
NO_LOOK = "The second look could not be taken, so this is the quick answer. {}"
NO_WEIGHTS = "It needs a calibrated checkpoint."
NOTHING_TO_CHECK = "The second look sees still frames, so it has nothing to check here."
NO_HELP = "The second look does not make this kind of query more accurate, so this is the quick answer."
BORROWED = "The second look's weights were fitted for other models, so its chances are rough."


def looked_closer(evidence: Evidence, context: Context, description: str, may_rise: bool = True) -> Evidence:
    """Where the `description` is only the subject of an event, seeing it does not show the event."""
    if not evidence.moments:
        return evidence
    if not description:
        return evidence.noted(NOTHING_TO_CHECK)
    calibration = context.finder.checkpoint.calibration
    lender = calibration if calibration and calibration.second_look else bundled().calibration
    if calibration is None or lender is None or (weights := lender.second_look) is None:
        return evidence.noted(NO_LOOK.format(NO_WEIGHTS))
    joining = weights.presence if things_in(description) else weights.of_names or weights.presence
    if joining == QUICK_ALONE:
        return evidence.noted(NO_HELP)
    try:
        parts, looks = looks_at(context, evidence, description)
    except DDMError as error:
        return evidence.noted(NO_LOOK.format(error))
    looked = with_looks(evidence, parts, looks, joining, weights.part)
    if not may_rise:
        looked = replace(looked, moments=tuple(at_most(m, looked.presence) for m in evidence.moments))
    if lender is not calibration or weights.verifier != context.senses.second_look.name:
        return replace(looked, calibrated=False).noted(BORROWED)
    return looked


def looks_at(context: Context, evidence: Evidence, description: str) -> tuple[tuple[str, ...], np.ndarray]:
    """The description's parts, and (frames, 1 + parts) scores. Each frame is read once for all of them."""
    parts = parts_of(description) if plain_english(description) else (description,)
    sentences, senses = tuple(dict.fromkeys((description, *parts))), context.senses
    times = _times(evidence.moments, evidence.curve(context.video), context)
    scores = np.array(
        [senses.second_look.scores(senses.tracks, context.video, time, sentences) for time in times]
    )
    return parts, scores[:, [sentences.index(each) for each in (description, *parts)]]


def _times(moments: Sequence[Moment], curve: np.ndarray, context: Context) -> list[float]:
    best, video = moments[0], context.video
    if len(moments) > 1 and moments[1].relevance >= RIVAL * best.relevance:
        return [best.peak, moments[1].peak]
    clips = np.arange(len(curve))[video.clips_in(best.span)]
    others = clips[np.abs(clips - video.clip_at(best.peak)) >= APART]
    return [best.peak, *video.times[others[np.argsort(-curve[others], kind="stable")[:1]]].tolist()]
