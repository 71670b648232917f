"""What each subcommand of `ddm-vtg` does. Whatever can be refused is refused before the slow work starts."""

import json
import sys
from argparse import Namespace
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ..answers import Options, ranked
from ..arguments import count_of
from ..backbones import DEFAULT_BACKBONE
from ..errors import DDMError
from ..export import (
    check_suffix,
    format_time,
    joined,
    moment_span,
    save_moments,
    shortfall,
    write_cut,
    write_text,
)
from ..export import highlights as best_seconds
from ..export import summarise as covering_seconds
from ..grounder import Grounder
from ..index import VideoIndex
from ..query import normalise
from ..results import Answer
from ..runtime import local_folder
from ..senses import open_photo
from ..video import Limits, probe
from . import folders, marks, reading, tables
from .piece import check_output


def find(args: Namespace) -> None:
    Options.checked(args.level, args.strictness)
    queries, options = args.queries or [], {"level": args.level, "strictness": args.strictness}
    if not queries and not args.like:
        raise DDMError("There is nothing to look for: give a QUERY, or --like PICTURE.")
    for path in args.save:
        check_suffix(path)
    for photo in args.like:
        open_photo(photo)
    top = None if args.top is None else count_of("--top", args.top)
    _check(args, queries, [*args.save, *filter(None, [args.marks_table])])
    if args.video.is_dir():
        grounder = _load(args)
        names = reading.read_folder(grounder, args)
        asking = _options(args) | marks.options(args, names)
        rankings = [grounder.search(names, query, top=top, **asking) for query in queries]
        for photo in args.like:
            hits = ranked([(video, grounder.find_like(video, photo, **options)) for video in names])
            kept = set(list(dict.fromkeys(hit.video for hit in hits))[:top])
            rankings.append([hit for hit in hits if hit.video in kept])
        lines = [(folders.as_json if args.json else tables.many_videos)(hits, names) for hits in rankings]
        answers = list({id(hit.answer): hit.answer for hits in rankings for hit in hits}.values())
    else:
        grounder, video = _open(args)
        names, answers = (
            {video: args.video.name},
            [_answer(grounder, video, query, args) for query in queries],
        )
        answers += [grounder.find_like(video, photo, **options) for photo in args.like]
        lines = [json.dumps(each.to_dict()) if args.json else tables.one_video(each) for each in answers]
    print(*lines, sep="\n" if args.json else "\n\n")
    for path in args.save:
        save_moments(answers, path, overwrite=args.overwrite)
    if args.marks_table:
        marks.save(args, queries[0], names)


def cut(args: Namespace) -> None:
    Options.checked(args.level, args.strictness)
    _check(args, [args.query], [args.out])
    if args.video.is_dir():
        grounder = _load(args)
        names = reading.read_folder(grounder, args)
        return folders.cut(
            args, grounder.search(names, args.query, **_options(args), **marks.options(args, names)), names
        )
    grounder, video = _open(args)
    answer = _answer(grounder, video, args.query, args)
    if args.all and not answer.found:
        raise DDMError("This does not seem to be in the video, so --all has nothing to cut.")
    if not 1 <= args.rank <= len(_warn(answer).moments):
        raise DDMError(f"--rank must be from 1 to {len(answer.moments)}, the number of moments found.")
    moments = answer.occurrences if args.all else [answer.moments[args.rank - 1]]
    edges = {name: getattr(args, name) for name in ("nudge_start", "nudge_end", "pad_to_bands")}
    _write(args, video, joined(moment_span(moment, answer.duration, **edges) for moment in moments))
    print(
        "Relevance" if answer.calibrated else "Rough score",
        ", ".join(f"{moment.relevance:.0%}" for moment in moments),
    )
    if len(answer.occurrences) > 1:
        print(f"It happens {len(answer.occurrences)} times" + ("." if args.all else ": --all cuts them all."))


def highlights(args: Namespace) -> None:
    _check(args, [args.query], [args.out])
    grounder, video = _open(args)
    _write_reel(args, video, best_seconds(_warn(_answer(grounder, video, args.query, args)), args.seconds))


def summarise(args: Namespace) -> None:
    _check(args, [], [args.out])
    _, video = _open(args)
    _write_reel(args, video, covering_seconds(video, args.seconds))


