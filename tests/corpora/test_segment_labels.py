import json
from itertools import accumulate, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spoofbench.base.errors import SpoofbenchError
from spoofbench.corpora.segment_labels import parse_segment_labels


def test_all_real_rows_have_the_known_patterns(real_data):
    clips = parse_segment_labels((real_data / "add2023/dev_label.txt").read_text(), "labels")
    assert clips.value_counts(["label", "segment_pattern"]).to_dict() == {
        ("bonafide", "T"): 8_913,
        ("spoof", "TFT"): 4_751,
        ("spoof", "FT"): 2_890,
        ("spoof", "TF"): 839,
        ("spoof", "F"): 430,
    }
    spans = clips.set_index("id").loc["ADD2023_T2_D_00000004", "spans"]
    assert json.loads(spans) == [[0, 0.58, True], [0.58, 2.44, False]]


@given(st.lists(st.tuples(st.integers(1, 900), st.booleans()), min_size=1))
def test_written_segments_are_read_back(segments):
    lengths, fakes = zip(*segments, strict=True)
    edges = pairwise(edge / 100 for edge in accumulate(lengths, initial=0))
    spans = [[*pair, fake] for pair, fake in zip(edges, fakes, strict=True)]
    written = "/".join(f"{start:.2f}-{end:.2f}-{'TF'[fake]}" for start, end, fake in spans)
    text = f"\r\n007.wav\t{written} {int(not any(fakes))}\r\n"
    (row,) = parse_segment_labels(text, "labels").to_dict("records")
    assert (row["id"], json.loads(row["spans"])) == ("007", spans)
    assert row["label"] == ("spoof" if any(fakes) else "bonafide")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b.wav fake", "line 2: 2 fields"),
        ("b 0.00-1.00-X 0", "line 2: '0.00-1.00-X' is no segment"),
        ("b 0.00-1.00-F 1", "line 2: .*1 means genuine"),
        ("b 0.00-1.00-T 2", "line 2: the last field is '2'"),
        ("b 0.00-1.00-T/0.90-2.00-F 0", "line 2: .*overlaps"),
        ("a 0.00-1.00-F 0", "a is on lines 1, 2"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(row, message):
    with pytest.raises(SpoofbenchError, match=message):
        parse_segment_labels(f"a 0.00-1.00-T 1\n{row}\n", "labels")
