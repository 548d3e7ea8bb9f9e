"""Which clips differ between two manifests of one split and condition, and why."""

from pathlib import Path

from spoofbench.base.errors import examples
from spoofbench.store import storage

# Each clip is counted under the first of these in which it differs.
CAUSES = {
    "label": "have another label",
    "source_sha256": "come from other speech",
    "noise_id": "drew other noise",
    "reverb_id": "drew another impulse response",
    "pcm_sha256": "have other samples, from the same speech",
}


def differences(here: Path, there: Path, places: tuple[str, str] = ("here", "there")) -> list[str]:
    ours, theirs = (storage.read_table(path).to_pandas().set_index("id") for path in (here, there))
    found = {
        f"are only {places[0]}": ours.index.difference(theirs.index),
        f"are only {places[1]}": theirs.index.difference(ours.index),
    }
    ids = ours.index.intersection(theirs.index)
    for column, cause in CAUSES.items():
        if column in ours and column in theirs:
            differs = ours.loc[ids, column].fillna("") != theirs.loc[ids, column].fillna("")
            found[cause], ids = ids[differs], ids[~differs]
    return [
        f"{len(ids):,} clips {cause}: {examples(ids)}" for cause, ids in found.items() if len(ids)
    ]
