import json

import pytest

from ddm_vtg.errors import DataError
from train.data.annotations import Row, read_annotations

HEADER = "video,sentence,start,end\n"


@pytest.fixture
def read(tmp_path):
    def read(content, encoding="utf-8", **options):
        if isinstance(content, list):
            content = "\n".join(json.dumps({"vid": "v", "query": "a dog", **record}) for record in content)
        (tmp_path / "labels").write_bytes(content.encode(encoding))
        return read_annotations(tmp_path / "labels", **options)

    return read


def test_json_lines_carry_every_field(read):
    first, second = read(
        [
            {
                "qid": "a_1",
                "vid": "x_60.0_210.0",
                "duration": 9,
                "relevant_windows": [[2, 6]],
                "style": "real",
            }
            | {"relevant_clip_ids": [1, 2], "saliency_scores": [[1, 2], [3, 4]], "clips": ["p", "q"]},
            {"relevant_windows": [], "keep": [0, 5], "kind": "cut_out"},
        ]
    )
    assert first == Row(
        "a_1", "a dog", "x_60.0_210.0", 9, ((2, 6),), "labels, line 1", parts=("p", "q"), style="real",
        saliency=((1, 2), (3, 4)), saliency_clips=(1, 2),
    )  # fmt: skip
    assert second == Row(0, "a dog", "v", None, (), "labels, line 2", keep=(0, 5), kind="cut_out")


def test_a_window_from_zero_to_zero_is_absent(read):
    (row,) = read([{"relevant_windows": [[0, 0]], "relevant_clip_ids": [], "saliency_scores": [[]]}])
    assert row.absent


def test_tvsum_counts_clips_of_two_seconds(read):
    (row,) = read(
        [{"duration": 3, "relevant_windows": None, "label": [[1, 2], [3, 4], [5, 1]], "domain": "VU"}]
    )
    assert (row.duration, row.saliency_clips, row.domain, row.absent) == (6, (0, 1, 2), "VU", False)


def test_charades_keeps_each_line_apart_and_leaves_out_backward_spans(read):
    with pytest.warns(UserWarning, match=r"end before they start \(line 2\)"):
        rows = read(
            "AB1 0.0 6.9##a man sits, then eats.\nAB1 8 7.5##he runs.\n\nAB1 9 12##a man sits, then eats."
        )
    assert [(row.qid, row.vid, row.query, row.windows) for row in rows] == [
        (0, "AB1", "a man sits, then eats.", ((0, 6.9),)),
        (1, "AB1", "a man sits, then eats.", ((9, 12),)),
    ]


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", " "])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_table_as_people_save_it(read, separator, newline):
    table = [
        ["Video annotation"],
        [],
        ['"Start (s)"', "END_TIME", "Notes", '"File Name"', "Caption"],
        ["", "", "", "", ""],
        ['"1,5"', "1:23.5", "x", "Park.MP4", '"a dog, then; a cat"'],
    ]
    (row,) = read(newline.join(separator.join(cells) for cells in table))
    assert row == Row(0, "a dog, then; a cat", "Park", None, ((1.5, 83.5),), "labels, line 5")


@pytest.mark.parametrize(
    ("encoding", "sentence"),
    [
        ("utf-8", "a \U0001f469\u200d\U0001f52c waves \u2705"),
        ("utf-8-sig", "a crème brûlée"),
        ("utf-16", "a crème brûlée"),
        ("cp1252", "a crème brûlée"),
        ("cp1252", "a piñata costs £5"),
    ],
)
def test_encodings(read, encoding, sentence):
    assert read(f"{HEADER}v,{sentence},1,2", encoding)[0].query == sentence


@pytest.mark.parametrize(
    ("written", "seconds"),
    [
        ("83.5", 83.5), ("83,5", 83.5), ("1:23.5", 83.5), ("00:01:23,500", 83.5), ("1:02:03", 3723),
        ("75:00", 4500), ("83.5 s", 83.5), ("1m 23s", 83), ("1,234.5", 1234.5), ("1.234,5", 1234.5),
        ("1\xa0234,5", 1234.5), ("1.5E+2", 150), ("12.345", 12.345), ("\uff11\uff12\uff0e\uff15", 12.5),
    ],
)  # fmt: skip
def test_times(read, written, seconds):
    assert read(f'{HEADER}v,a dog,0,"{written}"')[0].windows == ((0, seconds),)


@pytest.mark.parametrize(
    "written", ["-3", "nan", "inf", "1e999", "1:75", "1:61:00", "0:01:02:12", "1.2.3", "1 23"]
)
def test_what_is_not_a_time(read, written):
    with pytest.raises(DataError, match=r"line 2: The end .* is not a time"):
        read(f"{HEADER}v,a dog,0,{written}")


def test_three_decimals_are_settled_by_the_other_times_or_refused(read):
    header = HEADER.replace(",", ";")
    assert read(header + "v;a dog;0,5;1,250")[0].windows == ((0.5, 1.25),)
    assert read(header + "v;a dog;0.5;1.250")[0].windows == ((0.5, 1.25),)
    for times in ("1;1,250", "1;1.250", "0,5;1.250", "0.5;1,250"):
        with pytest.raises(DataError, match="could be 1250 seconds or just over 1"):
            read(f"{header}v;a dog;{times}")


