"""Label files as other programs write them."""

import datetime
import json

import openpyxl
import pytest

from ddm_vtg.errors import DataError
from train.data.annotations import Row, read_annotations
from train.data.splits import split_by_video, warn_if_too_few

WANTED = [("park", "a dog", ((4, 8),)), ("park", "a bird", ((83, 90.5),))]
TIMES = "Begin Time - {0}\tEnd Time - {0}\tDuration - {0}\tdescription"
BORIS_8 = (
    "Observation id,Source,Time offset (s),Media duration (s),Subject,Behavior,Behavior type,"
    "Start (s),Stop (s),Media file name\n"
)
BORIS_EVENTS = "Observation id,Description,Subject,Behavior,Behavior type,Time,Media file name\n"
FILES = {
    "elan.txt": TIMES.format("ss.msec")
    + "\tFile\n4.0\t8.0\t4.0\ta dog\tpark.mp4\n83.0\t90.5\t7.5\ta bird\tpark.mp4\n",
    "park.txt": TIMES.format("msec") + "\n4000\t8000\t4000\ta dog\n83000\t90500\t7500\ta bird\n",
    "park.tsv": "default\t\t00:00:04.000\t4.0\t00:00:08.000\t8.0\t00:00:04.000\t4.0\ta dog\n"
    "default\t\t00:01:23.000\t83.0\t00:01:30.500\t90.5\t00:00:07.500\t7.5\ta bird\n",
    "captions.json": json.dumps(
        {"park": {"duration": 95, "timestamps": [[4, 8], [83, 90.5]], "sentences": ["a dog", " a bird"]}},
        indent=1,
    ),
    "lengths.csv": "video,sentence,start,duration\npark.mp4,a dog,4,4\npark.mp4,a bird,1:23,7.5\n",
    "blank.csv": "video,sentence,start,end\npark.mp4,a dog,4,8\n,a bird,83,90.5\n",
    "epic.csv": "narration_id,participant_id,video_id,narration_timestamp,start_timestamp,stop_timestamp,"
    "start_frame,stop_frame,narration,verb,noun,all_nouns\n"
    "park_0,P01,park,00:00:04.560,00:00:04.00,00:00:08.00,240,480,a dog,see,dog,\"['dog', 'ball']\"\n"
    "park_1,P01,park,,00:01:23.00,00:01:30.50,4980,5430,a bird,see,bird,['bird']\n",
    # BORIS 7, with two columns of the user's own.
    "boris-7.csv": "Observation id,Description,Media file,Total length,Start time,Stop time,Subject,Behavior,"
    "Modifiers,Behavior type,Start (s),Stop (s),Duration (s)\n"
    "one,Morning,T:/Field work/park.mp4,95.000,09:00,09:02,No focal subject,a dog,,STATE,4.000,8.000,4.000\n"
    "one,Morning,T:/Field work/park.mp4,95.000,09:00,09:02,Robin,a bird,,STATE,83.000,90.500,7.500\n",
    "boris-7-events.tsv": "Observation id\tone\nMedia file(s)\t\nPlayer #1\t/films/park.mp4\n"
    "Description\tMorning\nTime offset (s)\t10.0\n\nTime\tMedia file path\tSubject\tBehavior\tStatus\n"
    "14.000\t/films/park.mp4\t\ta dog\tSTART\n18.000\t/films/park.mp4\t\ta dog\tSTOP\n"
    "93.000\t/films/park.mp4\t\ta bird\tSTART\n100.500\t/films/park.mp4\t\ta bird\tSTOP\n",
    "boris-saved-again.csv": "Media file;Behavior;Behavior type;Start (s);Stop (s)\n"
    "park.mp4;a dog;STATE;4,000;8,000\npark.mp4;a bird;STATE;83,000;90,500\n",
    "boris-8.csv": BORIS_8
    + "one,player #1:park.mp4|player #2:side.mp4,-5,95.000|95.000,Rex,a dog,STATE,-1.000,3.000,park.mp4\n"
    "one,player #1:park.mp4|player #2:side.mp4,-5,95.000|95.000,Robin,a bird,STATE,78.000,85.500,park.mp4\n",
}


def read(path, **options):
    return [(row.vid, row.query, row.windows) for row in read_annotations(path, **options)]


def saved(folder, text):
    (folder / "labels.csv").write_text(text)
    return folder / "labels.csv"


@pytest.mark.parametrize("name", FILES)
def test_each_layout_gives_the_same_rows(tmp_path, name):
    (tmp_path / name).write_text(FILES[name])
    assert read(tmp_path / name) == WANTED


