"""A question under the user's marks: each is obeyed exactly, and what looks like one rises or falls."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from ..arguments import listed, span_of
from ..errors import DDMError
from ..export import format_time
from ..index import VideoIndex
from ..query import Leaf, Seen
from ..results import Moment
from ..senses import Context, Examples, sense_examples
from ..spans import Span, merged, overlapping, shared, subtracted
from .chances import MARKS, shifted
from .evidence import Evidence, at_most, exact, outside
from .options import Options
from .question import Question

Spans = Sequence[Span] | Mapping[VideoIndex, Sequence[Span]]

SHAPED = "Your marks shaped this answer: {}. The other moments have rough scores."


@dataclass(frozen=True)
class Marked:
    """One video's spans, in order and apart. On a partial index, only as far as it has been read."""

    video: VideoIndex
    right: tuple[Span, ...] = ()
    wrong: tuple[Span, ...] = ()

    @classmethod
    def each(cls, right: Spans, wrong: Spans, own: VideoIndex | None) -> list["Marked"]:
        """From a caller's arguments. A plain list is of the `own` video."""
        rights, wrongs = _by_video("right", right, own), _by_video("wrong", wrong, own)
        every = []
        for video in rights | wrongs:
            marked = cls(
                video,
                _checked("right", rights.get(video, ()), video),
                _checked("wrong", wrongs.get(video, ()), video),
            )
            for start, end in marked.right:
                if marked.wrong[overlapping(marked.wrong, (start, end))]:
                    raise DDMError(
                        f"Part of {format_time(start)}-{format_time(end)} is marked both right and wrong."
                    )
            every.append(marked)
        return [each for each in every if each.right or each.wrong]


def _by_video(name: str, spans: Spans, own: VideoIndex | None) -> dict[VideoIndex, Sequence[Span]]:
    if not isinstance(spans, Mapping):
        spans = {own: spans} if (spans := listed(name, spans)) else {}  # type: ignore[dict-item]
    if not all(isinstance(video, VideoIndex) for video in spans):
        raise DDMError(f"{name} must say which video each span is of, as in {{index: [(15, 19)]}}.")
    return dict(spans)


def _checked(name: str, spans: Sequence[Span], video: VideoIndex) -> tuple[Span, ...]:
    ordered = merged(span_of(f"A {name} span", span) for span in listed(name, spans))
    if ordered and ordered[-1][0] >= video.duration and not video.partial:
        raise DDMError(
            f"A {name} span starts at {ordered[-1][0]:g} s, and the video lasts only {video.duration:.1f} s."
        )
    return _within(ordered, video)


def _within(spans: Sequence[Span], video: VideoIndex) -> tuple[Span, ...]:
    return tuple((start, min(end, video.duration)) for start, end in spans if start < video.duration)


class Marking:
    """One query's marks, in any number of videos."""

    def __init__(self, marked: Sequence[Marked], context: Callable[[VideoIndex], Context]) -> None:
        self.marked, self._context = marked, context
        self._known: dict[Leaf, bool] = {}

    def of(self, video: VideoIndex) -> Marked:
        """A file's marks hold for its index at any stage of reading."""
        for each in self.marked:
            same_file = video.recording is not None and video.recording == each.video.recording
            same_rows = video.partial or each.video.partial or video.duration == each.video.duration
            if each.video is video or (same_file and same_rows):
                return Marked(video, _within(each.right, video), _within(each.wrong, video))
        return Marked(video)

    def ask(self, question: Question, subject: Leaf) -> Evidence:
        """The evidence for what the marks are about: the dog of "the last dog after the bird"."""
        own = self.of(question.video)
        evidence = question.ask(subject, replace(question.context, hidden=own.wrong))
        if isinstance(subject, Seen):
            evidence = self._by_likeness(evidence, question, subject, own)
        return self.obeyed(evidence, question.video)

    def obeyed(self, evidence: Evidence, video: VideoIndex, only: bool = False) -> Evidence:
        """The right spans lead, as they were given, and no moment overlaps a wrong one.

        Whatever overlaps a right span was a guess at it. With `only`, the right spans are the whole answer.
        """
        own, curve = self.of(video), evidence.curve(video).copy()
        others = [
            m
            for m in evidence.moments
            if not own.right or not (only or own.right[overlapping(own.right, m.span)])
        ]
        # Words that are partly in a wrong span go whole.
        kept = [piece for m in others for piece in outside(m, own.wrong) if piece == m or not m.line]
        worded = [m for m in evidence.moments if m.line]
        for spans, value in ((own.wrong, 0), (own.right, 1)):
            for span in spans:
                curve[video.clips_in(span)] = value
        given = [_as_given(span, worded) for span in own.right]
        parts = () if given or not kept else evidence.parts
        return replace(evidence, moments=(*given, *kept), saliency=curve, parts=parts, calibrated=False)

    def note(self, video: VideoIndex) -> str:
        counts = {name: sum(len(getattr(each, name)) for each in self.marked) for name in ("right", "wrong")}
        said = " and ".join(f"{count} {name}" for name, count in counts.items() if count)
        own = self.of(video)
        return SHAPED.format(said if own.right or own.wrong else f"{said}, in other videos")

    def look_alikes(self, question: Question, kind: str) -> Evidence:
        """The stretches that look like the spans of this kind: "right" or "wrong"."""
        backbone = question.video.backbone
        marked = [each for each in self.marked if getattr(each, kind) and each.video.backbone == backbone]
        if not marked:
            return Evidence()
        examples = Examples.joined([Examples.of_spans(each.video, getattr(each, kind)) for each in marked])
        return question.weigh(sense_examples(question.context, examples))

    def _by_likeness(self, evidence: Evidence, question: Question, subject: Seen, own: Marked) -> Evidence:
        video, threshold = question.video, question.options.threshold
        right, wrong = self.look_alikes(question, "right"), self.look_alikes(question, "wrong")
        curves = {"right": right.curve(video), "wrong": wrong.curve(video)}

        def moved(moment: Moment) -> Moment:
            clips = video.clips_in(moment.span)
            return shifted(moment, MARKS({name: curve[clips].mean() for name, curve in curves.items()}))

        moments = [moved(moment) for moment in evidence.moments]
        if right.moments and not self._is_known(subject):
            # To the model such words are only noise, so their meaning is what is marked right.
            marks = merged((*own.right, *own.wrong))
            alike = [piece for m in right.moments for piece in outside(m, marks)]
            moments = [
                at_most(m, 1 - curves["wrong"][video.clips_in(m.span)].mean())
                for m in alike
                if m.relevance >= threshold / 2
            ]
            evidence = replace(evidence, saliency=curves["right"], parts=())
        return evidence.with_moments(moments)

    def _is_known(self, subject: Seen) -> bool:
        """Whether the model finds any right span by the words alone."""
        if subject not in self._known:
            options, self._known[subject] = Options(), False
            for each in (each for each in self.marked if each.right):
                for moment in (
                    Question(self._context(each.video), options).ask(subject).occurrences(options.threshold)
                ):
                    self._known[subject] |= subtracted(moment.span, each.right) != [moment.span]
        return self._known[subject]


def _as_given(span: Span, worded: Sequence[Moment]) -> Moment:
    guess = next((m for m in worded if shared(m.span, span)), exact(*span))
    return replace(exact(*span), source=guess.source, line=guess.line)
