"""What the report says of a corpus's origin."""

import pytest

from spoofbench.config.benchmark import Benchmark
from spoofbench.report.sections.data_sheet import introduction


@pytest.mark.parametrize(
    ("corpus", "counts", "statement"),
    [
        ({"kind": "fake_or_real"}, (2264, 2264), "Like Speech DF Arena's 'fake_or_real'"),
        ({"kind": "fake_or_real"}, (2264, 2370), "2,264 spoof clips; here are 2,264 and 2,370"),
        ({"kind": "codecfake"}, (92_596, 211_645), "takes 'release: 1'"),
        ({"kind": "dfadd", "mirror": "http://127.0.0.1:1"}, (755, 3000), "no checksum shows"),
        ({"kind": "librisevoc"}, (2641, 15_846), "the copy on Zenodo"),
    ],
)
def test_the_test_split_is_set_against_the_arenas(corpus, counts, statement):
    labels = dict(zip(("bonafide", "spoof"), counts, strict=True))
    audit = {"splits": {"test": {"clips": sum(counts), "balance": {"label": labels}}}}
    assert statement in introduction(Benchmark(name="b", corpus=corpus), audit).text