def test_a_workbook_is_read_as_it_shows(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Video", "Sentence", "Start", "End"])
    book.active.append(["park.mp4", "a dog", 4, 8])
    book.active.append([None, "a bird", datetime.time(1, 23), 90.5])
    book.active["C3"].number_format = "h:mm"  # What Excel makes of a typed 1:23.
    book.save(tmp_path / "labels.xlsx")
    assert read(tmp_path / "labels.xlsx") == WANTED
    (tmp_path / "labels.xlsx").write_text("not a workbook")
    with pytest.raises(DataError, match="not an Excel workbook"):
        read(tmp_path / "labels.xlsx")


def test_boris_events_pair_by_subject_and_points_are_left_out(tmp_path):
    events = ["Rex,runs,START,1", "Bo,runs,START,2", "Bo,barks,POINT,3", "Bo,runs,STOP,4", "Rex,runs,STOP,9"]
    text = BORIS_EVENTS + "".join(f"one,Morning,{event}.000,E:\\films\\park.mp4\n" for event in events)
    with pytest.warns(UserWarning, match="point events .* left out: 1"):
        assert read(saved(tmp_path, text)) == [("park", "runs", ((2, 4), (1, 9)))]


def test_boris_times_run_on_through_an_observations_videos(tmp_path):
    playlist = "one,player #1:/films/a.mp4;/films/b.mp4,0,60.000;30.000,Rex"
    events = ["runs,STATE,50.000,65.500,/films/a.mp4", "sits,STATE,70.000,80.000,/films/b.mp4"]
    assert read(saved(tmp_path, BORIS_8 + "".join(f"{playlist},{event}\n" for event in events))) == [
        ("a", "runs", ((50, 60),)),
        ("b", "runs", ((0, 5.5),)),
        ("b", "sits", ((10, 20),)),
    ]


def test_boris_videos_of_one_name_keep_their_folders(tmp_path):
    paths = ["D:/study/day 1/cam.mp4", "D:/study/day 2/cam.mp4", "D:/study/day 2/gate.mp4"]
    text = "".join(f"{n},player #1:{x},0,9.000,Rex,runs,STATE,1.000,2.000,{x}\n" for n, x in enumerate(paths))
    assert [vid for vid, _, _ in read(saved(tmp_path, BORIS_8 + text))] == ["day 1/cam", "day 2/cam", "gate"]


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        (["START,1,a.mp4"], "line 2: This START has no STOP"),
        (["START,1,a.mp4", "STOP,2,a.mp4", "STOP,3,a.mp4"], "line 4: It is neither a START nor"),
        (["POINT,1,a.mp4"], "no state events"),
        (["START,1,a.mp4", "STOP,2,a.mp4", "START,70,b.mp4", "STOP,80,b.mp4"], "line 4: .* several videos"),
    ],
)
def test_boris_events_that_make_no_span_are_named(tmp_path, events, cause):
    with pytest.raises(DataError, match=cause):
        read(saved(tmp_path, BORIS_EVENTS + "".join(f"one,,Rex,runs,{event}\n" for event in events)))


@pytest.mark.parametrize(
    ("wanted", "other"), [("label", "description"), ("Text", "Action"), ("narration", "event")]
)
def test_two_columns_that_could_hold_the_sentence_need_a_choice(tmp_path, wanted, other):
    row = {"video": "park.mp4", wanted: "a dog", other: "checked twice", "start": "4", "end": "8"}
    for text in f"{','.join(row)}\n{','.join(row.values())}\n", json.dumps(row):
        path = saved(tmp_path, text)
        with pytest.raises(DataError, match=f"Both '{wanted}' and '{other}' .*--sentence-column"):
            read(path)
        assert read(path, sentence_column=wanted.upper()) == WANTED[:1]
        with pytest.raises(DataError, match="'title'"):
            read(path, sentence_column="title")


def test_a_plain_name_outranks_a_note_and_any_column_can_be_chosen(tmp_path):
    path = saved(tmp_path, "video,label,sentence,What happens,start,end\npark,dog,a dog,it runs,4,8\n")
    assert read(path) == WANTED[:1]
    assert read(path, sentence_column="what happens") == [("park", "it runs", ((4, 8),))]
    with pytest.raises(DataError, match="leave out --sentence-column"):
        read(saved(tmp_path, "park 4 8##a dog\n"), sentence_column="label")


def rows(videos, each):
    return [Row(n, f"thing {n}", f"v{n % videos}", 9, ((1, 2),), "") for n in range(videos * each)]


def test_eight_videos_are_split_so_that_calibrate_runs_or_it_is_said_what_to_add():
    splits = split_by_video(rows(8, 2), 0.15)
    assert len(splits["val"]) >= 5 and splits["train"] and splits["test"]
    with pytest.warns(UserWarning, match="label 4 more"):
        warn_if_too_few(split_by_video(rows(8, 1), 0.15)["val"])
