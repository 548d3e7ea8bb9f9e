"""The sample rates of a user's own files, read before a run to choose its default `prepare`."""

from contextlib import suppress
from math import ceil

import pandas as pd

from spoofbench.audio.decode import sample_rate_of
from spoofbench.audio.recording import UnreadableAudio
from spoofbench.base.limits import MAX_NOISE_SECONDS
from spoofbench.corpora.corpus import Corpus, OwnFiles
from spoofbench.corpora.locations import WHOLE_FILE

# Only a sample is read here. `check` sees every rate, and stops if another `prepare` is needed.
HEADERS_TO_READ = 600
# Where a clip has no file of its own, it must be decoded.
CLIPS_TO_DECODE_PER_ATTACK = 2


def probe_rates(corpus: Corpus, clips: pd.DataFrame) -> set[int]:
    """The sample rates of some clips of each label and attack, spread evenly over the list."""
    has_files = type(corpus).load is OwnFiles.load and (clips["_size"] == WHOLE_FILE).all()
    listed = clips.drop_duplicates("_file") if has_files else clips
    groups = listed.groupby(["label", "attack"], dropna=False)
    count = ceil(HEADERS_TO_READ / groups.ngroups) if has_files else CLIPS_TO_DECODE_PER_ATTACK
    sample = pd.concat(group.iloc[:: ceil(len(group) / count)] for _, group in groups)
    rates = set()
    for row in corpus.prefetch(iter(sample.to_dict("records"))):
        # `check` names the clips that cannot be read.
        with suppress(UnreadableAudio):
            if has_files:
                rates.add(sample_rate_of(row["_file"]))
            else:
                rates.add(corpus.load(row, MAX_NOISE_SECONDS).sample_rate)
    return rates
