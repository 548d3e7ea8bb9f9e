"""DFADD: VCTK's speakers, cloned by five diffusion and flow-matching systems."""

from spoofbench.corpora.corpus import About, ArenaSet, Repacked
from spoofbench.corpora.published import Files, Frame, PublishedSpeech, labels_of
from spoofbench.corpora.sources import HUB, Archive

FILES = f"{HUB}/datasets/isjwdu/DFADD/resolve/dfc1eeab3cb0068db8e87a2b89a1ebd103665b1f"
REAL = "VCTK_BONAFIDE"
SYSTEMS = ("GradTTS", "MatchaTTS", "NaturalSpeech2", "PflowTTS", "StyleTTS2", REAL)
FOLDERS = {"train": "train", "dev": "valid", "test": "test"}


class Dfadd(PublishedSpeech):
    about = About(
        "DFADD",
        "MIT; VCTK is CC BY 4.0",
        "Du et al., DFADD: The Diffusion and Flow-Matching Based Audio Deepfake Dataset, "
        "arXiv:2409.08731",
    )
    arena = ArenaSet("dfadd", 755, 3_000, converts_to_wav=True)
    repacked = Repacked("DFADD", 3_755, "c578c836da3b522b27d3dd85f89309f1737e5d31", 516_000_000)
    shares_recordings = ("VCTK", None)
    archives = tuple(
        Archive(
            f"DATASET_{system}.zip",
            (f"{FILES}/DATASET_{system}.zip",),
            None,
            holds=rf"DATASET_{system}/(?:train|valid|test)/[^/]+\.(?:wav|flac)$",
        )
        for system in SYSTEMS
    )
    rounded_splits = ("train", "dev")

    def split_sizes(self) -> dict[str, int]:
        return {"train": 200_000, "dev": 3_700, **super().split_sizes()}

    def read(self, members: Files) -> Frame:
        from spoofbench.corpora.user_words import check_unique_ids

        splits = {FOLDERS[split]: split for split in self.expected_clips()}
        key = f"(?:{'|'.join(SYSTEMS)})/(?:{'|'.join(splits)})/[^/]+"
        files = members.without_protocol(rf"DATASET_(?P<key>{key})\.(?:wav|flac)$")
        system, folder, name = (files["id"].str.split("/", expand=True)[at] for at in range(3))
        check_unique_ids(name.tolist(), files["id"].tolist().__getitem__, "Remove the stray one.")
        clips = files.assign(
            id=name,
            split=folder.map(splits),
            **labels_of(system, REAL),
            speaker=name.str.extract("^([^_]*)")[0],
            language="en",
        )
        self.compare_labels(members, clips, self.max_missing)
        return clips
