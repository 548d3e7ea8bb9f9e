from spoofbench.store.lock import describe_difference


def test_other_samples_from_the_same_recordings_are_not_blamed_on_the_machine_alone():
    entry = {"count": 1, "ids_digest": "a", "labels_digest": "b", "made_from": {}}
    assert "speakers or texts" in describe_difference(entry, entry)
