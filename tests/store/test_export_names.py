import re
from urllib.parse import unquote

from hypothesis import given
from hypothesis import strategies as st

from spoofbench.store.export_names import export_id, field
from support.stored_splits import AWKWARD_IDS


def test_official_ids_stay_as_they_are():
    for clip_id in ("DF_E_2000011", "367-130732-0001", "007", "x+world"):
        assert export_id(clip_id) == clip_id


@given(st.text(min_size=1, max_size=16))
def test_a_name_is_one_plain_word_that_decodes_to_its_id(clip_id):
    assert re.fullmatch(r"[\w%][\w%+-]*", export_id(clip_id), re.ASCII)
    assert unquote(export_id(clip_id)) == clip_id


def test_long_and_already_encoded_ids_stay_apart():
    ids = {*AWKWARD_IDS, *map(export_id, AWKWARD_IDS)}
    assert len({export_id(clip_id) for clip_id in ids}) == len(ids)
    assert max(len(export_id(clip_id)) for clip_id in ids) == 200


@given(st.text(min_size=1))
def test_a_field_is_one_word_that_decodes_to_its_text(text):
    assert field(text).split() == [field(text)]
    assert unquote(field(text)) == text
