"""What is said: subtitles as people save them, matching, and the stored transcript."""

import shutil
import subprocess
from dataclasses import replace

import pytest

from ddm_vtg import DataError, save_moments
from ddm_vtg.index import IndexCache
from ddm_vtg.speech import Speech, quotations
from ddm_vtg.speech.subtitles import read_subtitles, subtitles_beside
from ddm_vtg.speech.transcript import Transcript, Word
from ddm_vtg.tracks import Made, Tracks
from tests.helpers import STORED
from tests.helpers.answers import HOSTILE, make_answer
from tests.helpers.videos import ffmpeg, index, make_video

LINES = [
    (1.0, 3.5, "Technology helps kids learn."),
    (9.0, 12.0, "Whisk the eggs and pour them into the pan."),
    (18.0, 21.0, "The café's train leaves at 9 o'clock."),
]
SRT = "".join(
    f"{n}\n00:00:{start:06.3f} --> 00:00:{end:06.3f}\n".replace(".", ",") + f"{text}\n\n"
    for n, (start, end, text) in enumerate(LINES, 1)
)
VTT = "WEBVTT\n\n" + SRT.replace(",", ".")
TTML = '<tt xmlns="http://www.w3.org/ns/ttml"><body><div>{}</div></body></tt>'.format(
    "".join(
        f'<p begin="00:00:{start:06.3f}" end="00:00:{end:06.3f}">{text}</p>' for start, end, text in LINES
    )
)


def transcript(video):
    return Speech("cpu").transcript(Tracks(), video)


def lines_of(transcript):
    return [(line.start, line.end, line.text) for line in transcript.lines]


