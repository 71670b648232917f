"""`ddm-vtg find` and `cut` on a folder: one ranking across its videos."""

import json
from argparse import Namespace
from collections.abc import Sequence

from ..errors import DDMError
from ..export import Stretch, joined, moment_span, recording_of, save_stretches
from ..index import VideoIndex
from ..results import Hit
from . import tables


def as_json(hits: Sequence[Hit], names: dict[VideoIndex, str]) -> str:
    answers, best = {hit.video: hit.answer for hit in hits}, hits[0].answer
    moments = [{"video": names[hit.video], "found": hit.answer.found, **hit.moment.to_dict()} for hit in hits]
    videos = {name: answers[video].to_dict() for video, name in names.items() if video in answers}
    return json.dumps({"query": best.query, "found": best.found, "moments": moments, "videos": videos})


def cut(args: Namespace, hits: Sequence[Hit], names: dict[VideoIndex, str]) -> None:
    if not (found := [hit for hit in hits if hit.moment in hit.answer.occurrences]):
        raise DDMError("This does not seem to be in any of these videos, so there is nothing to cut.")
    if not 1 <= args.rank <= len(found):
        raise DDMError(f"--rank must be from 1 to {len(found)}, the number of moments found.")
    edges = {name: getattr(args, name) for name in ("nudge_start", "nudge_end", "pad_to_bands")}
    chosen = found if args.all else [found[args.rank - 1]]
    spans: dict[VideoIndex, list[tuple[float, float]]] = {}
    for hit in chosen:
        spans.setdefault(hit.video, []).append(moment_span(hit.moment, hit.answer.duration, **edges))
    stretches = [Stretch(recording_of(video), *span) for video, own in spans.items() for span in joined(own)]
    save_stretches(stretches, args.out, None, args.overwrite)
    sources = ", ".join(dict.fromkeys(names[hit.video] for hit in chosen))
    print(tables.plain(f"Saved {len(chosen)} of {len(found)} moments, from {sources}, as {args.out}"))
