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
}


def read(path):
    return [(row.vid, row.query, row.windows) for row in read_annotations(path)]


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


def rows(videos, each):
    return [Row(n, f"thing {n}", f"v{n % videos}", 9, ((1, 2),), "") for n in range(videos * each)]


def test_eight_videos_are_split_so_that_calibrate_runs_or_it_is_said_what_to_add():
    splits = split_by_video(rows(8, 2), 0.15)
    assert len(splits["val"]) >= 5 and splits["train"] and splits["test"]
    with pytest.warns(UserWarning, match="label 4 more"):
        warn_if_too_few(split_by_video(rows(8, 1), 0.15)["val"])
