"""`ddm-vtg-train scoreboard`: every kind of search, through `find` and `search`, beside two baselines."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ddm_vtg.backbones import DEFAULT_BACKBONE, unit
from ddm_vtg.checkpoint import Checkpoint
from ddm_vtg.errors import DataError
from ddm_vtg.grounder import Grounder

from ..data.corpus import Corpus
from ..evaluation.cases import Sentences
from ..evaluation.looking import Kept
from . import kinds
from .figures import Figure
from .lines import LINES, VERDICTS, Line
from .outcomes import Baseline, Outcome, Product
from .plain import SixWeights, cosines
from .scenes import FEATURES, Part, encode_scenes, seeded
from .staging import Footage
from .trials import Trial

PRODUCT, PLAIN, SIX = "DDM-VTG", "Plain", "Six weights"
ALL_KINDS = "all of those"
QUICK_TRIALS, QUICK_FOLDERS = 60, 12  # Of each group, in the quick form.
FOR_THRESHOLDS = 1500
EXAMPLES_STEP = 3  # One in so many of the searches by an example is used for their thresholds.

Table = dict[str, dict[str, dict[str, Figure]]]
"""By the kind, the line's title, and who answered."""
Values = dict[str, dict[str, dict[str, float]]]


class Board:
    def __init__(self, data: Path, split: str) -> None:
        self.data, self.split, self.part = data, split, Part.of(data, split)
        encode_scenes(data, [*self.part.scenes, *kinds.footage(data)])
        self.corpus = Corpus([data / FEATURES], DEFAULT_BACKBONE)
        self.videos = Footage(self.corpus, data)

    def trials(self, names: Sequence[str] = (), quick: bool = False) -> list[Trial]:
        """The quick form takes a fixed sample of each group, and nothing that reads the video files."""
        if unknown := set(names) - LINES.keys():
            raise DataError(f"There is no kind named {unknown.pop()!r}: choose from {', '.join(LINES)}.")
        data, part = self.data, self.part
        makers = (kinds.slide_shows, kinds.in_clips, kinds.folders, kinds.long_takes, kinds.misleading)
        every = [trial for make in makers for trial in make(part)]
        every += [
            *kinds.look_alikes(part, self.corpus),
            *kinds.peoples_own(data, part),
            *kinds.of_clips(data, part),
            *kinds.real_takes(data, self.split),
        ]
        if not quick:
            every += kinds.wording(data, self.split)
        for kind, make in (kinds.FROM_FEATURES | ({} if quick else kinds.FROM_FILES)).items():
            if not names or kind in names:
                every += make(data, part)
        groups = defaultdict(list)
        for trial in every:
            if not names or trial.kind in names:
                groups[trial.kind, trial.group].append(trial)
        chosen = []
        for (kind, group), own in groups.items():
            count = len(own) if not quick else QUICK_FOLDERS if kind == "folders" else QUICK_TRIALS
            chosen += [own[number] for number in sorted(seeded(kind, group).permutation(len(own))[:count])]
        return sorted(chosen, key=lambda trial: (trial.kind, trial.rows[0].vid))  # Each video is made once.

    def product(self, checkpoint: Checkpoint) -> Product:
        grounder = Grounder(checkpoint, Sentences(self.corpus))
        grounder.senses.second_look = Kept()
        return Product(grounder, self.videos)

    def baselines(self, asked: Sequence[Trial] = ()) -> dict[str, Baseline]:
        """The six weights, and the thresholds of both, are fitted on the train part.

        Only the plain one searches by an example, and only if the `asked` trials have any.
        """
        part = Part.of(self.data, "train")
        trials = [*kinds.slide_shows(part), *kinds.in_clips(part), *kinds.peoples_own(self.data, part)]
        trials = [trials[n] for n in sorted(seeded("thresholds").permutation(len(trials))[:FOR_THRESHOLDS])]
        encode_scenes(self.data, [*part.photos, *part.clips, *part.contradicted])
        things = sorted({thing for photo in part.photos for thing in photo.checked})
        shown = [[int(x in photo.shows) if photo.knows(x) else -1 for x in things] for photo in part.photos]
        photos = [self.corpus.rows(photo.vid) for photo in part.photos]
        six = SixWeights.fitted(photos, np.stack([self._sentence(x) for x in things]), np.array(shown))
        baselines = {
            PLAIN: Baseline(cosines, self._sentence, self.videos),
            SIX: Baseline(six, self._sentence, self.videos),
        }
        for baseline in baselines.values():
            baseline.fit_thresholds(trials)
        for kind, make in (("photos", kinds.photos), ("marks", kinds.marks)):
            if any(trial.kind == kind for trial in asked):
                examples = [trial for trial in make(self.data, part) if trial.photo or trial.right]
                baselines[PLAIN].fit_thresholds(examples[::EXAMPLES_STEP])
        return baselines

    def _sentence(self, text: str) -> np.ndarray:
        return unit(self.corpus.sentences.get(text).sentence)


def scoreboard(
    data: Path, checkpoint: Checkpoint, split: str, names: Sequence[str] = (), quick: bool = False
) -> Table:
    if checkpoint.backbone != DEFAULT_BACKBONE:
        raise DataError(
            f"The scoreboard's features are {DEFAULT_BACKBONE}'s, and this checkpoint reads others."
        )
    board = Board(data, split)
    trials = board.trials(names, quick)
    return tabled(played(trials, {PRODUCT: board.product(checkpoint), **board.baselines(trials)}))


def played(
    trials: Sequence[Trial], players: Mapping[str, Callable[[Trial], Outcome]]
) -> dict[str, list[Outcome]]:
    outcomes: dict[str, list[Outcome]] = {name: [] for name in players}
    for trial in tqdm(trials, "Asking", unit="query", leave=False, mininterval=5):
        for name, player in players.items():
            outcomes[name].append(player(trial))
    return outcomes


def tabled(outcomes: Mapping[str, Sequence[Outcome]]) -> Table:
    table: Table = defaultdict(lambda: defaultdict(dict))

    def add(kind: str, lines: Sequence[Line], name: str, own: Sequence[Outcome]) -> None:
        for line in lines:
            chosen = [each for each in own if not line.groups or each.trial.group in line.groups]
            if chosen and (figure := line.measure(chosen)):
                table[kind][line.title][name] = figure

    for name, every in outcomes.items():
        own = [each for each in every if each.replies]
        for kind, lines in LINES.items():
            add(kind, lines, name, [each for each in own if each.trial.kind == kind])
        add(ALL_KINDS, VERDICTS, name, own)
    return table


def values_of(table: Table) -> Values:
    values: Values = {}
    for kind, lines in table.items():
        values[kind] = {title: {name: x.value for name, x in line.items()} for title, line in lines.items()}
    return values


def as_markdown(table: Table) -> str:
    """The standard error, and the number that it is over, are those of the first column."""
    names = list(dict.fromkeys(name for lines in table.values() for line in lines.values() for name in line))
    rows = [["Kind", "Measure", *names, "Standard error", "Of"], ["---"] * (len(names) + 4)]
    for kind, lines in table.items():
        for number, (title, figures) in enumerate(lines.items()):
            values = [_number(figures[name].value, title) if name in figures else "" for name in names]
            first = next(iter(figures.values()))
            rows.append(
                [
                    "" if number else kind.capitalize(),
                    title,
                    *values,
                    _number(first.error, title),
                    str(first.size),
                ]
            )
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _number(value: float, title: str) -> str:
    if np.isnan(value):
        return ""
    return f"{value:.1f}" if title.endswith(("%", ", s")) or title.startswith("R1") else f"{value:.3f}"
