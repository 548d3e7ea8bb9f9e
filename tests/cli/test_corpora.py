import json

from spoofbench.cli import main
from support.miniatures import MINIATURES


def test_every_published_corpus_is_listed_with_size_licence_and_citation(capsys):
    assert main(["corpora", "--json"]) == 0
    corpora = json.loads(capsys.readouterr().out)
    assert set(corpora) == set(MINIATURES)
    assert corpora["asvspoof2021_df"]["clips"] == {"dev": 59_325, "test": 533_928}
    assert main(["corpora"]) == 0
    shown = capsys.readouterr().out
    assert "about 34.6 GB" in shown
    for corpus in corpora.values():
        assert corpus["licence"] in shown
        assert corpus["citation"] in shown


def test_one_corpus_is_shown_with_its_files(capsys):
    assert main(["corpora", "HAD"]) == 0
    assert "HAD.zip  md5:4daef62a7cf20c71b052635c968ece1c" in capsys.readouterr().out
    assert main(["corpora", "musam"]) == 1
    assert "Did you mean 'musan'?" in capsys.readouterr().err


def test_rounded_counts_say_so(capsys):
    assert main(["corpora", "had"]) == 0
    assert "about 53,100 train, about 17,800 dev, 9,072 test" in capsys.readouterr().out
