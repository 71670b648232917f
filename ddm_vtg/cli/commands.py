"""What each subcommand of `ddm-vtg` does. Whatever can be refused is refused before the slow work starts."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from ..errors import DDMError, VideoError
from ..export import check_suffix, format_time, moment_span, save_moments, shortfall
from ..export import highlights as best_seconds
from ..export import summarise as covering_seconds
from ..grounder import Grounder
from ..index import VideoIndex
from ..query import normalise
from ..results import Answer
from ..uncertainty import check_options
from ..video import probe, write_cut
from . import tables

NOT_VIDEOS = {".csv", ".jpeg", ".jpg", ".json", ".jsonl", ".md", ".npz", ".png", ".srt", ".txt", ".vtt"}


def find(args: Namespace) -> None:
    check_options(args.level, args.strictness)
    for path in args.save:
        check_suffix(path)
    _check(args, args.queries, args.save)
    if args.video.is_dir():
        return _find_in_folder(args)
    grounder, video = _open(args)
    answers = grounder.find_all(video, args.queries, level=args.level, strictness=args.strictness)
    lines = [json.dumps(answer.to_dict()) if args.json else tables.one_video(answer) for answer in answers]
    print(*lines, sep="\n" if args.json else "\n\n")
    for path in args.save:
        save_moments(answers, path, overwrite=args.overwrite)


def cut(args: Namespace) -> None:
    check_options(args.level, 0)
    _check(args, [args.query], [args.out])
    grounder, video = _open(args)
    answer = _warn(grounder.find(video, args.query, level=args.level))
    if not 1 <= args.rank <= len(answer.moments):
        raise DDMError(f"--rank must be from 1 to {len(answer.moments)}, the number of moments found.")
    span = moment_span(
        answer.moments[args.rank - 1],
        answer.duration,
        nudge_start=args.nudge_start,
        nudge_end=args.nudge_end,
        pad_to_bands=args.pad_to_bands,
    )
    _write(args, [span])


def highlights(args: Namespace) -> None:
    _check(args, [args.query], [args.out])
    grounder, video = _open(args)
    spans = best_seconds(_warn(grounder.find(video, args.query)), args.seconds)
    for note in shortfall(spans, args.seconds, video.duration):
        print(note, file=sys.stderr)
    _write(args, spans)


def summarise(args: Namespace) -> None:
    _check(args, [], [args.out])
    _write(args, covering_seconds(_open(args)[1], args.seconds))


def _find_in_folder(args: Namespace) -> None:
    if args.save:
        raise DDMError("--save takes one video's moments: for a folder, use --json.")
    grounder = Grounder.load(args.checkpoint, device=args.device, exact=args.exact)
    answers: dict[str, list[Answer]] = {}
    for path in sorted(args.video.rglob("*")):
        name = path.relative_to(args.video)
        if not path.is_file() or path.suffix.lower() in NOT_VIDEOS or any(p[0] == "." for p in name.parts):
            continue
        try:
            video = _index(grounder, path, args)
        except VideoError as error:
            print(tables.plain(f"Skipped {name}: {error}"), file=sys.stderr)
            continue
        answers[str(name)] = grounder.find_all(
            video, args.queries, level=args.level, strictness=args.strictness
        )
    if not answers:
        raise VideoError(f"There is no video that can be read in {args.video}.")

    for number, query in enumerate(args.queries):
        ranked = sorted(
            (
                (name, each[number], moment)
                for name, each in answers.items()
                for moment in each[number].moments
            ),
            key=lambda hit: (hit[1].found, hit[1].presence * hit[2].confidence),
            reverse=True,
        )
        if not args.json:
            print("\n" * (number > 0) + tables.many_videos(query, ranked))
            continue
        moments = [{"video": name, "found": answer.found, **m.to_dict()} for name, answer, m in ranked]
        videos = {name: each[number].to_dict() for name, each in answers.items()}
        print(json.dumps({"query": query, "found": ranked[0][1].found, "moments": moments, "videos": videos}))


def _check(args: Namespace, queries: Sequence[str], outputs: Sequence[Path]) -> None:
    for query in queries:
        normalise(query)
    for path in outputs:
        if os.path.lexists(path) and not args.overwrite:
            raise DDMError(f"{path} exists already: choose another name, or pass --overwrite.")


def _open(args: Namespace) -> tuple[Grounder, VideoIndex]:
    if args.reader == "pyav":
        probe(args.video)  # A bad file is named before the backbone is downloaded.
    grounder = Grounder.load(args.checkpoint, device=args.device, exact=args.exact)
    return grounder, _index(grounder, args.video, args)


def _index(grounder: Grounder, path: Path, args: Namespace) -> VideoIndex:
    return grounder.index(path, cache=not args.no_cache, reader=args.reader, progress=True)


def _warn(answer: Answer) -> Answer:
    absent = [] if answer.found else ["This does not seem to be in the video: saving the nearest guess."]
    for warning in (*absent, *answer.warnings):
        print(warning, file=sys.stderr)
    return answer


def _write(args: Namespace, spans: Sequence[tuple[float, float]]) -> None:
    write_cut(args.video, spans, args.out, args.overwrite)
    times = ", ".join(f"{format_time(start)}-{format_time(end)}" for start, end in spans)
    print(tables.plain(f"Saved {times} as {args.out}"))
