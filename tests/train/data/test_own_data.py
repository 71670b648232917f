"""From videos and a spreadsheet to a checkpoint, through the command."""

import json
import shutil
import sys

import av
import numpy as np
import pytest

from ddm_vtg import Grounder
from ddm_vtg.backbones import Backbone
from tests.helpers.made_up import (
    launch,
    one_cpu_thread,  # noqa: F401
    write_data,
    write_lines,
)
from train.cli import main
from train.data.annotations import Row, read_annotations
from train.data.splits import as_json_lines, split_by_video
from train.loop.setup import load_data
from train.recipes.recipe import load_recipe

COLOURS = {"red": (220, 30, 30), "green": (30, 200, 30), "blue": (30, 30, 220)}


class MeanColour(Backbone):
    name, dim, frame_size = "mean colour", 3, (16, 16)

    def encode_frames(self, frames):
        return frames.mean((1, 2)).astype(np.float32)

    def encode_texts(self, texts):
        raise NotImplementedError


def write_video(path, colours):
    """A second of each colour."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", format="mp4") as file:
        stream = file.add_stream("libx264", rate=4, width=32, height=32)
        for colour in np.repeat(colours, 4):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((32, 32, 3), COLOURS[colour], "B"))))
        file.mux(stream.encode())


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(line, status=0):
        code, (out, err) = main(line.split()), capsys.readouterr()
        assert code == status and "Traceback" not in err, err
        return err if status else out + err * ("--json" not in line)

    return command


@pytest.fixture
def mean_colour(monkeypatch):
    monkeypatch.setattr("train.data.extract.load_backbone", lambda *_, **__: MeanColour())


def test_videos_and_a_spreadsheet_become_a_checkpoint_that_answers(command, tmp_path):
    """With the real backbone. Each sentence is the wrong colour's, so only training can get it right."""
    shown = {
        "red": "the blue sea",
        "green": "a ripe red tomato on a plate",
        "blue": "cows graze on green grass",
    }
    lines = ["My labels", "", "Video;Sentence;Start;End"]
    for number, order in enumerate(["red green blue", "green blue red", "blue red green"] * 2):
        colours = order.split()[:: 1 if number < 3 else -1]
        write_video(tmp_path / "videos" / f"Take {number}.mp4", colours)
        lines += [f"take {number}.MP4;{shown[c]};0:0{at};0:0{at + 1},0" for at, c in enumerate(colours)]
    (tmp_path / "labels.csv").write_text("\r\n".join(lines), encoding="utf-16")

    assert "6 videos encoded" in command("extract videos labels.csv --out data --hold-out 0.3 --fast")
    short = "--set schedule={epochs=1,min_steps=0}"
    command(f"fit finetune --data data --out tuned {short}")
    small = "--set model={width=16,blocks=1} --set schedule={min_steps=80,rate=0.01,average=0}"
    small += " --set augment={staged=0,plain_words=0}"  # They need more steps, and longer videos.
    assert "val.jsonl: R1@0.5" in command(f"fit scratch --data data --out run {small}")
    assert "was trained on" in command("calibrate run data/train.jsonl --features data/features", status=1)
    command("calibrate run data/val.jsonl --features data/features")
    assert "test.jsonl" in json.loads(command("evaluate run data/test.jsonl --features data/features --json"))

    write_video(tmp_path / "new.mp4", ["blue", "blue", "red", "green"])
    grounder = Grounder.load(tmp_path / "run", device="cpu")
    video = grounder.index(tmp_path / "new.mp4")
    answer = grounder.find(video, shown["red"])
    assert answer.calibrated and (answer.moments[0].start, answer.moments[0].end) == (2, 3)
    assert Grounder.load(tmp_path / "tuned", device="cpu").find(video, shown["red"]).calibrated  # Few labels.


