"""SpeechFake: many generators and languages, listed by the protocol files that you choose."""

from typing import Any

from pydantic import Field, field_validator

from spoofbench.base.errors import SpoofbenchError, examples, suggest
from spoofbench.base.schema import BONAFIDE, UNKNOWN
from spoofbench.base.settings import SPLITS, Split, Words
from spoofbench.corpora.corpus import About
from spoofbench.corpora.published import Files, Frame, PublishedSpeech
from spoofbench.corpora.sources import Archive, IncompleteCopy

REPOSITORY = (
    "https://www.modelscope.cn/api/v1/datasets/inclusionAI/SPEECHFAKE/repo"
    "?Revision=e315a544246df765336bab9595ed552520444c4a&FilePath="
)
PART_BYTES = 42_949_672_960
BD_PARTS = {
    "BD.z01": "0c49f08578bfb6f359dc8a2758e18656b3094ff133dc1d24fb77394629261fe6",
    "BD.z02": "489f62b3df6d1e04a9481af22e415301db7c2e7101be5ac98d1af360a9efc8c2",
    "BD.z03": "d60f13921187c5cdf33eaa4bae33c686c83b5caa9b71b645496eaf8e100276ab",
    "BD.z04": "55552e42de34ac933cfb59ae471571b075d4fd3d83260ba7fcd07c42c1780ecc",
    "BD.z05": "a1d1629ddbbf7f1ffda0dd93406064d5dbb99a62640334d5edf5fd5957de7a97",
    "BD.z06": "2198a18a00bdc6a29995ce3d57d38c8171b38324bc43cb74017b32377ce068a4",
    "BD.zip": "36907ce9058b062a88c5786216b3cabcae5f744fca7da0394d30fcae94d64208",
}
# ModelScope's file listing gives the SHA-256 of these parts. It has not been copied here.
MD_PARTS = dict.fromkeys(("MD.z01", "MD.z02", "MD.zip"))
REAL = {
    "VCTK-Corpus": ("db1f7f01973f00ea612cd2b110d06b3fabbc504d2fdd69646b66beed09eef0b9", 2498726226),
    "LibriTTS": ("60aeb64f973957127b096508aff29dc756be50c39ff1b509d8dabdd703abd736", 4597020747),
    "Aishell": ("eb8529440ad09fea0ad2b8abc4a30446745b93c6e16e396473d7b5a211969068", 3360424492),
    "Aishell3": ("376ffcd322a74298bb364bd7e42b889081d9cbb40078308925f0cb2e9c192302", 2571967588),
    "CommonVoice": (
        "987f93a92f6a1dde4686604a114e8ccb7cdea8af461638269643272cd77bf2c1",
        20614616673,
    ),
}
METADATA_SHA256 = "3e71dec782599b172d5181322b1a30e58c68f862b24b5f686987625ebd4a78d8"
PARTS = ("BD", "MD", *REAL)
BASELINE: dict[Any, list[str]] = {
    split: [f"experiments/baseline/{split}_all.csv"] for split in SPLITS
}
SIZES = {"train": 704_862, "dev": 117_000, "test": 346_307}
COLUMNS = ("file", "label", "generator", "model", "speaker", "language")
# Unpacking BD.zip in its own folder gives BD/BD/.
AUDIO = r"(?:^|/)(?:BD/|MD/)?(?P<key>(?:BD|MD|Real)/.+)\.wav$"


def _archive(folder: str, name: str, sha256: str | None, size: int, **details: Any) -> Archive:
    checksum = f"sha256:{sha256}" if sha256 else None
    return Archive(name, (f"{REPOSITORY}{folder}/{name}",), checksum, size, **details)


def _split_zip(folder: str, parts: dict[str, Any], last_bytes: int) -> list[Archive]:
    *earlier, last = parts
    holds = rf"(?:^|/){folder}/.+\.wav$"
    return [
        *(
            _archive(folder, name, parts[name], PART_BYTES, holds=holds, is_earlier_part=True)
            for name in earlier
        ),
        _archive(folder, last, parts[last], last_bytes, holds=holds, earlier_parts=tuple(earlier)),
    ]


