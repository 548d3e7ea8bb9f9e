import pytest
from hypothesis import given
from hypothesis import strategies as st

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.detectors import Detector
from spoofbench.config.tasks import HSAD_TASK, SPOOF_TASK, Task
from spoofbench.scoring.read.frame_files import read_localisation
from spoofbench.scoring.read.score_files import read_detector_output
from spoofbench.store.export_names import export_id

IDS = ["007", "1e5", "NA"]
DIGITS = Task(name="digit", column="digit", classes=["1", "2", "0"])


def detector(**settings):
    return Detector(**{"name": "d", "scores": "s", "higher_is": "spoof", **settings})


@pytest.fixture
def read(tmp_path):
    def read(text, ids=IDS, task=SPOOF_TASK, allow=None, **settings):
        path = tmp_path / "scores.txt"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_detector_output(
            path, detector(task=task.name, **settings), task, ids, **allow or {}
        )

    return read


@pytest.fixture
def locate(tmp_path):
    def locate(text, **settings):
        (tmp_path / "frames.txt").write_text(text)
        return read_localisation(tmp_path / "frames.txt", detector(**settings), ["a", "b c"])

    return locate


@pytest.mark.parametrize(
    "text",
    [
        "NA 3\n007 1.5\n1e5 -2",
        "007\t1.5\r\n\r\n1e5\t-2\r\nNA\t+3\r\n",
        "\ufeff ID , Score \n007, 1.5\n,\n1e5 ,-2e0\nNA,3\n",
        "Results, by id, of 2025\n\nid;score;\n007;1,5;\n1e5;\N{MINUS SIGN}2;\nNA;3;\n",
        "filename\tcm-score\n007\t1.5\n1e5\t-2\nNA\t3\n".encode("utf-16"),
        "007 - bonafide 1.5\n1e5 A01 spoof -2\nNA  A02  spoof  3\n",
        "S1 007 1.5\nS1 1e5 -2\nS2 NA 3\n",
        '"score","id"\n"1.5","007"\n"-2","1e5"\n"3","NA"\n',
        ",id,score\n0,007,1.5\n1,1e5,-2\n2,NA,3\n",
        "name llr\n007.flac 1.5\n/my data/1e5.WAV -2\nC:\\x\\NA.wav 3\n",
        "# made by hand\n007 1.5\n# half way\n1e5 -2\nNA 3\n",
        "/a/007.wav,1.5\n# /a/007.wav,9\n/a/1e5.wav,-2\n/a/NA.wav,3\n",
        'id,text,score\n007,"Two\n\nlines",1.5\n1e5,,-2\nNA,,3\n',
        'id,text,score\n007,"Two\nlines","[0, 1.5]"\n1e5,,"[0, -2]"\nNA,,"[0, 3]"\n',
        "id score\nC:\\my data\\007.wav 1.5\nC:\\my data\\1e5.wav -2\nC:\\my data\\NA.wav 3\n",
        'My scores\n"007" \t"1.5"\n"1e5" "-2"\n"NA"\t"3"\n',
        "# id score\n007 1.5\n1e5 -2\nNA 3\n",
    ],
)
def test_every_form_gives_the_same_scores(read, text):
    assert read(text).to_dict("list") == {"id": IDS, "score": [1.5, -2, 3]}


words = st.text("ab ,;/.#é$%'-0", min_size=1, max_size=6).filter(lambda text: text == text.strip())


@given(
    st.dictionaries(words, st.floats(allow_nan=False, allow_infinity=False), min_size=1),
    st.sampled_from(["{} {!r}", "{}\t{!r}", '"{}",{!r}']),
    st.sampled_from([str, export_id]),
)
def test_any_id_and_number_come_back(read, scores, line, name):
    text = "\n".join(line.format(name(clip), score) for clip, score in reversed(scores.items()))
    assert read(text, list(scores))["score"].tolist() == list(scores.values())


def test_numeric_ids_are_not_taken_for_scores(read):
    assert read("0 2\n1 0\n2 1\n", ["0", "1", "2"])["score"].tolist() == [2, 0, 1]


def test_each_kind_of_problem_is_counted(read):
    with pytest.raises(SpoofbenchError) as error:
        read("a 1\na 2\nx 1\ny 1\nb nan\nc -inf\n", list("abcde"))
    for part in ("missing ids: 2 (d, e)", "repeated ids: 1 (a)", "unknown ids: 2 (x, y)", "2 (b: "):
        assert part in str(error.value)


def test_missing_and_extra_ids_can_be_allowed(read):
    frame = read("x nan\nNA 1\n", allow={"allow_missing": True, "allow_extra": True})
    assert frame.to_dict("list") == {"id": ["NA"], "score": [1]}


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("", {}, "missing ids: 3"),
        ("007 1 2\n1e5 1 2\nNA 1 2\n", {}, "2 numeric columns: 2, 3.*score_column"),
        ("007 1\n1e5 1 2\nNA 1\n", {}, "line 2: 3 cells"),
        ("007;1,234\n1e5;2,345\nNA;1\n", {}, "thousands"),
        ("007 1\n1e5 2\nNA 0\n", {"output": "probability"}, "outside 0 to 1: 1"),
        ("007 1\n1e5 0\nNA 0\n", {"output": "label"}, "unknown classes: 3"),
        ("007 1\n1e5 0\nNA 0\n", {"score_column": "llr"}, "no column 'llr'"),
        ("007 1\n1e5 0\nNA 0\n", {"task": DIGITS}, "output: label"),
        ("007 1 2\n1e5 1 2\nNA 1 2\n", {"task": HSAD_TASK}, "one column per class"),
        ("id w x y z\n007 1 2 3 4\n", {"task": HSAD_TASK}, "give their order"),
    ],
)
def test_unclear_files_are_refused(read, text, settings, message):
    with pytest.raises(SpoofbenchError, match=message):
        read(text, **settings)