def test_rows_of_one_query_merge(read):
    rows = read(HEADER + "a.mp4,A dog.,1,2\nb,a dog,,\na,a  dog,5,6\na,a dog,1,2\na,a cat,3,4")
    assert [(row.qid, row.vid, row.windows) for row in rows] == [
        (0, "a", ((1, 2), (5, 6))),
        (1, "b", ()),
        (2, "a", ((3, 4),)),
    ]


def test_given_qids_keep_queries_apart_and_are_not_reused(read):
    rows = read("qid," + HEADER + ",v,a cat,1,2\n0,v,a dog,1,2\n007,v,a dog,3,4\n0,v,a dog,5,6")
    assert [(row.qid, len(row.windows)) for row in rows] == [(1, 1), (0, 2), ("007", 1)]


def test_a_duration_column_may_be_the_videos_or_the_spans(read):
    header = "video,sentence,start,end,duration\n"
    assert [row.duration for row in read(header + "v,a dog,0,9,9\nv,a cat,2,5,9")] == [9, 9]
    assert [row.duration for row in read(header + "v,a dog,0,9,9\nv,a cat,2,5,3")] == [None, None]


def test_a_split_without_labels_is_read_only_on_request(read):
    with pytest.raises(DataError, match="gives no times"):
        read([{"qid": 4}])
    assert read([{"qid": 4}], labelled=False)[0].qid == 4


def test_all_bad_rows_are_reported_together(read):
    rows = {
        "v,a cat,5,4": "not after its start",
        "v,,1,2": "no sentence",
        "v,a cat,1,": "only one of a start and an end",
        "v,a cat,1,5,2,5": "more cells than the header",
        "v,a cat": "2 of the header's 4 cells",
        "v,a dog,,": "line 2 disagree",
        "v,?!,1,2": "no words",
        "../v,a cat,1,2": "inside the folder of videos",
        'v,"a cat,1,2\nv,a bird",3,4': "close its quotation mark",
    }
    with pytest.raises(DataError, match="9 bad rows") as error:
        read(HEADER + "v,a dog,1,2\n" + "\n".join(rows))
    reported = str(error.value).splitlines()[1:]
    for number, (line, cause) in enumerate(zip(reported, rows.values(), strict=True), 3):
        assert line.startswith(f"  line {number}: ")
        assert cause in line


def test_a_blank_name_with_none_above_it_is_reported(read):
    with pytest.raises(DataError, match="names no video"):
        read(HEADER + ",a cat,1,2\nv,a dog,1,2")


def test_a_long_report_counts_what_it_leaves_out(read):
    with pytest.raises(DataError, match="and 10 more, from line 52 to line 61"):
        read(HEADER + "v,a dog,x,2\n" * 60)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"qid": 1, "vid": "w"}, "qid 1 is already on line 1"),
        ({"qid": 1, "duration": 8}, "different durations"),
        ({"qid": 1.5}, "neither a whole number nor text"),
        ({"relevant_windows": [1, 2]}, "list of pairs"),
        ({"relevant_windows": [[True, 2]]}, "not a time"),
        ({"relevant_windows": [[0, 0], [1, 2]]}, "not after its start"),
        ({"start": 1, "end": 2}, "both relevant_windows and"),
        ({"keep": [-1]}, "whole numbers"),
        ({"relevant_clip_ids": [1, 2], "saliency_scores": [[1]]}, "2 relevant_clip_ids and 1"),
        ({"label": [[1, 2], [3]]}, "all of one length"),
    ],
)
def test_bad_json_rows(read, fields, cause):
    good = {"qid": 1, "duration": 9, "relevant_windows": [[1, 2]]}
    with pytest.raises(DataError, match=f"line 2: .*{cause}"):
        read([good, good | {"qid": 2} | fields])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n\n", "is empty"),
        (HEADER, "no rows"),
        ("v,a dog,1,2", "no header"),
        ("video,sentence,start (ms),end (ms)\nv,a dog,100,900", "gives no times"),
        ("video,sentence,caption,start,end\nv,a,b,1,2", "Both 'sentence' and 'caption'"),
        ('[{"vid": "v"}]', "one whole object a line"),
        ('{"vid": "v", "query": "a', "line 1: It is not one whole JSON object"),
        ("v 1 2##a dog\nv 1##a cat", "line 2: It is not in the form"),
        ("PK\3\4\24\0", "not plain text"),
    ],
)
def test_bad_files(read, content, cause):
    with pytest.raises(DataError, match=cause):
        read(content)


def test_a_missing_file(tmp_path):
    with pytest.raises(DataError, match=r"gone\.csv cannot be read"):
        read_annotations(tmp_path / "gone.csv")


@pytest.mark.parametrize("folder", ["benchmarks", "moments", "footage", "tvsum"])
def test_real_files_load_whole(shared_data, folder):
    paths = [path for path in (shared_data / folder).glob("*.jsonl") if "predictions" not in path.name]
    assert paths
    for path in paths:
        records = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
        assert [(row.qid, row.vid, row.absent) for row in read_annotations(path)] == [
            (record["qid"], record["vid"], record["relevant_windows"] in ([], [[0, 0]])) for record in records
        ]
