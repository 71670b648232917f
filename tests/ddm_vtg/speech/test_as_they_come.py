"""Subtitles and sound as people have them, each with its right result."""

import shutil
import subprocess
import unicodedata
from dataclasses import replace

import numpy as np
import pytest

from ddm_vtg import DataError, ModelError, write_cut
from ddm_vtg.speech import Speech, quotations, read_subtitles
from ddm_vtg.speech.subtitles import subtitles_beside
from ddm_vtg.speech.transcript import Transcript, Word
from ddm_vtg.tracks import Made, Tracks
from ddm_vtg.video import sound_blocks
from tests.helpers.videos import ffmpeg, index, make_video


def cues(path, *texts, encoding="utf-8"):
    blocks = (
        f"{n + 1}\n00:00:{1 + 3 * n:02},000 --> 00:00:{3 + 3 * n:02},000\n{x}\n\n"
        for n, x in enumerate(texts)
    )
    path.write_bytes("".join(blocks).encode(encoding))
    return path


def texts(transcript):
    return [line.text for line in transcript.lines]


def transcript(path):
    return Speech("cpu").transcript(Tracks(), index(path))


@pytest.mark.parametrize(
    ("line", "quotation", "said"),
    [
        ("We opened in 2017.", "twenty seventeen", True),
        ("We opened in 2017.", "opened in two thousand and seventeen", True),
        ("We opened in twenty seventeen.", "opened in 2017", True),
        ("It costs $25.", "twenty five dollars", True),
        ("We live in Łódź.", "lodz", True),
        ("He came 21st, in room 15.", "twenty-first", True),
        ("歡迎來到我們的學校", "欢迎来到我们的学校", True),
        ("The server isn't running today.", "the server is not running", True),
        ("No, the servers are running today.", "the server are running", True),
        ("We opened in 2017.", "we opened in 2019", False),
        ("We opened the second of our shops in 2017.", "we opened the second of our shops in 2019", False),
        ("It costs $25.", "it costs $95", False),
        (
            "There are thirteen people in the waiting room.",
            "there are fourteen people in the waiting room",
            False,
        ),
        ("The server is not running.", "is running", False),
        ("The backup server isn't running today.", "the backup server is running today", False),
        ("The backup server is running today.", "the backup server is not running today", False),
        ("Der Zug fährt heute nicht nach Berlin.", "der Zug fährt heute nach Berlin", False),
    ],
)
def test_numbers_and_scripts_may_be_written_either_way_but_never_differ(line, quotation, said):
    words = list(line) if " " not in line else [f" {word}" for word in line.split()]
    heard = Transcript.of_words([Word(n, n + 1, word) for n, word in enumerate(words)])
    assert (quotations(heard, quotation)[0].score >= 0.5) == said


def test_rolling_captions_and_named_cues_hold_only_what_is_said(tmp_path):
    (path := tmp_path / "a.vtt").write_text(
        "WEBVTT\nKind: captions\n\nfirst-cue\n"
        "00:00:01.000 --> 00:00:03.990\ngood<00:00:01.400><c> morning</c>\n\n"
        "00:00:03.990 --> 00:00:04.000\ngood morning\n \n\nNOTE check this\n\n"
        "00:00:04.000 --> 00:00:06.990\ngood morning\n<v Ana>the ferry<00:00:04.800><c> leaves</c>\n"
    )
    assert texts(read_subtitles(path)) == ["good morning", "the ferry leaves"]


def test_layers_and_drawings_are_not_speech(tmp_path):
    rows = [(0, 1, r"{\blur3}At noon."), (1, 1, r"{\bord0}At noon."), (0, 4, r"{\p1}m 0 0 l 9 9{\p0}")]
    (path := tmp_path / "a.ass").write_text(
        "[Script Info]\nScriptType: v4.00+\n\n[Events]\n"
        "Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
        + "".join(f"Dialogue: {n},0:00:0{at}.00,0:00:0{at + 2}.00,Default,,0,0,0,,{x}\n" for n, at, x in rows)
    )
    assert texts(read_subtitles(path)) == ["At noon."]


