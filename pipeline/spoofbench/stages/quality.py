"""From each clip's STOI to `quality.csv`."""

import numpy as np
import pandas as pd

from spoofbench.base.schema import QUALITY_COLUMNS
from spoofbench.scoring.metrics import bootstrap
from spoofbench.scoring.metrics.bootstrap import Figure
from spoofbench.stages.settings.results import QualitySettings
from spoofbench.store import layout, spreadsheet, storage


def run(settings: QualitySettings) -> None:
    rows = []
    for split, conditions in settings.conditions.items():
        for condition, is_measured in conditions.items():
            mean = _mean_stoi(settings, split, condition) if is_measured else Figure(np.nan, 0)
            numbers = mean.value, *mean.interval(), mean.n, storage.FORMAT_VERSION
            rows.append((split, condition, "stoi", *numbers))
    table = pd.DataFrame(rows, columns=QUALITY_COLUMNS)
    spreadsheet.write_csv(layout.quality(settings.benchmark), table)


def _mean_stoi(settings: QualitySettings, split: str, condition: str) -> Figure:
    clips = storage.read_table(layout.stoi(settings.benchmark, split, condition)).to_pandas()
    clips = clips.dropna(subset="stoi")
    one_class = np.ones(len(clips), bool)
    drawn = bootstrap.draw(clips["speaker"], one_class, settings.bootstrap, settings.seed)
    return bootstrap.mean_of(clips["stoi"].to_numpy(), drawn.units, drawn.weights)