def test_a_clip_only_checkpoint_answers_about_a_raw_video(command, tmp_path):
    """The bundled recipe on pre-extracted features, with a small random model in the place of OpenAI's."""
    import open_clip
    from safetensors.torch import save_file

    vision = {"image_size": 32, "patch_size": 16, "width": 16, "head_width": 8, "layers": 1}
    config = {"embed_dim": 16, "vision_cfg": vision, "text_cfg": {"width": 16, "heads": 2, "layers": 1}}
    write_lines(tmp_path / "clip" / "open_clip_config.json", [{"model_cfg": config}])
    save_file(open_clip.CLIP(**config).state_dict(), tmp_path / "clip" / "open_clip_model.safetensors")
    write_data(tmp_path)
    settings = "data.columns=[16] model={width=8,blocks=1} schedule.max_steps=1 reconstruction.epochs=0"
    settings += " data.backbone=open_clip:local-dir:clip:hidden"
    files = "--train train.jsonl --features features --text text"
    command(f"fit qvhighlights-clip {files} --out run --set " + " --set ".join(settings.split()))

    write_video(tmp_path / "new.mp4", ["red"] * 6)
    grounder = Grounder.load(tmp_path / "run", device="cpu")
    answer = grounder.find(grounder.index(tmp_path / "new.mp4"), "a dog runs")
    assert (answer.clip_seconds, len(answer.saliency)) == (2, 3) and answer.moments[0].end <= 6


@pytest.mark.usefixtures("mean_colour")
def test_extract_goes_on_past_a_bad_video_and_redoes_only_what_changed(command, tmp_path):
    videos, features = tmp_path / "videos", tmp_path / "data" / "features"
    write_video(videos / "day 1" / "a.b.mp4", ["red", "green"])
    for name in ("broken.mov", "._hidden.mp4", "notes.txt"):
        (videos / name).write_text("not a video")
    assert "1 of 2 videos cannot be read:\n  broken.mov: " in command("extract videos --out data", 1)
    assert np.load(features / "day 1" / "a.b.npz")["features"].argmax(1).tolist() == [0, 1]
    (videos / "broken.mov").unlink()
    assert "0 videos encoded, 1 already there" in command("extract videos --out data")
    write_video(videos / "day 1" / "a.b.mp4", ["blue", "blue"])
    assert "1 videos encoded" in command("extract videos --out data")
    assert "give --overwrite" in command("extract videos --out data --clip-seconds 2", 1)
    assert np.load(features / "day 1" / "a.b.npz")["features"].argmax(1).tolist() == [2, 2]
    command("extract videos --out data --clip-seconds 2 --overwrite")

    write_lines(tmp_path / "data" / "train.jsonl", [{"query": "a", "vid": "day 1/a.b", "start": 0, "end": 1}])
    np.savez(features / "0.npz", last_hidden_state=np.ones((2, 3)))
    corpus, _, _ = load_data(load_recipe("scratch", ["data.val=[]", "data.text=features"]), tmp_path / "data")
    assert (corpus.backbone_name, corpus.clip_seconds) == ("mean colour", 2)


@pytest.mark.usefixtures("mean_colour")
def test_extract_reports_rows_and_replaces_no_annotations(command, tmp_path):
    videos, labels = tmp_path / "videos", tmp_path / "labels.csv"
    write_video(videos / "one" / "a.mp4", ["red", "green"])
    shutil.copytree(videos / "one", videos / "two")
    line = "extract videos labels.csv --out data"

    labels.write_text("video,sentence,start,end\ngone,red,0,1\na,red,0,1\none/a,red,0,1")
    error = command(line, 1)
    assert "line 2: there is no video named gone" in error and "line 3: a could be one/a or two/a" in error
    assert not (tmp_path / "data").exists()
    labels.write_text("video,sentence,start,end\none/a,red,0,1\none/a,green,1,9")
    assert "labels.csv, line 3: the span 1-9 s is outside one/a, which lasts 2 s" in command(line, 1)
    labels.write_text("video,sentence,start,end\none/a,red,0,1\none/a,green,1,2")
    assert "none is held out" in command(line)
    labels.write_text("video,sentence,start,end\none/a,red,0,1")
    assert "train.jsonl holds other rows" in command(line, 1)
    assert "replace data/train.jsonl itself" in command(
        "extract videos data/train.jsonl --out data --overwrite", 1
    )
    assert len(read_annotations(tmp_path / "data" / "train.jsonl")) == 2
    command(f"{line} --overwrite")
    assert len(read_annotations(tmp_path / "data" / "train.jsonl")) == 1
    shutil.copy(videos / "one" / "a.mp4", videos / "one" / "a.mov")
    assert "would share one feature file" in command(line, 1)


