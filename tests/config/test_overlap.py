import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.detectors import Detector
from spoofbench.config.overlap import check_training_corpora, training_warnings

OWN = {"command": "run {scores}", "higher_is": "spoof"}
DEV_AS_TEST = {"kind": "add2023", "path": "data", "dev_as_test": True}
TABLE = {"kind": "table", "path": "clips.csv"}


@pytest.mark.parametrize(
    ("detector", "corpus", "expected"),
    [
        ({"model": "aasist"}, "asvspoof2019_la", "train split of asvspoof2019_la, which is the"),
        ({"model": "aasist"}, "asvspoof2021_df", "shares recordings with asvspoof2021_df. These"),
        ({"model": "aasist"}, "in_the_wild", None),
        ({"model": "aasist"}, "asvspoof5", None),
        ({"model": "antideepfake_small"}, "in_the_wild", None),
        ({"model": "aasist"}, "dfadd", "both that and dfadd hold real speech of VCTK"),
        ({"model": "aasist"}, "codecfake", "real speech of VCTK"),
        ({"model": "aasist"}, "speechfake", "real speech of VCTK"),
        ({"model": "aasist"}, "librisevoc", None),
        ({**OWN, "training_corpora": "DFADD"}, "asvspoof2021_df", "real speech of VCTK"),
        ({**OWN, "training_corpora": "VCTK"}, "asvspoof2019_la", "real speech of VCTK"),
        ({**OWN, "training_corpora": "partialspoof:train"}, "asvspoof2019_la", "train split of"),
        (OWN, TABLE, None),
    ],
)
def test_training_on_another_split_gives_one_warning(detector, corpus, expected):
    given = Detector(name="d", **detector), Benchmark(name="calls", corpus=corpus), "test"
    check_training_corpora(*given)
    assert [expected in text for text in training_warnings(*given)] == ([True] if expected else [])


@pytest.mark.parametrize(
    ("detector", "corpus", "expected"),
    [
        ({"model": "antideepfake_small"}, "asvspoof5", "these very clips"),
        ({"model": "antideepfake_small"}, "asvspoof2021_df", "these very clips"),
        ({"model": "antideepfake_small"}, "librispeech", "LibriTTS, which shares recordings"),
        ({**OWN, "training_corpora": "In-the-Wild"}, "in_the_wild", "these very clips"),
        ({**OWN, "training_corpora": "ASVspoof 2019 LA: test"}, "partialspoof", "these very clips"),
        ({**OWN, "training_corpora": "asvspoof2021_la"}, "asvspoof2019_la", "these very clips"),
        ({**OWN, "training_corpora": "asvspoof2021_la"}, "asvspoof2021_df", "these very clips"),
        ({**OWN, "training_corpora": "partialspoof"}, "asvspoof2019_la", "these very clips"),
        ({**OWN, "training_corpora": "asvspoof2019"}, "asvspoof2019_la", "If that is meant"),
        ({**OWN, "training_corpora": "mlaad, in_the_wild"}, "in_the_wild", "If that is meant"),
        ({**OWN, "training_corpora": "asvspoof5/test"}, "asvspoof5", "If that is meant"),
        ({**OWN, "training_corpora": "ADD 2023 track 2:dev"}, DEV_AS_TEST, "these very clips"),
        ({**OWN, "training_corpora": ["mlaad", "calls"]}, TABLE, "trained on calls"),
        ({**OWN, "training_corpora": "add2023:dev"}, DEV_AS_TEST, "these very clips"),
    ],
)
def test_training_on_the_clips_under_test_stops(detector, corpus, expected):
    benchmark = Benchmark(name="calls", corpus=corpus)
    with pytest.raises(SpoofbenchError, match=expected):
        check_training_corpora(Detector(name="d", **detector), benchmark, "test")
