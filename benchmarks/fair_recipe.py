"""What the audit finds in LibriSpeech against Piper, with and without `prepare: fair`.

usage: python benchmarks/fair_recipe.py MANY_SPEAKERS TRANSCRIPTS WORK

MANY_SPEAKERS is a folder of LibriSpeech files with one utterance per speaker. TRANSCRIPTS is a
`table` corpus of other speakers, with `speaker` and `text`. WORK keeps the voices and the results.
"""

import json
import sys
from pathlib import Path
from typing import Any

import pandas as pd
from timing import SPOOFBENCH, measure

from spoofbench.audit.cues import LOW_BANDS
from spoofbench.store import layout

VOICES = ("en_US-john-medium", "en_US-ljspeech-medium", "en_GB-cori-high")
WITHOUT = ["remove_offset", "excerpt", "level", "band_limit", "remove_offset", "level"]
RECIPES = {"as_made": "none", "without": WITHOUT, "fair": "fair"}


def run(work: Path, name: str, table: Path, **settings: Any) -> None:
    benchmark = {"name": name, "corpus": {"kind": "table", "path": str(table)}, **settings}
    (work / f"{name}.json").write_text(json.dumps({"benchmarks": [benchmark]}))
    measure([*SPOOFBENCH, "run", "--cores", 1, "--configfile", f"{name}.json"], work)


def synthesise(transcripts: Path, work: Path) -> pd.DataFrame:
    """The recordings and each voice's spoofs as files, so that all sets share one synthesis."""
    generators = [{"name": voice.split("-")[1], "piper": voice} for voice in VOICES]
    run(work, "made", transcripts, generators=generators, prepare="none")
    audio = pd.read_parquet(work / "results/made/audio/test/clean").set_index("id")["audio"]
    clips = pd.read_parquet(work / layout.manifest("made", "test", "clean"))
    clips["path"] = [work / f"clips/{number}.flac" for number in range(len(clips))]
    (work / "clips").mkdir(exist_ok=True)
    for clip, path in zip(clips["id"], clips["path"], strict=True):
        path.write_bytes(audio[clip]["bytes"])
    return clips[["id", "path", "label", "speaker", "attack"]]


def sets_of(many: Path, made: pd.DataFrame) -> dict[str, pd.DataFrame]:
    real = pd.DataFrame(
        {"id": file.stem, "path": file, "label": "bonafide", "speaker": file.stem.split("-")[0]}
        for file in sorted(many.rglob("*.flac"))
    )
    # The readers of these texts are not in set A, so there a spoof's speaker is its voice.
    spoofs = made[made["attack"].isin(["ljspeech", "cori"])]
    return {
        "a": pd.concat([real.assign(attack="-"), spoofs.assign(speaker=spoofs["attack"])]),
        "b": made[made["attack"] != "cori"],
    }


def describe(audit: dict[str, Any]) -> str:
    found = audit["splits"]["test"]
    cues = [entry for entry in found["shortcuts"] if not entry["is_trait"]]
    eers = {entry["cue"]: entry["eer"] for entry in cues if "attack" not in entry}
    of_a_voice = min(entry["eer"] for entry in cues if "attack" in entry)
    best = min(eers, key=eers.__getitem__)
    (baseline,) = found["baselines"]
    low, high = baseline["interval"]
    lines = [
        f"{baseline['n_others']} bona fide clips and {baseline['n']} spoofs",
        f"Bandwidth: {eers['bandwidth_hz']:.1%}",
        f"The best band under 80 Hz: {min(eers[cue] for cue in LOW_BANDS):.1%}",
        f"Skew: {eers['skew']:.1%}",
        f"The best cue of the recording: {eers[best]:.1%} ({best})",
        f"The same, for one voice: {of_a_voice:.1%}",
        f"All those together: {baseline['without_traits']['eer']:.1%}",
        f"All cues, with possible traits: {baseline['eer']:.1%} [{low:.1%}, {high:.1%}]",
        *(f"Warning: {each['sentence']}" for each in audit["findings"] if each["kind"] != "info"),
    ]
    return "\n  ".join(lines)


def main(many: Path, transcripts: Path, work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    for letter, clips in sets_of(many, synthesise(transcripts, work)).items():
        table = work / f"{letter}.csv"
        clips.to_csv(table, index=False)
        for recipe, steps in RECIPES.items():
            name = f"{letter}_{recipe}"
            run(work, name, table, prepare=steps)
            print(f"{name}:", describe(json.loads((work / layout.audit(name)).read_text())))


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
