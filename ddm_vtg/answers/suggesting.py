"""A few things to ask of a video: everyday sights that it really shows, each in another scene."""

from ..query import Overview, Seen
from ..senses import Context
from .options import Options
from .question import Question

SURE = 0.9


def suggestions(context: Context, count: int = 3) -> list[str]:
    """In time order. There are none for a backbone that `scripts/make_banks.py` has not been run for."""
    question = Question(context, Options())
    scenes = sorted(question.sense(Overview()).detections, key=lambda scene: -scene.cues["shown"])
    starts: dict[float, str] = {}
    for words in list(dict.fromkeys(scene.line for scene in scenes if scene.line))[: 2 * count]:
        evidence = question.ask(Seen(words))
        if evidence.presence >= SURE and len(starts) < count:
            starts.setdefault(evidence.moments[0].start, words)
    return [starts[start] for start in sorted(starts)]