class SpeechFake(PublishedSpeech):
    about = About(
        "SpeechFake",
        "CC BY 4.0, with GPL and MPL notices for some generators",
        "Huang et al., SpeechFake: A Large-Scale Multilingual Speech Deepfake Dataset "
        "Incorporating Cutting-Edge Generation Methods, ACL 2025, pp. 9985-9998",
    )
    archives = (
        _archive(
            "metadata",
            "metadata.zip",
            METADATA_SHA256,
            44_765_879,
            holds=r"metadata/.+\.csv$",
            protocols=True,
        ),
        *_split_zip("BD", BD_PARTS, 17_754_620_592),
        *_split_zip("MD", MD_PARTS, 29_000_000_000),
        *(
            _archive("Real", f"{name}.zip", *file, holds=r"Real/.+\.wav$", prefix="Real/")
            for name, file in REAL.items()
        ),
    )
    rounded_splits = ("dev",)
    speech_from = ("VCTK", "LibriTTS", "AISHELL-1", "AISHELL-3", "Common Voice")

    protocols: dict[Split, Words] = Field(
        BASELINE, min_length=1, description="Each split's CSV files, as paths under `metadata/`."
    )
    parts: Words = Field(
        ["BD", "VCTK-Corpus", "LibriTTS", "Aishell", "Aishell3"],
        min_length=1,
        description="The audio to download. `MD` and `CommonVoice` are the multilingual parts.",
    )

    @field_validator("parts")
    @classmethod
    def _check_parts(cls, parts: list[str]) -> list[str]:
        for name in parts:
            if name not in PARTS:
                raise ValueError(f"there is no part '{name}'. Known: {examples(PARTS, 10)}.")
        return [name for name in PARTS if name in parts]

    @field_validator("protocols")
    @classmethod
    def _tidy_protocols(cls, protocols: dict[Any, list[str]]) -> dict[Any, list[str]]:
        if not all(protocols.values()):
            raise ValueError("a split has no file. Give it one, or leave it out.")
        return {
            split: [name.removeprefix("metadata/") for name in names]
            for split, names in protocols.items()
        }

    def needs(self, archive: Archive) -> bool:
        return archive.name.rsplit(".")[0] in ("metadata", *self.parts)

    def holds_any(self, archive: Archive, ids: list[str], members: Files) -> bool:
        folders = {each.removeprefix("Real/").partition("/")[0] for each in ids}
        # A folder that is named after no part may be in any of the archives of real speech.
        is_unclear = bool(archive.prefix) and not folders <= set(PARTS)
        return is_unclear or archive.name.partition(".")[0] in folders

    def split_sizes(self) -> dict[str, int]:
        return {split: SIZES[split] for split in self.protocols}

    def read_split(self, members: Files, split: Any) -> Frame:
        import pandas as pd

        files = [_read_protocol(members, name) for name in self.protocols[split]]
        rows = pd.concat(files, ignore_index=True)
        labelled = rows.drop_duplicates(["id", "label"])["id"]
        if contradicted := labelled[labelled.duplicated()].tolist():
            raise SpoofbenchError(
                f"{examples(self.protocols[split])}: {examples(contradicted)} is listed as both "
                "bona fide and spoof. Correct the file, or choose other 'protocols'."
            )
        return rows

    def check_protocols(self, members: Files) -> None:
        """Also check that `parts` includes the listed audio, where a path reveals its part."""
        folders = self.read_splits(members)["id"].str.extract(r"^(?:Real/)?([^/]+)/")[0]
        absent = folders[folders.isin(set(PARTS) - set(self.parts))]
        # An unpacked copy may hold more than `parts` names.
        if len(absent) > self.max_missing and not self.path:
            raise SpoofbenchError(
                f"speechfake: {len(absent):,} listed clips are in {examples(absent.unique())}, "
                "which 'parts' leaves out. Add that to 'parts', or choose other 'protocols'."
            )

    def read(self, members: Files) -> Frame:
        rows = self.read_splits(members)
        exact = {
            split: SIZES[split]
            for split in self.expected_clips()
            if split != "dev" and self.as_json()["protocols"][split] == BASELINE[split]
        }
        self.compare_counts(members, rows["split"], exact)
        clips = rows.drop_duplicates(["split", "id"])
        if repeats := len(rows) - len(clips):
            members.notes.append(f"{repeats:,} repeated rows are used once each.")
        if shared := sorted(set(clips["id"][clips["id"].duplicated()].tolist())):
            members.notes.append(
                f"Warning: {len(shared):,} files are in more than one split, and stay in each: "
                f"{examples(shared, 3)}."
            )
        clips = clips.assign(speaker_seen=self._speaker_seen(members, clips))
        hint = f"If they are in a part other than {examples(self.parts, 10)}, add it to 'parts'. "
        return members.join(clips, AUDIO, self.max_missing, f"{hint}Otherwise: ")

    def _speaker_seen(self, members: Files, clips: Frame) -> Any:
        """Whether the training protocol has the speaker, even if that split is not built."""
        if "train" not in self.protocols:
            return UNKNOWN
        train = clips[clips["split"] == "train"]
        speakers = (train if len(train) else self.read_split(members, "train"))["speaker"]
        seen = clips["speaker"].isin(speakers.unique()).map({True: "seen", False: "unseen"})
        return seen.mask(clips["speaker"] == UNKNOWN, UNKNOWN)


def _read_protocol(members: Files, protocol: str) -> Frame:
    from spoofbench.corpora.protocol import parse_csv, standard_labels

    files = members.find(r"^(?:.*/)?metadata/(?P<key>.+\.csv)$")
    if protocol not in files.index:
        raise IncompleteCopy(
            f"speechfake: metadata/ has no protocol '{protocol}'. {suggest(protocol, files.index)}"
        )
    name = f"metadata/{protocol}"
    rows = parse_csv(members.texts(files.loc[[protocol]])[0], name, COLUMNS)
    if rows.empty:
        raise SpoofbenchError(f"{name} lists no clips. Choose other 'protocols'.")
    rows["label"] = standard_labels(rows["label"], name)
    rows.loc[rows["label"] == BONAFIDE, ["generator", "model"]] = UNKNOWN
    ids = rows["file"].str.removeprefix("./").str.removesuffix(".wav")
    return rows.drop(columns="file").assign(id=ids, attack=rows["model"])
