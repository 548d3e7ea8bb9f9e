import pytest
from hypothesis import given
from hypothesis import strategies as st

from spoofbench.base.errors import SpoofbenchError
from spoofbench.corpora.protocol import parse_protocol

COLUMNS = ("speaker", "id", "-", "attack", "label")
WORDS = st.sampled_from(["NA", "007", "1e5", "None", '"x', "é"]) | st.text("abc-_#", min_size=1)


@given(
    st.dictionaries(WORDS, WORDS, min_size=1),
    st.sampled_from([" ", "\t", "  "]),
    st.sampled_from(["\n", "\r\n", " \n\n"]),
)
def test_fields_stay_as_typed_whatever_the_spacing(speakers, gap, ending):
    text = "".join(
        gap.join([s, clip, "-", "A01", "SPOOF"]) + ending for clip, s in speakers.items()
    )
    assert parse_protocol(text, "key", COLUMNS).to_dict("records") == [
        {"speaker": speaker, "id": clip, "attack": "A01", "label": "spoof"}
        for clip, speaker in speakers.items()
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("s a - - bonafide\n\ns b - spoof\n", "key, line 3: 4 fields, where 5 are due"),
        ("s a - - bonafide\ns b - A01 1\n", "key, line 2: '1' is not a known label"),
        ("s a - - bonafide\n\ns a - A01 spoof\n", "a is on lines 1, 3"),
        ("\n", "lists no clips"),
        ("", "lists no clips"),
    ],
)
def test_a_bad_protocol_is_refused_with_its_line(text, message):
    with pytest.raises(SpoofbenchError, match=message):
        parse_protocol(text, "key", COLUMNS)
