"""Whose copy of a corpus a config names, and what Speech DF Arena takes from that corpus."""

from typing import NamedTuple

from spoofbench.corpora.corpus import Corpus
from spoofbench.corpora.parquet.corpus import Parquet
from spoofbench.corpora.parquet.leaderboard import repacked


class ArenaSet(NamedTuple):
    name: str
    bonafide: int
    spoof: int


ARENA = {
    "asvspoof2019_la": ArenaSet("asvspoof_2019", 7_355, 63_882),
    "asvspoof2021_la": ArenaSet("asvspoof_2021_la", 14_816, 133_360),
    "asvspoof2021_df": ArenaSet("asvspoof_2021_df", 14_869, 519_059),
    "asvspoof5": ArenaSet("asvspoof_2024", 138_688, 542_086),
    "in_the_wild": ArenaSet("in_the_wild", 19_963, 11_816),
    "fake_or_real": ArenaSet("fake_or_real", 2_264, 2_264),
    "codecfake": ArenaSet("codecfake", 92_596, 211_645),
    "add2022_track1": ArenaSet("add_2022_track_1", 31_334, 77_865),
    "add2022_track3": ArenaSet("add_2022_track_3", 20_776, 106_085),
    "add2023_round1": ArenaSet("add_2023_round_1", 80_000, 31_976),
    "add2023_round2": ArenaSet("add_2023_round_2", 87_500, 30_977),
    "dfadd": ArenaSet("dfadd", 755, 3_000),
    "librisevoc": ArenaSet("librisevoc", 13_201, 79_206),
    "sonar": ArenaSet("sonar", 2_274, 1_674),
}


def original_kind(corpus: Corpus) -> str:
    """For a known repacked copy, the kind that reads the publisher's files."""
    known = repacked(corpus.repo) if isinstance(corpus, Parquet) else None
    return (known and known.kind) or corpus.kind


def caveats(corpus: Corpus) -> list[str]:
    """Where the audio may not be the publisher's, or the Arena's, though the counts agree."""
    settings, found = corpus.as_json(), []
    downloads = not settings.get("path") or settings.get("download_missing")
    overrides = settings.get("downloads", {}).values()
    is_elsewhere = settings.get("mirror") or any(each["url"] for each in overrides)
    if downloads and is_elsewhere and None in corpus.checksums().values():
        found.append(
            "Files came from addresses that the config gives, and no checksum shows that they are "
            "the publisher's."
        )
    elif downloads and corpus.kind == "librisevoc":
        found.append(
            "It is the copy on Zenodo that Speech DF Arena names; the authors link another."
        )
    if corpus.kind == "codecfake" and settings["release"] != 1:
        found.append("Speech DF Arena takes 'release: 1', whose parts C5 and C6 hold other audio.")
    if original_kind(corpus) in ("sonar", "dfadd"):
        found.append("Speech DF Arena scores its own conversions to WAV of some of these files.")
    return found
