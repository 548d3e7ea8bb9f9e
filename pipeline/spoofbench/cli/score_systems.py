"""The systems that `spoofbench score` is given: each one's file, name and options."""

import argparse
from dataclasses import dataclass, replace
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import BONAFIDE
from spoofbench.scoring.evaluate.labelled import Options, target_of
from spoofbench.scoring.read.pairing import ScoreFile
from spoofbench.store.table_names import common_folder

# Every pair is resampled, so the work grows with the square.
MOST_SYSTEMS = 100


@dataclass(frozen=True)
class System:
    name: str
    file: ScoreFile
    options: Options
    dev_file: ScoreFile | None


def systems_of(arguments: argparse.Namespace) -> list[System]:
    if (count := len(arguments.scores)) > MOST_SYSTEMS:
        raise SpoofbenchError(
            f"{count:,} score files, and the limit is {MOST_SYSTEMS}. Give fewer."
        )

    def each(option: str, default: Any = None) -> list[Any]:
        given = getattr(arguments, option) or [default]
        if len(given) not in (1, count):
            raise SpoofbenchError(
                f"--{option.replace('_', '-')} has {len(given)} values for {count} score files. "
                "Give one for all, or one for each."
            )
        return given if len(given) == count else given * count

    columns = map(each, ("id_column", "score_column", "model"))
    files = list(map(ScoreFile, arguments.scores, *columns))
    names = each("name") if arguments.name else _names(files)
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise SpoofbenchError(
            f"Two systems are named {examples(repeated)}. Give each file once, or each a --name."
        )
    shared = {"bootstrap": arguments.bootstrap, "seed": arguments.seed, "metrics": arguments.metric}
    shared["target"] = target_of(arguments.real_flagged, arguments.fakes_passed)
    meanings = each("higher_is", BONAFIDE), each("threshold"), each("output", "llr")
    options = (Options(*meaning, **shared) for meaning in zip(*meanings, strict=True))
    if len(arguments.dev_scores) != (count if arguments.dev_key else 0):
        raise SpoofbenchError(
            "Give --dev-key together with --dev-scores, and one dev file for each score file."
        )
    dev_files = [
        replace(file, path=path) for file, path in zip(files, arguments.dev_scores, strict=False)
    ]
    return list(map(System, names, files, options, chain(dev_files, repeat(None))))


def _names(files: list[ScoreFile]) -> list[str]:
    """The shortest names that tell the files apart."""
    paths = [file.path.absolute().as_posix() for file in files]
    below = [path.removeprefix(common_folder(paths)) for path in paths]
    parts = [[path, file.score_column, file.model] for path, file in zip(below, files, strict=True)]
    candidates = [
        [Path(path).stem for path in paths],
        [Path(path.split("/")[0]).name for path in below],
        below,
        [":".join(filter(None, part)) for part in parts],
    ]
    return next((names for names in candidates if len(set(names)) == len(files)), candidates[-1])
