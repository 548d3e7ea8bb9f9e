"""All that a model on another machine needs: WAV files, their list, and what to send back."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spoofbench.api.split import SplitReader
from spoofbench.base.progress import with_progress
from spoofbench.export import folder
from spoofbench.export.format import Clip
from spoofbench.store import handed_out, storage

LIST = "list.txt"
README = """\
# Clips to score

`{list}` names {count:,} audio files, one per line, relative to this folder.
They are mono 16-bit {audio} at {rates} Hz. Their names and their order tell nothing about them.

Score every file, and send back one text file with one line per clip, in any order:

    {example} -1.25

- Start each line with the path from the list. The file's name alone, or a longer path, works too.
- Do not rename the files: a name says which samples were scored.
- Write the model's raw score with all its digits, and apply no threshold.
- For one output per class, write one column per class, under a header that names them.
- Say whether a higher score means real (bona fide) or fake (spoof) speech.

The owner of the benchmark then adds the file to the config:

    detectors:
      - {{name: theirs, scores: scores.txt, higher_is: bonafide}}
"""


def write_scoring(
    parts: Sequence[SplitReader], audio_type: str, destination: Path, sent: Collection[str]
) -> tuple[int, int]:
    """Write the files. Return the number written, and the number skipped as already `sent`.

    Clips with the same samples share one file. If no clip is new, nothing is written.
    """
    clips = pa.concat_tables(_places(part, at) for at, part in enumerate(parts))
    # Write in name order, since file times and folder listings reveal the order of writing.
    clips = clips.sort_by("name")
    clips = clips.take(pc.index_in(clips["name"].unique(), clips["name"].combine_chunks()))
    new = clips.filter(pc.invert(pc.is_in(clips["name"], pa.array(list(sent), pa.string()))))
    if len(new):
        about = {"format": "scoring", "count": len(new)}
        with folder.replacing(destination.resolve(), about) as partial:
            _write_files(parts, new, audio_type, partial, destination)
    return len(new), len(clips) - len(new)


def _places(part: SplitReader, number: int) -> pa.Table:
    names = handed_out.scoring_names(storage.read_table(part.manifest_path, ["pcm_sha256"]))
    positions = np.arange(len(names))
    return pa.table({"name": names, "part": np.full(len(names), number), "position": positions})


def _write_files(
    parts: Sequence[SplitReader], clips: pa.Table, audio_type: str, target: Path, shown: Path
) -> None:
    (target / audio_type).mkdir()
    with (target / LIST).open("w", encoding="utf-8", newline="") as listing:
        for row in with_progress(storage.iter_rows(clips), len(clips), shown):
            part, path = parts[row["part"]], f"{audio_type}/{row['name']}.{audio_type}"
            clip = Clip({"sample_rate": part.sample_rate}, *part.stored_audio(row["position"]))
            (target / path).write_bytes(clip.file(audio_type))
            listing.write(f"{path}\n")
    rates = " or ".join(map(str, sorted({part.sample_rate for part in parts if len(part)})))
    text = README.format(
        list=LIST, count=len(clips), audio=audio_type.upper(), rates=rates, example=path
    )
    (target / "README.md").write_text(text, encoding="utf-8")
