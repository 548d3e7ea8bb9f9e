import pytest

from spoofbench.config.benchmark import Benchmark
from spoofbench.config.detectors import Detector
from spoofbench.config.overlap import training_warnings

OWN = {"command": "run {scores}", "higher_is": "spoof"}
TABLE = {"kind": "table", "path": "clips.csv"}


@pytest.mark.parametrize(
    ("detector", "corpus", "expected"),
    [
        ({"model": "aasist"}, "asvspoof2019_la", "train split of asvspoof2019_la, which is the"),
        ({"model": "aasist"}, "asvspoof2021_df", "shares recordings with asvspoof2021_df. These"),
        ({"model": "aasist"}, "in_the_wild", None),
        ({"model": "aasist"}, "asvspoof5", None),
        ({"model": "antideepfake_small"}, "asvspoof5", "these very clips"),
        ({"model": "antideepfake_small"}, "asvspoof2021_df", "these very clips"),
        ({"model": "antideepfake_small"}, "librispeech", "LibriTTS, which shares recordings"),
        ({"model": "antideepfake_small"}, "in_the_wild", None),
        ({**OWN, "training_corpora": "In-the-Wild"}, "in_the_wild", "these very clips"),
        ({**OWN, "training_corpora": "ASVspoof 2019 LA: test"}, "partialspoof", "these very clips"),
        ({**OWN, "training_corpora": "asvspoof2019"}, "asvspoof2019_la", "If that is meant"),
        ({**OWN, "training_corpora": "asvspoof2021_la"}, "asvspoof2019_la", None),
        ({**OWN, "training_corpora": ["mlaad", "calls"]}, TABLE, "trained on calls"),
        (OWN, TABLE, None),
    ],
)
def test_training_on_the_corpus_under_test_gives_one_warning(detector, corpus, expected):
    benchmark = Benchmark(name="calls", corpus=corpus)
    warnings = list(training_warnings(Detector(name="d", **detector), benchmark, "test"))
    assert [expected in text for text in warnings] == ([True] if expected else [])
