"""Changes to the tray. Each can be undone, and each makes a saved piece out of date."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ddm_vtg import views
from ddm_vtg.arguments import number
from ddm_vtg.errors import DDMError, VideoError
from ddm_vtg.export import moment_span
from ddm_vtg.results import Answer, Moment

from ..server.state import Question, Tray, TrayPick
from ..server.videos import Video
from ..server.visit import Visit

MOST_PICKS = 200
USUAL_RATE = 25.0


def add_button(is_added: bool, name: str, *values: object) -> str:
    if is_added:  # piece.js opens the tab.
        return '<button class="chip added" data-see-piece title="See the piece">Added</button>'
    return views.chip("Add", name, *values, look="add", spoken="Add to the piece")


def holds(visit: Visit, video: Video, moment: Moment) -> bool:
    """Whether a pick was made of this moment, however it has been trimmed since."""
    return any(
        pick.found == moment.span and visit.video_of(pick.video) is video for pick in visit.state.tray.picks
    )


def add(visit: Visit, moments: Sequence[tuple[Video, Moment, str]]) -> None:
    """Each comes with its query. One that the tray holds is not added again."""
    if new := [_pick_of(video, m, query) for video, m, query in moments if not holds(visit, video, m)]:
        _change(visit, (*visit.state.tray.picks, *new), new[0].id)


def add_trimmed(visit: Visit, video: Video, answer: Answer, moment: Moment, question: Question) -> None:
    """Turn the trim that an earlier release stored into a pick. It is saved with the next change."""
    assert question.trim is not None
    trim, tray, frame = question.trim, visit.state.tray, 1 / rate_of(video)
    nudge_start, nudge_end = (
        trim.nudge_start + trim.frames[0] * frame,
        trim.nudge_end + trim.frames[1] * frame,
    )
    try:
        start, end = moment_span(
            moment, answer.duration, nudge_start=nudge_start, nudge_end=nudge_end, pad_to_bands=trim.pad
        )
    except DDMError:  # The nudges left nothing of it.
        start, end = moment.span
    pick = replace(_pick_of(video, moment, question.query), start=start, end=end)
    visit.state = replace(
        visit.state, question=replace(question, trim=None), tray=replace(tray, picks=(*tray.picks, pick))
    )


def chosen_pick(tray: Tray) -> TrayPick | None:
    return next((pick for pick in tray.picks if pick.id == tray.chosen), next(iter(tray.picks), None))


def choose(visit: Visit, pick_id: object) -> None:
    visit.update(tray=replace(visit.state.tray, chosen=_find(visit, pick_id).id))


def remove(visit: Visit, pick_id: object) -> None:
    tray, pick = visit.state.tray, _find(visit, pick_id)
    _change(visit, (each for each in tray.picks if each is not pick), tray.chosen)


def copy(visit: Visit, pick_id: object) -> None:
    """So that two parts of one moment can be used."""
    picks, pick = list(visit.state.tray.picks), _find(visit, pick_id)
    twin = replace(pick, id=secrets.token_hex(4))
    picks.insert(picks.index(pick) + 1, twin)
    _change(visit, picks, twin.id)


def empty(visit: Visit) -> None:
    _change(visit, (), "")


def move(visit: Visit, pick_id: object, places: object) -> None:
    """Later in the piece by so many places, or earlier if they are negative."""
    picks, pick = list(visit.state.tray.picks), _find(visit, pick_id)
    place = max(picks.index(pick) + round(number("places", places)), 0)
    picks.remove(pick)
    picks.insert(place, pick)
    _change(visit, picks, pick.id)


def step_edge(visit: Visit, pick_id: object, side: object, frames: object) -> None:
    pick = _find(visit, pick_id)
    first, stop = frames_of(pick, rate_of(video_of(visit, pick)))
    set_edge(visit, pick_id, side, (first if side == "start" else stop) + round(number("frames", frames)))


def set_edge(visit: Visit, pick_id: object, side: object, frame: object) -> None:
    """The start is the number of its first frame, and the end that of the frame after its last."""
    pick = _find(visit, pick_id)
    video, wanted = video_of(visit, pick), round(number("frame", frame))
    rate = rate_of(video)
    first, stop = frames_of(pick, rate)
    if side == "start":
        first = min(max(wanted, 0), stop - 1)
    else:
        stop = max(min(wanted, round((video.duration or pick.end) * rate)), first + 1)
    _replace(visit, replace(pick, start=first / rate, end=stop / rate))


def widen(visit: Visit, pick_id: object) -> None:
    pick = _find(visit, pick_id)
    earliest, latest = pick.bands or (pick.start, pick.end)
    _replace(visit, replace(pick, start=min(pick.start, earliest), end=max(pick.end, latest)))


def undo(visit: Visit) -> None:
    if visit.earlier_trays:
        visit.update(tray=replace(visit.earlier_trays.pop(), save=""))


def video_of(visit: Visit, pick: TrayPick) -> Video:
    if (video := visit.video_of(pick.video)) is None:
        raise VideoError(f"{pick.video.name} is no longer here: put it back, or remove its pick.")
    return video


def rate_of(video: Video) -> float:
    """Its frames in a second."""
    if (index := video.widest) is not None and index.recording is not None:
        return index.recording.frames_a_second
    return video.info.rate[0] / video.info.rate[1] if video.info else USUAL_RATE


def frames_of(pick: TrayPick, rate: float) -> tuple[int, int]:
    """The number of its first frame, and that of the frame after its last, as a saved piece rounds them."""
    first, stop = (int(time * rate + 0.5) for time in (pick.start, pick.end))
    return first, max(stop, first + 1)


def _pick_of(video: Video, moment: Moment, query: str) -> TrayPick:
    bands = (moment.start_band[0], moment.end_band[1])
    return TrayPick(secrets.token_hex(4), video.upload, *moment.span, query, moment.span, bands)


def _find(visit: Visit, pick_id: object) -> TrayPick:
    for pick in visit.state.tray.picks:
        if pick.id == pick_id:
            return pick
    raise DDMError("That pick is no longer in the piece.")


def _replace(visit: Visit, pick: TrayPick) -> None:
    _change(visit, (pick if each.id == pick.id else each for each in visit.state.tray.picks), pick.id)


def _change(visit: Visit, picks: Iterable[TrayPick], chosen: str) -> None:
    before, after = visit.state.tray, Tray(tuple(picks), chosen)
    if len(after.picks) > max(MOST_PICKS, len(before.picks)):
        raise DDMError(f"That makes {len(after.picks)} picks, and a piece holds at most {MOST_PICKS}.")
    if after.picks != before.picks:
        visit.earlier_trays.append(before)
        visit.update(tray=after)
