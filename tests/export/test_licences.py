from spoofbench.cli import main
from support.miniatures import add2023, had
from support.runs import run_in_process


def test_an_export_warns_where_the_licence_forbids_sharing_it(workdir, capsys):
    for name, mini, warnings in (("a", add2023(), 1), ("h", had(), 0)):
        corpus = mini.on_disk(workdir / name, splits="dev")
        exports = [{"format": "csv", "splits": "dev"}]
        benchmark = {"name": name, "corpus": corpus, "shards": 1}
        run_in_process({"benchmarks": [benchmark], "exports": exports}, ["export"])
        assert capsys.readouterr().err.count("CC BY-NC-ND 4.0") == warnings
        assert main(["export", "kaldi", "--benchmark", name, "--split", "dev"]) == 0
        assert capsys.readouterr().err.count("does not let you share") == warnings
