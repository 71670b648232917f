import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import av
import pytest
from PIL import Image

from ddm_vtg import write_cut
from ddm_vtg.answers.deciding import SKIMMED
from ddm_vtg.cli import reading
from ddm_vtg.cli.arguments import main
from ddm_vtg.video import frames_at
from tests.helpers.videos import ffmpeg, needs_ffmpeg

DOG, GUITAR = "a white dog lies on the floor", "a man plays the guitar"
SAID = {"a": "Good morning to all of you.", "b": "Technology helps kids learn."}


@pytest.fixture
def run(capsys, sample):
    def call(*arguments):
        main([*map(str, arguments), "--device", "cpu"])
        return capsys.readouterr()

    return call


def length_of(path):
    with av.open(path) as container:
        return container.duration / av.time_base


def test_json_is_the_librarys_answer_one_line_a_query(run, grounder, sample, sample_path):
    lines = run("find", sample_path, DOG, GUITAR, "--json").out.splitlines()
    assert list(map(json.loads, lines)) == [a.to_dict() for a in grounder.find_all(sample, [DOG, GUITAR])]


def test_the_table_gives_the_verdict_and_no_control_character(run, sample_path):
    out = run("find", sample_path, DOG, GUITAR + "\x1b[2J").out
    assert f'"{DOG}": found' in out
    assert "0:07.0  0:11.0" in out
    assert "not in this video" in out
    assert "\x1b" not in out


def test_a_folder_is_ranked_and_a_bad_file_is_skipped(run, sample_path, tmp_path):
    shutil.copy(sample_path, tmp_path / "z.mp4")
    (tmp_path / "broken.mp4").write_text("not a video")
    run("cut", sample_path, "skyscrapers at night", tmp_path / "a.mp4", "--nudge-end", "-4")
    out, err = run("find", tmp_path, DOG, "--json")
    result = json.loads(out)
    assert "Skipped broken.mp4" in err
    assert (result["moments"][0]["video"], result["moments"][0]["start"]) == ("z.mp4", 7)
    assert {name: answer["found"] for name, answer in result["videos"].items()} == {
        "a.mp4": False,
        "z.mp4": True,
    }
    assert "z.mp4" in run("find", tmp_path, DOG).out


def test_a_folder_has_one_row_for_each_video_and_counts_only_videos(run, sample_path, tmp_path):
    write_cut(sample_path, [(7, 11), (0, 6), (7, 11)], tmp_path / "twice.mp4")
    write_cut(sample_path, [(0, 4)], tmp_path / "city.mp4")
    (tmp_path / "notes.mp4").write_text("not a video")
    out = run("find", tmp_path, DOG).out
    [row] = [line.split() for line in out.splitlines() if line.endswith(".mp4")]
    assert row[-2:] == ["2", "twice.mp4"] and "It is in 1 of 2 videos." in out


@needs_ffmpeg
def test_a_date_is_taken_from_the_metadata_or_else_the_name(run, sample_path, tmp_path):
    dates = {"tagged.mp4": "2019-07-14T10:00:00Z", "VID_20190101_100000.mp4": "2021-07-14T10:00:00Z"}
    for name, date in (dates | {"2019-03-03 park.mp4": "", "undated.mp4": ""}).items():
        tags = ("-metadata", f"title={name}", "-metadata", f"creation_time={date}")
        ffmpeg("-ss 8 -t 2 -i", sample_path, "-map_metadata -1", tags, tmp_path / name)
    result = json.loads(run("find", tmp_path, "a dog in 2019", "--json").out)
    assert result["found"] and result["videos"].keys() == {"tagged.mp4", "2019-03-03 park.mp4"}
    assert "known for 1 of the 4 videos" in run("find", tmp_path, "a dog in 2019").out


def test_a_folder_is_answered_roughly_first_and_its_likeliest_video_is_read_first(
    run, sample_path, tmp_path, monkeypatch
):
    monkeypatch.setattr("ddm_vtg.index.cache.cache_dir", lambda: tmp_path / ".cache")
    write_cut(sample_path, [(0, 3)], tmp_path / "a city.mp4")
    write_cut(sample_path, [(8, 10.5)], tmp_path / "the dog.mp4")
    rough = json.loads(run("find", tmp_path, DOG, "--rough", "--json").out)
    assert rough["moments"][0]["video"] == "the dog.mp4"
    assert all(answer["skimmed"] for answer in rough["videos"].values())

    order, index = [], reading.index
    monkeypatch.setattr(reading, "WORTH_A_SKIM", 1)
    monkeypatch.setattr(
        reading, "index", lambda *how, **args: order.append(how[1].name) or index(*how, **args)
    )
    out, err = run("find", tmp_path, DOG)
    assert order == ["the dog.mp4", "a city.mp4"]
    assert reading.ROUGH in err and "the dog.mp4" in err and SKIMMED in err and SKIMMED not in out
    assert reading.ROUGH not in run("find", tmp_path, DOG).err


