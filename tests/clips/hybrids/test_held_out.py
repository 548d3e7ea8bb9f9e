import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.load import parse_config


def held_out_by(column):
    benchmark = {
        "name": "b",
        "corpus": {"kind": "table", "path": "clips.csv"},
        "classes": {"cloned": ["A1"], "generated": ["A2"]},
        "hybrids": {},
        "held_out": {"column": column, "groups": {"old": ["A1"], "new": ["A2"]}},
    }
    detector = {"name": "d", "builtin": "lfcc_gmm"}
    return parse_config({"benchmarks": [benchmark], "detectors": [detector]})


def test_hybrids_are_held_out_only_by_a_column_that_covers_all_their_segments():
    assert held_out_by("attack").benchmarks[0].held_out.column == "attack"
    with pytest.raises(SpoofbenchError, match="'family' of its first segment only"):
        held_out_by("family")
