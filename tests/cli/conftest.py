import json
from pathlib import Path

import pytest

from spoofbench.cli import main
from support.trials import SCORES


@pytest.fixture
def score(workdir, capsys):
    def score(key, scores=SCORES, *options, higher_is="bonafide", fails=False, as_json=True):
        paths = []
        for name, given in (("key.txt", key), ("scores.txt", scores)):
            paths.append(given if isinstance(given, Path) else workdir / name)
            if not isinstance(given, Path):
                paths[-1].write_text(given)
        arguments = ["score", "--key", paths[0], "--scores", paths[1], "--higher-is", higher_is]
        code = main([*map(str, [*arguments, *options]), *(["--json"] if as_json else [])])
        out, error = capsys.readouterr()
        assert code == int(fails), error
        if fails:
            assert not out
            return error
        return json.loads(out) if as_json else out + error

    return score
