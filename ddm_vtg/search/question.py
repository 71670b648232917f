"""One query put to one video: read it, ask for each of its parts, and combine the answers."""

from dataclasses import dataclass, field, replace

from ..errors import ModelError, VideoError
from ..index import VideoIndex
from ..query import (
    Plan,
    Said,
    Seen,
    answer_plan,
    looks_to_the_end,
    mend,
    normalise,
    parse,
    plain_english,
    symbol_warnings,
)
from ..results import Answer
from ..speech import Listener, Meanings, Report, quotations, topics
from ..verify import Looker
from .finder import Finder
from .spoken import FROM_THE_PICTURE, both, spoken_answer
from .verdicts import judged, noted, plain_answer

UNFINISHED = "Only part of the video has been read, so its end, or the last time, may be still to come."


@dataclass
class Senses:
    """The models beside the backbone. None is loaded until a query needs it."""

    looker: Looker = field(default_factory=Looker)
    listener: Listener = field(default_factory=Listener)
    meanings: Meanings = field(default_factory=Meanings)


@dataclass
class Question:
    video: VideoIndex
    finder: Finder
    senses: Senses
    level: float
    verify: bool = False
    scenes: float = 0.0
    """Of all the videos that are searched, if there are several."""
    report: Report = lambda _: None

    def __post_init__(self) -> None:
        self.duration, self.shots = self.video.duration, self.video.known_shots
        self._answers: dict[object, Answer] = {}

    def read(self, query: str) -> tuple[Plan, str]:
        """The plan, and the phrase that says what was understood."""
        normalise(query)  # It refuses a query that cannot be asked.
        mended, slips = mend(query, lambda text: self.finder.encode(normalise(text)).pieces)
        plan = parse(mended)
        return plan, f"{plan} ({', '.join(slips)})" if slips else str(plan)

    def answer(self, query: str, strictness: float) -> Answer:
        plan, understood = self.read(query)
        answer = answer_plan(plan, self)
        notes = symbol_warnings(query) + [UNFINISHED] * (self.video.partial and looks_to_the_end(plan))
        return judged(replace(answer, warnings=(*answer.warnings, *notes)), query, understood, strictness)

    def blank(self) -> Answer:
        return replace(
            plain_answer(self.video, self.level, presence=1.0), saliency=(1.0,) * len(self.video.features)
        )

    def ask(self, part: Seen | Said, within: tuple[float, float] | None = None) -> Answer:
        if (part, within) not in self._answers:
            looker = self.senses.looker if self.verify else None
            self._answers[part, within] = (
                self._hear(part)
                if isinstance(part, Said)
                else self.finder.ask(self.video, part.text, self.level, looker, within, self.scenes)
            )
        return self._answers[part, within]

    def _hear(self, part: Said) -> Answer:
        try:
            transcript = self.senses.listener.transcript(self.video, self.report)
            if part.quoted:
                matches = quotations(transcript, part.text)
            else:
                english = plain_english(part.text) and plain_english(
                    " ".join(x.text for x in transcript.lines)
                )
                matches = topics(transcript, part.text, self.senses.meanings, english)
        except (ModelError, VideoError) as error:
            if not part.picture:
                raise
            return noted(
                self.ask(Seen(part.picture)),
                FROM_THE_PICTURE.format(f"The speech could not be searched. {error}"),
            )
        said = spoken_answer(self.video, transcript, matches, self.level)
        if not part.picture or (transcript.lines and not part.speaker_seen):
            return said
        return both(said, self.ask(Seen(part.picture)), bool(transcript.lines), part.speaker_seen)