def test_a_file_that_is_not_utf_8_is_warned_of(tmp_path):
    assert "UTF-8" in read_subtitles(cues(tmp_path / "a.srt", "Доброе утро", encoding="cp1251")).warnings[0]
    path = cues(tmp_path / "b.srt", "Доброе утро", "X")
    assert not read_subtitles(path).warnings
    path.write_bytes(path.read_bytes().replace(b"X", b"\xe9"))
    assert "UTF-8" in read_subtitles(path).warnings[0]


def test_a_media_servers_names_are_taken_and_another_videos_are_not(tmp_path):
    own = ["film.srt", "film.en.default.srt", "film.English.srt", "film.French.srt", "film.es-419.srt"]
    for name in (*own, "film.en.forced.srt", "film.part2.mp4", "film.part2.en.srt", "filmed.srt"):
        (tmp_path / name).touch()
    assert [path.name for path in subtitles_beside(tmp_path / "film.mp4")][:3] == own[:3]
    assert {path.name for path in subtitles_beside(tmp_path / "film.mp4")} == set(own)


@pytest.mark.parametrize("forms", [("NFC", "NFD"), ("NFD", "NFC")])
@pytest.mark.parametrize("stem", ["Café", "서울", "がっこう"])
def test_names_in_different_unicode_forms_belong_together(tmp_path, stem, forms):
    video, own = (unicodedata.normalize(form, stem) for form in forms)
    for name in (f"{own}.srt", f"{own}.en.vtt", f"{video}.part2.mp4", f"{own}.part2.srt", "Cafe.srt"):
        (tmp_path / name).touch()
    assert [path.suffix for path in subtitles_beside(tmp_path / f"{video}.mp4")] == [".srt", ".vtt"]


@pytest.mark.ffmpeg
def test_an_empty_or_broken_file_gives_way_to_a_good_one(tmp_path):
    path = make_video(tmp_path / "film.mp4", 4)
    (tmp_path / "film.srt").touch()
    assert not transcript(path).lines
    (tmp_path / "film.vtt").write_text("These are only my notes.")
    with pytest.raises(DataError, match=r"film\.vtt"):
        transcript(path)
    cues(tmp_path / "film.fr.srt", "Bonjour.")
    assert texts(transcript(path)) == ["Bonjour."]


@pytest.mark.ffmpeg
def test_the_whole_track_in_the_sounds_language_is_chosen(tmp_path):
    inputs = [
        x for name in ("Schild", "Hello", "Hallo") for x in ("-i", cues(tmp_path / f"{name}.srt", name))
    ]
    tags = "-metadata:s:a language=ger -metadata:s:s language=deu -metadata:s:s:0 title=Forced"
    tags += " -metadata:s:s:1 language=eng -disposition:s:1 default -map 0 -c copy"
    plain = make_video(tmp_path / "plain.mp4", 4, sound=True)
    ffmpeg("-i", plain, *inputs, "-map 1 -map 2 -map 3", tags, path := tmp_path / "a.mkv")
    assert texts(said := transcript(path)) == ["Hallo"] and not said.warnings
    ffmpeg("-i", plain, *inputs, "-map 1 -map 2", tags, path := tmp_path / "b.mkv")
    assert "another language" in transcript(path).warnings[0]


def loudness(path, pitch):
    sound = np.concatenate([block.sum(0) for block, _ in sound_blocks(path, 0, 2, 10)])[:32_000]
    return np.abs(np.fft.rfft(sound, 32_000))[2 * pitch] / 16_000


