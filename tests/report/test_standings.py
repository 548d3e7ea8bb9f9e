from spoofbench.report.sections.leaderboard import (
    NEW_ATTACKS,
    NEW_RANKS,
    TOTALS,
    Entry,
    Leaderboard,
    _eers_by_condition,
    _ranks_for_new_attacks,
)


def test_a_model_trained_on_a_corpus_under_test_is_marked_for_new_attacks_too():
    row = {
        "value": 0.1,
        "rank": 1,
        **dict.fromkeys(NEW_ATTACKS, 0.1),
        **dict.fromkeys(NEW_RANKS, 1),
    }
    trained_on = {Entry("own", ""): "one", Entry("other", ""): ""}
    totals = {
        (entry, "clean", TOTALS[0]): row | {"own_training_data": corpus}
        for entry, corpus in trained_on.items()
    }
    table = _ranks_for_new_attacks(Leaderboard(totals, list(trained_on), ["one", "two"]))
    assert [cells[1].mark for cells in table.rows] == ["†", ""]
    assert "†" in table.caption


def test_a_condition_that_the_leader_lacks_is_shown_for_the_others():
    first, second = entries = [Entry("first", ""), Entry("second", "")]
    row = {"value": 0.1, "own_training_data": ""}
    scored = [(first, "clean"), (second, "clean"), (second, "noisy")]
    board = Leaderboard({(*each, TOTALS[0]): row for each in scored}, entries, ["one", "two"])
    rows = [list(map(str, cells)) for cells in _eers_by_condition(board, TOTALS[0]).rows]
    assert rows == [["clean", "10.00", "10.00"], ["noisy", "n/a", "10.00"]]