@pytest.mark.parametrize(
    ("command", "options", "seconds"),
    [
        (["cut", DOG], ["--nudge-start", "-1"], 5),
        (["highlights", DOG], ["--seconds", "3"], 3),
        (["summarise"], ["--seconds", "6"], 6),
    ],
    ids=["cut", "highlights", "summarise"],
)
def test_videos_are_saved_at_their_length(run, sample_path, tmp_path, command, options, seconds):
    run(command[0], sample_path, *command[1:], tmp_path / "out.mp4", *options)
    assert length_of(tmp_path / "out.mp4") == pytest.approx(seconds, abs=0.25)


def test_cut_says_how_sure_it_is_and_takes_every_time(run, sample_path, tmp_path):
    twice = write_cut(sample_path, [(7, 11), (0, 6), (7, 11)], tmp_path / "twice.mp4")
    out = run("cut", twice, DOG, tmp_path / "one.mp4").out
    assert "Relevance" in out and "It happens 2 times: --all" in out
    run("cut", twice, DOG, tmp_path / "all.mp4", "--all")
    assert length_of(tmp_path / "all.mp4") == pytest.approx(8, abs=0.25)
    with pytest.raises(SystemExit, match="nothing to cut"):
        run("cut", twice, GUITAR, tmp_path / "none.mp4", "--all", "--strictness", "1")


def test_a_folder_is_asked_by_words_speech_and_a_picture_and_saved(run, sample_path, tmp_path):
    (folder := tmp_path / "Łódź").mkdir()
    for name in "ab":
        shutil.copy(sample_path, folder / f"{name}.mp4")
        (folder / f"{name}.srt").write_text(f"1\n00:00:01,000 --> 00:00:03,000\n{SAID[name]}\n")
    Image.fromarray(frames_at(sample_path, [9], 200)[0]).save(picture := tmp_path / "dog.jpg")
    lines = run("find", folder, f'he says "{SAID["b"]}"', "--like", picture, "--json").out.splitlines()
    said, like = (json.loads(line)["moments"][0] for line in lines)
    assert (said["video"], said["source"], said["line"]) == ("b.mp4", "speech", SAID["b"])
    assert like["found"] and (like["start"], like["end"]) == (7, 11)
    run("find", folder, DOG, "--save", tmp_path / "dogs.edl")
    assert all(name in (tmp_path / "dogs.edl").read_text("utf-8") for name in ("a.mp4", "b.mp4"))
    assert SAID["a"] in run("transcript", folder / "a.mp4").out


def test_a_verifier_that_is_missing_leaves_the_quick_answer(run, sample_path, tmp_path):
    out = run("find", sample_path, DOG, "--verify", "--verifier", tmp_path).out
    assert f'"{DOG}": found' in out and "this is the quick answer" in out


def test_a_file_is_overwritten_only_when_asked(run, sample_path, tmp_path):
    out = tmp_path / "moments.vtt"
    out.write_text("mine")
    with pytest.raises(SystemExit, match="exists already"):
        run("find", sample_path, DOG, "--save", out)
    assert out.read_text() == "mine"
    run("find", sample_path, DOG, "--save", out, "--overwrite")
    assert "00:00:07.000 --> 00:00:11.000" in out.read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["SAMPLE", "  "], "query is empty"),
        (["missing.mp4", DOG], "missing.mp4"),
        ([__file__, DOG], "not a video"),
        (["SAMPLE", DOG, "--level", "90"], "between 0 and 1"),
        (["SAMPLE", DOG, "--checkpoint", "./nowhere"], "no checkpoint folder"),
    ],
    ids=["empty query", "no video", "not a video", "level", "no checkpoint"],
)
def test_bad_input_gets_one_sentence(run, sample_path, arguments, cause):
    with pytest.raises(SystemExit, match=cause) as stopped:
        run("find", *(sample_path if argument == "SAMPLE" else argument for argument in arguments))
    assert "\n" not in stopped.value.code


def test_a_model_that_cannot_be_downloaded_gets_one_sentence(sample_path, tmp_path):
    class EmptyHub(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), EmptyHub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        folders = dict.fromkeys(("HF_HOME", "HF_HUB_CACHE", "DDM_VTG_CACHE"), str(tmp_path))
        done = subprocess.run(
            [sys.executable, "-m", "ddm_vtg", "find", sample_path, DOG],
            env=os.environ | folders | {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"},
            capture_output=True,
            text=True,
        )
        hub.shutdown()
    assert (done.returncode, done.stdout) == (1, "")
    assert "Traceback" not in done.stderr
    assert "download" in done.stderr.splitlines()[-1]