@pytest.fixture
def talk(sample, sample_path, tmp_path):
    """The sample, with subtitles beside it."""
    (tmp_path / "talk.en.srt").write_text(SRT, "utf-8")
    return replace(sample, path=shutil.copy(sample_path, tmp_path / "talk.mp4"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.srt", SRT.encode()),
        ("a.srt", SRT.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.srt", SRT.encode("utf-16")),
        ("a.srt", SRT.encode("cp1252")),
        ("a.srt", SRT.replace("kids", "<i>kids</i>").replace("eggs and", "eggs\nand").encode()),
        ("a.srt", SRT.replace("Whisk", "[music] Whisk").rstrip().encode()),
        ("a.vtt", VTT.encode()),
        ("a.ttml", TTML.encode()),
    ],
)
def test_subtitles_read_the_same_however_they_were_saved(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert lines_of(read_subtitles(tmp_path / name)) == LINES


@pytest.mark.parametrize(
    "text",
    [
        "These are my notes.",
        '<tt xmlns="http://www.w3.org/ns/ttml"><body><div><p begin="1',
        '{"segments": [1], "text": 2, "language": 3}',
        '{"a": 1}',
    ],
)
def test_a_file_that_holds_no_subtitles_is_named(tmp_path, text):
    (tmp_path / "a.srt").write_text(text)
    with pytest.raises(DataError, match=r"a\.srt"):
        read_subtitles(tmp_path / "a.srt")


def test_only_a_videos_own_subtitles_are_taken_and_never_its_saved_moments(tmp_path):
    for name in ("talk.de.srt", "talk.en.vtt", "talk2.srt", "talk.chapters.vtt"):
        (tmp_path / name).write_text(SRT, "utf-8")
    assert [x.name for x in subtitles_beside(tmp_path / "talk.mp4")] == ["talk.en.vtt", "talk.de.srt"]
    assert read_subtitles(save_moments(make_answer(), tmp_path / "talk.srt")) is None


@pytest.mark.ffmpeg
@pytest.mark.parametrize(("suffix", "codec"), [(".mp4", "mov_text"), (".mkv", "srt")])
def test_a_subtitle_track_is_the_transcript(tmp_path, suffix, codec):
    (tmp_path / "lines.srt").write_text(SRT, "utf-8")
    plain, path = make_video(tmp_path / "plain.mp4", 22, 2), tmp_path / f"talk{suffix}"
    ffmpeg("-i", plain, "-i", tmp_path / "lines.srt", f"-c:v copy -c:s {codec}", path)
    assert lines_of(transcript(index(path))) == LINES


@pytest.mark.parametrize(
    ("quotation", "said"),
    [
        ("technology helps kids learn", True),
        ("whisk the egg and poor them", True),
        ("the train leaves at nine o'clock", True),
        ("technology hurts the economy", False),
        ("pour the milk into a glass", False),
    ],
)
def test_a_quotation_forgives_what_was_misheard_and_no_more(tmp_path, quotation, said):
    (tmp_path / "a.srt").write_text(SRT, "utf-8")
    assert (quotations(read_subtitles(tmp_path / "a.srt"), quotation)[0].score >= 0.5) == said


def test_a_quotation_is_found_in_speech_with_its_line(grounder, talk):
    answer = grounder.find(talk, 'where he says "technology helps kids learn"')
    best = answer.moments[0]
    assert answer.found and (best.start, best.end, best.line) == LINES[0] and best.source == "speech"
    assert answer.calibrated and not answer.warnings
    assert not grounder.find(talk, 'he says "the weather is lovely today"').found
    assert grounder.find(talk, 'a sign that says "technology"').moments[0].source == "writing"


def test_in_a_silent_file_a_quotation_is_not_found_and_a_talker_is_the_pictures(grounder, sample):
    sample = replace(sample, recording=replace(sample.recording, has_sound=False, cache=None))
    quoted = grounder.find(sample, 'where he says "technology helps kids learn"')
    assert not quoted.found and "No speech" in quoted.warnings[0]
    talker = grounder.find(sample, "a cockatoo talks about food")
    assert talker.moments[0].source == "picture" and "only where the picture fits" in talker.warnings[0]


@pytest.mark.slow
def test_a_topic_matches_by_meaning(grounder, talk):
    answer = grounder.find(talk, "she talks about cooking an omelette")
    assert answer.found and (answer.moments[0].start, answer.moments[0].end) == LINES[1][:2]
    assert not grounder.find(talk, "she talks about football").found


@pytest.mark.slow
def test_a_topic_is_found_in_speech_of_another_language(grounder, sample, sample_path, tmp_path):
    (tmp_path / "fr.srt").write_text(
        "1\n00:00:01,000 --> 00:00:03,000\nDemain il va pleuvoir sur la côte et le soir sera froid.\n\n"
        "2\n00:00:11,000 --> 00:00:14,000\nMon frère a marqué deux buts pendant le match.\n",
        "utf-8",
    )
    french = replace(sample, path=shutil.copy(sample_path, tmp_path / "fr.mp4"))
    answer = grounder.find(french, "the narrator mentions the weather")
    assert answer.found and (answer.moments[0].start, answer.moments[0].end) == (1, 3)


def test_a_transcript_saves_as_text_that_reads_back(tmp_path):
    said = Transcript.of_words([Word(0, 1, " Hello"), Word(1, 2, " there."), Word(5, 6, f" {HOSTILE}")])
    back = read_subtitles(said.save(tmp_path / "said.srt"))
    assert lines_of(back)[0] == (0, 2, "Hello there.") and "<b>dog</b>" in back.lines[1].text


def test_a_version_1_transcript_opens_and_whisper_is_not_run_again(sample, tmp_path):
    shutil.copy(STORED / "version-1.transcript", tmp_path / f"{sample.recording.sha256}.transcript")
    video = replace(sample, recording=replace(sample.recording, cache=str(tmp_path)))
    assert lines_of(transcript(video)) == [(1.0, 2.0, "Good morning."), (4.0, 4.5, "Łódź")]
    (tmp_path / "torn").write_text('{"version": 1, "wor')
    assert Speech().load(tmp_path / "torn") == Made()


@pytest.mark.slow
@pytest.mark.ffmpeg
def test_whisper_times_words_after_a_long_gap_and_keeps_them(tmp_path):
    if "flite" not in subprocess.check_output(["ffmpeg", "-v", "error", "-filters"], text=True):
        pytest.skip("this ffmpeg has no voice")
    voice = "flite=text='the weather is very nice this morning':voice=slt,adelay=20000,apad=whole_dur=30"
    plain, path = make_video(tmp_path / "plain.mp4", 30, 2), tmp_path / "talk.mp4"
    ffmpeg("-i", plain, "-f lavfi -i", (voice,), "-c:v copy", path)
    said = transcript(index(path, cache=IndexCache(tmp_path / "cache")))
    [line] = said.lines
    assert quotations(said, "very nice this morning")[0].score > 0.5
    assert line.start == pytest.approx(20.2, abs=0.6) and line.end < 24
    assert Speech().load(next((tmp_path / "cache").glob("*.transcript"))).whole


@pytest.mark.slow
def test_a_yawn_over_music_is_not_speech(sample):
    assert not transcript(replace(sample, recording=replace(sample.recording, cache=None))).lines
