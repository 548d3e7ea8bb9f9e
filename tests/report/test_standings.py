from spoofbench.report.sections.leaderboard import (
    NEW_ENDS,
    NEW_RANKS,
    TOTALS,
    Entry,
    Leaderboard,
    _ranks_for_new_attacks,
)


def test_a_model_trained_on_a_corpus_under_test_is_marked_for_new_attacks_too():
    row = {"value": 0.1, "rank": 1, **dict.fromkeys(NEW_ENDS, 0.1), **dict.fromkeys(NEW_RANKS, 1)}
    trained_on = {Entry("own", ""): "one", Entry("other", ""): ""}
    totals = {
        (entry, "clean", TOTALS[0]): row | {"own_training_data": corpus}
        for entry, corpus in trained_on.items()
    }
    table = _ranks_for_new_attacks(Leaderboard(totals, list(trained_on), ["one", "two"]))
    assert [cells[1].mark for cells in table.rows] == ["†", ""]
    assert "†" in table.caption
