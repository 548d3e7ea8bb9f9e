"""ASVspoof 2021, deepfake track: 611,829 evaluation clips, and no training set."""

from pydantic import Field

from spoofbench.corpora.adapters.asvspoof2021 import CITATION, Asvspoof2021, key_archives
from spoofbench.corpora.corpus import About, ArenaSet, Repacked
from spoofbench.corpora.published import Files, Frame
from spoofbench.corpora.sources import Archive, zenodo

COLUMNS = (
    *("speaker", "id", "codec", "source", "attack", "label", "trim", "subset"),
    *("vocoder", "task", "team", "gender_pair", "language"),
)
COUNTS = {"eval": (14_869, 519_059), "progress": (5_768, 53_557), "hidden": (1_980, 16_596)}
AUDIO = r"flac/(?P<key>DF_E_\d+)\.flac$"
# The parts are consecutive runs of the sorted ids, which end at these positions.
PART_ENDS = (152_955, 305_913, 458_871, 611_829)
PART00_CLIPS = PART_ENDS[0]
PARTS = tuple(
    Archive(
        f"ASVspoof2021_DF_eval_part{number:02d}.tar.gz",
        zenodo(4835108, f"ASVspoof2021_DF_eval_part{number:02d}.tar.gz"),
        f"md5:{md5}",
        size_bytes,
        holds=r"flac/DF_E_\d+\.flac$",
    )
    for number, (md5, size_bytes) in enumerate(
        [
            ("4f2cbae07cf3ede2a1dde3b8d2ee55ea", 8_637_050_238),
            ("1578c89ab433c2b60b1dce93bdf8fbec", 8_624_944_890),
            ("5497a35f0126e94a1d7a7d26db57b4f7", 8_616_337_195),
            ("42b7512ba2943e98a32a53c9608cf83c", 8_656_151_261),
        ]
    )
)
NAMES = [part.name for part in PARTS]


class Asvspoof2021Df(Asvspoof2021):
    about = About("ASVspoof 2021 DF", "ODbL (share-alike)", CITATION)
    arena = ArenaSet("asvspoof_2021_df", 14_869, 519_059)
    repacked = Repacked(
        "ASVspoof2021_DF", 611_829, "16d4f7d6c68694ac9b0bd43b83df322d1bc5102e", 36_000_000_000
    )
    shares_recordings = ("asvspoof2019_la", "test")
    archives = (*PARTS, *key_archives("DF", "dabbc5628de4fcef53036c99ac7ab93a", 25_985_925))
    track = "DF"
    key_columns = COLUMNS
    counts = COUNTS

    only_part00: bool = Field(
        False, description="Use the first of the four archives: a quarter of the clips."
    )

    def needs(self, archive: Archive) -> bool:
        return super().needs(archive) and not (self.only_part00 and archive in PARTS[1:])

    def known_counts(self) -> dict[str, tuple[int, int]]:
        share = 1 / len(PARTS) if self.only_part00 else 1
        return {
            split: (round(real * share), round(fake * share))
            for split, (real, fake) in super().known_counts().items()
        }

    def holds_any(self, archive: Archive, ids: list[str], members: Files) -> bool:
        listed, part = self.read_keys(members)["id"].sort_values(), NAMES.index(archive.name)
        edges = [round(end / PART_ENDS[-1] * len(listed)) for end in (0, *PART_ENDS)]
        return bool(listed.iloc[edges[part] : edges[part + 1]].isin(ids).any())

    def read(self, members: Files) -> Frame:
        keys = self.read_keys(members)
        audio = members.find(AUDIO)
        members.count_extras(keys["id"], audio)
        if not self.only_part00:
            hint = "If you have only part00, set 'only_part00: true'. Otherwise: "
            return members.with_audio(self.chosen(keys), audio, self.max_missing, hint)
        # An unpacked copy may hold later parts too.
        present = keys["id"][keys["id"].isin(audio.index)].sort_values()
        first_ids = keys["id"].sort_values().iloc[:PART00_CLIPS]
        last = min(first_ids.iloc[-1], present.iloc[-1]) if len(present) else first_ids.iloc[-1]
        part = keys[keys["id"] <= last]
        if len(first_ids) == PART00_CLIPS:
            self.compare_counts(
                members, part.assign(part="part00")["part"], {"part00": PART00_CLIPS}
            )
        members.notes.append(
            f"Only part00 is used: {len(part):,} of the key's {len(keys):,} clips. "
            "Figures are not comparable with those on the whole set."
        )
        return members.with_audio(self.chosen(part), audio, self.max_missing)
