import pytest

from spoofbench.store.lock import describe_difference, is_tolerated


def test_other_samples_from_the_same_recordings_are_not_blamed_on_the_machine_alone():
    entry = {"count": 1, "ids_digest": "a", "labels_digest": "b", "made_from": {}}
    assert "speakers or texts" in describe_difference(entry, entry)


@pytest.mark.parametrize(
    ("change", "is_warning"),
    [
        ({}, True),
        ({"labels_digest": "other"}, False),
        ({"made_from": {"speech": {"count": 2}}}, False),
        ({"made_from": {"voices": {"amy.onnx": "other"}}}, False),
    ],
    ids=["samples alone", "labels", "speech", "voice"],
)
def test_a_step_that_varies_between_cpus_excuses_nothing_but_the_samples(change, is_warning):
    made_from = {"speech": {"count": 1}, "voices": {"amy.onnx": "b"}}
    locked = {"portable": False, "labels_digest": "c", "made_from": made_from}
    assert is_tolerated(locked, locked | change) == is_warning