@pytest.mark.usefixtures("mean_colour")
def test_extract_is_told_which_column_holds_the_sentences(command, tmp_path):
    write_video(tmp_path / "videos" / "a.mp4", ["red", "green"])
    (tmp_path / "labels.csv").write_text("video,label,description,start,end\na,red,checked twice,0,1")
    line = "extract videos labels.csv --out data"
    assert "Both 'label' and 'description'" in command(line, 1)
    command(f"{line} --sentence-column label")
    assert [row.query for row in read_annotations(tmp_path / "data" / "train.jsonl")] == ["red"]


@pytest.mark.slow
def test_two_processes_share_the_videos(tmp_path):
    write_video(tmp_path / "videos" / "0.mp4", ["red"])
    for number in (1, 2):
        shutil.copy(tmp_path / "videos" / "0.mp4", tmp_path / "videos" / f"{number}.mp4")
    (tmp_path / "labels.csv").write_text("video,sentence,start,end\n0,red,0,1\n1,red,0,1\n2,red,0,1")
    (tmp_path / "launched.py").write_text(
        """
import os, sys
import train.data.extract
from ddm_vtg.backbones import Backbone
from train.cli import main

class Rank(Backbone):
    name, dim, frame_size, encode_texts = "rank", 2, (16, 16), None
    def encode_frames(self, frames):
        return frames[:, 0, 0, :2] * 0.0 + [1 + int(os.environ["RANK"]), 1 + self.exact]

def load(name, device, exact):
    Rank.exact = exact
    return Rank()

train.data.extract.load_backbone = load
os.chdir(sys.argv[1])
sys.exit(main("extract videos labels.csv --out data".split()))
"""
    )
    launch("--mixed_precision=fp16", tmp_path / "launched.py", tmp_path)
    made = [np.load(tmp_path / "data" / "features" / f"{n}.npz")["features"].tolist() for n in range(3)]
    assert made == [[[1, 1]], [[2, 1]], [[1, 1]]]
    assert [len(read_annotations(path)) for path in (tmp_path / "data").glob("*.jsonl")] == [1, 1, 1]


def test_a_split_keeps_each_video_whole_and_is_read_back_as_it_was(tmp_path):
    rows = [Row(n, "ein Bär", f"v{n // 2}", 9.0, ((1.0, 2.5),) * (n % 2), kind="k") for n in range(40)]
    parts, backwards = split_by_video(rows, 0.15), split_by_video(rows[::-1], 0.15)
    sizes = [(len(part), len({row.vid for row in part})) for part in parts.values()]
    assert sizes == [(24, 12), (10, 5), (6, 3)]  # Val grows until it has five labelled moments.
    assert parts["test"] == backwards["test"][::-1]
    (tmp_path / "rows.jsonl").write_bytes(as_json_lines(rows))
    assert [Row(**vars(row) | {"source": ""}) for row in read_annotations(tmp_path / "rows.jsonl")] == rows


def test_score_prints_the_official_figures(command, shared_data, monkeypatch):
    monkeypatch.chdir(shared_data / "benchmarks")
    scores = json.loads(command("score qvhighlights_val_predictions.jsonl qvhighlights_val.jsonl --json"))
    official = json.loads((shared_data / "benchmarks" / "qvhighlights_val_metrics.json").read_text())
    assert scores == pytest.approx(official["brief"], abs=0.01)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit nothing --out run", "neither a recipe file nor"),
        ("fit tiny.toml --out run --set epochs", "written table.key=value"),
        ("fit tiny.toml --out run --features nowhere", "no folder of features"),
        ("fit tiny.toml --out tiny.toml", "tiny.toml/state cannot be used"),
        ("fit tiny.toml --out run --train nothing.csv", "nothing.csv"),
        ("extract nowhere --out data", "no folder of videos"),
        ("extract text --out data", "holds no video"),
        ("extract text --out data --clip-seconds 0", "--clip-seconds must be"),
        ("study nothing --out run", "no study named nothing"),
        ("score train.jsonl nothing.jsonl", "not a prediction"),
        ("push nowhere me/model", "not a checkpoint"),
    ],
)
def test_a_mistake_gets_a_message(command, tmp_path, line, cause):
    write_data(tmp_path, 1, 1)
    error = command(line, 1)
    assert error.startswith("Error: ") and cause in error


def test_a_missing_extra_is_named(command, monkeypatch):
    monkeypatch.delitem(sys.modules, "train.loop.fit", raising=False)
    monkeypatch.setitem(sys.modules, "accelerate", None)
    assert 'pip install ".[train]"' in command("fit default --out run", 1)
