"""From the published files to a data folder that the Charades recipes read."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from ddm_vtg.errors import DataError
from ddm_vtg.files import write_whole

from ...data.annotations import Row, read_annotations
from ...data.corpus import Corpus
from ...data.features import read_features, write_arrays
from ...data.splits import as_json_lines, split_by_video
from ..runs import Changes, Run, Runs

ANNOTATIONS = "charades/charades_test.jsonl"
EMBEDDINGS = "charades/embeddings"
HOLD_OUT = 0.15  # The share of the videos for val, and again for test.


class Benchmark:
    """The split, and the runs on it. Making one writes the split to `charades/` in the runs' data folder."""

    def __init__(self, source: Path, runs: Runs, part: str) -> None:
        """`source` holds the published files. `part`, "val" or "test", is the one that is scored."""
        self.source, self.runs, self.part = source, runs, part
        self.folder = runs.data / "charades"
        if self.folder.resolve() == (source / "charades").resolve():
            raise DataError("The study's split would replace files in --data: choose another --out.")
        if not (source / ANNOTATIONS).is_file() or not (source / EMBEDDINGS).is_dir():
            raise DataError(f"The Charades studies need {source / ANNOTATIONS} and {source / EMBEDDINGS}.")

        rows = read_annotations(source / ANNOTATIONS)
        self.split = split_by_video(rows, HOLD_OUT)
        if any(len({row.vid for row in part}) < 2 for part in self.split.values()):
            raise DataError(f"{source / ANNOTATIONS} has too few videos to give val and test two each.")
        _copy_features(source / EMBEDDINGS, self.folder / "clip", rows)
        for name, part_rows in self.split.items():
            write_whole(self.folder / f"{name}.jsonl", as_json_lines(part_rows))

    @property
    def rows(self) -> list[Row]:
        """The true queries that are scored."""
        return self.split[self.part]

    @cached_property
    def corpus(self) -> Corpus:
        corpus = self.runs.loaded[0]
        corpus.prepare(self.rows, self.runs.base.data.overrun)
        return corpus

    def trained(self, changes: Changes, name: str = "") -> list[Run]:
        """One run for each seed."""
        name = name or self.runs.name(changes)
        return [self.runs.train(name, changes, seed) for seed in range(self.runs.seeds)]

    def conditions(self) -> str:
        """The sentence that starts each table's note."""
        videos = len({row.vid for row in self.rows})
        return (
            f"On the {len(self.rows)} queries of {videos} {self.part} videos, after training on "
            f"{len(self.split['train'])} queries. Mean and standard deviation over {self.runs.seeds} seeds."
        )


def _copy_features(embeddings: Path, features: Path, rows: Sequence[Row]) -> None:
    """The published files have names such as `3MSZA__ViT-B_32__fps_1.npz`, and a key of their own."""
    published = {path.stem.partition("__")[0]: path for path in embeddings.glob("*.npz")}
    vids = {row.vid for row in rows}
    if missing := sorted(vids - published.keys()):
        raise DataError(f"{embeddings} has no file for {len(missing)} of the videos, such as {missing[0]}.")
    for vid in vids:
        path = features / f"{vid}.npz"
        if not path.exists():
            write_arrays(path, features=read_features(published[vid], "image_embeddings").matrix)
