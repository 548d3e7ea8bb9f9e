from spoofbench.cli import main


def test_a_target_after_an_option_that_takes_a_list_is_explained(workdir, capsys):
    assert main(["run", "--config", "seed=1", "splits"]) == 1
    assert "put it before --config" in capsys.readouterr().err