@pytest.mark.ffmpeg
@pytest.mark.parametrize(
    ("tag", "mixed"), [("title=Microphone", True), ("language=fra", False), ("title=Commentary", False)]
)
def test_a_second_track_is_heard_and_cut_unless_it_stands_in_for_the_first(tmp_path, tag, mixed):
    tones = "-f lavfi -i sine=220:d=3 -f lavfi -i sine=700:d=3 -map 0 -map 1 -map 2 -c:v copy -c:a aac"
    ffmpeg(
        "-i",
        make_video(tmp_path / "plain.mp4", 3),
        tones,
        f"-metadata:s:a:1 {tag}",
        path := tmp_path / "a.mkv",
    )
    for each in (path, write_cut(path, [(0, 3)], tmp_path / "cut.mp4")):
        assert loudness(each, 220) > 0.03 and (loudness(each, 700) > 0.03) == mixed


@pytest.mark.ffmpeg
def test_an_inverted_channel_does_not_cancel_the_voice(tmp_path):
    tone = "-f lavfi -i sine=700:d=3 -af pan=stereo|c0=c0|c1=-1*c0 -c:v copy"
    ffmpeg("-i", make_video(tmp_path / "plain.mp4", 3), tone, path := tmp_path / "a.mp4")
    assert loudness(path, 700) > 0.05


def test_a_phrase_twice_in_one_caption_is_one_occurrence(grounder, sample, sample_path, tmp_path):
    cues(tmp_path / "a.srt", "Mind the gap, mind the gap.", "Doors closing.", "Mind the gap.")
    answer = grounder.find(
        replace(sample, path=shutil.copy(sample_path, tmp_path / "a.mp4")), 'he says "mind the gap"'
    )
    assert [(m.start, m.end) for m in answer.occurrences] == [(1, 3), (7, 9)]


def test_a_word_with_no_length_still_has_a_cue():
    [line] = Transcript.of_words([Word(2, 2, " Yes.")]).lines
    assert line.start == 2 < line.end


def test_a_version_1_transcript_that_heard_nothing_is_made_again(tmp_path):
    for version, made in (1, Made()), (2, Made((), 9, True)):
        (path := tmp_path / "a").write_text(
            f'{{"version": {version}, "words": [], "until": 9, "whole": true}}'
        )
        assert Speech().load(path) == made


@pytest.mark.slow
@pytest.mark.ffmpeg
def test_both_languages_of_one_window_are_written_down_from_the_second_track(tmp_path):
    if not shutil.which("espeak-ng"):
        pytest.skip("espeak-ng makes the voices")
    lines = {"en-us": "The train leaves the station at noon. Please bring a warm coat."}
    lines["es"] = "Buenos días a todos, mañana vamos a visitar el museo de la ciudad con los niños."
    for voice, text in lines.items():
        subprocess.run(
            ["espeak-ng", "-v", voice, "-s", "150", "-w", tmp_path / f"{voice}.wav", text], check=True
        )
    inputs = (
        "-i",
        make_video(tmp_path / "plain.mp4", 12, 2),
        "-i",
        tmp_path / "en-us.wav",
        "-i",
        tmp_path / "es.wav",
    )
    ffmpeg(
        *inputs,
        "-filter_complex sine=220:d=12[tone];[1]apad=pad_dur=1[a];[a][2]concat=2:0:1[voice]",
        "-map 0:v -map [tone] -map [voice] -c:v copy",
        path := tmp_path / "a.mp4",
    )
    said = transcript(path)
    assert all(quotations(said, x)[0].score > 0.5 for x in ("bring a warm coat", "vamos a visitar el museo"))
    assert all(word.end > word.start for line in said.lines for word in line.words)


@pytest.mark.parametrize("words", ["CUDA out of memory.", "DefaultCPUAllocator: can't allocate memory"])
def test_whisper_says_that_memory_ran_out_and_not_that_it_is_damaged(monkeypatch, tmp_path, words):
    from ddm_vtg.speech import whisper

    def full(*_, **__):
        raise RuntimeError(words)

    monkeypatch.setattr(whisper, "model_folder", lambda *_: tmp_path)
    monkeypatch.setattr("transformers.WhisperProcessor.from_pretrained", full)
    with pytest.raises(ModelError, match="not enough memory"):
        whisper.Whisper("cpu").words(np.zeros(16_000, np.float32), [(0, 16_000)])