def test_a_column_is_chosen_by_name_or_place(read):
    assert read("id,A,B\na,1,2\n", ["a"], score_column="b")["score"][0] == 2
    assert read("a 1 2\n", ["a"], score_column="2")["score"][0] == 1


@pytest.mark.parametrize(
    ("text", "classes"),
    [
        ("a 1 2 3 4", None),
        ("a 4 3 2 1", ["hybrid", "generated", "cloned", "human"]),
        ("id,Hybrid,human,cloned,score_generated\na,4,1,2,3", None),
        ("id,0,1,2,3\na,1,2,3,4", None),
    ],
)
def test_class_columns_follow_the_header_or_the_declared_order(read, text, classes):
    row = read(text, ["a"], HSAD_TASK, classes=classes).iloc[0]
    assert [row[f"score_{name}"] for name in HSAD_TASK.classes] == [1, 2, 3, 4]


def test_labels_are_words_or_declared_numbers(read):
    def predicted(text, task=SPOOF_TASK, **settings):
        return read(text, ["a", "b"], task, output="label", **settings)["prediction"].tolist()

    assert predicted("a Real\nb FAKE") == ["bonafide", "spoof"]
    assert predicted("a 1\nb 0", classes=["spoof", "bonafide"]) == ["bonafide", "spoof"]
    assert predicted("a 3\nb Cloned", HSAD_TASK) == ["hybrid", "cloned"]
    assert predicted("a 0\nb 1", DIGITS) == ["0", "1"]


def test_true_labels_are_not_taken_for_predictions(read):
    def predicted(header, cell):
        text = f"id,label,{header}\na,real,{cell}"
        return read(text, ["a"], output="label")["prediction"].tolist()

    for header, cell in (("verdict", "fake"), ("y_pred", "1"), ("class", "fake")):
        with pytest.raises(SpoofbenchError, match=f"label, {header}.*score_column"):
            predicted(header, cell)
    assert predicted("prediction", "fake") == ["spoof"]
    assert predicted("pred_score", "0.9") == predicted("model", "mine") == ["bonafide"]


def test_frame_scores_may_differ_in_length(locate):
    for text in ("b c 1 2 3\na 4\n", "b c,1,2,3\na,4,,\n"):
        assert list(map(list, locate(text, frame_ms=20)["frame_scores"])) == [[4], [1, 2, 3]]


def test_a_clip_may_have_any_number_of_intervals(locate):
    assert locate("")["intervals"].tolist() == [[], []]
    assert locate("id start end\na 0 1\na 2 3\nb c\n")["intervals"].tolist() == [
        [{"start": 0, "end": 1, "score": None}, {"start": 2, "end": 3, "score": None}],
        [],
    ]


@pytest.mark.parametrize(
    ("text", "frame_ms", "message"),
    [
        ("a 1 2\n", 20, "missing ids: 1"),
        ("a 1 nan\nb c 1\n", 20, "line 1: 'nan'"),
        ("a,1,,2\nb c,1\n", 20, "line 1: ''"),
        ("a 2 1\n", None, "from 2 to 1"),
        ("a 1 2 3 4\n", None, "frame_ms"),
        ("id,start,duration\na,1,2\n", None, "column 'duration'"),
        ("id,start,end,Duration\na,1,3,2\n", None, "column 'duration'"),
        ("id,start,end,label\na,0,1,0\na,1,2,1\n", None, "column 'label'"),
        ("id,score,start,end\na,0.1,1,2\n", None, "column 'score'"),
        ("a 1 2\nz 1 2\n", None, "unknown ids: 1"),
    ],
)
def test_bad_localisation_files_are_refused(locate, text, frame_ms, message):
    with pytest.raises(SpoofbenchError, match=message):
        locate(text, frame_ms=frame_ms)


def test_a_score_before_a_path_is_no_part_of_the_path(read):
    lines = "1.5 wav/007.wav{0}\n-2.0 wav/1e5.wav{0}\n3e-05 wav/NA.wav{0}\n"
    assert read(lines.format(""))["score"].tolist() == [1.5, -2, 3e-05]
    with pytest.raises(SpoofbenchError, match="2 numeric columns"):
        read(lines.format(" 1"))


def test_the_line_of_a_clip_that_failed_has_a_remedy(read):
    with pytest.raises(SpoofbenchError, match="remove the lines of clips that got no score"):
        read("id,status,score\n007,ok,1.5\n1e5,error,\nNA,ok,3\n")


def test_one_path_with_a_space_is_found_among_many_without(read):
    ids = [f"a {n}" if n == 998 else str(n) for n in range(1000)]
    text = "".join(f"/d/{clip}.wav {n}\n" for n, clip in enumerate(ids))
    assert read(text, ids)["score"].tolist() == list(range(1000))