def transcript(args: Namespace) -> None:
    if args.out is not None and args.out.suffix.lower() != ".srt":
        raise DDMError(f"A transcript is saved as .srt, and {args.out.name} is not.")
    _check(args, [], [args.out] if args.out else [])
    grounder, video = _open(args)
    said = grounder.transcribe(video, progress=True)
    for warning in said.warnings:
        print(warning, file=sys.stderr)
    if args.out is None:
        print(tables.transcript(said))
    else:
        lines = f"{len(said.lines)} line" + "s" * (len(said.lines) != 1)
        print(tables.plain(f"Saved {lines} as {said.save(args.out, overwrite=args.overwrite)}"))


def lab(args: Namespace) -> None:
    from ..lab import BASELINE, DEFAULT, OWN, Case, Finding, Lab, Samples, Setup, what_changed

    if args.case is None and (args.video is None or args.query is None):
        raise DDMError("The lab needs a VIDEO and a QUERY, or --case FILE.")
    if args.case is not None and (args.against or args.filter):
        raise DDMError("A case holds both runs, so it takes neither --against nor --filter.")
    _check(
        args,
        [query for query in (args.query, args.against) if query is not None],
        [args.save] * bool(args.save),
    )
    samples, claim, stand_in = Samples(args.samples), "", ""
    if args.case is not None:
        case = Case.read(args.case)
        claim, (setups, stand_in) = case.claim, case.choose(samples, wait=120)
    else:
        model = DEFAULT if args.against or args.filter else BASELINE
        setups = (
            Setup(OWN, args.query),
            Setup(OWN, args.against or args.query, model, args.filter, args.strength),
        )

    @cache
    def models(name: str) -> Grounder:
        return _load(args, {DEFAULT: args.checkpoint, BASELINE: "baseline"}.get(name, name))

    def index(path: Path) -> VideoIndex:
        return reading.index(models(DEFAULT), path, args)

    def own() -> tuple[str, Path, VideoIndex]:
        if args.video is None:
            raise DDMError(f'The case asks for your own video ("{OWN}"): give a VIDEO.')
        return args.video.name, args.video, index(args.video)

    runs = Lab(models, index, samples, own).compare(setups)
    if stand_in:
        print(stand_in, file=sys.stderr)
    if args.json:
        print(*(json.dumps(run.answer.to_dict()) for run in runs), sep="\n")
    else:
        print(
            *(f"{name}: {tables.one_video(run.answer)}" for name, run in zip("AB", runs, strict=True)),
            tables.plain(what_changed(*runs)),
            sep="\n\n",
        )
    if args.save:
        write_text(args.save, Finding(runs, claim, stand_in).html({}), args.overwrite)


def check_device(args: Namespace) -> None:
    from .devices import report

    report(args.device)


def _check(args: Namespace, queries: Sequence[str], outputs: Sequence[Path]) -> None:
    for query in queries:
        normalise(query)
    marks.check(args, queries)
    for path in outputs:
        check_output(path, args.overwrite)


def _load(args: Namespace, checkpoint: str | None = None) -> Grounder:
    return Grounder.load(
        checkpoint or args.checkpoint, device=args.device, exact=args.exact, verifier=args.verifier
    )


def _open(args: Namespace) -> tuple[Grounder, VideoIndex]:
    Limits.from_env().check_file(args.video)
    if args.reader == "pyav" and (args.checkpoint or local_folder(DEFAULT_BACKBONE, ["config.json"]) is None):
        probe(args.video)  # A bad file is named before the backbone is downloaded.
    grounder = _load(args)
    return grounder, reading.read_video(grounder, args)


def _answer(grounder: Grounder, video: VideoIndex, query: str, args: Namespace) -> Answer:
    return grounder.find(video, query, **_options(args), **marks.options(args, {video: args.video.name}))


def _options(args: Namespace) -> dict[str, Any]:
    return {
        name: getattr(args, name)
        for name in ("level", "strictness", "verify", "literal", "everywhere")
        if name in args
    }


def _warn(answer: Answer) -> Answer:
    absent = [] if answer.found else ["This does not seem to be in the video: saving the nearest guess."]
    read = [f"Read as: {answer.understood}"] * (answer.understood != normalise(answer.query))
    for warning in (*read, *absent, *answer.warnings):
        print(tables.plain(warning), file=sys.stderr)
    return answer


def _write_reel(args: Namespace, video: VideoIndex, spans: list[tuple[float, float]]) -> None:
    for note in shortfall(spans, args.seconds, video.duration):
        print(note, file=sys.stderr)
    _write(args, video, spans)


def _write(args: Namespace, video: VideoIndex, spans: Sequence[tuple[float, float]]) -> None:
    write_cut(video, spans, args.out, args.overwrite)
    times = ", ".join(f"{format_time(start)}-{format_time(end)}" for start, end in spans)
    print(tables.plain(f"Saved {times} as {args.out}"))
