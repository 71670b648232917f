"""Which examples make each step. A batch depends only on the seed and the step, so a run resumes exactly."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from ddm_vtg.backbones import EncodedText, unit
from ddm_vtg.errors import DataError
from ddm_vtg.index import Rows
from ddm_vtg.inference import normalise_streams
from ddm_vtg.model import Inputs, Matches, Network
from ddm_vtg.query import normalise

from ..data.annotations import Row
from ..data.corpus import Corpus
from ..recipes.recipe import Recipe
from . import augment
from .augment import Footage
from .corruption import corrupt
from .lessons import Lessons
from .masking import Noun, mask, pick_nouns
from .staging import Stage, staged
from .targets import Example, Targets, collate

KINDS = ("join", "shot", "staged", "scoreboard", "plain")
ALIKE = 0.75  # Two sentences above this cosine may describe the same thing.
TRIES = 4
ONE_SHOT_CLIPS = 36
REPEAT = 0.15  # Of joined videos: the labelled clip plays more than once.
AS_WINDOW = 0.5  # Of joined videos: they stand for one window of a longer video.
SHORTEST_CUT_OUT = 3
CONTEXT_WINDOWS = 3  # Of a long take, so many windows' worth are matched, and one of them is the example.
ANYWHERE = 0.3  # Of those: the window is any, and not one that holds a moment.


class Batches:
    def __init__(
        self,
        rows: Sequence[Row],
        corpus: Corpus,
        recipe: Recipe,
        data: Path,
        network: Network,
        scoreboard: Lessons | None = None,
    ) -> None:
        """Only the parts of the `network` that are not trained are used."""
        self.noise = None if network.novelty is None else network.novelty.noise.numpy()
        self.matcher, self.scoreboard, similarities = network.matcher, scoreboard, network.similarities
        self.rows = [row for row in rows if not row.absent]
        self.absent_rows = [row for row in rows if row.absent]
        self.corpus, self.recipe, self.similarities = corpus, recipe, similarities
        self.by_video: dict[str, list[Row]] = defaultdict(list)
        for row in self.rows:
            self.by_video[row.vid].append(row)
        self.vids = list(self.by_video)
        rng = np.random.default_rng(recipe.seed)
        self.far_topics = self._read_far_topics(data) if recipe.absent.far_topic else []
        self.nouns = (
            self._pick_nouns() if recipe.reconstruction.epochs and recipe.model.reconstruction else {}
        )
        encode = corpus.sentences.get if corpus.text_folder is None and recipe.augment.plain_words else None
        self.stage = Stage([row for row in self.rows if row.windows], self.footage, encode)
        self.order_seed = int(rng.integers(2**31))

    def steps_per_epoch(self, stage: int, processes: int) -> int:
        count = len(self.nouns if stage == 1 else self.rows)
        return -(-count // (self.recipe.schedule.batch_size * processes))

    def get(self, stage: int, step: int, rank: int = 0, processes: int = 1) -> tuple[Inputs, Targets]:
        steps = self.steps_per_epoch(stage, processes)
        numbers = list(self.nouns) if stage == 1 else range(len(self.rows))
        order = np.random.default_rng([self.order_seed, stage, step // steps]).permutation(numbers)
        order = np.resize(order, max(len(order), steps * processes))  # No process goes without a row.
        chosen = np.array_split(order, steps * processes)[step % steps * processes + rank]
        rng = np.random.default_rng([self.recipe.seed, stage, step, rank])
        settings, window = self.recipe.augment, self.recipe.model.window
        # One kind of footage a batch keeps its lengths alike, and its padding small.
        draw = rng.random()
        from_scoreboard = settings.scoreboard if self.scoreboard and stage == 2 else 0
        shares = np.cumsum([settings.join, settings.one_shot, settings.staged, from_scoreboard])
        kind = KINDS[int((draw >= shares).sum())]
        if kind == "scoreboard" and self.scoreboard:
            rows = self.scoreboard.draw(len(chosen), rng)
            return collate([self._from_scoreboard(row, window, rng) for row in rows])
        length = {"join": window // rng.choice([1, 2]), "shot": min(ONE_SHOT_CLIPS, window)}.get(kind, window)
        if kind == "staged":
            length = window // rng.choice([1, 2])
        examples = []
        for number in chosen:
            if kind == "staged" and self.rows[number].windows:
                example = self._staged(self.rows[number], stage == 2, length, rng)
            else:
                example = self._true(self.rows[number], kind, length, rng)
            if stage == 1:
                example.masked = mask(self.corpus, self.rows[number], self.nouns[number])
                example.text, example.things = example.masked.text, ()
            examples.append(example)
        examples += self._absent([self.rows[number] for number in chosen], kind, length, rng)
        if kind == "join":
            self._add_distant_rivals(examples[: len(chosen)], rng)
        for example in examples:
            example.with_raw &= rng.random() >= settings.raw_dropout
        if self.noise is not None and settings.corrupt:
            true = examples[: len(chosen)]
            examples += [corrupt(x, true, self.noise, rng) for x in true if rng.random() < settings.corrupt]
        for example in examples:
            if example.matches is None and (matches := self._matches(example, rng)):
                example.matches = matches.columns()
        return collate(examples)

    def _matches(self, example: Example, rng: np.random.Generator) -> Matches | None:
        if self.matcher is None:
            return None
        cells = None if rng.random() < self.recipe.augment.cell_dropout else example.footage.cells
        return Matches.of(self.matcher, Rows(example.footage.frames, cells), example.text, example.things)

    def _from_scoreboard(self, row: Row, length: int, rng: np.random.Generator) -> Example:
        """One window of its video. The matcher's columns see what lies round it too."""
        whole = augment.crop_round_moment(self.footage(row), CONTEXT_WINDOWS * length, rng)
        if rng.random() < self.recipe.augment.reverse:
            whole = augment.reverse(whole)
        start = augment.start_round_moment(
            whole.unlabelled() if rng.random() < ANYWHERE else whole, length, rng
        )
        example = Example(whole, self.corpus.text(row), things=self.corpus.things(row))
        if matches := self._matches(example, rng):
            example.matches = matches.columns()[start : start + length]
        if len(whole.frames) > length and not row.absent:
            example.elsewhere = self._best_match(whole.frames, example.text)
        example.footage = augment.crop(whole, start, start + length)
        example.with_raw = rng.random() >= self.recipe.augment.raw_dropout
        return example

    def _things(self, row: Row) -> list[EncodedText]:
        return self.corpus.things(row) if self.matcher else []

    def footage(self, row: Row) -> Footage:
        return footage_of(row, self.corpus)

    def _true(self, row: Row, kind: str, length: int, rng: np.random.Generator) -> Example:
        footage, text = self.footage(row), self.corpus.text(row)
        if row.saliency:  # Scores are tied to clips, so this footage is left as it is.
            scores = np.zeros(max(len(footage.frames), max(row.saliency_clips) + 1), np.float32)
            scores[list(row.saliency_clips)] = np.mean(row.saliency, axis=1)
            return Example(footage, text, scores[: len(footage.frames)] / max(scores.max(), 1e-6))
        if self.recipe.absent.cut_out and rng.random() < self.recipe.absent.cut_out:
            footage = augment.cut_elsewhere(footage, rng)
        return Example(self._dress(footage, row.vid, text, kind, length, rng), text, things=self._things(row))

    def _staged(self, row: Row, may_reword: bool, length: int, rng: np.random.Generator) -> Example:
        """A window of a take that may be longer, and may hold a better match elsewhere."""
        text, total = self.corpus.text(row), length * int(rng.choice([1, 3]))

        def other() -> np.ndarray | None:
            footage = self._unrelated(row.vid, text, rng)
            return footage and footage.frames

        if may_reword and self.stage.general and rng.random() < self.recipe.augment.plain_words:
            word, whole = self.stage.plain_word(total, rng)
            text, things = self.corpus.sentences.get(word), []
        else:
            whole, things = self.stage.returning(row, other, total, rng), self._things(row)
        example = Example(augment.crop_round_moment(whole, length, rng), text, things=things)
        if total > length and self.similarities is not None:
            example.elsewhere = self._best_match(whole.frames, text)
        return example

    def _dress(
        self, footage: Footage, vid: str, text: EncodedText, kind: str, length: int, rng: np.random.Generator
    ) -> Footage:
        """Augment true and absent examples alike, so that nothing but the content tells them apart."""
        settings = self.recipe.augment
        if rng.random() < settings.crop:
            footage = augment.crop_round_moment(footage, int(rng.integers(1, len(footage.frames) + 1)), rng)
        if kind == "join" and settings.linger and rng.random() < settings.linger:
            footage = augment.linger(footage, rng)
        if kind == "staged":
            rest, scenery = footage.frames, self._unrelated(vid, text, rng) or footage
            footage = staged(lambda: rest, lambda: rest, lambda: scenery.frames, length, rng).unlabelled()
        if kind == "shot":
            scenery = self._unrelated(vid, text, rng) or footage
            footage = augment.crop_round_moment(footage, length, rng)
            footage = augment.one_shot(footage, scenery.frames[:length], rng)
        if kind == "join":
            parts = [footage]
            while sum(len(part.frames) for part in parts) < length and (
                other := self._unrelated(vid, text, rng)
            ):
                parts.insert(int(rng.integers(len(parts) + 1)), other)
            if rng.random() < REPEAT:
                parts = [piece for part in parts if part is not footage for piece in (footage, part)][
                    :5
                ] or parts
            footage = augment.join(parts)
        if rng.random() < settings.reverse:
            footage = augment.reverse(footage)
        return augment.crop_round_moment(footage, length, rng)

    def _unrelated(self, vid: str, text: EncodedText, rng: np.random.Generator) -> Footage | None:
        """Another video, none of whose sentences resembles `text`."""
        sentence = unit(text.sentence)
        for _ in range(TRIES):
            other = self.vids[rng.integers(len(self.vids))]
            rows = self.by_video[other]
            sentences = unit(np.stack([self.corpus.text(row).sentence for row in rows]))
            if other != vid and (sentences @ sentence).max() < ALIKE:
                return self.footage(rows[0]).unlabelled()
        return None

    def _absent(self, rows: Sequence[Row], kind: str, length: int, rng: np.random.Generator) -> list[Example]:
        settings = self.recipe.absent

        def some(share: float) -> list[Row]:
            return [rows[i] for i in rng.integers(len(rows), size=int(share * len(rows) + rng.random()))]

        def example(footage: Footage, row: Row, text: EncodedText) -> Example:
            return Example(
                self._dress(footage, row.vid, text, kind, length, rng), text, things=self._things(row)
            )

        examples = []
        for row in some(settings.other_video):
            text = self.corpus.text(row)
            if other := self._unrelated(row.vid, text, rng):
                examples.append(example(other, row, text))
                if kind == "join" and self.similarities is not None and rng.random() < AS_WINDOW:
                    self._as_window(examples[-1], self.footage(row), rng)
        for row in some(settings.cut_out):
            rest = augment.cut_out(self.footage(row))
            if len(rest.frames) >= SHORTEST_CUT_OUT:
                examples.append(example(rest, row, self.corpus.text(row)))
        for row in some(settings.far_topic):
            text = self.corpus.sentences.get(self.far_topics[rng.integers(len(self.far_topics))])
            examples.append(example(self.footage(row).unlabelled(), row, text))
            # With its raw features, the network would learn that whole topics are never in a video.
            examples[-1].with_raw, examples[-1].things = self.similarities is None, ()
        for _ in some(settings.from_files if self.absent_rows else 0):
            row = self.absent_rows[rng.integers(len(self.absent_rows))]
            examples.append(example(self.footage(row), row, self.corpus.text(row)))
        return examples

    def _as_window(self, example: Example, rest: Footage, rng: np.random.Generator) -> None:
        """Let it stand for one window of a longer video, whose `rest` holds the moment."""
        example.elsewhere = self._best_match(rest.frames, example.text)
        if matches := self._matches(example, rng):
            example.matches = matches.columns(self._matches(replace(example, footage=rest), rng))

    def _add_distant_rivals(self, examples: Sequence[Example], rng: np.random.Generator) -> None:
        """Let the batch's other footage stand for the rest of a long video."""
        if self.similarities is None:
            return
        frames = np.concatenate([example.footage.frames for example in examples])
        for example in examples:
            if rng.random() < AS_WINDOW:
                example.elsewhere = self._best_match(frames[: rng.integers(1, len(frames) + 1)], example.text)

    def _best_match(self, frames: np.ndarray, text: EncodedText) -> float:
        assert self.similarities is not None
        return float(
            self.similarities.match(
                torch.from_numpy(frames.copy()), torch.from_numpy(unit(text.sentence))
            ).max()
        )

    def _read_far_topics(self, data: Path) -> list[str]:
        path = data / self.recipe.absent.far_topics
        try:
            records = [
                json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()
            ]
            sentences = [normalise(r["sentence"]) for r in records if r.get("split", "train") == "train"]
        except (OSError, ValueError, KeyError) as error:
            raise DataError(
                f"The far topics in {path} cannot be read as JSON lines with a `sentence`."
            ) from error
        if not sentences:
            raise DataError(f"{path} has no sentence in its train split.")
        chosen = np.random.default_rng(0).permutation(len(sentences))[: self.recipe.absent.far_topic_count]
        sentences = [sentences[number] for number in chosen]
        self.corpus.sentences.prepare(map(normalise, sentences))
        return sentences

    def _pick_nouns(self) -> dict[int, Noun]:
        """Not seeded by the run, so that runs share the encoded sentences."""
        settings, rng = self.recipe.reconstruction, np.random.default_rng(0)
        numbers = rng.permutation(len(self.rows))[: settings.sentences or None].tolist()
        encoded_here = self.corpus.text_folder is None
        queries = [normalise(self.rows[n].query) if encoded_here else self.rows[n].query for n in numbers]
        picked = pick_nouns(queries, settings.spacy_model, rng)
        nouns = {number: noun for number, noun in zip(numbers, picked, strict=True) if noun}
        if encoded_here:
            self.corpus.sentences.prepare(normalise(noun.hidden) for noun in nouns.values())
        return nouns


def footage_of(row: Row, corpus: Corpus) -> Footage:
    index = corpus.index(row)
    windows = np.array(row.windows, float).reshape(-1, 2)
    length = len(index.features)
    # The last clip is often short. A moment that runs to the video's end fills it.
    windows = np.where(windows >= index.duration - 1e-3, length, windows / index.clip_seconds)
    windows = np.minimum(windows, [length - 0.5, length])
    return Footage(normalise_streams(index.features, corpus.columns), windows, index.cells)
